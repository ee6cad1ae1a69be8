//! The first wave of timing: every cell against the baseline, and against itself on the base.

use super::race::{Answer, Layouts, Question, Race};
use super::study::Study;
use crate::analysis::workload_size::{self, Size};
use crate::model::*;
use crate::stats::{self, Band, Standing};
use std::sync::Arc;

const PATIENCE: Seconds = Seconds(20.0);
/// Of a time budget, the part that the survey may take. The rest is for confirming.
const SURVEY_SHARE: f64 = 0.7;
/// Short runs vary too much for one to tell start-up from work.
const SIZING_RUNS: usize = 4;

impl Study<'_, '_> {
    /// Whether there are timings to draw findings from.
    pub fn survey(&mut self) -> bool {
        if !self.has_work() {
            return false;
        }
        let (timed, entrants): (Vec<usize>, Vec<Arc<Artifact>>) = self
            .entries
            .iter()
            .enumerate()
            .filter_map(|(at, e)| Some((at, e.artifact.clone()?)))
            .unzip();
        let place = |entry: usize| timed.iter().position(|at| *at == entry);
        let band = Band::around_zero(self.threshold());
        let mut questions = Vec::new();
        let mut asked = Vec::new();
        for (over, &at) in timed.iter().enumerate() {
            let baseline = self.baseline_of(at);
            if let Some(under) = place(baseline) {
                let expected_slower = self.warm_up_ratio_if_expected_slower(at, baseline);
                questions.push(Question {
                    expected_slower,
                    ..Question::new(over, under, band, PATIENCE)
                });
                asked.push((at, Against::Baseline));
            }
            if let Some(under) = self.counterpart(at).filter(|base| *base > at).and_then(place) {
                questions.push(Question::new(over, under, band, PATIENCE));
                asked.push((at, Against::Base));
            }
        }

        let deadline = self.deadline;
        self.deadline = self.engine.share_of(deadline, SURVEY_SHARE);
        let race = self.race(
            format!("timing {}", self.workload.name),
            &entrants,
            &questions,
            Layouts::AsBuilt,
        );
        self.deadline = deadline;
        self.adopt_clock(&race);
        let series: Vec<_> = (0..timed.len()).map(|entrant| race.log_times(entrant)).collect();
        self.noise = stats::run_to_run_noise(&series).map(|step| step.exp_m1() * 100.0);

        for ((at, against), answer) in asked.into_iter().zip(&race.answers) {
            match against {
                Against::Baseline => self.set_answer(at, answer),
                Against::Base => self.set_change(at, answer),
            }
        }
        for (entrant, &at) in timed.iter().enumerate() {
            self.set_times(at, &race, entrant);
        }
        self.entries[0].artifact.is_some()
    }

    /// Sorts out builds that do nothing, and says so if all are like that.
    fn has_work(&mut self) -> bool {
        for at in 0..self.entries.len() {
            let entry = &self.entries[at];
            let (Some(artifact), Some(warm_up)) = (entry.artifact.clone(), entry.warm_up.clone())
            else {
                continue;
            };
            if let Some(twin) = self.entries[..at].iter().find(|other| other.has(&artifact)) {
                self.entries[at].size = twin.size;
                continue;
            }
            let (mut runs, mut empty) = (vec![warm_up], Seconds(0.0));
            if !workload_size::is_plainly_real(&runs[0]) {
                empty = self.engine.lab.start_up_time();
                // Only the baseline's size matters unless it is tiny, or the cell might be.
                let is_tiny = workload_size::of(&runs, empty) <= Size::Small
                    || self.entries[0].size < Size::Real;
                let more = if is_tiny || at == 0 { SIZING_RUNS } else { 0 };
                runs.extend((0..more).flat_map(|_| self.time(&artifact)));
            }
            self.entries[at].size = workload_size::of(&runs, empty);
        }
        let is_real =
            |at: usize| self.entries[at].artifact.is_some() && self.entries[at].size == Size::Real;
        let (name, baseline) = (&self.workload.name, self.entries[0].size);
        if baseline <= Size::StartUp && !(0..self.entries.len()).any(is_real) {
            let remedy = match (&self.workload.case, &self.workload.self_timed) {
                (None, None) => {
                    "is only process start-up in every cell. If it needs input, pass arguments \
                     after `--`, or `--stdin FILE`. If it has input, make that large enough for \
                     50 ms of work"
                }
                _ => {
                    "reports next to no time in every cell. Give it more work, and pass inputs \
                     and results through `std::hint::black_box`"
                }
            };
            self.engine.error(format!("`{name}` {remedy}."));
            return false;
        }
        if baseline == Size::StartUp {
            self.engine.note(format!(
                "`{name}` does little more than start up. With 50 ms of \
             work or more, differences show better."
            ));
        }
        for at in 1..self.entries.len() {
            let entry = &self.entries[at];
            let is_twin = entry.row.same_as.is_some() || at == self.baseline_of(at);
            if baseline == Size::Nothing
                && entry.size <= Size::StartUp
                && entry.artifact.is_some()
                && !is_twin
            {
                self.rule_out(at, &Failure::skipped("no work is left to time, as in the baseline"));
            }
        }
        true
    }

