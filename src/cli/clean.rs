//! `flagmatrix clean`: removes what flagmatrix made, and nothing else.

use super::output::{print, say};
use super::setup::{directory_of, load_config};
use crate::analysis::policy::ExitStatus;
use crate::build::Store;
use crate::build::cargo::Project;
use crate::report;
use anyhow::Result;
use std::path::{Path, PathBuf};

pub fn run(path: &Path, out: Option<&Path>) -> Result<ExitStatus> {
    let directory = directory_of(path)?;
    let of_cargo =
        Project::metadata(&directory).ok().map(|metadata| PathBuf::from(metadata.target_directory));
    let configured = load_config(None, &directory).ok().and_then(|config| config.general.out);
    for report in out.into_iter().chain(configured.as_deref()).filter(|report| report.is_dir()) {
        report::remove(report)?;
    }
    let mut removed = Vec::new();
    for root in of_cargo
        .into_iter()
        .chain([directory.join("target")])
        .flat_map(|target| Store::places(&target))
    {
        if root.join("report").is_dir() {
            report::remove(&root.join("report"))?;
        }
        if Store::remove(&root, || say("waiting for a scan of this project to end"))? {
            removed.push(format!("removed the builds in {}", root.display()));
        }
    }
    print(&report::plain(&if removed.is_empty() {
        "there are no builds to remove".into()
    } else {
        removed.join("\n")
    }));
    Ok(ExitStatus::Clean)
}
