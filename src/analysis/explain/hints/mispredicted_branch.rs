//! A branch that goes both ways, where the fast build has a conditional move.

use super::Comparison;
use super::wording::{part_of, quote};
use crate::analysis::explain::Op;
use crate::analysis::explain::body::Step;
use crate::model::Hint;
use std::collections::BTreeSet;

pub fn find(c: &Comparison) -> Option<Hint> {
    let selects = |step: &Step| step.op == Op::Select;
    let (in_fast, in_slow) = (c.fast.lines_of(selects), c.slow.lines_of(selects));
    // The move may be filed under the arm of the `if`, a line or two below the test.
    let replaced = |branch: &Step| {
        let (file, line) = branch.line()?;
        let near = (line..=line + 2).map(|line| Some((file.clone(), line)));
        near.into_iter().find(|line| in_fast.contains(line) && !in_slow.contains(line))
    };
    let body = c.slow.bodies.first()?;
    let in_loop: BTreeSet<_> = body.hot_loop().iter().map(|step| step.block).collect();
    let successors = |step: &Step| body.graph.blocks[step.block].successors.clone();
    let goes_both_ways = |step: &&Step| {
        let stays =
            |id| in_loop.is_empty() || body.graph.reach(id, |_| false).contains(&step.block);
        successors(step).into_iter().all(|id| body.block(id)[0].hot && stays(id))
    };
    let candidates = body.steps.iter().filter(|s| s.hot && s.is_branch() && replaced(s).is_some());
    let branches: Vec<_> = candidates.filter(goes_both_ways).collect();
    // After a wrong guess, the time shows where the right path starts.
    let landings: BTreeSet<_> = branches.iter().flat_map(|step| successors(step)).collect();
    let time = landings.iter().flat_map(|&id| body.block(id).iter().take(2)).map(|s| s.own).sum();
    let branch = branches.iter().max_by(|a, b| a.weight.total_cmp(&b.weight))?;
    let line = replaced(branch)?;
    let select = c.fast.hottest(|step| selects(step) && step.line() == line)?;
    c.matters(time).then(|| Hint {
        id: "mispredicted-branch".into(),
        text: format!(
            "{} branches where the fast build uses a conditional move; the branch goes both \
             ways, so it is probably mispredicted",
            c.name
        ),
        evidence: vec![
            format!("slow: {} is right after {}", part_of(&c.slow, time), quote(branch)),
            format!("fast: {}", quote(select)),
        ],
        remedy: c.advice(
            "choose without a branch: std::hint::select_unpredictable, min and max, or \
             arithmetic on the condition",
            "choose without a branch: min and max, a mask, or arithmetic on the condition",
        ),
    })
}
