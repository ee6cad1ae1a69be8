//! What `compare` adds: regressions, and whether a finding came or went with the change.

use super::confirm::PATIENCE;
use super::placement::BEYOND_PLACEMENT;
use super::race::{Layouts, Question};
use super::study::Study;
use crate::analysis::suspects::{self, Suspect};
use crate::model::*;
use crate::stats::{Band, Standing};
use anyhow::Result;

impl Study<'_, '_> {
    /// Drops the base from the study where there is nothing to compare with.
    pub fn check_base(&mut self) {
        let name = &self.workload.name;
        let lacks = format!(
            "The base has no `{name}`, so it was scanned on the head alone, and nothing in it \
             counts as new."
        );
        let Some(base) = self.counterpart(0).map(|at| &self.entries[at]) else {
            if self.engine.request.mode == Mode::Compare {
                self.engine.note(lacks);
            }
            return;
        };
        let Some(artifact) = base.artifact.clone() else {
            let detail = base.row.detail.clone().unwrap_or_default();
            self.engine.error(format!(
                "the base does not build, so nothing can be called new or slower: {detail}"
            ));
            return self.drop_base("the base's baseline does not build");
        };
        if self.workload.case.is_some() && !self.entries[0].has(&artifact) {
            let cases = self.engine.lab.cases(self.workload, &artifact).unwrap_or_default();
            if !cases.iter().any(|other| other.case == self.workload.case) {
                self.engine.note(lacks);
                self.entries.truncate(self.engine.request.cells.len());
            }
        }
    }

    pub fn drop_base(&mut self, reason: &str) {
        for at in self.engine.request.cells.len()..self.entries.len() {
            if self.entries[at].artifact.is_some() {
                self.rule_out(at, &Failure::skipped(reason));
            }
        }
    }

    /// Where every cell has the machine code that it had, nothing can be new or slower.
    pub fn answer_if_unchanged(&mut self) -> bool {
        let (head, base) = self.entries.split_at(self.engine.request.cells.len());
        let digest =
            |entry: &super::study::Entry| entry.artifact.as_ref().map(|artifact| artifact.digest);
        if !head.iter().map(digest).eq(base.iter().map(digest)) {
            return false;
        }
        for entry in self.entries.iter_mut().filter(|entry| entry.artifact.is_some()) {
            let unchanged =
                Change { verdict: Verdict::Same, estimate: Estimate::EQUAL, identical: true };
            entry.row.status = Status::Ok;
            entry.row.versus_base = (entry.revision == Revision::Head).then_some(unchanged);
        }
        let name = &self.workload.name;
        self.engine.note(format!(
            "`{name}` has the same machine code and data as on the base in \
         every cell, so it was not timed."
        ));
        true
    }

    pub fn regressions(&self) -> Vec<Suspect> {
        let regression = |(at, entry): (usize, &super::study::Entry)| {
            let (interval, _) = entry.versus_base.filter(|&(interval, standing)| {
                suspects::leaning(interval, standing, self.threshold()) == Standing::Above
            })?;
            Some(Suspect {
                kind: Kind::Regression,
                slow: at,
                fast: self.counterpart(at)?,
                effect: interval.middle,
                slow_matters: entry.matters,
                deltas: Vec::new(),
                echoes: Vec::new(),
            })
        };
        self.entries.iter().enumerate().filter_map(regression).collect()
    }

    /// Whether the pair's ratio is shown to be larger than in the other revision, and is not beyond
    /// the threshold there. One that hovers at the threshold in both did not come with either.
    pub fn came_with_revision(&mut self, pair: [usize; 2], alpha: f64) -> Result<bool> {
        let others = pair.iter().map(|at| self.counterpart(*at));
        let all =
            pair.into_iter().map(Some).chain(others).map(|at| self.entries[at?].artifact.clone());
        let Some(entrants) = all.collect::<Option<Vec<_>>>() else { return Ok(false) };
        let threshold = self.threshold();
        let there_too = Question::new(2, 3, Band::bar(threshold), PATIENCE);
        let growth = Question {
            over: vec![0, 3],
            under: vec![1, 2],
            band: Band::bar(threshold / 2.0),
            alpha: Some(alpha),
            ..there_too.clone()
        };
        let step = || "comparing with the other revision".to_owned();

        let grown = self
            .race(step(), &entrants, std::slice::from_ref(&growth), Layouts::AsBuilt)
            .answers[0];
        let Some(interval) = grown.interval.filter(|_| grown.standing == Standing::Above) else {
            return Ok(false);
        };
        if self.race(step(), &entrants, &[there_too], Layouts::AsBuilt).answers[0].standing
            == Standing::Above
        {
            return Ok(false);
        }
        if interval.low >= BEYOND_PLACEMENT.ln() {
            return Ok(true);
        }
        let across = self.race(step(), &entrants, &[growth], Layouts::Shuffled);
        Ok(across.unplaceable.is_some() || across.answers[0].standing == Standing::Above)
    }

    pub fn fixed_findings(&mut self) -> Result<()> {
        let Some(base) = self.counterpart(0) else { return Ok(()) };
        let mut groups = suspects::group(self.suspects(base));
        groups.retain(|group| group.kind == Kind::Inversion);
        let alpha = self.spend_alpha(groups.len());
        for group in groups {
            let pair = [group.slow, group.fast];
            if self.came_with_revision(pair, alpha)?
                && let Some(confirmed) =
                    self.confirm(pair, alpha, false)?.filter(|found| found.of_code.is_some())
            {
                let finding = self.timing_finding(&group, &confirmed, Fidelity::Exact)?;
                self.engine.out.result.fixed.push(Finding { new: Some(false), ..finding });
            }
        }
        Ok(())
    }
}
