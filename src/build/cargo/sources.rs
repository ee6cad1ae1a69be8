//! Notices sources that are edited during a scan, which would set unlike programs side by side.

use anyhow::{Result, bail};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Default)]
pub struct SourceWatch {
    contents: HashMap<PathBuf, Option<u64>>,
}

#[derive(PartialEq, Eq)]
pub enum Sources {
    Settled,
    /// A file that was not known before changed while the builds ran, perhaps by a build script.
    /// Building again settles which version counts.
    Unsettled,
}

impl SourceWatch {
    pub fn check(&mut self, files: BTreeSet<PathBuf>, builds_began: SystemTime) -> Result<Sources> {
        let content = |file: &PathBuf| fs::read(file).ok().map(|bytes| xxh3_64(&bytes));
        if let Some((file, _)) = self.contents.iter().find(|(file, old)| content(file) != **old) {
            bail!(
                "{} changed during the scan. Scan again when the edits are done.",
                file.display()
            );
        }
        let mut sources = Sources::Settled;
        for file in files {
            self.contents.entry(file).or_insert_with_key(|file| {
                let content = content(file);
                let modified = fs::metadata(file).and_then(|metadata| metadata.modified());
                if modified.is_ok_and(|time| (builds_began..SystemTime::now()).contains(&time)) {
                    sources = Sources::Unsettled;
                }
                content
            });
        }
        Ok(sources)
    }
}
