//! A division or square root that the fast build does without.

use super::Comparison;
use super::wording::{list, part_of, quote};
use crate::analysis::explain::Op;
use crate::analysis::explain::body::Step;
use crate::model::Hint;
use std::collections::BTreeSet;

pub fn find(c: &Comparison) -> Option<Hint> {
    [Op::Divide, Op::FloatDivide].into_iter().find_map(|op| of_kind(c, op))
}

fn of_kind(c: &Comparison, op: Op) -> Option<Hint> {
    let divides = |step: &Step| step.op == op;
    let division = c.slow.hottest(divides)?;
    let time = c.slow.time_after(3, divides);
    if !c.matters(time)
        || !c.runs_in_both()
        || c.fast.steps().any(|s| divides(s) && s.time() + s.weight > 0.0)
    {
        return None;
    }
    let same_line = c.fast.hot().filter(|s| s.line().is_some() && s.line() == division.line());
    let instead: BTreeSet<_> =
        same_line.filter(|s| s.op != Op::Move).map(|s| s.mnemonic()).collect();
    let fast = match instead.is_empty() {
        true => "fast: no division in the hot code".to_owned(),
        false => format!("fast: no division; that line is {}", list(instead)),
    };
    let remedy = match op {
        Op::Divide => {
            "let every build know the divisor: make it a constant, mask with `n - 1` if it is a \
             power of two, or assert that in a way that is not compiled out"
        }
        _ => "work out the reciprocal once, outside the loop, and multiply by it",
    };
    Some(Hint {
        id: "division".into(),
        text: format!(
            "{} runs a hardware `{}` that the fast build avoids",
            c.name,
            division.mnemonic()
        ),
        evidence: vec![format!("slow: {} takes {}", quote(division), part_of(&c.slow, time)), fast],
        remedy: remedy.into(),
    })
}
