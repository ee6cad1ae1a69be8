//! All that is learned about one workload. The steps are in the sibling modules.

use super::engine::Engine;
use crate::analysis::behaviour::Conduct;
use crate::analysis::clock::Evidence;
use crate::analysis::workload_size::Size;
use crate::model::*;
use crate::stats::{Boundary, Interval, Standing};
use anyhow::Result;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

const BASELINE_TIMEOUT: Duration = Duration::from_secs(60);
/// A debug build can be a hundred times slower than the baseline.
const TIMEOUT_FACTOR: f64 = 300.0;
const TIMEOUT_RANGE: (f64, f64) = (20.0, 900.0);

pub(super) struct Study<'a, 'e> {
    pub engine: &'a mut Engine<'e>,
    pub workload: &'a Workload,
    /// This workload's part of the scan's error budget that is not spent yet.
    pub alpha: f64,
    pub deadline: Option<Seconds>,
    pub timeout: Duration,
    /// The cells of the plan for the head, and then again for the base.
    pub entries: Vec<Entry>,
    pub clock: Clock,
    pub noise: Option<f64>,
    /// By artifact digest.
    pub evidence: HashMap<u64, Evidence>,
    /// By artifact digest. Only the few that others are compared with are kept.
    pub conducts: HashMap<u64, Conduct>,
    /// Of the 95% intervals.
    pub boundary: Boundary,
    /// Cells that were confirmed to beat the baseline, and by how much.
    pub confirmed_gains: HashMap<usize, Option<Interval>>,
    /// For such a cell, the baseline with only the settings that cause its gain.
    pub essences: HashMap<usize, Cell>,
    /// The largest log ratio that placement alone was seen to make.
    pub placement_effect: f64,
}

/// One cell of one revision.
pub(super) struct Entry {
    pub cell: Cell,
    pub revision: Revision,
    pub matters: bool,
    /// Absent once the cell is out of the running, as its row says.
    pub artifact: Option<Arc<Artifact>>,
    pub row: Measurement,
    pub warm_up: Option<Sample>,
    pub size: Size,
    pub misbehaves: Option<OutputDifference>,
    /// Its misbehaviour has been followed up.
    pub is_reported: bool,
    pub versus_baseline: Option<(Interval, Standing)>,
    pub versus_base: Option<(Interval, Standing)>,
}

impl<'a, 'e> Study<'a, 'e> {
    pub fn new(
        engine: &'a mut Engine<'e>,
        workload: &'a Workload,
        alpha: f64,
        deadline: Option<Seconds>,
    ) -> Self {
        Study {
            timeout: workload.timeout.unwrap_or(BASELINE_TIMEOUT),
            entries: Vec::new(),
            clock: Clock::Wall,
            noise: None,
            evidence: HashMap::new(),
            conducts: HashMap::new(),
            boundary: Boundary::new(0.025),
            confirmed_gains: HashMap::new(),
            essences: HashMap::new(),
            placement_effect: 0.0,
            engine,
            workload,
            alpha,
            deadline,
        }
    }

    /// Runs the baseline once, and records why if it fails.
    pub fn baseline_runs(mut self, baseline: &Arc<Artifact>) -> bool {
        self.enter(0, Revision::Head, Ok(baseline.clone()));
        let runs = self.warm_up_baseline(0);
        if !runs {
            self.record();
        }
        runs
    }

    pub fn run(mut self) -> Result<()> {
        let target = &self.workload.target;
        for revision in self.engine.revisions(target) {
            for at in 0..self.engine.request.cells.len() {
                let built = self.engine.built(target, &self.engine.recipe(at, revision));
                self.enter(at, revision, built.unwrap_or(Err(Failure::out_of_time())));
            }
        }
        let outcome = self.investigate();
        self.object_to_hangs();
        self.record();
        outcome
    }

    /// A cell that the user ships must not pass for having been too slow to time.
    fn object_to_hangs(&mut self) {
        for Entry { row, matters, revision, .. } in &self.entries[1..] {
            if *matters && *revision == Revision::Head && row.status == Status::TimedOut {
                let (name, cell) = (&self.workload.name, &row.cell);
                self.engine
                    .error(format!("`{name}` timed out in `{cell}`, though not in the baseline."));
            }
        }
    }

    fn investigate(&mut self) -> Result<()> {
        self.check_base();
        if self.answer_if_unchanged() || !self.warm_up() {
            return Ok(());
        }
        let is_timed = self.survey();
        self.behaviour_findings()?;
        if is_timed {
            self.timing_findings()?;
            self.advise()?;
        }
        Ok(())
    }

    fn enter(&mut self, at: usize, revision: Revision, built: Built) {
        let planned = &self.engine.request.cells[at];
        let row = Measurement {
            workload: self.workload.name.clone(),
            cell: planned.cell.to_string(),
            revision: (self.engine.request.mode == Mode::Compare).then_some(revision),
            ..Measurement::default()
        };
        self.entries.push(Entry {
            cell: planned.cell.clone(),
            matters: planned.matters,
            artifact: None,
            warm_up: None,
            size: Size::Real,
            misbehaves: None,
            is_reported: false,
            versus_baseline: None,
            versus_base: None,
            revision,
            row,
        });
        let entry = self.entries.len() - 1;
        match built {
            Ok(artifact) => self.adopt(entry, artifact),
            Err(failure) => self.rule_out(entry, &failure),
        }
    }

