//! The warm-up, which also checks that every cell behaves like the baseline.

use super::Event;
use super::cause::Trial;
use super::study::Study;
use crate::analysis::behaviour::{self, Conduct, Likeness};
use crate::model::*;
use crate::plan::search::Outcome;
use anyhow::Result;
use std::sync::Arc;

impl Study<'_, '_> {
    /// Whether the baseline runs. Every other cell that fails or misbehaves is ruled out.
    pub fn warm_up(&mut self) -> bool {
        if !self.warm_up_baseline(0) {
            return false;
        }
        let step = format!("warming up {}", self.workload.name);
        self.engine.lab.tell(Event::Began { step, parts: None });
        let mut checked: Vec<((u64, usize), usize)> = Vec::new();
        for at in 1..self.entries.len() {
            let baseline = self.baseline_of(at);
            let Some(artifact) = self.entries[at].artifact.clone() else { continue };
            let identity = (artifact.digest, baseline);
            let twin = checked.iter().find(|(other, _)| *other == identity).map(|(_, twin)| *twin);
            match twin.or(self.entries[baseline].has(&artifact).then_some(baseline)) {
                _ if at == baseline => self.warm_up_base(at),
                Some(twin) => self.copy_warm_up(twin, at),
                None => self.check(at, &artifact),
            }
            checked.push((identity, at));
        }
        true
    }

    pub fn warm_up_baseline(&mut self, at: usize) -> bool {
        let Some(artifact) = self.entries[at].artifact.clone() else { return false };
        let failure = match self.observe(&artifact) {
            Ok(run) if run.accepted => {
                self.scale_timeout_to(run.sample.wall);
                self.keep_warm_up(at, &run);
                self.conducts.insert(artifact.digest, Conduct::new(run));
                return true;
            }
            Ok(run) => run_failure(&run),
            Err(failure) => failure,
        };
        self.rule_out(at, &failure);
        let (name, entry) = (&self.workload.name, &self.entries[at]);
        let side = if entry.revision == Revision::Base { " on the base" } else { "" };
        let remedy = match failure.log {
            Some(_) => {
                " If it needs input, pass arguments after `--`, or `--stdin FILE`. `--exit-code` \
                 accepts another status."
            }
            None => "",
        };
        let detail = failure.detail.trim_end_matches('.');
        self.engine.error(format!(
            "`{name}` does not run in `{}`{side}: {detail}.{remedy}",
            entry.row.cell
        ));
        false
    }

    fn warm_up_base(&mut self, at: usize) {
        if !self.warm_up_baseline(at) {
            return self.drop_base("the base's baseline does not run");
        }
        let (Some(base), Some(head)) =
            (self.entries[at].artifact.clone(), self.entries[0].artifact.clone())
        else {
            return;
        };
        if let Ok(Some(OutputDifference { what, values: [base, head], .. })) =
            self.difference(&base, &head)
        {
            let name = &self.workload.name;
            self.engine.note(format!(
                "The output of `{name}` changed, so the two sides may do \
             different work: {what} was `{base}` and is `{head}`."
            ));
        }
    }

    fn keep_warm_up(&mut self, at: usize, run: &Observation) {
        self.entries[at].warm_up = Some(run.sample.clone());
        self.entries[at].row.peak_memory = run.peak_memory;
    }

    fn copy_warm_up(&mut self, twin: usize, at: usize) {
        let twin = &self.entries[twin];
        let (warm_up, row, misbehaves) =
            (twin.warm_up.clone(), twin.row.clone(), twin.misbehaves.clone());
        if twin.artifact.is_none() {
            self.rule_out(at, &Failure::new(row.status, row.detail.unwrap_or_default()));
        }
        let entry = &mut self.entries[at];
        (entry.warm_up, entry.misbehaves) = (warm_up, misbehaves);
        (entry.row.peak_memory, entry.row.log) = (row.peak_memory, row.log);
    }

    /// Runs `artifact` for the entry, and rules the entry out unless it behaves like the baseline.
    pub fn check(&mut self, at: usize, artifact: &Arc<Artifact>) {
        let Some(baseline) = self.entries[self.baseline_of(at)].artifact.clone() else { return };
        let difference = self.difference(&baseline, artifact);
        let conduct = match artifact.digest == baseline.digest {
            true => None,
            false => self.conducts.remove(&artifact.digest),
        };
        if let Some(conduct) = &conduct {
            self.keep_warm_up(at, &conduct.first);
        }
        let space = &self.engine.request.space;
        let deltas = space.deltas(&self.entries[self.baseline_of(at)].cell, &self.entries[at].cell);
        let names_cpu = deltas
            .iter()
            .any(|delta| delta.family() == "target-cpu" || delta.family().starts_with("-m"));
        let failure = match (difference, conduct) {
            (Err(failure), _) => failure,
            (_, Some(own)) if own.first.exit == Exit::IllegalInstruction && names_cpu => {
                Failure::skipped("can't run here: it uses instructions that this CPU lacks")
            }
            (Ok(Some(difference)), own) => {
                let detail =
                    format!("not timed, because it behaves differently: {}", difference.what);
                self.entries[at].misbehaves = Some(difference);
                own.filter(|own| !own.first.accepted)
                    .map_or(Failure::skipped(detail), |own| run_failure(&own.first))
            }
            (Ok(None), Some(own)) if !own.is_steady() => {
                Failure::new(Status::RunFailed, "its exit status varies from run to run")
            }
            (Ok(None), Some(own)) if !own.first.accepted => run_failure(&own.first),
            (Ok(None), _) => return,
        };
        self.rule_out(at, &failure);
    }

