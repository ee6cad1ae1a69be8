//! The views, on made-up results.

mod browser;
mod directory;
mod format;
mod samples;
mod text;
