//! Picks the configuration to ship.

use super::confirm::PATIENCE;
use super::race::{Layouts, Question};
use super::study::Study;
use crate::analysis::advice;
use crate::analysis::workload_size::Size;
use crate::model::*;
use crate::stats::{Band, Interval, Standing};
use anyhow::Result;

/// Each attempt may cost an exact build.
const ATTEMPTS: usize = 3;

impl Study<'_, '_> {
    pub fn advise(&mut self) -> Result<()> {
        if self.engine.request.mode != Mode::Scan || self.entries[0].size == Size::Nothing {
            return Ok(());
        }
        for _ in 0..ATTEMPTS {
            let Some(at) = self.most_promising() else { break };
            let gain = self.entries[at].versus_baseline.map_or(0.0, |(own, _)| -own.middle);
            if self.confirmed_gains.contains_key(&at) || self.passes_over(gain) {
                break;
            }
            let alpha = self.spend_alpha(1);
            let confirmed = self.confirm([0, at], alpha, false)?;
            self.confirmed_gains
                .insert(at, confirmed.and_then(|found| found.of_code.map(|_| found.as_built)));
        }
        let gains = self.confirmed_gains.iter().filter_map(|(at, gain)| Some((*at, (*gain)?)));
        let gains: Vec<_> =
            gains.filter(|(at, _)| self.entries[*at].size != Size::Nothing).collect();
        let best =
            self.simplest_of_the_best(gains.iter().map(|(at, gain)| (*at, gain.middle)).collect());
        let best = match gains.iter().find(|(at, _)| Some(*at) == best) {
            Some(&(at, gain)) => self.recommend(at, gain)?,
            None => None,
        };
        if best.is_some() || !self.is_out_of_time() {
            self.engine
                .out
                .result
                .advice
                .push(Advice { workload: self.workload.name.clone(), best });
        }
        Ok(())
    }

    /// The cell, or only the settings that cause its gain if they do as well on their own.
    fn recommend(&mut self, at: usize, gain: Interval) -> Result<Option<Recommendation>> {
        let (Some(baseline), Some(own)) =
            (self.entries[0].artifact.clone(), self.entries[at].artifact.clone())
        else {
            return Ok(None);
        };
        let mut choice = (self.entries[at].cell.clone(), own, gain);
        if let Some(essence) = self.essences.remove(&at)
            && let Ok(lean) = self.build(&[Recipe::exact(&essence, Revision::Head)])?.remove(0)
            && self.difference(&baseline, &lean) == Ok(None)
        {
            let question = Question::new(0, 1, Band::around_zero(self.threshold()), PATIENCE);
            let entrants = [baseline, lean.clone()];
            let answer = self
                .race(format!("timing {essence}"), &entrants, &[question], Layouts::AsBuilt)
                .answers[0];
            let does_as_well = |own: &Interval| {
                answer.standing == Standing::Above && own.middle >= gain.middle - self.threshold()
            };
            if let Some(own) = answer.interval.filter(does_as_well) {
                choice = (essence, lean, own);
            }
        }
        let (space, baseline) = (&self.engine.request.space, &self.entries[0].cell);
        let (cell, artifact, gain) = choice;
        Ok(Some(Recommendation {
            cell: cell.to_string(),
            gain: gain.estimate(),
            size: artifact.size,
            build_time: artifact.build_time,
            paste: advice::paste(space, baseline, &cell),
            gives_up: advice::gives_up(space, baseline, &cell),
        }))
    }

    fn most_promising(&self) -> Option<usize> {
        let gain = |(at, entry): (usize, &super::study::Entry)| {
            let (interval, _) =
                entry.versus_baseline.filter(|(_, standing)| *standing == Standing::Below)?;
            let is_refuted = self.confirmed_gains.get(&at).is_some_and(Option::is_none);
            (!is_refuted && entry.size != Size::Nothing && entry.row.same_as.is_none())
                .then_some((at, -interval.middle))
        };
        self.simplest_of_the_best(self.entries.iter().enumerate().filter_map(gain).collect())
    }

    /// More settings must earn their place by more than the threshold.
    fn simplest_of_the_best(&self, gains: Vec<(usize, f64)>) -> Option<usize> {
        let best = gains.iter().map(|gain| gain.1).reduce(f64::max)?;
        let contenders = gains
            .into_iter()
            .filter(|(_, gain)| *gain >= best - self.threshold())
            .map(|gain| gain.0);
        contenders.min_by_key(|at| {
            let distance =
                self.engine.request.space.distance(&self.entries[0].cell, &self.entries[*at].cell);
            (distance, !self.confirmed_gains.contains_key(at), *at)
        })
    }
}
