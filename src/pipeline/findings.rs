//! Takes suspects through confirmation, cause and explanation into the result.

use super::Event;
use super::cause::Trial;
use super::confirm::Confirmed;
use super::study::{Entry, Study};
use crate::analysis::flag_diff;
use crate::analysis::suspects::{self, Surveyed, Suspect};
use crate::analysis::workload_size::Size;
use crate::model::*;
use crate::stats::{self, Standing};
use anyhow::Result;
use std::collections::HashSet;
use std::sync::Arc;

/// Each costs exact builds and minutes at worst. More than this is no longer an answer.
const MAX_SUSPECTS: usize = 12;
const MAX_SIGHTINGS: usize = 1000;

impl Study<'_, '_> {
    pub fn timing_findings(&mut self) -> Result<()> {
        let mut pending = [self.regressions(), self.suspects(0)].concat();
        let mut room = MAX_SUSPECTS;
        while !pending.is_empty() && !self.engine.lab.interrupted() {
            let (regressions, others): (Vec<_>, Vec<_>) =
                pending.drain(..).partition(|s| s.kind == Kind::Regression);
            let mut groups = [suspects::group(regressions), suspects::group(others)].concat();
            if groups.len() > room {
                let (name, left) = (&self.workload.name, groups.len() - room);
                self.engine.note(format!(
                    "{left} more differences on `{name}` were not examined. \
                 `flagmatrix explain` takes any pair."
                ));
                groups.truncate(room);
            }
            room -= groups.len();
            let sides = groups.iter().flat_map(|group| [group.slow, group.fast]);
            self.build(&sides.map(|at| self.exact_recipe(at)).collect::<Vec<_>>())?;
            let alpha = self.spend_alpha(groups.len());
            for group in groups {
                pending.extend(self.pursue(group, alpha)?);
            }
        }
        // An exact build may misbehave where the screened one did not.
        self.behaviour_findings()?;
        self.fixed_findings()
    }

    /// The suspects among the cells of the revision whose baseline is entry `first`.
    pub fn suspects(&self, first: usize) -> Vec<Suspect> {
        let request = self.engine.request;
        let mut seen = HashSet::new();
        let surveyed = |at: usize| {
            let (entry, baseline) = (self.entries.get(at)?, &self.entries[first]);
            let ((interval, standing), artifact) =
                (entry.versus_baseline?, entry.artifact.as_ref()?);
            // Of cells with one binary, the first speaks only for those that are judged as it is.
            let expects =
                |fast: &Entry, slow: &Entry| request.space.expects(&fast.cell, &slow.cell);
            let role = (entry.matters, expects(entry, baseline), expects(baseline, entry));
            let is_new = seen.insert((artifact.digest, (!baseline.has(artifact)).then_some(role)));
            is_new.then_some(Surveyed {
                entry: at,
                cell: &entry.cell,
                matters: entry.matters,
                interval,
                standing,
            })
        };
        let mut cells: Vec<_> = (first..first + request.cells.len()).filter_map(surveyed).collect();
        let Some(baseline) = cells.first().filter(|baseline| baseline.entry == first) else {
            return Vec::new();
        };

        // A cell that should be the slower has not been optimised away: it is an inversion.
        let size = |cell: &Surveyed| match self.entries[cell.entry].size {
            Size::Nothing
                if self.entries[first].size != Size::Nothing
                    && request.space.expects(baseline.cell, cell.cell) =>
            {
                Size::StartUp
            }
            size => size,
        };
        let vanished = |cell: &Surveyed| match (size(baseline), size(cell)) {
            (Size::Nothing, Size::Real) => {
                Some(Suspect::new(Kind::Vanished, cell, baseline, &request.space))
            }
            (Size::Real, Size::Nothing) => {
                Some(Suspect::new(Kind::Vanished, baseline, cell, &request.space))
            }
            _ => None,
        };
        let mut found: Vec<_> = cells.iter().filter_map(vanished).collect();
        found.retain(|suspect| suspect.effect > self.threshold());
        found.sort_by_key(|suspect| suspect.deltas.len());
        if size(baseline) == Size::Nothing {
            return found;
        }
        cells.retain(|cell| size(cell) != Size::Nothing);
        found.extend(suspects::find(&cells, &request.space, self.threshold()));

        if let (Mode::Explain, [first, second]) = (request.mode, &cells[..]) {
            if found.is_empty() && second.standing == Standing::Above {
                found.push(Suspect::new(Kind::Difference, second, first, &request.space));
            }
            let is_over_other =
                |s: &&mut Suspect| s.kind == Kind::Opportunity && !request.ships_first_cell;
            found
                .iter_mut()
                .filter(is_over_other)
                .for_each(|suspect| suspect.kind = Kind::Difference);
        }
        found
    }

