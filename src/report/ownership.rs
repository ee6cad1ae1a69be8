//! Tells the files that flagmatrix wrote from everything else.
//!
//! Each file carries its own name in a signature. A list of files kept beside them would be lost
//! in a download or go stale in a crash, and a copy that the user renamed to keep stays theirs.

use super::json::is_result;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

pub const RESULT: &str = "result.json";
pub const SUMMARY: &str = "summary.md";
pub const PAGE: &str = "index.html";
pub const LOGS: &str = "logs";

/// A signature lies within this many bytes of the start.
const HEAD: u64 = 512;

/// The text that marks the file `name`, relative to the report's directory, as ours.
pub fn signature(name: &str) -> String {
    format!("flagmatrix wrote {name} and may replace it")
}

/// Whether `name` in `dir` is a file that flagmatrix wrote. A link never is.
pub fn is_ours(dir: &Path, name: &str) -> bool {
    let path = dir.join(name);
    if !fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_file()) {
        return false;
    }
    if name == RESULT {
        return is_result(&path);
    }
    let mut head = Vec::new();
    let read = File::open(&path).and_then(|file| file.take(HEAD).read_to_end(&mut head));
    read.is_ok() && String::from_utf8_lossy(&head).contains(&signature(name))
}

/// Whether writing `name` would replace something that flagmatrix did not write.
pub fn is_foreign(dir: &Path, name: &str) -> bool {
    fs::symlink_metadata(dir.join(name)).is_ok() && !is_ours(dir, name)
}

/// Whether `name` is a file directly in the directory of logs.
pub fn is_log_name(name: &str) -> bool {
    name.split_once('/').is_some_and(|(dir, file)| {
        dir == LOGS && !matches!(file, "" | "." | "..") && !file.contains(['/', '\\'])
    })
}