    pub fn adopt(&mut self, at: usize, artifact: Arc<Artifact>) {
        let first = self.baseline_of(at);
        let twin = self.entries[first..at].iter().find(|other| other.has(&artifact));
        let same_as = twin.map(|twin| twin.row.cell.clone());
        if let Some(record) = self.engine.out.result.cells.get_mut(at).filter(|_| first == 0) {
            record.flags.clone_from(&artifact.flags);
        }
        let entry = &mut self.entries[at];
        (entry.row.size, entry.row.build_time) = (artifact.size, artifact.build_time);
        entry.row.screened = artifact.fidelity == Fidelity::Screened;
        entry.row.same_as = same_as;
        entry.artifact = Some(artifact);
    }

    pub fn rule_out(&mut self, at: usize, failure: &Failure) {
        let entry = &mut self.entries[at];
        (entry.artifact, entry.versus_baseline, entry.versus_base) = (None, None, None);
        let row = &mut entry.row;
        (row.verdict, row.ratio, row.interval, row.time, row.same_as) =
            (None, None, None, None, None);
        self.engine.mark_failed(row, failure);
    }

    /// The entry of the baseline in the same revision.
    pub fn baseline_of(&self, at: usize) -> usize {
        at - at % self.engine.request.cells.len()
    }

    /// The same cell in the other revision.
    pub fn counterpart(&self, at: usize) -> Option<usize> {
        let count = self.engine.request.cells.len();
        let other = if at < count { at + count } else { at - count };
        self.entries.get(other).map(|_| other)
    }

    pub fn threshold(&self) -> f64 {
        (self.engine.request.threshold / 100.0).ln_1p()
    }

    pub fn scale_timeout_to(&mut self, baseline: Seconds) {
        let scaled = (baseline.0 * TIMEOUT_FACTOR).clamp(TIMEOUT_RANGE.0, TIMEOUT_RANGE.1);
        self.timeout = self.workload.timeout.unwrap_or(Duration::from_secs_f64(scaled));
    }

    pub fn is_out_of_time(&self) -> bool {
        let lab = &self.engine.lab;
        lab.interrupted() || self.deadline.is_some_and(|deadline| lab.elapsed() >= deadline)
    }

    pub fn observe(&mut self, artifact: &Artifact) -> Result<Observation, Failure> {
        let run = self.within_budget(|study, limit| {
            study.engine.lab.observe(study.workload, artifact, limit)
        })?;
        self.evidence.entry(artifact.digest).or_default().add(&run.sample);
        Ok(run)
    }

    pub fn time(&mut self, artifact: &Artifact) -> Result<Sample, Failure> {
        self.within_budget(|study, limit| study.engine.lab.time(study.workload, artifact, limit))
    }

    /// A run that the budget cuts short has not timed out.
    fn within_budget<T>(
        &mut self,
        run: impl FnOnce(&mut Self, Duration) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if self.is_out_of_time() {
            return Err(Failure::out_of_time());
        }
        let left = self.engine.time_until(self.deadline).unwrap_or(self.timeout);
        let began = self.engine.lab.elapsed();
        let outcome = run(self, left.min(self.timeout));
        self.engine.out.result.spent.timing.0 += self.engine.lab.elapsed().0 - began.0;
        outcome
            .map_err(|failure| if self.is_out_of_time() { Failure::out_of_time() } else { failure })
    }

    pub fn build(&mut self, recipes: &[Recipe]) -> Result<Vec<Built>> {
        self.engine.build(&self.workload.target, recipes, self.deadline)
    }

    /// A cell that shares a binary shows that cell's figures, which confirming may have changed.
    fn update_twins(&mut self) {
        for at in 0..self.entries.len() {
            let Entry { row, artifact: Some(artifact), .. } = &self.entries[at] else { continue };
            let Some(name) = &row.same_as else { continue };
            let mut earlier = self.entries[self.baseline_of(at)..at].iter();
            let twin = earlier.find(|other| other.row.cell == *name && other.has(artifact));
            let own = row.clone();
            self.entries[at].row = match twin {
                Some(twin) => Measurement {
                    cell: own.cell,
                    same_as: own.same_as,
                    screened: own.screened,
                    size: own.size,
                    build_time: own.build_time,
                    versus_base: own.versus_base,
                    ..twin.row.clone()
                },
                None => Measurement { same_as: None, ..own },
            };
        }
    }

    fn record(mut self) {
        self.update_twins();
        let result = &mut self.engine.out.result;
        result.workloads.push(WorkloadRecord {
            clock: self.clock,
            noise: self.noise,
            ..self.workload.untimed_record()
        });
        for Entry { mut row, .. } in self.entries {
            if row.status == Status::Skipped {
                row.detail.get_or_insert_with(|| "not timed".into());
            }
            result.measurements.push(row);
        }
    }
}

impl Entry {
    pub fn has(&self, artifact: &Artifact) -> bool {
        self.artifact.as_ref().is_some_and(|own| own.digest == artifact.digest)
    }
}
