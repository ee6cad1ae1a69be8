//! Maps values to pixels, and chooses round values to label.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use std::ops::Range;

/// No measurement comes near these. They keep a hand-edited one from breaking the arithmetic.
const TINY: f64 = 1e-12;
const HUGE: f64 = 1e15;

pub struct Scale {
    low: f64,
    high: f64,
    logarithmic: bool,
    /// Runs backwards on a vertical axis.
    pub pixels: Range<i32>,
}

impl Scale {
    /// Covers `values` with a margin on both sides.
    pub fn logarithmic(values: impl IntoIterator<Item = f64>, pixels: Range<i32>) -> Scale {
        let (low, high) = extent(values).unwrap_or((1.0, 1.0));
        let margin = (high / low).powf(0.07).max(1.03);
        Scale { low: low / margin, high: high * margin, logarithmic: true, pixels }
    }

    pub fn from_zero(values: impl IntoIterator<Item = f64>, pixels: Range<i32>) -> Scale {
        let high = extent(values).map_or(1.0, |(_, high)| high);
        Scale { low: 0.0, high: high * 1.05, logarithmic: false, pixels }
    }

    /// Values beyond the scale land on its ends.
    pub fn at(&self, value: f64) -> i32 {
        let value = value.clamp(self.low, self.high);
        let part = match self.logarithmic {
            true => (value / self.low).ln() / (self.high / self.low).ln(),
            false => value / self.high,
        };
        self.pixels.start + (part * f64::from(self.pixels.end - self.pixels.start)).round() as i32
    }

    /// Round values that lie at least `spacing` pixels apart.
    pub fn ticks(&self, spacing: i32) -> Vec<f64> {
        let most = ((self.pixels.end - self.pixels.start).abs() / spacing).max(2) as usize;
        let mut candidates = Vec::new();
        if self.logarithmic && self.high / self.low > 3.0 {
            // The rounder a value, the earlier it claims its room.
            for mantissa in [1.0, 2.0, 5.0, 3.0, 1.5, 7.0] {
                let mut exponents: Vec<i32> = (-12..=15).collect();
                exponents.sort_by_key(|exponent| exponent.abs());
                candidates
                    .extend(exponents.iter().map(|exponent| mantissa * 10_f64.powi(*exponent)));
            }
        } else {
            candidates.extend(self.logarithmic.then_some(1.0));
            candidates.extend(RangedCoordf64::from(self.low..self.high).key_points(most + 2));
        }
        let mut ticks: Vec<f64> = Vec::new();
        for value in candidates.into_iter().filter(|value| (self.low..=self.high).contains(value)) {
            if ticks.iter().all(|tick| (self.at(*tick) - self.at(value)).abs() >= spacing) {
                ticks.push(value);
            }
        }
        ticks
    }
}

fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let values = values.into_iter().filter(|value| *value > 0.0);
    let points = values.map(|value| value.clamp(TINY, HUGE)).map(|value| (value, value));
    points.reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

/// A tick's label without the zeros that a round number ends in: "50.0 ms" becomes "50 ms".
pub fn trimmed(label: &str) -> String {
    let (number, unit) = label.split_at(label.find([' ', 'x']).unwrap_or(label.len()));
    match number.contains('.') {
        true => format!("{}{unit}", number.trim_end_matches('0').trim_end_matches('.')),
        false => label.to_owned(),
    }
}

pub fn ratio_label(ratio: f64) -> String {
    trimmed(&format!("{ratio:.4}x"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_keep_their_distance_whatever_the_values() {
        let extremes = [f64::NAN, -1.0, 0.0, 1e-300, 3e-9, 0.26, 1.0, 1.1, 412.0, f64::INFINITY];
        for values in extremes.iter().flat_map(|a| extremes.map(|b| [*a, b])) {
            for scale in [Scale::logarithmic(values, 0..500), Scale::from_zero(values, 0..500)] {
                let mut pixels: Vec<_> =
                    scale.ticks(60).iter().map(|tick| scale.at(*tick)).collect();
                pixels.sort();
                assert!(pixels.windows(2).all(|pair| pair[1] - pair[0] >= 60), "{values:?}");
                assert!(values.iter().all(|value| (0..=500).contains(&scale.at(*value))));
            }
        }
    }
}
