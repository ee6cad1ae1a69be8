//! Whether a difference is in the code, or in where the linker happened to put it.

use super::confirm::{Confirmed, PATIENCE};
use super::race::{Layouts, Question, Race};
use super::study::Study;
use crate::model::{Artifact, Placement};
use crate::stats::{self, Band, Interval, Standing};
use std::sync::Arc;

/// Placement alone has been seen to make 1.7x, and never this much.
pub const BEYOND_PLACEMENT: f64 = 2.0;
/// A function has four places in a cache line. This many layouts miss a given one 3 times in 1,000.
const LAYOUTS: usize = 20;
/// The chance of taking layouts that differ by luck for code that differs, at worst.
const ALPHA: f64 = 0.005;
/// With less of the difference left at the best layouts, placement is its main cause.
const SHARE_IN_CODE: f64 = 1.0 / 3.0;

enum Judgement {
    Code(Interval),
    Placement,
    Open,
}

impl Judgement {
    /// Where the `rest` that other layouts leave is too small for a finding. It may still be most
    /// of the difference, and then placement is not to blame either.
    fn of_small_rest(rest: Interval, confirmed: &Confirmed) -> Judgement {
        let is_most = rest.low > 0.0 && rest.middle > confirmed.as_built.middle / 2.0;
        if is_most { Judgement::Open } else { Judgement::Placement }
    }
}

impl Study<'_, '_> {
    /// Whether it could be told if code or placement makes the difference.
    pub fn check_placement(&mut self, confirmed: &mut Confirmed, pair: &str) -> bool {
        match self.judge_placement(confirmed, pair) {
            Ok(Judgement::Code(effect)) => confirmed.of_code = Some(effect),
            Ok(Judgement::Placement) => {
                confirmed.of_code = None;
                self.placement_effect = self.placement_effect.max(confirmed.as_built.middle);
            }
            Ok(Judgement::Open) => return false,
            Err(reason) => confirmed.placement = Some(Placement::NotChecked { reason }),
        }
        !self.engine.lab.interrupted()
    }

    /// Where placement matters it moves most cells, and checking each would take many minutes. So a
    /// difference that can fail nothing is passed over if placement was seen to make about as much.
    pub fn passes_over(&mut self, effect: f64) -> bool {
        let has_default_policy = self.engine.request.policy.fail_on.is_none();
        let is_alike = has_default_policy
            && self.placement_effect > 0.0
            && effect <= self.placement_effect + self.threshold();
        if is_alike {
            let name = &self.workload.name;
            self.engine.note(format!(
                "Placement alone moves `{name}` as much as some other cells differ, so those were \
                 not examined. None could fail the scan, and `flagmatrix explain` takes any pair."
            ));
        }
        is_alike
    }

    fn judge_placement(
        &mut self,
        confirmed: &mut Confirmed,
        pair: &str,
    ) -> Result<Judgement, String> {
        let threshold = self.threshold();
        let Some((first, across)) = self.shuffle(confirmed, pair)? else {
            return Ok(Judgement::Open);
        };
        let estimate = across.estimate();
        confirmed.placement =
            Some(Placement::Checked { layouts: LAYOUTS, at_best: false, estimate });
        let slow_times = first.log_times(0);
        let typical = stats::median(&slow_times).unwrap_or_default();
        let has_lucky_layout = slow_times.iter().any(|time| *time < typical - threshold / 2.0);
        match first.answers[0].standing {
            Standing::Above if !has_lucky_layout => return Ok(Judgement::Code(across)),
            Standing::Below => return Ok(Judgement::of_small_rest(across, confirmed)),
            _ => {}
        }

        // A flag may only have improved the odds of a good address.
        let Some((second, again)) = self.shuffle(confirmed, pair)? else {
            return Ok(Judgement::Open);
        };
        let mut best = Vec::new();
        for (side, artifact) in confirmed.artifacts.iter().enumerate() {
            let tried = [&first, &second]
                .map(|race| race.log_times(side).into_iter().zip(&race.seeds[side]));
            let fastest = tried.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
            best.push(self.relink(artifact, fastest.map_or(0, |(_, seed)| *seed))?);
        }
        let bar = threshold.max(SHARE_IN_CODE * confirmed.as_built.middle);
        let question = Question::new(0, 1, Band::bar(bar), PATIENCE);
        let step = format!("timing the best layouts of {pair}");
        let answer = self.race(step, &best, &[question], Layouts::AsBuilt).answers[0];
        let Some(at_best) = answer.interval.filter(|_| answer.has_sign_test()) else {
            return Ok(Judgement::Open);
        };
        let middle = (across.middle + again.middle) / 2.0;
        if middle < threshold / 2.0 {
            return Ok(Judgement::Placement);
        }
        let (layouts, estimate) = (2 * LAYOUTS, at_best.estimate());
        confirmed.placement = Some(Placement::Checked { layouts, at_best: true, estimate });
        // As built it is beyond the threshold, so it stands if placement changes nothing.
        let is_unchanged = at_best.middle > bar
            && at_best.high >= confirmed.as_built.low
            && at_best.low > bar / 2.0;
        Ok(match answer.standing {
            Standing::Above => Judgement::Code(at_best),
            Standing::Below => Judgement::of_small_rest(at_best, confirmed),
            _ if is_unchanged => Judgement::Code(at_best),
            _ if at_best.high < confirmed.as_built.low => {
                Judgement::of_small_rest(at_best, confirmed)
            }
            _ => Judgement::Open,
        })
    }

    /// Times both sides under `LAYOUTS` random layouts each, unless time runs out.
    fn shuffle(
        &mut self,
        confirmed: &Confirmed,
        pair: &str,
    ) -> Result<Option<(Race, Interval)>, String> {
        let question = Question {
            alpha: Some(ALPHA),
            fixed_rounds: Some(LAYOUTS),
            ..Question::new(0, 1, Band::bar(self.threshold()), PATIENCE)
        };
        let race = self.race(
            format!("relinking {pair}"),
            &confirmed.artifacts,
            &[question],
            Layouts::Shuffled,
        );
        if let Some(failure) = race.failure(0).or(race.failure(1)) {
            return Err(format!("a relinked build failed: {}", failure.detail));
        }
        race.unplaceable.clone().map_or(Ok(()), Err)?;
        let interval = race.answers[0].interval.filter(|_| race.answers[0].rounds == LAYOUTS);
        Ok(interval.map(|interval| (race, interval)))
    }

    pub fn relink(&mut self, artifact: &Artifact, seed: u32) -> Result<Arc<Artifact>, String> {
        let began = self.engine.lab.elapsed();
        let moved = self.engine.lab.relink(artifact, seed);
        self.engine.out.result.spent.building.0 += self.engine.lab.elapsed().0 - began.0;
        let moved = moved.map_err(|error| format!("{error:#}"))?;
        Ok(Arc::new(Artifact { digest: artifact.digest, ..moved }))
    }
}
