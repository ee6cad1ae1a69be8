//! Tests a suspect on the exact builds and fresh samples, and then across code layouts.

use super::placement::BEYOND_PLACEMENT;
use super::race::{Answer, Layouts, Question, Race};
use super::study::Study;
use crate::model::*;
use crate::stats::{Band, Interval, Standing};
use anyhow::Result;
use std::sync::Arc;

pub const PATIENCE: Seconds = Seconds(40.0);

pub struct Confirmed {
    /// Slow, then fast.
    pub artifacts: [Arc<Artifact>; 2],
    pub as_built: Interval,
    pub samples: PairSamples,
    pub placement: Option<Placement>,
    /// The part of the difference that is down to the code. Absent where it is only placement.
    pub of_code: Option<Interval>,
}

impl Confirmed {
    /// How further experiments on this difference must be timed.
    pub fn layouts(&self) -> Layouts {
        match self.placement {
            Some(Placement::Checked { .. }) => Layouts::Shuffled,
            _ => Layouts::AsBuilt,
        }
    }
}

impl Study<'_, '_> {
    pub fn exact_recipe(&self, at: usize) -> Recipe {
        Recipe::exact(&self.entries[at].cell, self.entries[at].revision)
    }

    /// Half of the error budget that is left, shared among `claims`.
    pub fn spend_alpha(&mut self, claims: usize) -> f64 {
        self.alpha /= 2.0;
        self.alpha / claims as f64
    }

    /// Nothing where the difference is not there, or could not be shown. `may_fail` says how much
    /// it matters to leave it open.
    pub fn confirm(
        &mut self,
        [slow, fast]: [usize; 2],
        alpha: f64,
        may_fail: bool,
    ) -> Result<Option<Confirmed>> {
        let (Some(over), Some(under)) = (self.exact_artifact(slow)?, self.exact_artifact(fast)?)
        else {
            if self.is_out_of_time() {
                self.leave_open(slow, fast, may_fail);
            }
            return Ok(None);
        };
        let artifacts = [over, under];
        let names = [slow, fast].map(|at| self.entries[at].row.cell.clone());
        let pair = if names[0] == names[1] {
            format!("{} against the base", names[0])
        } else {
            names.join(" against ")
        };
        let band = Band::around_zero(self.threshold());
        let question = Question { alpha: Some(alpha), ..Question::new(0, 1, band, PATIENCE) };
        let race =
            self.race(format!("confirming {pair}"), &artifacts, &[question], Layouts::AsBuilt);
        let answer = race.answers[0];

        for (entrant, at) in [slow, fast].into_iter().enumerate() {
            if let Some(failure) = race.failure(entrant) {
                self.give_up_on(at, failure);
                return Ok(None);
            }
        }
        self.correct_rows([slow, fast], &artifacts, &race);
        let is_confirmed = answer.standing == Standing::Above;
        let Some(as_built) = answer.interval.filter(|_| is_confirmed) else {
            let is_likely =
                answer.interval.is_none_or(|interval| interval.middle > self.threshold());
            if answer.standing == Standing::Open && is_likely {
                self.leave_open(slow, fast, may_fail);
            }
            return Ok(None);
        };
        let samples = PairSamples { slow: race.times(0), fast: race.times(1) };
        let mut confirmed =
            Confirmed { artifacts, as_built, samples, placement: None, of_code: Some(as_built) };
        if as_built.low < BEYOND_PLACEMENT.ln() && !self.check_placement(&mut confirmed, &pair) {
            self.leave_open(slow, fast, may_fail);
            return Ok(None);
        }
        Ok(Some(confirmed))
    }

    /// A row must not go on claiming what fresh samples or the exact build did not bear out.
    fn correct_rows(
        &mut self,
        [slow, fast]: [usize; 2],
        artifacts: &[Arc<Artifact>; 2],
        race: &Race,
    ) {
        let answer = race.answers[0];
        if answer.standing == Standing::Open && !answer.has_sign_test() {
            return;
        }
        let is_refuted = answer.standing != Standing::Above;
        for (entrant, at, other, answer) in
            [(0, slow, fast, answer), (1, fast, slow, mirrored(answer))]
        {
            if other == self.baseline_of(at) && (self.entries[at].row.screened || is_refuted) {
                self.adopt(at, artifacts[entrant].clone());
                self.set_answer(at, &answer);
                if answer.rounds > 0 {
                    self.set_times(at, race, entrant);
                }
            }
        }
        if self.counterpart(slow) == Some(fast) && is_refuted {
            self.set_change(slow, &answer);
        }
    }

    /// The build that the user would get, once it is known to behave.
    fn exact_artifact(&mut self, at: usize) -> Result<Option<Arc<Artifact>>> {
        if self.entries[at].artifact.as_ref().is_some_and(|own| own.fidelity == Fidelity::Screened)
        {
            match self.build(&[self.exact_recipe(at)])?.remove(0) {
                Ok(exact) => {
                    self.entries[at].artifact = Some(exact.clone());
                    self.check(at, &exact);
                }
                Err(failure) if failure.is_out_of_time() => return Ok(None),
                Err(failure) => self.rule_out(at, &failure),
            }
        }
        Ok(self.entries[at].artifact.clone())
    }

    /// A scan whose budget ends before a likely failure is checked must not pass.
    pub fn leave_open(&mut self, slow: usize, fast: usize, may_fail: bool) {
        let [slow, fast] = [slow, fast].map(|at| match &self.entries[at] {
            entry if entry.revision == Revision::Base => {
                format!("`{}` on the base", entry.row.cell)
            }
            entry => format!("`{}`", entry.row.cell),
        });
        let claim = format!("On `{}`, {slow} seems to differ from {fast}", self.workload.name);
        if !self.is_out_of_time() {
            self.engine.note(format!(
                "{claim}, but that is inconclusive: it did not hold clearly \
             on fresh samples and other layouts."
            ));
            return;
        }
        self.engine.out.result.complete = false;
        let text = format!("{claim}, but the budget ran out before that was confirmed.");
        if may_fail { self.engine.error(text) } else { self.engine.note(text) }
    }
}

fn mirrored(answer: Answer) -> Answer {
    let standing = match answer.standing {
        Standing::Above => Standing::Below,
        Standing::Below => Standing::Above,
        other => other,
    };
    Answer { interval: answer.interval.map(Interval::negated), standing, ..answer }
}
