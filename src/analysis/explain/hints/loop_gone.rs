//! A loop of which the fast build has nothing left.

use super::Comparison;
use super::wording::quote;
use crate::analysis::explain::body::Body;
use crate::model::Hint;
use std::collections::BTreeSet;

/// How many times faster the fast build must be.
const GONE: f64 = 50.0;
/// The same where instructions from the loop's lines remain. They may be the loop, wholly
/// unrolled, which can beat unoptimised code a hundredfold.
const BEYOND_UNROLLING: f64 = 300.0;

pub fn find(c: &Comparison) -> Option<Hint> {
    if GONE * c.fast.time > c.slow.time {
        return None;
    }
    let looping = c.slow.bodies.iter().filter(|body| !body.hot_loop().is_empty());
    let pass =
        looping.map(Body::hot_loop).find(|pass| pass.iter().any(|s| s.lines().count() > 0))?;
    let lines: BTreeSet<_> = pass.iter().filter_map(|step| step.line()).collect();

    // The loop would be in the function itself, or inlined into the nearest caller.
    let callers =
        c.slow.portions.iter().flat_map(|p| p.callers()).map(|s| s.function.name.as_str());
    let host = std::iter::once(c.name).chain(callers).find_map(|name| c.fast.code.find(name))?;
    let host = Body::new(host, c.fast.code, &[]);
    let from_loop = host.steps.iter().filter(|step| step.lines().any(|line| lines.contains(&line)));
    let blocks: BTreeSet<_> = from_loop.map(|step| step.block).collect();
    if !c.fast.code.has_lines() || blocks.iter().any(|&id| host.loop_at(id).is_some()) {
        return None;
    }
    if !blocks.is_empty() && BEYOND_UNROLLING * c.fast.time > c.slow.time {
        return None;
    }
    let what_is_left = if blocks.is_empty() { "no instruction" } else { "no loop" };
    Some(Hint {
        id: "loop-gone".into(),
        text: format!(
            "the loop of {} is not in the fast build: it was worked out at compile time, dropped \
             as unused, or compiled out",
            c.name
        ),
        evidence: vec![
            format!("slow: a loop of {} instructions, with {}", pass.len(), quote(pass.last()?)),
            format!("fast: {} has {what_is_left} from those lines", host.function.name),
        ],
        remedy: c.advice(
            "if the loop is what you mean to time, pass its input and its result through \
             std::hint::black_box",
            "if the loop is what you mean to time, read its input at run time and use its result",
        ),
    })
}