    fn warm_up_ratio_if_expected_slower(&self, at: usize, baseline: usize) -> Option<f64> {
        let [own, baseline] = [at, baseline].map(|at| &self.entries[at]);
        let cost = |sample: &Sample| {
            sample.figure.as_ref().map_or(workload_size::undisturbed(sample).0, |f| f.0)
        };
        let ratio = cost(own.warm_up.as_ref()?) / cost(baseline.warm_up.as_ref()?);
        let is_surprise = self.engine.request.space.expects(&own.cell, &baseline.cell);
        (!is_surprise).then_some(ratio.ln())
    }

    pub fn set_answer(&mut self, at: usize, answer: &Answer) {
        let (verdict, detail) = (verdict(answer.standing), self.what_time_would_buy(answer));
        let entry = &mut self.entries[at];
        entry.versus_baseline = answer.interval.map(|interval| (interval, answer.standing));
        let estimate = answer.interval.map(|interval| interval.estimate());
        (entry.row.ratio, entry.row.interval) = estimate.map(|e| (e.ratio, e.interval)).unzip();
        (entry.row.verdict, entry.row.detail) = (Some(verdict), detail);
    }

    pub fn set_change(&mut self, at: usize, answer: &Answer) {
        let entry = &mut self.entries[at];
        entry.versus_base = answer.interval.map(|interval| (interval, answer.standing));
        entry.row.versus_base = answer.interval.map(|interval| Change {
            verdict: verdict(answer.standing),
            estimate: interval.estimate(),
            identical: answer.rounds == 0,
        });
    }

    pub fn set_times(&mut self, at: usize, race: &Race, entrant: usize) {
        let samples = race.times(entrant);
        if let Some(failure) =
            race.failure(entrant).cloned().or(samples.is_empty().then(Failure::out_of_time))
        {
            return self.give_up_on(at, &failure);
        }
        let median =
            |clock| stats::median(&race.samples(entrant).map(|s| s.on(&clock)).collect::<Vec<_>>());
        let row = &mut self.entries[at].row;
        (row.wall, row.cpu) = (median(Clock::Wall).map(Seconds), median(Clock::Cpu).map(Seconds));
        (row.status, row.time, row.samples) = (Status::Ok, stats::median(&samples), samples);
    }

    /// For a cell that has run well before.
    pub fn give_up_on(&mut self, at: usize, failure: &Failure) {
        self.rule_out(at, failure);
        if at == self.baseline_of(at) && !failure.is_out_of_time() {
            let (name, cell, detail) =
                (&self.workload.name, &self.entries[at].row.cell, &failure.detail);
            self.engine.error(format!(
                "`{name}` does not run reliably in `{cell}`: {detail}. Make it repeatable, or \
                 accept that status with `--exit-code`."
            ));
        }
    }

    fn what_time_would_buy(&self, answer: &Answer) -> Option<String> {
        let rounds = answer.rounds;
        let needed =
            answer.interval.map(|i| Band::around_zero(self.threshold()).rounds_needed(i, rounds));
        Some(
            match (answer.standing, needed.map(|needed| needed.max(rounds as f64 * 1.2).max(8.0))) {
                (Standing::Open, Some(needed)) if needed < 20.0 * rounds as f64 => {
                    let more = Seconds(answer.cost.0 * (needed / rounds as f64 - 1.0));
                    format!(
                        "open after {rounds} rounds; about {more} more, or a quieter machine, \
                         would decide it"
                    )
                }
                (Standing::Open, None) => {
                    format!("only {rounds} rounds fitted in; a verdict takes at least 7")
                }
                (Standing::Open | Standing::OnTheEdge, _) => {
                    "too near the threshold for more time to decide it".into()
                }
                _ => return None,
            },
        )
    }
}

enum Against {
    Baseline,
    Base,
}

fn verdict(standing: Standing) -> Verdict {
    match standing {
        Standing::Above => Verdict::Slower,
        Standing::Below => Verdict::Faster,
        Standing::Within => Verdict::Same,
        Standing::OnTheEdge | Standing::Open => Verdict::Inconclusive,
    }
}
