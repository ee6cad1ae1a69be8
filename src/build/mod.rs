//! A cell into an artifact: through cargo, or through the user's own command.

mod binary;
pub mod cargo;
mod command;
pub mod git;
mod shadow;
mod store;
mod template;

pub use command::CommandBuilder;
pub use store::Store;

use crate::model::{Artifact, Built, Failure, Recipe, Status, Target};
use anyhow::{Context, Result, bail};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

pub trait Builder {
    /// One outcome for each recipe, in order. What is unfinished at `deadline` is out of time.
    fn build(
        &mut self,
        target: &Target,
        recipes: &[Recipe],
        deadline: Option<Instant>,
        done: Done,
    ) -> Result<Vec<Built>>;

    /// The same code, placed differently for each `seed`; or why that can't be done.
    fn relink(&mut self, artifact: &Artifact, seed: u32) -> Result<Artifact>;

    /// Lets later recipes for `target` be screened. `profile` samples its baseline.
    fn prepare_screening(
        &mut self,
        _target: &Target,
        _profile: &mut dyn FnMut() -> Option<Profile>,
    ) {
    }
}

/// Is told of each recipe as it ends, and of its failure.
pub type Done<'a> = &'a (dyn Fn(&Recipe, Option<&Failure>) + Sync);

/// Where each workload of a target spends its time, by the baseline artifact's `packages`.
pub type Profile = Vec<crate::inspect::RunningCode>;

/// What a short helper command prints, or its complaint as the error.
fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("could not run `{program}`"))?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A failed build, described by the first error in the end of its log.
fn build_failure(log: &Path) -> Result<Failure> {
    const KEPT: u64 = 256 << 10;
    let mut file = std::fs::File::open(log)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(KEPT)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let directory = log.parent().unwrap_or(log);
    let log = String::from_utf8_lossy(&bytes).into_owned();
    ensure_room(directory, &log)?;
    let lines = || log.lines().map(str::trim).filter(|line| !line.is_empty());
    let error = lines().find(|line| line.starts_with("error") || line.contains(" error: "));
    let detail = error.or(lines().next_back()).unwrap_or("the build failed without a word");
    let detail = detail.chars().take(300).collect();
    Ok(Failure { status: Status::BuildFailed, detail, log: Some(log) })
}

/// A full disk says nothing about a cell, so it ends the scan. It may have cut the `log` short too.
fn ensure_room(directory: &Path, log: &str) -> Result<()> {
    const TOO_LITTLE: u64 = 8 << 20;
    let complaints = ["No space left on device", "quota exceeded", "not enough space on the disk"];
    if complaints.iter().any(|complaint| log.contains(complaint))
        || crate::sys::free_space(directory).is_some_and(|free| free.0 < TOO_LITTLE)
    {
        bail!(
            "the disk is full at {}. Free some space (`flagmatrix clean` removes its builds), or \
             set CARGO_TARGET_DIR to a place on another disk.",
            directory.display()
        );
    }
    Ok(())
}

/// The time left until `deadline`, unless the work should not even start.
fn time_left(deadline: Option<Instant>) -> Result<Option<std::time::Duration>, Failure> {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    if crate::sys::process::interrupted() || left.is_some_and(|left| left.is_zero()) {
        return Err(Failure::out_of_time());
    }
    Ok(left)
}
