//! Notices sources that are edited during a scan, which would set unlike programs side by side.

use super::Project;
use super::unit::Unit;
use anyhow::{Result, bail};
use cargo_metadata::{Artifact, BuildScript};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;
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

/// What rustc read for the user's own `units` and build scripts, and what those scripts read.
pub fn of_build(
    project: &Project,
    target_directory: &Path,
    units: &[Unit],
    compiled: &[Artifact],
    runs: &[BuildScript],
) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    let mut script_units = Vec::new();
    for script in compiled.iter().filter(|artifact| artifact.target.is_custom_build()) {
        let unit = script_stem(script).and_then(|stem| Unit::load(target_directory, &stem));
        let Some(unit) = unit.filter(|unit| unit.is_local(project)) else { continue };
        for run in runs.iter().filter(|run| run.package_id == script.package_id) {
            files.extend(declared_inputs(run, &unit.manifest_directory));
        }
        script_units.extend(unit.with_dependencies(target_directory));
    }
    let local = units.iter().chain(&script_units).filter(|unit| unit.is_local(project));
    files.extend(local.flat_map(|unit| unit.sources(target_directory)));
    files
}

/// Cargo names the executable without its hash, which is the end of its directory's name.
fn script_stem(script: &Artifact) -> Option<String> {
    let (_, hash) = script.filenames.first()?.parent()?.as_str().rsplit_once('-')?;
    Some(format!("{}-{hash}", script.target.name.replace('-', "_")))
}

/// The `rerun-if-changed` files. Hidden ones are left out, since git rewrites its own all the time,
/// and so is a whole package, where the workload may write too.
fn declared_inputs(run: &BuildScript, package: &Path) -> Vec<PathBuf> {
    let output = fs::read_to_string(run.out_dir.with_file_name("output")).unwrap_or_default();
    let is_hidden =
        |name: &std::ffi::OsStr| name != ".." && name.to_string_lossy().starts_with('.');
    (output.lines().filter_map(|line| line.strip_prefix("cargo:")))
        .filter_map(|line| line.trim_start_matches(':').strip_prefix("rerun-if-changed="))
        .map(|path| package.join(path))
        .filter(|path| !path.strip_prefix(package).unwrap_or(path).iter().any(is_hidden))
        .filter(|path| !path.join("Cargo.toml").exists())
        .flat_map(WalkDir::new)
        .flatten()
        .filter(|entry| entry.path().is_file() && !is_hidden(entry.file_name()))
        .map(walkdir::DirEntry::into_path)
        .collect()
}
