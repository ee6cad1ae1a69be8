//! A function that only the slow build runs: the work of an assertion, or a loop that is gone.

use super::Comparison;
use super::wording::quote;
use crate::analysis::explain::Frame;
use crate::analysis::explain::body::Body;
use crate::model::{Hint, Seconds};
use std::collections::BTreeSet;

pub fn find(c: &Comparison) -> Option<Hint> {
    if c.fast.time > 0.02 * c.slow.time {
        return None;
    }
    assertion(c).or_else(|| loop_gone(c))
}

/// The function is called from an assertion.
fn assertion(c: &Comparison) -> Option<Hint> {
    let heaviest = c.slow.portions.iter().max_by(|a, b| a.time().total_cmp(&b.time()))?;
    let outer = heaviest.callers().iter().flat_map(|site| &site.frames);
    let frames = heaviest.frames.iter().copied().chain(outer).filter(|frame| !frame.is_standard());
    let (frame, text) =
        frames.into_iter().find_map(|frame| Some((frame, assertion_at(c, frame)?)))?;
    Some(Hint {
        id: "one-build-only".into(),
        text: format!("{} runs only in the slow build, inside an assertion", c.name),
        evidence: vec![
            format!("{}:{}: {text}", frame.file.short, frame.line),
            format!("{} against {}", Seconds(c.slow.time), Seconds(c.fast.time)),
        ],
        remedy: "make the assertion cheaper, or put it behind a switch of its own".into(),
    })
}

/// The start of the assertion that a line is part of.
fn assertion_at(c: &Comparison, frame: &Frame) -> Option<String> {
    let text = |line| c.slow.code.source_text(&frame.file, line);
    let above = (frame.line.saturating_sub(3)..frame.line).rev().map_while(text);
    let same_statement = above.take_while(|line| !line.ends_with([';', '{', '}']));
    text(frame.line).into_iter().chain(same_statement).find(|line| {
        line.starts_with("debug_assert")
            || line.starts_with("assert(")
            || line.contains("cfg!(debug_assertions)")
    })
}

fn loop_gone(c: &Comparison) -> Option<Hint> {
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
    let what_is_left = if blocks.is_empty() { "no instruction" } else { "no loop" };
    Some(Hint {
        id: "loop-gone".into(),
        text: format!(
            "the loop of {} is not in the fast build: it was worked out at compile time, dropped as unused, or compiled out",
            c.name
        ),
        evidence: vec![
            format!("slow: a loop of {} instructions, with {}", pass.len(), quote(pass.last()?)),
            format!("fast: {} has {what_is_left} from those lines", host.function.name),
        ],
        remedy: c.advice(
            "if the loop is what you mean to time, pass its input and its result through std::hint::black_box",
            "if the loop is what you mean to time, read its input at run time and use its result",
        ),
    })
}
