//! Known patterns, each read from the hot instructions of both sides and never from a flag.
//!
//! To add one, write a `find` in a file of its own and list it in `PATTERNS`.

mod checks;
mod comparison;
mod conditional_move;
mod division;
mod inlining;
mod library_calls;
mod load_on_chain;
mod loop_gone;
mod masked_store;
mod mispredicted_branch;
mod missing_instruction;
mod one_build_only;
mod page_faults;
mod rare_branch;
mod same_code;
mod spills;
mod stack_probe;
mod store_forwarding;
mod string_instruction;
#[cfg(test)]
mod tests;
mod unrolling;
mod vectorisation_lost;
mod vectorised_at_a_loss;
mod wording;

pub use comparison::Comparison;

use crate::model::{FunctionTime, Hint};

/// What a pattern leaves for those after it to explain.
#[derive(PartialEq)]
enum Leaves {
    /// Whatever else they find may add to it.
    Room,
    /// They would only report its side effects.
    Nothing,
}

type Find = fn(&Comparison) -> Option<Hint>;

/// The more specific come first.
const PATTERNS: &[(Find, Leaves)] = &[
    (one_build_only::find, Leaves::Nothing),
    (loop_gone::find, Leaves::Nothing),
    (stack_probe::find, Leaves::Nothing),
    (page_faults::find, Leaves::Nothing),
    (rare_branch::find, Leaves::Room),
    (missing_instruction::find, Leaves::Room),
    (library_calls::find, Leaves::Nothing),
    (same_code::find, Leaves::Nothing),
    (string_instruction::find, Leaves::Nothing),
    (store_forwarding::find, Leaves::Nothing),
    (masked_store::find, Leaves::Nothing),
    (division::find, Leaves::Nothing),
    (conditional_move::find, Leaves::Nothing),
    (load_on_chain::find, Leaves::Nothing),
    (vectorised_at_a_loss::find, Leaves::Nothing),
    (inlining::find, Leaves::Room),
    (spills::find, Leaves::Room),
    (checks::find, Leaves::Room),
    (vectorisation_lost::find, Leaves::Nothing),
    (mispredicted_branch::find, Leaves::Nothing),
    (unrolling::find, Leaves::Nothing),
];

pub fn find(comparison: &Comparison) -> Vec<Hint> {
    let mut hints = Vec::new();
    for (find, leaves) in PATTERNS {
        let Some(hint) = find(comparison) else { continue };
        hints.push(hint);
        if *leaves == Leaves::Nothing {
            break;
        }
    }
    hints
}

pub fn system_time(kernel: &FunctionTime) -> Hint {
    Hint {
        id: "system-time".into(),
        text: "the slow build spends longer in the kernel, and page faults do not explain it"
            .into(),
        evidence: vec![format!("system time: {} against {}", kernel.slow, kernel.fast)],
        remedy: "compare the system calls of the two builds with `strace -c`".into(),
    }
}

pub fn no_known_pattern(first: &FunctionTime) -> Hint {
    Hint {
        id: "no-known-pattern".into(),
        text: "no known pattern".into(),
        evidence: vec![format!("{}: {} against {}", first.name, first.slow, first.fast)],
        remedy: "compare the hot code of the two builds, side by side in the report".into(),
    }
}
