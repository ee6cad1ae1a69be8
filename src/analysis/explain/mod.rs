//! Two profiles into an explanation: which function, which instructions, and which known pattern.

mod attribution;
mod body;
mod chain;
mod focus;
mod graph;
mod hints;
mod instruction;
mod listing;
mod panics;
mod profile;
mod side;
mod times;

pub use instruction::*;
pub use profile::*;

use crate::model::{Explanation, Hint};
use hints::Comparison;

const MOST_FUNCTIONS: usize = 20;
const MOST_HINTS: usize = 4;
/// Functions after the first get hints too if they lose this much of what the first does.
const RUNNER_UP: f64 = 0.5;
const MOST_EXPLAINED: usize = 3;
/// A loss below this part of the run's time, plus as much of the function's own, may be noise.
const NOISE: f64 = 0.025;
/// Functions and modules with less of the time than this, on both sides, are not listed.
const NEGLIGIBLE: f64 = 0.003;

pub fn compare(slow: Build, fast: Build) -> Explanation {
    let rows = attribution::rows(slow, fast);
    let mut functions = times::functions(&rows, slow.profile, fast.profile);
    let mut modules = times::modules(&rows, slow.profile, fast.profile);
    let whole = slow.profile.time().0;
    functions.retain(|function| function.slow.0.max(function.fast.0) > NEGLIGIBLE * whole);
    functions.truncate(MOST_FUNCTIONS);
    modules.retain(|module| module.slow.0.max(module.fast.0) > NEGLIGIBLE * whole);

    let most = functions.first().map_or(0.0, |first| first.gain().0);
    let mut code = None;
    let mut found: Vec<Hint> = Vec::new();
    for function in functions.iter_mut().take(MOST_EXPLAINED) {
        let gain = function.gain().0;
        let guilty = gain >= (RUNNER_UP * most).max(NOISE * (whole + function.slow.0));
        let hints = match rows.iter().find(|row| row.name == function.name) {
            Some(row) if guilty || code.is_none() => {
                let comparison = Comparison::new(row, slow.code, fast.code);
                function.location = times::hottest_line(&comparison.slow.portions);
                code = code.or_else(|| listing::pair(&comparison));
                hints::find(&comparison)
            }
            Some(_) => Vec::new(),
            None => vec![hints::system_time(function)],
        };
        for hint in hints.into_iter().filter(|_| guilty) {
            if found.iter().all(|earlier| earlier.id != hint.id) {
                found.push(hint);
            }
        }
    }
    found.truncate(MOST_HINTS);
    if found.is_empty() {
        found.extend(functions.first().map(hints::no_known_pattern));
    }
    Explanation { functions, modules, code, hints: found, missing: Vec::new() }
}
