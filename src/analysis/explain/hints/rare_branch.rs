//! Code that the fast build keeps behind a branch which is rarely taken, but that the slow build
//! spends its time in: hoisted, if-converted, or reached because the branch goes the other way.

use super::Comparison;
use super::wording::quote;
use crate::analysis::explain::body::{Body, Step};
use crate::analysis::explain::graph::BlockId;
use crate::analysis::explain::side::Side;
use crate::analysis::explain::{Op, SourceLine};
use crate::model::{Hint, Seconds};
use std::collections::{BTreeMap, BTreeSet};

/// How much colder than its branch a region must be, instruction for instruction.
const RARITY: f64 = 8.0;

/// What one test in the source keeps the fast build from running.
#[derive(Default)]
struct Rare<'a> {
    /// Unrolling makes several of one test.
    guards: Vec<&'a Step>,
    steps: Vec<&'a Step>,
    /// Those that have no hot code elsewhere.
    lines: BTreeSet<SourceLine>,
}

pub fn find(c: &Comparison) -> Option<Hint> {
    // Samples slide from one line to the next, so a block's time is shared out evenly.
    let time = |steps: &[&Step]| steps.iter().map(|step| step.weight + step.charged).sum::<f64>();
    let candidates = Rare::all(&c.fast).into_iter().map(|rare| {
        let work: Vec<_> = c.slow.hot().filter(|step| rare.includes(step)).collect();
        (rare, work)
    });
    let (rare, work) = candidates.max_by(|a, b| time(&a.1).total_cmp(&time(&b.1)))?;
    let in_fast = rare.steps.iter().fold(0.0, |sum, step| sum + step.time());
    if !c.matters(time(&work) - 4.0 * in_fast) {
        return None;
    }
    let guard = rare.guards.first()?;
    let skipped =
        format!("fast: {} skips that code, which takes {} there", quote(guard), Seconds(in_fast));
    let cost = |steps: &[&Step]| {
        let costly =
            |step: &Step| step.is_call() || matches!(step.op, Op::FloatDivide | Op::Divide);
        let rank = |step: &Step| (costly(step), step.time());
        let worst = steps.iter().max_by(|a, b| rank(a).partial_cmp(&rank(b)).expect("no NaN"))?;
        Some(format!("slow: {} in it, as in {}", Seconds(time(steps)), quote(worst)))
    };

    let unguarded: Vec<_> = c.slow.bodies.iter().flat_map(|body| rare.unguarded(body)).collect();
    if c.matters(time(&unguarded)) {
        let how = if unguarded.iter().any(|step| step.is_vector_work()) {
            "the vectoriser runs the work of a rare branch for every element, then masks the result"
        } else {
            "the work of a rare branch was hoisted out of it, and runs whether it is taken or not"
        };
        return Some(Hint {
            id: "speculated-work".into(),
            text: format!("in {} {how}", c.name),
            evidence: vec![cost(&unguarded)?, skipped],
            remedy: c.advice(
                "move the rare branch's body into a #[cold] #[inline(never)] function",
                "move the rare branch's body into an __attribute__((cold, noinline)) function",
            ),
        });
    }
    // If the fast build runs the code at all, it may only be better at it.
    (in_fast < 0.01 * c.fast.time && c.slow.hot().any(|step| rare.is_guard(step))).then_some(Hint {
        id: "different-path".into(),
        text: format!(
            "the builds take different paths through {}: the slow one runs code that the fast \
             one has but skips, so their data differs",
            c.name
        ),
        evidence: vec![cost(&work)?, skipped],
        remedy: c.advice(
            "look for state that only one build sets up, such as a side effect inside \
             debug_assert! or cfg(debug_assertions)",
            "look for state that only one build sets up, such as a side effect inside assert() \
             or #ifndef NDEBUG",
        ),
    })
}

