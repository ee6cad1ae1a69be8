//! An exact sign test that may be looked at after every round.
//!
//! Within a round the order is random, so a paired ratio falls on either side of the true one with
//! even odds, whatever the noise is like. The boundary says, for each number of rounds, how many
//! ratios may lie beyond a bound. It is chosen so that the chance of ever excluding the true ratio
//! on one side, at any of the looks, is at most `alpha`.

use super::Interval;
use super::summary::{median_of_sorted, sorted};

/// No comparison takes more rounds than this.
pub const MAX_ROUNDS: usize = 500;

#[derive(Debug, Clone)]
pub struct Boundary {
    alpha: f64,
    /// For each number of rounds from 0: how many ratios may lie beyond the bound.
    tolerated: Vec<Option<usize>>,
    /// The chance of each count of such ratios, on paths that have not crossed yet.
    alive: Vec<f64>,
    spent: f64,
}

impl Boundary {
    /// `alpha` is the one-sided error rate.
    pub fn new(alpha: f64) -> Boundary {
        Boundary { alpha, tolerated: vec![None], alive: vec![1.0], spent: 0.0 }
    }

    /// The median of `log_ratios` with its bounds, once there are enough rounds for any.
    pub fn interval(&mut self, log_ratios: &[f64]) -> Option<Interval> {
        let values = sorted(log_ratios);
        let outside = self.tolerated(values.len())?;
        Some(Interval {
            low: values[outside],
            middle: median_of_sorted(&values),
            high: values[values.len() - 1 - outside],
        })
    }

    fn tolerated(&mut self, rounds: usize) -> Option<usize> {
        while self.tolerated.len() <= rounds {
            self.add_round();
        }
        self.tolerated[rounds]
    }

    fn add_round(&mut self) {
        let rounds = self.tolerated.len();
        self.alive.push(0.0);
        for count in (0..=rounds).rev() {
            let one_fewer = if count == 0 { 0.0 } else { self.alive[count - 1] };
            self.alive[count] = (self.alive[count] + one_fewer) / 2.0;
        }
        let allowance = self.alpha * share_spent_by(rounds);
        let mut tolerated = None;
        for (count, chance) in self.alive.iter_mut().enumerate() {
            if self.spent + *chance > allowance {
                break;
            }
            self.spent += std::mem::take(chance);
            tolerated = Some(count);
        }
        self.tolerated.push(tolerated);
    }
}

/// Spends early, because most comparisons are easy and every round costs the user time.
fn share_spent_by(rounds: usize) -> f64 {
    let curve = |n: usize| (1.0 - (3.0 / n as f64).sqrt()).max(0.0);
    (curve(rounds) / curve(MAX_ROUNDS)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use statrs::distribution::{Binomial, DiscreteCDF};

    #[test]
    fn the_first_bound_comes_when_all_signs_alike_is_rare_enough() {
        let mut boundary = Boundary::new(0.025);
        assert_eq!(boundary.tolerated(6), None);
        assert_eq!(boundary.tolerated(7), Some(0));
        assert_eq!(boundary.spent, 1.0 / 128.0);
    }

    #[test]
    fn every_look_is_stricter_than_a_single_binomial_test() {
        let mut boundary = Boundary::new(0.025);
        for rounds in 7..=MAX_ROUNDS {
            let outside = boundary.tolerated(rounds).unwrap() as u64;
            assert!(Binomial::new(0.5, rounds as u64).unwrap().cdf(outside) < 0.025);
        }
    }

    #[test]
    fn all_paths_of_eighteen_rounds_cross_as_often_as_was_spent() {
        let mut boundary = Boundary::new(0.05);
        let limits: Vec<_> = (1..=18).map(|rounds| boundary.tolerated(rounds)).collect();
        let crosses = |path: &u32| {
            (1..=18).zip(&limits).any(|(rounds, limit)| {
                limit.is_some_and(|l| (path & ((1 << rounds) - 1)).count_ones() as usize <= l)
            })
        };
        let rate = (0..1u32 << 18).filter(crosses).count() as f64 / f64::from(1 << 18);
        assert!((rate - boundary.spent).abs() < 1e-12);
        assert!(rate > 0.02 && rate <= 0.05);
    }

    #[test]
    fn the_bounds_are_order_statistics() {
        let values = [3.0, 1.0, 7.0, 5.0, 2.0, 6.0, 4.0];
        let interval = Boundary::new(0.025).interval(&values).unwrap();
        assert_eq!(interval, Interval { low: 1.0, middle: 4.0, high: 7.0 });
    }
}
