//! Whether a run did any work at all.

use crate::model::{Clock, Sample, Seconds};
use crate::stats::median;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// No more than an empty program, or an empty benchmark loop, takes.
    Nothing,
    /// About what a tool takes to read its options and find that it has no input.
    StartUp,
    Small,
    /// Too much for start-up, even in a debug build.
    Real,
}

/// What the run would have taken with a CPU to itself.
pub fn undisturbed(sample: &Sample) -> Seconds {
    match sample.runnable {
        Some(runnable) => {
            Seconds((sample.cpu.0 + (sample.wall.0 - runnable.0).max(0.0)).min(sample.wall.0))
        }
        None => sample.wall,
    }
}

/// Whether one run leaves no doubt, so that `of` needs no others.
pub fn is_plainly_real(sample: &Sample) -> bool {
    sample.figure.is_some() || sample.cpu.0 > 0.05
}

/// `empty` is what a program that does nothing takes.
pub fn of(runs: &[Sample], empty: Seconds) -> Size {
    let typical = |of: &dyn Fn(&Sample) -> f64| {
        median(&runs.iter().map(of).collect::<Vec<_>>()).unwrap_or(0.0)
    };
    let (cost, [nothing, start_up, small]) = match runs.first().and_then(|run| run.figure.as_ref())
    {
        None => {
            let limits = [empty.0 * 1.5, (empty.0 * 3.0).max(0.003), (empty.0 * 10.0).max(0.02)];
            (typical(&|run| undisturbed(run).0), limits)
        }
        Some((_, clock)) => {
            let limits = match clock {
                Clock::Iteration => [0.45e-9, 0.45e-9, 20e-9],
                Clock::SelfTimed => [200e-9, 200e-9, 100e-6],
                _ => [0.0, 0.0, 20.0],
            };
            (typical(&|run| run.on(clock)), limits)
        }
    };
    match cost {
        cost if cost <= nothing => Size::Nothing,
        cost if cost <= start_up => Size::StartUp,
        cost if cost <= small => Size::Small,
        _ => Size::Real,
    }
}
