//! Processes, signals and perf events: the only `unsafe` and the only `cfg(os)`.
#![allow(unsafe_code)]

pub mod access;
pub mod machine;
pub mod perf;
pub mod process;
pub mod watchdog;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

pub use os::{LIBRARY_PATH, free_space, symlink};

/// Whether programs here are ELF files that can be sampled and linked again.
pub const LINUX: bool = cfg!(target_os = "linux");
