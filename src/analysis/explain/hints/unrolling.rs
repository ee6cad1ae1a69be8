//! A short loop that the fast build unrolls.

use super::Comparison;
use super::wording::quote;
use crate::analysis::explain::body::Step;
use crate::analysis::explain::{Flow, Op, Register};
use crate::model::Hint;

/// In a longer loop, counting and branching are a small part.
const SHORT: usize = 14;

pub fn find(c: &Comparison) -> Option<Hint> {
    let pass = c.slow.hot_loop();
    if pass.len() > SHORT || !c.matters(pass.iter().map(|step| step.own).sum()) {
        return None;
    }
    let fast_pass = c.fast.hot_loop();
    let fast = if fast_pass.is_empty() { c.fast.hot().collect() } else { fast_pass };
    let copies = |steps: &[&Step], of: &Step| {
        let from_loop = steps.iter().filter(|step| pass.iter().any(|s| s.line() == step.line()));
        from_loop
            .filter(|s| s.mnemonic() == of.mnemonic() && s.load().is_some() == of.load().is_some())
            .count()
    };
    let is_work = |step: &&&Step| {
        step.flow == Flow::Next
            && step.op != Op::Step
            && step.writes.iter().any(|register| register != Register::FLAGS)
            && (step.op != Op::Move || step.memory.is_some())
    };
    let work = pass.iter().filter(is_work);
    let (factor, example) =
        work.map(|step| (copies(&fast, step) / copies(&pass, step), step)).min_by_key(|w| w.0)?;
    (factor >= 2).then(|| Hint {
        id: "not-unrolled".into(),
        text: format!(
            "the fast build unrolls the short loop of {}; the slow one counts and branches for \
             every element",
            c.name
        ),
        evidence: vec![
            format!("slow: a loop of {} instructions, with {}", pass.len(), quote(example)),
            format!("fast: {factor} copies of that work in a row"),
        ],
        remedy: c.advice(
            "build this package with opt-level=3, or take several elements a pass with \
             chunks_exact",
            "put `#pragma GCC unroll` on the loop, or build this file with -funroll-loops",
        ),
    })
}
