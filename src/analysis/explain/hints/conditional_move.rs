//! A branch turned into a conditional move, which each pass of the loop then has to wait for.

use super::Comparison;
use super::wording::quote;
use crate::analysis::explain::body::Step;
use crate::analysis::explain::chain::{Chain, Via};
use crate::analysis::explain::{Op, Register};
use crate::model::Hint;
use std::collections::BTreeSet;

pub fn find(c: &Comparison) -> Option<Hint> {
    let (pass, fast_pass) = (c.slow.hot_loop(), c.fast.hot_loop());
    let chain = Chain::of(&pass);
    let selects = |step: &Step| step.op == Op::Select;
    let also_in_fast = c.fast.lines_of(selects);
    let select =
        chain.find(|link| selects(link.step) && !also_in_fast.contains(&link.step.line()))?;
    // Optimised code often files the move under the line that uses it, so the line of any
    // comparison will do.
    let tests =
        pass.iter().filter(|step| step.writes.contains(Register::FLAGS) && step.op != Op::Step);
    let lines: BTreeSet<_> = tests.map(|step| step.line()).chain([select.line()]).collect();
    let branches = || c.fast.hot().filter(|step| step.is_branch());
    let branch = branches().find(|step| step.line() == select.line());
    let branch = branch.or_else(|| branches().find(|step| lines.contains(&step.line())))?;
    if !chain.limits_the_loop
        || !c.matters(pass.iter().map(|step| step.own).sum())
        || Chain::of(&fast_pass).find(|link| selects(link.step)).is_some()
        || c.fast.hot().any(|step| step.is_vector_work())
        || branches().count() < 2
    {
        return None;
    }
    let load = chain.find(|link| link.via == Via::Address);
    let waits_for = if load.is_some() { "a load" } else { "the comparison" };
    let mut evidence = vec![format!("slow: {} is on the chain {}", quote(select), chain.outline())];
    evidence.extend(load.map(|load| format!("slow: so is the load {}", quote(load))));
    evidence.push(format!("fast: branches with {}", quote(branch)));
    Some(Hint {
        id: "conditional-move".into(),
        text: format!(
            "in {} a branch became a conditional move, so each pass waits for {waits_for} that a \
             predicted branch runs ahead of",
            c.name
        ),
        evidence,
        remedy: c.advice(
            "keep the branch: call std::hint::cold_path() or a #[cold] function in its rare arm",
            "keep the branch: mark its rare arm with __builtin_expect, or build with \
             -fno-if-conversion",
        ),
    })
}
