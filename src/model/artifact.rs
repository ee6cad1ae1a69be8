//! What to build, and what comes of it.

use super::{Bytes, Cell, Revision, Seconds, Status};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub cell: Cell,
    pub revision: Revision,
    pub fidelity: Fidelity,
}

impl Recipe {
    pub fn exact(cell: &Cell, revision: Revision) -> Recipe {
        Recipe { cell: cell.clone(), revision, fidelity: Fidelity::Exact }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Fidelity {
    /// The build that the user would get.
    #[default]
    Exact,
    /// The settings need reach only the packages in which the workload spends time.
    Screened,
}

/// A program that no later build changes.
#[derive(Debug, Clone, Default)]
pub struct Artifact {
    pub binary: PathBuf,
    /// The words that start it, before the workload's arguments.
    pub launch: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    /// Equal for artifacts with the same machine code, data and libraries.
    pub digest: u64,
    pub fidelity: Fidelity,
    pub flags: Vec<String>,
    pub size: Option<Bytes>,
    pub build_time: Option<Seconds>,
    /// The packages that were compiled into it, as cargo's package overrides name them.
    pub packages: Vec<PackageSource>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PackageSource {
    pub name: String,
    pub directory: PathBuf,
}

impl PackageSource {
    /// The name without the version that tells it from a namesake.
    pub fn unversioned_name(&self) -> &str {
        self.name.split('@').next().unwrap_or_default()
    }
}

pub type Built = Result<Arc<Artifact>, Failure>;

/// Why a cell has no time. This is data: the scan goes on.
#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub status: Status,
    pub detail: String,
    pub log: Option<String>,
}

impl Failure {
    const OUT_OF_TIME: &str = "left out: the scan ran out of time";

    pub fn new(status: Status, detail: impl Into<String>) -> Failure {
        Failure { status, detail: detail.into(), log: None }
    }

    pub fn skipped(detail: impl Into<String>) -> Failure {
        Failure::new(Status::Skipped, detail)
    }

    /// Cut off by the budget or an interruption, through no fault of the cell.
    pub fn out_of_time() -> Failure {
        Failure::skipped(Failure::OUT_OF_TIME)
    }

    pub fn is_out_of_time(&self) -> bool {
        self.detail == Failure::OUT_OF_TIME
    }
}
