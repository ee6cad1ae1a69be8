//! What a machine does to run times, as a factor for each run in turn.

use fastrand::Rng;
use std::sync::LazyLock;

static CPU: LazyLock<Vec<f64>> = LazyLock::new(|| trace(include_str!("recorded-cpu.txt")));
static WALL: LazyLock<Vec<f64>> = LazyLock::new(|| trace(include_str!("recorded-wall.txt")));

/// Wall time with five times as many busy processes as cores.
pub const OVERLOADED: Noise = Noise::Recorded { trace: &WALL, at: None };

fn trace(text: &str) -> Vec<f64> {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).map(|factor| factor.parse().unwrap()).collect()
}

#[derive(Debug, Clone, Copy)]
pub enum Noise {
    Quiet,
    /// Student's t with two degrees of freedom, whose variance is infinite.
    HeavyTailed,
    /// A level that wanders, and bursts of several runs that take up to twice as long.
    Drifting {
        level: f64,
        burst: f64,
    },
    /// Three runs in ten take 1.4 times as long.
    TwoModes,
    Recorded {
        trace: &'static LazyLock<Vec<f64>>,
        at: Option<usize>,
    },
}

pub const NOISY: [(&str, Noise); 4] = [
    ("heavy tails", Noise::HeavyTailed),
    ("drift and bursts", Noise::Drifting { level: 0.0, burst: 1.0 }),
    ("two modes", Noise::TwoModes),
    ("recorded", Noise::Recorded { trace: &CPU, at: None }),
];

impl Noise {
    pub fn next(&mut self, random: &mut Rng) -> f64 {
        let jitter = (0.01 * normal(random)).exp();
        match self {
            Noise::Quiet => jitter,
            Noise::HeavyTailed => {
                let uniform = random.f64().clamp(1e-4, 1.0 - 1e-4);
                (0.025 * (2.0 * uniform - 1.0) / (2.0 * uniform * (1.0 - uniform)).sqrt()).exp()
            }
            Noise::Drifting { level, burst } => {
                *level = 0.995 * *level + 0.02 * normal(random);
                if random.f64() < 0.12 {
                    *burst = if *burst == 1.0 { 1.0 + random.f64() } else { 1.0 };
                }
                level.exp() * *burst * jitter
            }
            Noise::TwoModes => jitter * if random.f64() < 0.3 { 1.4 } else { 1.0 },
            Noise::Recorded { trace, at } => {
                let at = at.get_or_insert_with(|| random.usize(..trace.len()));
                *at = (*at + 1) % trace.len();
                trace[*at]
            }
        }
    }
}

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}
