//! Takes a scan through its targets and workloads, within its budget.

use super::study::Study;
use super::{Lab, Outcome, Request};
use crate::model::*;
use anyhow::{Result, bail};
use std::collections::HashMap;
use std::time::Duration;

pub const MAX_WORKLOADS: usize = 1000;
/// The chance that a scan of equally fast cells reports any finding.
const ERROR_BUDGET: f64 = 0.01;
/// Of a time budget, the part that building the matrix may take.
const BUILD_SHARE: f64 = 0.6;

pub(super) struct Engine<'a> {
    pub lab: &'a mut dyn Lab,
    pub request: &'a Request,
    pub out: Outcome,
    pub random: fastrand::Rng,
    pub builds: HashMap<(Target, Recipe), Built>,
    /// Workloads met so far, for dealing them out to shards.
    dealt: usize,
}

pub fn run(request: &Request, lab: &mut dyn Lab) -> Outcome {
    let result = request.empty_result();
    let mut engine = Engine {
        out: Outcome { result, logs: Vec::new(), usage_error: false },
        random: fastrand::Rng::with_seed(request.seed),
        builds: HashMap::new(),
        dealt: 0,
        lab,
        request,
    };
    if let Err(error) = engine.all_targets() {
        engine.out.result.complete = false;
        engine.error(format!("{error:#}"));
    }
    engine.finish()
}