impl<'a> Rare<'a> {
    fn all(fast: &'a Side) -> Vec<Rare<'a>> {
        let mut by_test: BTreeMap<SourceLine, Rare> = BTreeMap::new();
        let mut common = BTreeSet::new();
        // A function that is itself rarely called says nothing about what is common.
        let busy = |body: &&Body| body.steps.iter().map(Step::time).sum::<f64>() > 0.2 * fast.time;
        for body in fast.bodies.iter().filter(busy) {
            let mut cold = BTreeSet::new();
            for guard in body.steps.iter().filter(|step| step.hot && step.is_branch()) {
                if let (Some(line), Some(region)) = (guard.line(), rare_region(body, guard)) {
                    let rare = by_test.entry(line).or_default();
                    rare.guards.push(guard);
                    let new = region.iter().filter(|id| !cold.contains(*id));
                    rare.steps.extend(new.flat_map(|&id| body.block(id)));
                    cold.extend(region);
                }
            }
            let outside = body.steps.iter().filter(|step| step.hot && !cold.contains(&step.block));
            common.extend(outside.flat_map(Step::lines));
        }
        let with_lines = |rare: Rare<'a>| {
            let lines = rare.steps.iter().flat_map(|step| step.lines());
            Rare { lines: lines.filter(|line| !common.contains(line)).collect(), ..rare }
        };
        by_test.into_values().map(with_lines).collect()
    }

    fn includes(&self, slow: &Step) -> bool {
        // A hoisted call loses its line. An unoptimised build reaches `pow` through `f64::powf`.
        let same_call = |fast: &&Step| match (&slow.callee, &fast.callee) {
            (Some(slow), Some(fast)) => {
                fast.rsplit("::").next().is_some_and(|f| f.starts_with(slow))
            }
            _ => false,
        };
        slow.lines().any(|line| self.lines.contains(&line))
            || (slow.charged > 0.0 && self.steps.iter().any(same_call))
    }

    fn on_guard_line(&self, slow: &Step) -> bool {
        self.guards.iter().any(|guard| guard.line() == slow.line())
    }

    fn is_guard(&self, slow: &Step) -> bool {
        slow.is_branch() && self.on_guard_line(slow)
    }

    /// The rare work that the slow build does before it comes to the test, or along with it.
    fn unguarded<'b>(&self, slow: &'b Body) -> Vec<&'b Step> {
        let tests = |id| slow.block(id).iter().any(|step| self.on_guard_line(step));
        let open = slow.graph.reach(0, |id| slow.block(id).iter().any(|s| self.is_guard(s)));
        let hot = open.into_iter().filter(|&id| slow.block(id)[0].hot);
        let before_test = hot.filter(|&id| slow.graph.reach(id, tests).into_iter().any(tests));
        before_test.flat_map(|id| slow.block(id)).filter(|step| self.includes(step)).collect()
    }
}

/// The blocks that run only if `guard` goes its rare way.
fn rare_region(body: &Body, guard: &Step) -> Option<Vec<BlockId>> {
    let blocks = &body.graph.blocks;
    let &[one, other] = blocks[guard.block].successors.as_slice() else { return None };
    // A short block may get few samples of its own, which then land on the block after it.
    let usual_weight = [guard.block, one, other].map(|id| body.block(id)[0].weight);
    let usual_weight = usual_weight.into_iter().fold(0.0, f64::max);
    let [one, other] = [one, other].map(|start| body.graph.reach(start, |id| id == guard.block));
    let returns = |reach: &BTreeSet<BlockId>| reach.iter().any(|&id| blocks[id].returns);
    // Otherwise the branch is a check that panics, or the way out of a loop.
    if !returns(&one) || !returns(&other) {
        return None;
    }
    [(&one, &other), (&other, &one)].into_iter().find_map(|(rare, usual)| {
        let region: Vec<_> = rare.difference(usual).copied().collect();
        let steps = || region.iter().flat_map(|&id| body.block(id));
        // The way out of a loop leads to everything after it; the usual way goes round again.
        let leaves_loop = usual.contains(&guard.block) && !rare.contains(&guard.block);
        let cold = steps().all(|step| RARITY * step.weight < usual_weight);
        (cold && !leaves_loop && steps().count() > 0).then_some(region)
    })
}