    /// Runs both until it is clear whether they differ. Their conducts are left in the study.
    pub fn difference(
        &mut self,
        near: &Artifact,
        far: &Artifact,
    ) -> Result<Option<OutputDifference>, Failure> {
        if near.digest == far.digest {
            return Ok(None);
        }
        let mut conduct = |artifact: &Artifact| match self.conducts.remove(&artifact.digest) {
            Some(known) => Ok(known),
            None => self.observe(artifact).map(Conduct::new),
        };
        let mut b = conduct(far)?;
        let mut a = conduct(near)?;
        let outcome = loop {
            match behaviour::compare(&mut a, &mut b, self.workload) {
                Likeness::Same => break Ok(None),
                Likeness::Different(difference) => break Ok(Some(difference)),
                Likeness::Unsure => {}
            }
            // The baseline goes first: it is usually the faster, and what it shows serves all cells.
            let (artifact, conduct) =
                if a.runs() <= b.runs() + 1 { (near, &mut a) } else { (far, &mut b) };
            match self.observe(artifact) {
                Ok(run) => conduct.add(&run, self.workload),
                Err(failure) => break Err(failure),
            }
        };
        self.conducts.extend([(near.digest, a), (far.digest, b)]);
        outcome
    }

    pub fn behaviour_findings(&mut self) -> Result<()> {
        let space = &self.engine.request.space;
        let mut suspects: Vec<usize> = (0..self.entries.len())
            .filter(|at| self.entries[*at].misbehaves.is_some() && !self.entries[*at].is_reported)
            .collect();
        suspects.sort_by_cached_key(|at| {
            (self.baseline_of(*at), space.distance(&self.entries[0].cell, &self.entries[*at].cell))
        });
        let mut found: Vec<(Finding, Vec<Vec<crate::plan::Delta>>, usize)> = Vec::new();
        for at in suspects {
            self.entries[at].is_reported = true;
            let baseline = self.baseline_of(at);
            let misbehaves_too =
                self.counterpart(at).map(|other| self.entries[other].misbehaves.is_some());
            let is_timed_too =
                self.counterpart(at).is_some_and(|other| self.entries[other].artifact.is_some());
            if baseline != 0 && !is_timed_too {
                continue;
            }
            let cells = [baseline, at].map(|at| self.entries[at].row.cell.clone());
            let deltas = space.deltas(&self.entries[baseline].cell, &self.entries[at].cell);
            let is_inside = |cause: &Vec<_>| cause.iter().all(|delta| deltas.contains(delta));
            let new = (self.engine.request.mode == Mode::Compare)
                .then_some(misbehaves_too == Some(false) && is_timed_too && baseline == 0);
            let explains = |known: &&mut (Finding, Vec<Vec<_>>, usize)| {
                known.2 == baseline && known.0.new == new && known.1.iter().any(is_inside)
            };
            if let Some((known, ..)) = found.iter_mut().find(explains) {
                known.also.push(Sighting {
                    workload: self.workload.name.clone(),
                    cells,
                    ratio: None,
                });
            } else if let Some((finding, causes)) = self.behaviour_finding(baseline, at)? {
                found.push((Finding { new, ..finding }, causes, baseline));
            }
        }
        for (finding, _, baseline) in found {
            match baseline {
                0 => drop(self.file(finding, true)),
                _ => self.engine.out.result.fixed.push(finding),
            }
        }
        Ok(())
    }

    fn behaviour_finding(
        &mut self,
        baseline: usize,
        at: usize,
    ) -> Result<Option<(Finding, Vec<Vec<crate::plan::Delta>>)>> {
        let recipes = [baseline, at]
            .map(|at| Recipe::exact(&self.entries[at].cell, self.entries[at].revision));
        let [Ok(near), Ok(far)] = &self.build(&recipes)?[..] else {
            self.leave_open(at, baseline, true);
            return Ok(None);
        };
        let difference = match self.entries[at].row.screened {
            true => self.difference(near, far).ok().flatten(),
            false => self.entries[at].misbehaves.clone(),
        };
        let Some(difference) = difference else {
            let cell = &self.entries[at].row.cell;
            self.engine.note(format!(
                "`{cell}` behaved differently when screened, but not when \
             built exactly. `--exact` times it."
            ));
            return Ok(None);
        };
        let trial =
            Trial { near: baseline, far: at, near_is_slow: false, fidelity: Fidelity::Exact };
        let (cause, causes) = self.search_cause(&trial, |study, mix| {
            let difference = study.difference(near, mix);
            if mix.digest != near.digest {
                study.conducts.remove(&mix.digest);
            }
            let outcome = |found: Option<_>| {
                if found.is_some() { Outcome::Reproduces } else { Outcome::DoesNot }
            };
            (difference.map_or(Outcome::Unknown, outcome), None)
        })?;
        let mut finding = self.finding(Kind::Behaviour, [at, baseline], [far, near], cause);
        finding.cells = [finding.fast.take(), finding.slow.take()].into_iter().flatten().collect();
        finding.difference = Some(difference);
        Ok(Some((finding, causes)))
    }
}

fn run_failure(run: &Observation) -> Failure {
    let words = behaviour::last_words(&run.stderr).map(|words| format!(": {words}"));
    let detail = format!("it ended with {}{}", run.exit, words.unwrap_or_default());
    Failure {
        status: Status::RunFailed,
        detail,
        log: Some(format!("{}\n{}", run.exit, run.stderr)),
    }
}