    /// Gives back the echoes that need an account of their own after all.
    fn pursue(&mut self, mut suspect: Suspect, alpha: f64) -> Result<Vec<Suspect>> {
        if !suspect.may_fail() && self.passes_over(suspect.effect) {
            return Ok(suspect.echoes);
        }
        let pair = [suspect.slow, suspect.fast];
        let fidelity = self.surveyed_fidelity(pair);
        let confirmed = self.confirm(pair, alpha, suspect.may_fail())?;
        if suspect.slow == 0 && suspect.kind != Kind::Regression {
            let gain = confirmed.as_ref().and_then(|found| found.of_code.map(|_| found.as_built));
            self.confirmed_gains.insert(suspect.fast, gain);
        }
        let Some(confirmed) = confirmed else { return Ok(suspect.echoes) };
        let mut finding = self.timing_finding(&suspect, &confirmed, fidelity)?;
        if self.engine.request.mode == Mode::Compare {
            let is_new = match finding.kind {
                Kind::Regression => true,
                Kind::Layout => false,
                _ => self.came_with_revision(pair, alpha)?,
            };
            if !is_new && finding.kind != Kind::Layout && self.is_out_of_time() {
                self.leave_open(suspect.slow, suspect.fast, suspect.may_fail());
            }
            finding.new = Some(is_new);
        }
        self.engine.request.policy.judge(&mut finding, suspect.slow_matters);
        // That one cell's finding is accepted, or old, says nothing about another cell that matters.
        let is_excused = finding.accepted.is_some() || finding.new == Some(false);
        let slow = suspect.slow;
        suspect.echoes.retain(|echo| {
            confirmed.of_code.is_none() || (is_excused && echo.may_fail() && echo.slow != slow)
        });
        let is_reopened = |seen: &Sighting| {
            suspect.echoes.iter().any(|echo| self.entries[echo.slow].row.cell == seen.cells[0])
        };
        finding.also.retain(|seen| !is_reopened(seen));
        let is_code = confirmed.of_code.is_some();
        let Some(at) = self.file(finding, suspect.slow_matters) else { return Ok(suspect.echoes) };
        if is_code && self.engine.request.explain && !self.is_out_of_time() {
            let mut finding = self.engine.out.result.findings[at].clone();
            self.explain(&mut finding, &confirmed);
            self.engine.out.result.findings[at] = finding.clone();
            if finding.kind != Kind::Vanished {
                self.find_package(&mut finding, pair, &confirmed)?;
                self.engine.out.result.findings[at] = finding;
            }
        }
        Ok(suspect.echoes)
    }

    fn surveyed_fidelity(&self, pair: [usize; 2]) -> Fidelity {
        let target = &self.workload.target;
        let was_screened = |at: &usize| {
            let recipe = self.engine.recipe(at - self.baseline_of(*at), self.entries[*at].revision);
            self.engine
                .built(target, &recipe)
                .is_some_and(|built| built.is_ok_and(|a| a.fidelity == Fidelity::Screened))
        };
        if pair.iter().any(was_screened) { Fidelity::Screened } else { Fidelity::Exact }
    }

    pub fn timing_finding(
        &mut self,
        suspect: &Suspect,
        confirmed: &Confirmed,
        fidelity: Fidelity,
    ) -> Result<Finding> {
        let (slow, fast) = (suspect.slow, suspect.fast);
        let kind = if confirmed.of_code.is_some() { suspect.kind } else { Kind::Layout };
        let mut cause = Cause::default();
        if !matches!(kind, Kind::Layout | Kind::Regression) {
            let distance = |at: usize| {
                self.engine.request.space.distance(&self.entries[0].cell, &self.entries[at].cell)
            };
            let near_is_slow = distance(slow) <= distance(fast);
            let (near, far) = if near_is_slow { (slow, fast) } else { (fast, slow) };
            let sets;
            (cause, sets) =
                self.timing_cause(&Trial { near, far, near_is_slow, fidelity }, confirmed)?;
            if slow == 0 && sets[0].len() < cause.differing.len() {
                let [from, to] = [slow, fast].map(|at| &self.entries[at].cell);
                let essence =
                    self.engine.request.space.apply(from, to, &sets[0].iter().collect::<Vec<_>>());
                self.essences.insert(fast, essence);
            }
        }
        let [over, under] = &confirmed.artifacts;
        let estimate = confirmed.as_built.estimate();
        let sighting = |echo: &Suspect| Sighting {
            workload: self.workload.name.clone(),
            cells: [echo.slow, echo.fast].map(|at| self.entries[at].row.cell.clone()),
            ratio: Some(echo.effect.exp()),
        };
        Ok(Finding {
            ratio: Some(estimate.ratio),
            interval: Some(estimate.interval),
            samples: Some(confirmed.samples.clone()),
            placement: confirmed.placement.clone(),
            also: suspect
                .echoes
                .iter()
                .filter(|_| kind != Kind::Layout)
                .take(MAX_SIGHTINGS)
                .map(sighting)
                .collect(),
            ..self.finding(kind, [slow, fast], [over, under], cause)
        })
    }

