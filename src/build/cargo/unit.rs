//! The record of one rustc run, kept because cargo says nothing about a unit that is fresh.

use super::Project;
use crate::model::Seconds;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The directory of the records, inside a cell's target directory.
const RECORDS: &str = "records";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Unit {
    /// The crate's name and cargo's hash, as in the names of its files.
    pub stem: String,
    pub package: String,
    pub version: String,
    pub manifest_directory: PathBuf,
    /// Relative to the target directory, which may be copied.
    pub out_directory: PathBuf,
    pub working_directory: PathBuf,
    /// False for proc macros, build scripts and what they use.
    pub for_target: bool,
    /// The stems of the crates that it was given.
    pub externs: Vec<String>,
    /// The code generation flags, less those added only to watch the program.
    pub flags: Vec<String>,
    pub cpu_time: Seconds,
    /// For an executable: the variables that cargo also sets when it runs it.
    pub env: Vec<(String, String)>,
}

impl Unit {
    pub fn save(&self, target_directory: &Path) -> Result<()> {
        let records = target_directory.join(RECORDS);
        fs::create_dir_all(&records)?;
        Ok(fs::write(records.join(&self.stem), serde_json::to_vec(self)?)?)
    }

    pub fn load(target_directory: &Path, stem: &str) -> Option<Unit> {
        serde_json::from_slice(&fs::read(target_directory.join(RECORDS).join(stem)).ok()?).ok()
    }

    fn stems(target_directory: &Path) -> impl Iterator<Item = String> {
        let records = fs::read_dir(target_directory.join(RECORDS)).into_iter().flatten().flatten();
        records.map(|record| record.file_name().to_string_lossy().into_owned())
    }

    /// The names of the user's own packages that were ever compiled in `target_directory`.
    pub fn local_packages(target_directory: &Path, project: &Project) -> HashSet<String> {
        let units = Unit::stems(target_directory).filter_map(|s| Unit::load(target_directory, &s));
        units.filter(|unit| unit.is_local(project)).map(|unit| unit.package).collect()
    }

    /// The unit that made the executable with these `bytes`, and then all that it depends on.
    pub fn graph(target_directory: &Path, crate_name: &str, bytes: &[u8]) -> Result<Vec<Unit>> {
        let root = Unit::stems(target_directory)
            .filter(|stem| stem.split('-').next() == Some(crate_name))
            .filter_map(|stem| Unit::load(target_directory, &stem))
            .find(|unit| fs::read(unit.executable(target_directory)).is_ok_and(|own| own == bytes))
            .context("the record of this build is missing. Run `flagmatrix clean`.")?;
        Ok(root.with_dependencies(target_directory))
    }

    pub fn with_dependencies(self, target_directory: &Path) -> Vec<Unit> {
        let mut seen = HashSet::new();
        let mut units = vec![self];
        let mut next = 0;
        while let Some(unit) = units.get(next) {
            let unseen: Vec<_> =
                unit.externs.iter().filter(|s| seen.insert((*s).clone())).cloned().collect();
            units.extend(unseen.iter().filter_map(|stem| Unit::load(target_directory, stem)));
            next += 1;
        }
        units
    }

    pub fn file(&self, target_directory: &Path, suffix: &str) -> PathBuf {
        target_directory.join(&self.out_directory).join(format!("{}{suffix}", self.stem))
    }

    pub fn executable(&self, target_directory: &Path) -> PathBuf {
        self.file(target_directory, std::env::consts::EXE_SUFFIX)
    }

    pub fn made(&self, file: &Path) -> bool {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        stem == self.stem || stem.strip_prefix("lib") == Some(&self.stem)
    }

    /// Not downloaded into cargo's home.
    pub fn is_local(&self, project: &Project) -> bool {
        !project.cargo_home.as_ref().is_some_and(|home| self.manifest_directory.starts_with(home))
    }

    /// The files that rustc read, from its dep-info, and the manifests of package and workspace.
    pub fn sources(&self, target_directory: &Path) -> Vec<PathBuf> {
        let rules = fs::read_to_string(self.file(target_directory, ".d")).unwrap_or_default();
        let files = rules.lines().filter(|line| !line.starts_with('#'));
        (files.filter_map(|line| line.strip_suffix(':')))
            .map(|file| self.working_directory.join(file.replace("\\ ", " ")))
            .chain(
                [&self.manifest_directory, &self.working_directory].map(|d| d.join("Cargo.toml")),
            )
            .collect()
    }
}
