//! Bounds checks, overflow checks and assertions that only the slow build runs.

use super::Comparison;
use super::wording::{part_of, quote};
use crate::analysis::explain::body::{Body, Step};
use crate::analysis::explain::graph::BlockId;
use crate::analysis::explain::panics::{Check, failed_check};
use crate::analysis::explain::side::Side;
use crate::model::Hint;
use std::collections::BTreeSet;

pub fn find(c: &Comparison) -> Option<Hint> {
    let kinds = [Check::Overflow, Check::Bounds, Check::Assertion].into_iter();
    kinds.filter(|_| c.runs_in_both()).find_map(|kind| of_kind(c, kind))
}

fn of_kind(c: &Comparison, kind: Check) -> Option<Hint> {
    let in_fast: BTreeSet<_> = checks(&c.fast, kind).map(|(step, _)| step.line()).collect();
    let extra: Vec<_> =
        checks(&c.slow, kind).filter(|(step, _)| !in_fast.contains(&step.line())).collect();
    let is_extra = |step: &Step| extra.iter().any(|(check, _)| std::ptr::eq(*check, step));
    let time = c.slow.time_around(is_extra);
    // A few checks in much other code cost next to nothing.
    if !c.matters(time) || c.slow.share(is_extra) < 0.04 {
        return None;
    }
    let (example, failure) = extra.iter().max_by(|a, b| a.0.weight.total_cmp(&b.0.weight))?;
    let (id, what, remedy) = match kind {
        Check::Overflow => (
            "overflow-checks",
            "overflow checks",
            "use wrapping_add and its kin where the values cannot overflow, or turn \
             overflow-checks off for this package"
                .into(),
        ),
        Check::Bounds => (
            "bounds-checks",
            "bounds checks",
            c.advice(
                "iterate in place of indexing, or slice to the needed length once before the loop",
                "check the range once before the loop, and use unchecked access inside it",
            ),
        ),
        Check::Assertion => ("assertions", "assertions", "assert once, before the loop".into()),
    };
    Some(Hint {
        id: id.into(),
        text: format!("the hot code of {} has {what} that the fast build does not run", c.name),
        evidence: vec![
            format!("slow: {} leads to {failure}", quote(example)),
            format!("slow: code with such branches takes {}", part_of(&c.slow, time)),
        ],
        remedy,
    })
}

/// The hot branches that lead to a failure of this kind, each with the function that reports it.
fn checks<'a>(side: &'a Side, kind: Check) -> impl Iterator<Item = (&'a Step, &'a str)> {
    let branches = side.bodies.iter().flat_map(|body| {
        let hot = body.steps.iter().filter(|step| step.hot && step.is_branch());
        hot.filter_map(|step| {
            let successors = &body.graph.blocks[step.block].successors;
            Some((step, successors.iter().find_map(|&id| failure(body, id))?))
        })
    });
    branches.filter(move |&(_, function)| failed_check(function) == Some(kind))
}

/// Checks often share one call, which each reaches by a jump.
fn failure(body: &Body, start: BlockId) -> Option<&str> {
    let onward = |&id: &BlockId| match body.graph.blocks[id].successors[..] {
        [only] => Some(only),
        _ => None,
    };
    let last = std::iter::successors(Some(start), onward).take(3).last()?;
    body.block(last).last()?.callee.as_deref().filter(|name| failed_check(name).is_some())
}
