//! Quantities, and the one way each is written for people.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

/// A span of time in seconds.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
pub struct Seconds(pub f64);

impl From<Duration> for Seconds {
    fn from(duration: Duration) -> Self {
        Seconds(duration.as_secs_f64())
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scale, unit) = match self.0.abs() {
            t if t >= 0.9995 => (1.0, "s"),
            t if t >= 0.9995e-3 || t == 0.0 => (1e3, "ms"),
            t if t >= 0.9995e-6 => (1e6, "µs"),
            _ => (1e9, "ns"),
        };
        f.pad(&format!("{} {unit}", three_digits(self.0 * scale)))
    }
}

/// A size in bytes.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self.0 {
            n if n >= 1 << 30 => format!("{:.1} GiB", n as f64 / f64::from(1 << 30)),
            n if n >= 1 << 20 => format!("{:.1} MiB", n as f64 / f64::from(1 << 20)),
            n if n >= 1 << 10 => format!("{:.0} KiB", n as f64 / 1024.0),
            n => format!("{n} B"),
        };
        f.pad(&text)
    }
}

/// One time divided by another, with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub ratio: f64,
    pub interval: [f64; 2],
}

impl Estimate {
    /// The ratio of a build to itself, or to one with the same machine code.
    pub const EQUAL: Estimate = Estimate { ratio: 1.0, interval: [1.0, 1.0] };

    /// The same comparison, seen from the other side.
    pub fn inverse(self) -> Estimate {
        let [low, high] = self.interval;
        Estimate { ratio: self.ratio.recip(), interval: [high.recip(), low.recip()] }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = match self.ratio {
            r if r >= 20.0 => 0,
            r if r >= 2.0 => 1,
            r if r >= 0.1 => 2,
            _ => 3,
        };
        let (ratio, [low, high]) = (self.ratio, self.interval);
        f.pad(&format!("{ratio:.digits$}x [{low:.digits$}, {high:.digits$}]"))
    }
}

/// What the samples of a workload measure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// Elapsed time of the process, in seconds.
    Wall,
    /// User and system time of the process, in seconds.
    Cpu,
    /// Time per iteration as the benchmark harness reports it, in seconds.
    Iteration,
    /// The program's own figure, converted to seconds.
    SelfTimed,
    /// The program's own figure in a unit that is not one of time. The unit may be empty.
    Count(String),
}

impl Clock {
    /// Writes a value of this clock with its unit.
    pub fn show(&self, value: f64) -> String {
        match self {
            Clock::Count(unit) => format!("{} {unit}", three_digits(value)).trim_end().to_owned(),
            _ => Seconds(value).to_string(),
        }
    }
}

fn three_digits(value: f64) -> String {
    let digits = match value.abs() {
        v if v >= 99.95 || v == 0.0 => 0,
        v if v >= 9.995 => 1,
        _ => 2,
    };
    format!("{value:.digits$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_keep_three_digits_and_roll_over_to_the_next_unit() {
        assert_eq!(Seconds(0.412).to_string(), "412 ms");
        assert_eq!(Seconds(0.99999).to_string(), "1.00 s");
        assert_eq!(Seconds(3.21e-9).to_string(), "3.21 ns");
        assert_eq!(Bytes(441_344).to_string(), "431 KiB");
        assert_eq!(Clock::Count("ticks".into()).show(1234.0), "1234 ticks");
    }

    #[test]
    fn an_inverse_swaps_the_bounds() {
        let estimate = Estimate { ratio: 0.25, interval: [0.2, 0.5] };
        assert_eq!(estimate.inverse().to_string(), "4.0x [2.0, 5.0]");
    }
}
