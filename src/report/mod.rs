//! Views of a result: terminal, Markdown, HTML, PNG and annotations.
//!
//! `wording` decides what is said. Each view lays that out, and escapes it for its medium.

mod annotations;
mod directory;
mod html;
mod json;
mod markdown;
mod merge;
mod ownership;
mod plot;
mod terminal;
mod text;
mod wording;

pub use annotations::annotations;
pub use directory::{ReportDir, remove};
pub use json::{json, load};
pub use markdown::{COMMENT_LIMIT, SUMMARY_LIMIT, markdown};
pub use merge::merge;
pub use terminal::terminal;
pub use text::plain;
