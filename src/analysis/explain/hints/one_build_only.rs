//! Work inside an assertion that the fast build compiles out.

use super::Comparison;
use crate::analysis::explain::side::Side;
use crate::analysis::explain::times::ranked;
use crate::analysis::explain::{Code, Frame, SourceLine};
use crate::model::{Hint, Seconds};

pub fn find(c: &Comparison) -> Option<Hint> {
    let in_slow = assertions(&c.slow);
    let (((file, line), text), _) = in_slow.first()?;
    let slow: f64 = in_slow.iter().map(|&(_, time)| time).sum();
    let fast = assertions(&c.fast).iter().fold(0.0, |sum, &(_, time)| sum + time);
    // With less, the assertion costs by what it prevents, which other patterns tell.
    (c.matters(slow / 2.0) && fast < 0.02 * slow).then(|| Hint {
        id: "one-build-only".into(),
        text: format!(
            "the time in {} is the work of an assertion that only the slow build runs",
            c.name
        ),
        evidence: vec![
            format!("{file}:{line}: {text}"),
            format!("inside assertions: {} against {}", Seconds(slow), Seconds(fast)),
        ],
        remedy: "make the assertion cheaper, or put it behind a switch of its own".into(),
    })
}

/// The assertions on the sampled stacks, each with its text and its time. Largest first.
fn assertions(side: &Side) -> Vec<((SourceLine, String), f64)> {
    ranked(side.portions.iter().filter_map(|portion| {
        let frames = portion.sample.stack.iter().flat_map(|site| &site.frames);
        let mut own = frames.filter(|frame| !frame.is_standard());
        let found = own.find_map(|f| Some((f.source_line(), assertion_at(side.code, f)?)))?;
        Some((found, portion.time()))
    }))
}

/// The start of the assertion that a line is part of.
fn assertion_at(code: &dyn Code, frame: &Frame) -> Option<String> {
    let text = |line| code.source_text(&frame.file, line);
    let above = (frame.line.saturating_sub(3)..frame.line).rev().map_while(text);
    let same_statement = above.take_while(|line| !line.ends_with([';', '{', '}']));
    text(frame.line).into_iter().chain(same_statement).find(|line| {
        line.starts_with("debug_assert")
            || line.starts_with("assert(")
            || line.contains("cfg!(debug_assertions)")
    })
}