impl Engine<'_> {
    fn all_targets(&mut self) -> Result<()> {
        let mut targets: Vec<&Target> = Vec::new();
        for workload in &self.request.workloads {
            if !targets.contains(&&workload.target) {
                targets.push(&workload.target);
            }
        }
        let mut unmatched = Vec::new();
        for (number, target) in targets.iter().enumerate() {
            let deadline =
                self.share_of(self.request.budget, 1.0 / (targets.len() - number) as f64);
            let workloads = self.workloads_of(target, deadline, &mut unmatched)?;
            let alpha = ERROR_BUDGET / (targets.len() * workloads.len().max(1)) as f64;
            self.study_all(target, &workloads, alpha, deadline)?;
        }
        if self.dealt == 0 && self.out.result.errors.is_empty() && !self.lab.interrupted() {
            self.out.usage_error = true;
            match unmatched.len() {
                0 => bail!("the benchmark has no cases. `#[bench]` needs a nightly toolchain."),
                count => {
                    unmatched.truncate(30);
                    bail!("the filter matches none of the {count} cases: {}", unmatched.join(", "));
                }
            }
        }
        Ok(())
    }

    /// This shard's workloads of `target`. A benchmark must be built to say what its cases are.
    fn workloads_of(
        &mut self,
        target: &Target,
        deadline: Option<Seconds>,
        unmatched: &mut Vec<String>,
    ) -> Result<Vec<Workload>> {
        let mut workloads = Vec::new();
        for workload in self.request.workloads.iter().filter(|w| w.target == *target) {
            if !matches!(target.kind, TargetKind::Bench | TargetKind::Lib) {
                workloads.push(workload.clone());
                continue;
            }
            let Some(baseline) = self.baseline(workload, deadline)? else { continue };
            match self.lab.cases(workload, &baseline) {
                Ok(cases) => workloads.extend(select(cases, workload.filter.as_deref(), unmatched)),
                Err(error) => self.error(format!("{error:#}")),
            }
        }
        if self.dealt + workloads.len() > MAX_WORKLOADS {
            self.out.usage_error = true;
            bail!("there are more than {MAX_WORKLOADS} workloads. Choose some with `--filter`.");
        }
        workloads.retain(|_| {
            self.dealt += 1;
            self.request.shard.is_none_or(|shard| (self.dealt - 1) % shard.count + 1 == shard.index)
        });
        Ok(workloads)
    }

    /// Builds the baseline, and beside it the cell that is never screened.
    fn baseline(
        &mut self,
        workload: &Workload,
        deadline: Option<Seconds>,
    ) -> Result<Option<std::sync::Arc<Artifact>>> {
        let cells = [Some(0), self.most_checked().filter(|_| deadline.is_none())];
        let recipes = cells
            .into_iter()
            .flatten()
            .map(|at| Recipe::exact(&self.request.cells[at].cell, Revision::Head));
        let failure =
            match self.build(&workload.target, &recipes.collect::<Vec<_>>(), deadline)?.remove(0) {
                Ok(baseline) => return Ok(Some(baseline)),
                Err(failure) => failure,
            };
        let cell = self.out.result.baseline.clone();
        let mut row = Measurement {
            workload: workload.name.clone(),
            cell: cell.clone(),
            ..Default::default()
        };
        row.revision = (self.request.mode == Mode::Compare).then_some(Revision::Head);
        self.mark_failed(&mut row, &failure);
        self.out.result.measurements.push(row);
        self.out.result.workloads.push(workload.untimed_record());
        self.error(match failure.is_out_of_time() {
            true => format!(
                "the budget ran out before `{cell}` was built. Finished parts are \
             kept for the next scan."
            ),
            false => {
                format!("`{}` does not build in `{cell}`: {}", workload.target.name, failure.detail)
            }
        });
        Ok(None)
    }

    fn study_all(
        &mut self,
        target: &Target,
        workloads: &[Workload],
        alpha: f64,
        deadline: Option<Seconds>,
    ) -> Result<()> {
        let Some(first) = workloads.first() else { return Ok(()) };
        let Some(baseline) = self.baseline(first, deadline)? else { return Ok(()) };
        // A baseline that does not run is found out before the matrix is built.
        let mut runnable = Vec::new();
        for workload in workloads {
            if Study::new(self, workload, alpha, deadline).baseline_runs(&baseline) {
                runnable.push(workload);
            }
        }
        if runnable.is_empty() {
            return Ok(());
        }
        if self.request.screen && self.request.cells.len() > 1 {
            self.lab.prepare_screening(&runnable, &baseline);
        }
        let limit = self.share_of(deadline, BUILD_SHARE);
        for revision in self.revisions(target) {
            let recipes: Vec<_> =
                (0..self.request.cells.len()).map(|at| self.recipe(at, revision)).collect();
            let is_last = revision == Revision::Base || self.request.mode != Mode::Compare;
            self.build(target, &recipes, if is_last { limit } else { self.share_of(limit, 0.7) })?;
        }
        for (number, workload) in runnable.iter().enumerate() {
            let deadline = self.share_of(deadline, 1.0 / (runnable.len() - number) as f64);
            Study::new(self, workload, alpha, deadline).run()?;
        }
        Ok(())
    }

    /// The moment at which `share` of the time until `deadline` has passed.
    pub fn share_of(&self, deadline: Option<Seconds>, share: f64) -> Option<Seconds> {
        let now = self.lab.elapsed().0;
        deadline.map(|deadline| Seconds(now + (deadline.0 - now) * share))
    }

    pub fn time_until(&self, deadline: Option<Seconds>) -> Option<Duration> {
        deadline
            .map(|deadline| Duration::from_secs_f64((deadline.0 - self.lab.elapsed().0).max(0.0)))
    }

    pub fn mark_failed(&mut self, row: &mut Measurement, failure: &Failure) {
        self.out.result.complete &= !failure.is_out_of_time();
        row.status = failure.status;
        row.detail = Some(failure.detail.clone());
        let Some(log) = &failure.log else { return };
        let known =
            self.out.logs.iter().find(|(_, text)| text == log).map(|(path, _)| path.clone());
        row.log = Some(known.unwrap_or_else(|| {
            let letters =
                row.cell.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
            let path =
                format!("logs/{}-{}.log", self.out.logs.len() + 1, letters.collect::<String>());
            self.out.logs.push((path.clone(), log.clone()));
            path
        }));
    }

    pub fn note(&mut self, note: String) {
        if !self.out.result.notes.contains(&note) && !self.lab.interrupted() {
            self.out.result.notes.push(note);
        }
    }

    /// Whatever goes wrong after an interruption is no news.
    pub fn error(&mut self, error: String) {
        if !self.out.result.errors.contains(&error) && !self.lab.interrupted() {
            self.out.result.errors.push(error);
        }
    }

    fn finish(mut self) -> Outcome {
        let result = &mut self.out.result;
        result.findings.sort_by_key(|finding| (!finding.fails, finding.kind));
        result.spent.total = self.lab.elapsed();
        if self.lab.interrupted() {
            result.complete = false;
            result.errors.push("the scan was interrupted".into());
        }
        let is_decided = |row: &Measurement| {
            let is_verdict = |verdict| verdict != Verdict::Inconclusive;
            let is_other = row.cell != result.baseline || result.cells.len() == 1;
            row.versus_base.is_some_and(|change| is_verdict(change.verdict))
                || (is_other && row.verdict.is_some_and(is_verdict))
        };
        let has_evidence =
            !result.findings.is_empty() || result.measurements.iter().any(is_decided);
        if !has_evidence && result.errors.is_empty() && !result.measurements.is_empty() {
            result.errors.push("nothing could be decided: each cell's row says why".into());
        }
        self.out
    }
}

/// The cases whose id holds `filter`, or just the one whose id it is.
fn select(
    mut cases: Vec<Workload>,
    filter: Option<&str>,
    unmatched: &mut Vec<String>,
) -> Vec<Workload> {
    let Some(filter) = filter else { return cases };
    let is_exact =
        cases.iter().any(|workload| workload.case.as_ref().is_some_and(|case| case.id == filter));
    cases.retain(|workload| {
        let Some(Case { id, .. }) = &workload.case else { return true };
        let matches = if is_exact { id == filter } else { id.contains(filter) };
        unmatched.extend((!matches).then(|| id.clone()));
        matches
    });
    cases
}
