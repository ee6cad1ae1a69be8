//! Where an interval stands against a threshold.

use crate::model::Estimate;

/// A log ratio with its bounds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub middle: f64,
    pub high: f64,
}

impl Interval {
    pub fn estimate(self) -> Estimate {
        Estimate { ratio: self.middle.exp(), interval: [self.low.exp(), self.high.exp()] }
    }

    pub fn negated(self) -> Interval {
        Interval { low: -self.high, middle: -self.middle, high: -self.low }
    }
}

/// The log ratios that a comparison must be placed above, below or within.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Band {
    low: f64,
    high: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Above,
    Within,
    Below,
    /// So near an edge of the band that no reasonable number of rounds would decide it.
    OnTheEdge,
    Open,
}

/// An interval this close to an edge, as a share of the edge's own size, is on it.
const EDGE: f64 = 0.25;

impl Band {
    pub fn around_zero(threshold: f64) -> Band {
        Band { low: -threshold, high: threshold }
    }

    /// A band with no inside: the ratio is above `bar` or below it.
    pub fn bar(bar: f64) -> Band {
        Band { low: bar, high: bar }
    }

    pub fn is_exceeded_by(self, log_ratio: f64) -> bool {
        log_ratio > self.high
    }

    /// `strict` is the interval that must clear the band for the answer to be `Above`.
    pub fn standing(self, interval: Interval, strict: Option<Interval>) -> Standing {
        let hugs = |edge: f64| {
            let margin = edge.abs() * EDGE;
            interval.low > edge - margin && interval.high < edge + margin
        };
        if strict.is_some_and(|strict| strict.low > self.high) {
            Standing::Above
        } else if interval.high < self.low {
            Standing::Below
        } else if interval.low >= self.low && interval.high <= self.high {
            Standing::Within
        } else if interval.low <= self.high && (hugs(self.low) || hugs(self.high)) {
            Standing::OnTheEdge
        } else {
            Standing::Open
        }
    }

    /// About how many rounds would decide the comparison, if its middle stayed where it is.
    pub fn rounds_needed(self, interval: Interval, rounds: usize) -> f64 {
        let gap = (interval.middle - self.low).abs().min((interval.middle - self.high).abs());
        rounds as f64 * ((interval.high - interval.low) / 2.0 / gap).powi(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standing(low: f64, high: f64) -> Standing {
        let interval = Interval { low, middle: (low + high) / 2.0, high };
        Band::around_zero(0.1).standing(interval, Some(interval))
    }

    #[test]
    fn only_a_whole_interval_decides() {
        assert_eq!(standing(0.11, 0.5), Standing::Above);
        assert_eq!(standing(-0.5, -0.11), Standing::Below);
        assert_eq!(standing(-0.09, 0.09), Standing::Within);
        assert_eq!(standing(0.02, 0.3), Standing::Open);
        assert_eq!(standing(0.09, 0.11), Standing::OnTheEdge);
    }

    #[test]
    fn halving_the_width_takes_four_times_the_rounds() {
        let interval = Interval { low: -0.2, middle: 0.0, high: 0.2 };
        assert_eq!(Band::around_zero(0.1).rounds_needed(interval, 10), 40.0);
    }
}