    pub fn finding(
        &self,
        kind: Kind,
        [slow, fast]: [usize; 2],
        artifacts: [&Arc<Artifact>; 2],
        cause: Cause,
    ) -> Finding {
        let mut guilty = [&cause.settings[..], &cause.alternatives.concat()].concat();
        let values = cause
            .differing
            .iter()
            .filter(|change| guilty.contains(&change.key))
            .flat_map(|change| change.fast.clone());
        guilty.extend(values.collect::<Vec<_>>());
        Finding {
            workload: self.workload.name.clone(),
            slow: Some(self.entries[slow].row.cell.clone()),
            fast: Some(self.entries[fast].row.cell.clone()),
            flags: flag_diff::diff(&artifacts[0].flags, &artifacts[1].flags, &guilty),
            again: self.again(slow, fast),
            kind,
            cause,
            ..Finding::default()
        }
    }

    fn again(&self, slow: usize, fast: usize) -> String {
        let (request, workload) = (self.engine.request, self.workload);
        let [slow_cell, fast_cell] = [slow, fast].map(|at| &*self.entries[at].row.cell);
        let (command, cells) = match slow_cell == fast_cell {
            true => ("compare", ["--base", &request.base_name, "--cell", slow_cell]),
            false => ("explain", ["--slow", slow_cell, "--fast", fast_cell]),
        };
        let filter = workload.case.as_ref().map(|case| &case.id).or(workload.filter.as_ref());
        let mut words = vec!["flagmatrix", command];
        words.extend(request.repeat.iter().chain(&workload.selector).map(String::as_str));
        words.extend(filter.into_iter().flat_map(|filter| ["--filter", filter]).chain(cells));
        words.extend((!workload.args.is_empty()).then_some("--"));
        words.extend(workload.args.iter().map(String::as_str));
        shell_words(words)
    }

    /// Adds the finding and gives its place, unless one with the same cause is there already.
    pub fn file(&mut self, mut finding: Finding, slow_matters: bool) -> Option<usize> {
        self.engine.request.policy.judge(&mut finding, slow_matters);
        let findings = &mut self.engine.out.result.findings;
        let has_same_cause = |known: &&mut Finding| {
            let mut causes = [&known.cause.settings].into_iter().chain(&known.cause.alternatives);
            let is_comparable = match finding.kind {
                Kind::Layout | Kind::Behaviour => true,
                Kind::Regression => false,
                _ => known.workload == finding.workload || known.slow == finding.slow,
            };
            // A cell that escapes an inversion, and changes more besides, looks like an opportunity.
            let is_way_out = (known.kind, finding.kind) == (Kind::Inversion, Kind::Opportunity)
                && known.slow == finding.slow;
            (known.kind == finding.kind || is_way_out)
                && (known.new, &known.accepted) == (finding.new, &finding.accepted)
                && (known.fails || !finding.fails)
                && is_comparable
                && causes.any(|cause| *cause == finding.cause.settings)
        };
        let Some(known) = findings.iter_mut().find(has_same_cause) else {
            findings.push(finding);
            return Some(findings.len() - 1);
        };
        let mut cells = finding.slow.into_iter().chain(finding.fast).chain(finding.cells);
        let cells = [(); 2].map(|()| cells.next().unwrap_or_default());
        let sighting = Sighting { workload: finding.workload, cells, ratio: finding.ratio };
        known.also.extend([sighting].into_iter().chain(finding.also));
        known.also.truncate(MAX_SIGHTINGS);
        None
    }

    fn explain(&mut self, finding: &mut Finding, confirmed: &Confirmed) {
        let step = format!("profiling {}", finding.slow.as_deref().unwrap_or_default());
        self.engine.lab.tell(Event::Began { step, parts: None });
        let is_own_time = matches!(self.clock, Clock::Iteration | Clock::SelfTimed);
        let time = |samples: &[f64]| stats::median(samples).filter(|_| is_own_time).map(Seconds);
        let [slow, fast] = &confirmed.artifacts;
        let sides =
            [(&**slow, time(&confirmed.samples.slow)), (&**fast, time(&confirmed.samples.fast))];
        let began = self.engine.lab.elapsed();
        let explanation = self.engine.lab.explain(self.workload, sides, self.timeout);
        self.engine.out.result.spent.explaining.0 += self.engine.lab.elapsed().0 - began.0;
        let Explanation { functions, modules, code, hints, missing } = explanation;
        *finding = Finding { functions, modules, code, hints, missing, ..std::mem::take(finding) };
    }
}
