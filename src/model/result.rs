//! `result.json`: everything that a scan learned. Every view is drawn from this alone.

use super::{Bytes, Clock, Estimate, Finding, Seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The version of the result format that this build reads and writes.
pub const FORMAT: u32 = 1;

/// The result of `scan`, `explain` or `compare`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanResult {
    pub format: u32,
    /// False after an interruption, or when the budget left work out.
    pub complete: bool,
    pub mode: Mode,
    /// The package or directory that was scanned.
    pub subject: String,
    /// The id of the cell that the others are measured against.
    pub baseline: String,
    /// Differences within this many percent count as none.
    pub threshold: f64,
    pub seed: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// In `compare`: the revision that the working tree was compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<BaseRevision>,
    pub machine: Machine,
    pub cells: Vec<CellRecord>,
    pub workloads: Vec<WorkloadRecord>,
    pub measurements: Vec<Measurement>,
    /// Failing findings come first.
    pub findings: Vec<Finding>,
    /// In `compare`: findings of the base that the head no longer has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<Finding>,
    /// For each workload, the best configuration that was built, timed and behaved the same.
    pub advice: Vec<Advice>,
    /// Whole sentences on what was left open, left out or worth knowing.
    pub notes: Vec<String>,
    /// Why the scan, or one of its workloads, could not be measured. Not empty means exit code 3,
    /// unless a finding fails.
    pub errors: Vec<String>,
    pub spent: Spent,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Scan,
    Explain,
    Compare,
}

/// Part `index` (from 1) of `count`, split by workload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BaseRevision {
    /// As the user typed it.
    pub name: String,
    pub commit: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Machine {
    pub cpu: String,
    pub cores: usize,
    pub os: String,
    /// The compiler's version line. Empty where the user's own command builds.
    pub toolchain: String,
    /// The version of flagmatrix.
    pub flagmatrix: String,
}

/// Where the scan's wall time went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spent {
    pub building: Seconds,
    pub timing: Seconds,
    pub explaining: Seconds,
    pub total: Seconds,
}

/// One configuration of the matrix.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CellRecord {
    /// Can be pasted into any option that takes a cell.
    pub id: String,
    /// The settings in force, named by the cell or not. Where the user's own command builds,
    /// the one key is `flags`.
    pub settings: BTreeMap<String, String>,
    /// The baseline, or a cell that the user named: it fails the scan when it is slow.
    pub matters: bool,
    /// The code generation flags that the compiler really got for the final crate.
    pub flags: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkloadRecord {
    pub name: String,
    /// The target and its arguments.
    pub command: String,
    pub clock: Clock,
    /// How much a build typically varied from run to run, in percent.
    pub noise: Option<f64>,
}

/// One cell on one workload.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    pub workload: String,
    pub cell: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    pub status: Status,
    /// Against the baseline of the same revision. The baseline itself is `same`.
    pub verdict: Option<Verdict>,
    /// This cell's time over the baseline's.
    pub ratio: Option<f64>,
    /// The 95% interval of `ratio`.
    pub interval: Option<[f64; 2]>,
    /// The median of `samples`, in the unit of the workload's clock. Absent where no timing was
    /// needed.
    pub time: Option<f64>,
    /// One value for each round, in the unit of the workload's clock.
    #[serde(default)]
    pub samples: Vec<f64>,
    /// Median elapsed time of the process.
    pub wall: Option<Seconds>,
    /// Median user and system time of the process.
    pub cpu: Option<Seconds>,
    pub peak_memory: Option<Bytes>,
    /// The size of the binary as it would be shipped. A screened cell has none.
    pub size: Option<Bytes>,
    /// The compiler's CPU time for a build from scratch. A screened cell has none.
    pub build_time: Option<Seconds>,
    /// The cell with the same machine code and data, whose figures these are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
    /// The settings were applied only to the packages in which the workload spends time.
    #[serde(default)]
    pub screened: bool,
    /// In `compare`, on the head: this cell's time over its time on the base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub versus_base: Option<Change>,
    /// Why the status is not `ok`, why there is no verdict, or what more time would buy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The log of a failed build or run, relative to the report's directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

impl Measurement {
    pub fn estimate(&self) -> Option<Estimate> {
        Some(Estimate { ratio: self.ratio?, interval: self.interval? })
    }
}

/// How a cell's time changed from the base to the head.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Both revisions have the same machine code and data.
    pub identical: bool,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Revision {
    Head,
    Base,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    BuildFailed,
    RunFailed,
    TimedOut,
    #[default]
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Shown to be slower by more than the threshold.
    Slower,
    /// Shown to be faster by more than the threshold.
    Faster,
    /// Shown to be within the threshold.
    Same,
    Inconclusive,
}

/// What to ship for one workload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Advice {
    pub workload: String,
    /// Absent when nothing was shown to beat the baseline.
    pub best: Option<Recommendation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recommendation {
    pub cell: String,
    /// The baseline's time over this cell's.
    pub gain: Estimate,
    pub size: Option<Bytes>,
    pub build_time: Option<Seconds>,
    /// Lines to paste, with a comment that names the file of each part.
    pub paste: String,
    /// What the configuration costs, such as portability or unwinding.
    pub gives_up: Vec<String>,
}
