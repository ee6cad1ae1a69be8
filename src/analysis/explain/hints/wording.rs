//! Phrases that the hints share.

use crate::analysis::explain::body::Step;
use crate::analysis::explain::side::Side;

/// An instruction, with its source line.
pub fn quote(step: &Step) -> String {
    match step.line() {
        Some((file, line)) => format!("`{}` ({file}:{line})", step.instruction),
        None => format!("`{}`", step.instruction),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share.clamp(0.0, 1.0))
}

/// Such as `62% of the function's time`.
pub fn part_of(side: &Side, time: f64) -> String {
    format!("{} of the function's time", percent(time / side.time))
}

/// Such as `pow, exp, log and 2 more`.
pub fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match names.as_slice() {
        [a, b, c, more @ ..] if more.len() > 1 => format!("{a}, {b}, {c} and {} more", more.len()),
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}
