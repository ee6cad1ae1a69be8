//! Times builds in rounds of random order until each question about them is settled.

use super::Event;
use super::study::Study;
use crate::analysis::clock;
use crate::model::*;
use crate::stats::{self, Band, Boundary, Interval, MAX_ROUNDS, Standing};
use crate::sys::machine::PRECISE_CPU_TIME;
use std::collections::BTreeSet;
use std::sync::Arc;

/// An entrant that is compared with itself runs this often, so that it has a time and a spread.
const LEAST_ROUNDS: usize = 5;
/// However slow the workload, a question gets this many rounds before its patience counts.
const ROUNDS_BEFORE_GIVING_UP: usize = 24;

/// Where the log of the times of `over`, less those of `under`, stands against a band.
#[derive(Debug, Clone)]
pub struct Question {
    pub over: Vec<usize>,
    pub under: Vec<usize>,
    pub band: Band,
    /// The error rate of the answer `Above`, where that would make a finding.
    pub alpha: Option<f64>,
    /// Where `over` is expected to be slower: its log ratio in the warm-up.
    pub expected_slower: Option<f64>,
    /// How long its entrants may run before the answer is left open.
    pub patience: Seconds,
    /// Takes exactly this many rounds, whatever they show.
    pub fixed_rounds: Option<usize>,
}

impl Answer {
    /// Whether there were enough rounds for the sign test. With fewer, the interval is rough.
    pub fn has_sign_test(&self) -> bool {
        self.rounds >= 7
    }
}

