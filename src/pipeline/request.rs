//! What the engine is asked, and what it gives back.

use crate::analysis::policy::Policy;
use crate::model::*;
use crate::plan::{PlannedCell, Space};

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub mode: Mode,
    pub space: Space,
    /// The first is the one that the others are measured against.
    pub cells: Vec<PlannedCell>,
    /// In `explain`: whether the first cell is the baseline that the user ships.
    pub ships_first_cell: bool,
    pub workloads: Vec<Workload>,
    /// In `compare`: targets that the base revision does not have.
    pub absent_on_base: Vec<Target>,
    /// In percent.
    pub threshold: f64,
    pub budget: Option<Seconds>,
    pub explain: bool,
    pub screen: bool,
    pub shard: Option<Shard>,
    pub seed: u64,
    pub policy: Policy,
    /// The words after `flagmatrix explain` that every finding's command begins with.
    pub repeat: Vec<String>,
    /// In `compare`: the base as the user named it.
    pub base_name: String,
}

impl Request {
    /// The result before anything is built.
    pub fn empty_result(&self) -> ScanResult {
        let record = |planned: &PlannedCell| CellRecord {
            id: planned.cell.to_string(),
            settings: self.space.describe(&planned.cell),
            matters: planned.matters,
            flags: Vec::new(),
        };
        ScanResult {
            format: FORMAT,
            complete: true,
            mode: self.mode,
            baseline: self.cells[0].cell.to_string(),
            threshold: self.threshold,
            seed: self.seed,
            shard: self.shard,
            cells: self.cells.iter().map(record).collect(),
            ..ScanResult::default()
        }
    }
}

pub struct Outcome {
    pub result: ScanResult,
    /// The path of each log in the report, and its text.
    pub logs: Vec<(String, String)>,
    /// The user asked for something that does not exist, which showed only after building.
    pub usage_error: bool,
}
