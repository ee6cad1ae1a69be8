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
/// A loss below this part of the function's own time may be noise in the sampling.
const NOISE: f64 = 0.04;

pub fn compare(slow: Build, fast: Build) -> Explanation {
    let rows = attribution::rows(slow, fast);
    let mut explanation = Explanation {
        functions: times::functions(&rows, slow.profile, fast.profile),
        modules: times::modules(&rows, slow.profile, fast.profile),
        ..Explanation::default()
    };
    explanation.functions.truncate(MOST_FUNCTIONS);
    let Some(first) = explanation.functions.first() else { return explanation };

    let guilty = explanation.functions.iter().take(MOST_EXPLAINED).filter(|function| {
        function.gain().0 >= (RUNNER_UP * first.gain().0).max(NOISE * function.slow.0)
    });
    let mut found: Vec<Hint> = Vec::new();
    for function in guilty {
        let hints = match rows.iter().find(|row| row.name == function.name) {
            Some(row) => {
                let comparison = Comparison::new(row, slow.code, fast.code);
                if explanation.code.is_none() {
                    explanation.code = listing::pair(&comparison);
                }
                hints::find(&comparison)
            }
            None => vec![hints::system_time(function)],
        };
        for hint in hints {
            if found.iter().all(|earlier| earlier.id != hint.id) {
                found.push(hint);
            }
        }
    }
    found.truncate(MOST_HINTS);
    if found.is_empty() {
        found.push(hints::no_known_pattern(first));
    }
    Explanation { hints: found, ..explanation }
}
