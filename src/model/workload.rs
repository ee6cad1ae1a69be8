//! What to time.

use super::{Clock, WorkloadRecord, shell_words};
use regex::Regex;
use std::path::PathBuf;
use std::time::Duration;

/// One thing to build in every cell.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Target {
    pub kind: TargetKind,
    pub name: String,
    pub package: String,
    /// The package's directory.
    pub directory: PathBuf,
    /// Features that the target can't be built without.
    pub required_features: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TargetKind {
    Bin,
    Example,
    Test,
    Bench,
    /// The benchmarks or tests inside a library.
    Lib,
    /// Whatever the user's own command builds.
    Command,
}

impl TargetKind {
    /// Cargo's option for this kind, without the dashes.
    pub fn option(self) -> &'static str {
        match self {
            TargetKind::Bin => "bin",
            TargetKind::Example => "example",
            TargetKind::Test => "test",
            TargetKind::Bench => "bench",
            TargetKind::Lib => "lib",
            TargetKind::Command => "build",
        }
    }

    /// Cargo runs these in the package's directory, and always lets them unwind.
    pub fn is_harnessed(self) -> bool {
        matches!(self, TargetKind::Test | TargetKind::Bench | TargetKind::Lib)
    }
}

#[derive(Debug, Clone)]
pub struct Workload {
    pub name: String,
    pub target: Target,
    pub args: Vec<String>,
    /// Selects benchmark cases or tests.
    pub filter: Option<String>,
    pub case: Option<Case>,
    pub stdin: Option<PathBuf>,
    pub env: Vec<(String, String)>,
    pub cwd: PathBuf,
    /// A shell command to run, untimed, before each run.
    pub prepare: Option<String>,
    pub self_timed: Option<Regex>,
    pub timeout: Option<Duration>,
    pub exit_codes: Vec<i32>,
    /// The user's choice between wall and CPU time.
    pub clock: Option<Clock>,
    /// The command-line words that select this workload, without `--filter` and ARGS.
    pub selector: Vec<String>,
}

impl Workload {
    /// A target that is run as it is.
    pub fn plain(target: Target, cwd: PathBuf) -> Workload {
        Workload {
            name: target.name.clone(),
            target,
            args: Vec::new(),
            filter: None,
            case: None,
            stdin: None,
            env: Vec::new(),
            cwd,
            prepare: None,
            self_timed: None,
            timeout: None,
            exit_codes: vec![0],
            clock: None,
            selector: Vec::new(),
        }
    }

    pub fn untimed_record(&self) -> WorkloadRecord {
        WorkloadRecord {
            name: self.name.clone(),
            command: self.command(),
            clock: Clock::Wall,
            noise: None,
        }
    }

    pub fn command(&self) -> String {
        let case = self.case.iter().map(|case| &case.id);
        shell_words([&self.target.name].into_iter().chain(case).chain(&self.args))
    }
}

/// One benchmark of a harness.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Case {
    pub harness: Harness,
    pub id: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    Criterion,
    /// A criterion so old that it takes its times in whole seconds.
    OldCriterion,
    Divan,
    Libtest,
}
