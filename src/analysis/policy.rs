//! Which findings fail a scan, and the exit code that follows.

use crate::model::{Finding, Kind, ScanResult};

#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// Absent for the default.
    pub fail_on: Option<Vec<Kind>>,
    pub accepted: Vec<Accepted>,
}

/// A known finding. Whatever is left out matches anything.
#[derive(Debug, Clone, Default)]
pub struct Accepted {
    pub kind: Option<Kind>,
    pub workload: Option<String>,
    pub cell: Option<String>,
    pub cause: Vec<String>,
    pub reason: String,
}

impl Policy {
    /// `matters` says whether the slow cell is the baseline or one that the user named.
    pub fn judge(&self, finding: &mut Finding, matters: bool) {
        let by_default = match finding.kind {
            Kind::Inversion | Kind::Regression => matters,
            Kind::Behaviour => finding.cause.settings != ["panic"],
            _ => false,
        };
        let counts = match (&self.fail_on, finding.kind) {
            (None, _) => by_default,
            (Some(kinds), Kind::Inversion | Kind::Regression) => {
                kinds.contains(&finding.kind) && matters
            }
            (Some(kinds), kind) => kinds.contains(&kind),
        };
        let accepted = self.accepted.iter().find(|known| known.covers(finding));
        finding.accepted = accepted.map(|known| known.reason.clone());
        finding.fails = counts && accepted.is_none() && finding.new != Some(false);
    }
}

impl Accepted {
    fn covers(&self, finding: &Finding) -> bool {
        let is_cause = |set: &Vec<String>| {
            set.len() == self.cause.len() && set.iter().all(|key| self.cause.contains(key))
        };
        let mut cells = finding.slow.iter().chain(&finding.fast).chain(&finding.cells);
        let is_workload = |name: &String| {
            finding
                .workload
                .strip_prefix(name)
                .is_some_and(|case| case.is_empty() || case.starts_with('/'))
        };
        self.kind.is_none_or(|kind| kind == finding.kind)
            && self.workload.as_ref().is_none_or(is_workload)
            && self
                .cell
                .as_ref()
                .is_none_or(|own| cells.any(|id| id == own || id.split(':').next() == Some(own)))
            && (self.cause.is_empty()
                || is_cause(&finding.cause.settings)
                || finding.cause.alternatives.iter().any(is_cause))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Clean = 0,
    Failing = 1,
    Usage = 2,
    CouldNotMeasure = 3,
    Interrupted = 130,
}

pub fn exit_status(result: &ScanResult) -> ExitStatus {
    if result.findings.iter().any(|finding| finding.fails) {
        ExitStatus::Failing
    } else if result.errors.is_empty() {
        ExitStatus::Clean
    } else {
        ExitStatus::CouldNotMeasure
    }
}