impl Question {
    pub fn new(over: usize, under: usize, band: Band, patience: Seconds) -> Question {
        Question {
            over: vec![over],
            under: vec![under],
            band,
            alpha: None,
            expected_slower: None,
            fixed_rounds: None,
            patience,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Answer {
    pub interval: Option<Interval>,
    pub standing: Standing,
    pub rounds: usize,
    /// The wall time of its entrants' runs.
    pub cost: Seconds,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layouts {
    AsBuilt,
    /// Every entrant is linked anew for every round, so each round is a fresh draw of placement.
    Shuffled,
}

pub struct Race {
    /// For each entrant, the first with the same machine code. Only those run.
    runner: Vec<usize>,
    /// By entrant, then by round.
    samples: Vec<Vec<Option<Sample>>>,
    failures: Vec<Option<Failure>>,
    clock: Clock,
    /// By entrant: the seed of the layout of each of its samples.
    pub seeds: Vec<Vec<u32>>,
    pub answers: Vec<Answer>,
    /// Why the entrants could not be linked again.
    pub unplaceable: Option<String>,
}

impl Race {
    pub fn samples(&self, entrant: usize) -> impl Iterator<Item = &Sample> {
        self.samples[self.runner[entrant]].iter().flatten()
    }

    pub fn times(&self, entrant: usize) -> Vec<f64> {
        self.samples(entrant).map(|sample| sample.on(&self.clock)).collect()
    }

    pub fn failure(&self, entrant: usize) -> Option<&Failure> {
        self.failures[self.runner[entrant]].as_ref()
    }

    pub fn log_times(&self, entrant: usize) -> Vec<f64> {
        self.samples(entrant).map(|sample| self.log(sample)).collect()
    }

    /// A program may report zero, and a ratio must stay finite.
    fn log(&self, sample: &Sample) -> f64 {
        let least = if let Clock::Count(_) = self.clock { 0.5e-6 } else { 1e-12 };
        sample.on(&self.clock).max(least).ln()
    }

    /// The entrants that run for `question`, each with its sign. Equal builds cancel out.
    fn terms(&self, question: &Question) -> Vec<(usize, f64)> {
        let mut terms: Vec<(usize, f64)> =
            question.over.iter().map(|at| (self.runner[*at], 1.0)).collect();
        for runner in question.under.iter().map(|at| self.runner[*at]) {
            match terms.iter().position(|term| *term == (runner, 1.0)) {
                Some(at) => drop(terms.remove(at)),
                None => terms.push((runner, -1.0)),
            }
        }
        terms
    }

    fn answer(
        &self,
        question: &Question,
        boundary: &mut Boundary,
        strict: Option<&mut Boundary>,
    ) -> Answer {
        let terms = self.terms(question);
        let (mut ratios, mut cost) = (Vec::new(), Seconds(0.0));
        let Some(first) = terms.first() else {
            let interval = Interval::default();
            let standing = question.band.standing(interval, Some(interval));
            return Answer { interval: Some(interval), standing, rounds: 0, cost };
        };
        for round in 0..self.samples[first.0].len() {
            let parts =
                terms.iter().map(|(at, sign)| Some((self.samples[*at][round].as_ref()?, sign)));
            if parts.clone().all(|part| part.is_some()) {
                ratios.push(
                    parts.clone().flatten().map(|(sample, sign)| sign * self.log(sample)).sum(),
                );
                cost.0 += parts.flatten().map(|(sample, _)| sample.wall.0).sum::<f64>();
            }
        }
        let rounds = ratios.len();
        if let Some(interval) = boundary.interval(&ratios) {
            let strict = strict.map_or(Some(interval), |strict| strict.interval(&ratios));
            return Answer {
                interval: Some(interval),
                standing: question.band.standing(interval, strict),
                rounds,
                cost,
            };
        }

        let [(over, _), (under, _)] = terms[..] else {
            return Answer { interval: None, standing: Standing::Open, rounds, cost };
        };
        let exceeds = |factor: f64, ratio: f64| question.band.is_exceeded_by(ratio - factor.ln());
        let all_exceed = |factor| rounds > 0 && ratios.iter().all(|ratio| exceeds(factor, *ratio));
        let is_plain = question.expected_slower.is_some_and(|warm_up| {
            (exceeds(4.0, warm_up) && all_exceed(4.0)) || (rounds >= 3 && all_exceed(1.7))
        });
        if rounds == 0 || (question.expected_slower.is_none() && rounds < 2) {
            return Answer { interval: None, standing: Standing::Open, rounds, cost };
        }
        let (over, under) = (self.log_times(over), self.log_times(under));
        let interval = stats::rough_interval(&over, &under);
        let is_clear = under.len() < LEAST_ROUNDS
            || interval.is_some_and(|i| question.band.is_exceeded_by(i.low));
        let standing = if is_plain && is_clear { Standing::Above } else { Standing::Open };
        Answer { interval, standing, rounds, cost }
    }

    fn is_open(&self, question: &Question, answer: &Answer) -> bool {
        let is_spent = answer.rounds >= ROUNDS_BEFORE_GIVING_UP && answer.cost > question.patience;
        let can_run = self.terms(question).iter().all(|(at, _)| self.failures[*at].is_none());
        let wants_more =
            answer.standing == Standing::Open && !is_spent && answer.rounds < MAX_ROUNDS;
        can_run && question.fixed_rounds.map_or(wants_more, |rounds| answer.rounds < rounds)
    }
}

impl Study<'_, '_> {
    pub fn race(
        &mut self,
        step: String,
        entrants: &[Arc<Artifact>],
        questions: &[Question],
        layouts: Layouts,
    ) -> Race {
        let first_like =
            |own: &Arc<Artifact>| entrants.iter().position(|other| other.digest == own.digest);
        let mut race = Race {
            runner: entrants.iter().flat_map(first_like).collect(),
            samples: vec![Vec::new(); entrants.len()],
            failures: vec![None; entrants.len()],
            clock: self.clock.clone(),
            seeds: vec![Vec::new(); entrants.len()],
            answers: Vec::new(),
            unplaceable: None,
        };
        let mut strict: Vec<_> =
            questions.iter().map(|question| question.alpha.map(Boundary::new)).collect();
        self.engine.lab.tell(Event::Began { step, parts: None });
        for round in 0.. {
            race.clock = self.clock_for(entrants, &race);
            let answers = questions.iter().zip(&mut strict);
            race.answers = answers
                .map(|(q, strict)| race.answer(q, &mut self.boundary, strict.as_mut()))
                .collect();
            let open: Vec<_> =
                questions.iter().zip(&race.answers).filter(|(q, a)| race.is_open(q, a)).collect();
            let mut active: BTreeSet<usize> =
                open.iter().flat_map(|(q, _)| race.terms(q)).map(|term| term.0).collect();
            let wants_time = questions.iter().filter(|q| q.over == q.under && round < LEAST_ROUNDS);
            let runners = wants_time.map(|question| race.runner[question.over[0]]);
            active.extend(runners.filter(|at| race.failures[*at].is_none()));
            if active.is_empty() || race.unplaceable.is_some() || self.is_out_of_time() {
                self.engine.out.result.complete &= open.is_empty() || race.unplaceable.is_some();
                break;
            }
            self.engine.lab.tell(Event::Round { done: round, likely_left: likely_left(&open) });
            self.round(&mut race, entrants, active, layouts);
        }
        race
    }

    fn round(
        &mut self,
        race: &mut Race,
        entrants: &[Arc<Artifact>],
        active: BTreeSet<usize>,
        layouts: Layouts,
    ) {
        let mut order: Vec<_> = active.into_iter().map(|at| (at, entrants[at].clone())).collect();
        self.engine.random.shuffle(&mut order);
        // All links come before any run, so that nothing else is busy during a run.
        for (at, artifact) in order.iter_mut().filter(|_| layouts == Layouts::Shuffled) {
            let seed = self.engine.random.u32(..);
            match self.relink(artifact, seed) {
                Ok(moved) => *artifact = moved,
                Err(reason) => return race.unplaceable = Some(reason),
            }
            race.seeds[*at].push(seed);
        }
        let mut round = vec![None; entrants.len()];
        for (at, artifact) in order {
            match self.time(&artifact) {
                Ok(sample) => {
                    self.evidence.entry(entrants[at].digest).or_default().add(&sample);
                    round[at] = Some(sample);
                }
                Err(failure) if failure.is_out_of_time() => break,
                Err(failure) => race.failures[at] = Some(failure),
            }
        }
        race.samples.iter_mut().zip(round).for_each(|(samples, sample)| samples.push(sample));
    }

    /// The survey settles the workload's clock. A later race keeps it, unless its builds forbid.
    fn clock_for(&self, entrants: &[Arc<Artifact>], race: &Race) -> Clock {
        let figure = race.samples(0).next().and_then(|sample| sample.figure.as_ref());
        let is_settled_on_wall = self.noise.is_some() && self.clock == Clock::Wall;
        match (figure, &self.workload.clock) {
            (Some((_, clock)), _) | (None, Some(clock)) => clock.clone(),
            _ if is_settled_on_wall || !PRECISE_CPU_TIME => Clock::Wall,
            _ => clock::choose(entrants.iter().filter_map(|own| self.evidence.get(&own.digest))),
        }
    }

    pub fn adopt_clock(&mut self, race: &Race) {
        self.clock = race.clock.clone();
    }
}

fn likely_left(open: &[(&Question, &Answer)]) -> usize {
    let left = |(question, answer): &(&Question, &Answer)| {
        let needed = answer
            .interval
            .filter(|_| answer.has_sign_test())
            .map_or(8.0, |i| question.band.rounds_needed(i, answer.rounds));
        let affordable = question.patience.0 / answer.cost.0 * answer.rounds as f64;
        (needed.min(affordable.max(ROUNDS_BEFORE_GIVING_UP as f64)) as usize)
            .min(MAX_ROUNDS)
            .saturating_sub(answer.rounds)
    };
    open.iter().map(left).max().unwrap_or(0).max(1)
}
