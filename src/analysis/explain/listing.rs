//! The hot code of both sides, for people to read.

use super::body::{Body, Step};
use super::hints::Comparison;
use super::side::Side;
use super::telling_frame;
use crate::model::{CodeLine, LoopPair};
use std::collections::BTreeSet;

/// Instructions for each function.
const LONGEST: usize = 80;
/// A second function is shown if it holds this much of its side's time.
const SHOWN_SHARE: f64 = 0.2;

pub fn pair(comparison: &Comparison) -> Option<LoopPair> {
    let Comparison { name, slow, fast, .. } = comparison;
    let pair =
        LoopPair { function: (*name).to_owned(), slow: side(slow, name), fast: side(fast, name) };
    (!pair.slow.is_empty()).then_some(pair)
}

fn side(side: &Side, name: &str) -> Vec<CodeLine> {
    let mut lines = Vec::new();
    let mut labels = 0;
    for (rank, body) in side.bodies.iter().enumerate() {
        if rank > 0 && body.time() < SHOWN_SHARE * side.time {
            break;
        }
        if rank > 0 || body.function.name != name {
            lines.push(CodeLine::Label { name: body.function.name.clone() });
        }
        lines.extend(function(body, side, &mut labels));
    }
    lines
}

fn function(body: &Body, side: &Side, labels: &mut usize) -> Vec<CodeLine> {
    let shown = selection(body);
    let steps = || shown.iter().map(|&index| &body.steps[index]);
    let jumped_to: BTreeSet<u64> =
        steps().filter(|step| !step.is_call()).filter_map(|step| step.target()).collect();
    let targets: Vec<u64> = steps().map(|s| s.address).filter(|a| jumped_to.contains(a)).collect();
    let first_label = *labels + 1;
    *labels += targets.len();
    let label =
        |address| Some(format!(".L{}", first_label + targets.binary_search(&address).ok()?));

    let mut lines = Vec::new();
    let (mut next, mut source) = (0, None);
    for (&index, step) in shown.iter().zip(steps()) {
        if index > next {
            lines.push(CodeLine::Gap { instructions: index - next });
        }
        next = index + 1;
        lines.extend(label(step.address).map(|name| CodeLine::Label { name }));
        if let Some(frame) = telling_frame(&step.frames).filter(|_| step.line() != source) {
            source = step.line();
            let text = side.code.source_text(&frame.file, frame.line);
            lines.push(CodeLine::Source { location: frame.location(), text });
        }
        lines.push(CodeLine::Instruction {
            text: text(step, body, label),
            samples: step.samples,
            share: (step.own + step.charged) / side.time.max(f64::MIN_POSITIVE),
        });
    }
    if next < body.steps.len() {
        lines.push(CodeLine::Gap { instructions: body.steps.len() - next });
    }
    lines
}

fn text(step: &Step, body: &Body, label: impl Fn(u64) -> Option<String>) -> String {
    match step.target().filter(|_| step.callee.is_none() && !step.is_call()) {
        Some(target) => {
            let offset = target.wrapping_sub(body.function.addresses.start) as i64;
            format!("{} {}", step.text, label(target).unwrap_or_else(|| format!("<{offset:+}>")))
        }
        None => step.instruction.to_string(),
    }
}

/// Indexes of the instructions to show: the hottest block, its loop, then the other hot blocks.
fn selection(body: &Body) -> BTreeSet<usize> {
    let hottest = body.hottest_blocks().into_iter().filter(|&id| body.block(id)[0].hot);
    let mut in_loop: Vec<_> = body.hot_loop().iter().map(|step| step.block).collect();
    in_loop.dedup();
    let mut shown = BTreeSet::new();
    for id in hottest.clone().take(1).chain(in_loop).chain(hottest) {
        let steps = body.graph.blocks[id].steps.clone();
        if shown.len() + steps.len() <= LONGEST {
            shown.extend(steps);
        } else if shown.is_empty() {
            let time =
                |start: &usize| body.steps[*start..][..LONGEST].iter().map(Step::time).sum::<f64>();
            let starts = steps.start..=steps.end - LONGEST;
            let best = starts.max_by(|a, b| time(a).total_cmp(&time(b))).unwrap_or(steps.start);
            shown.extend(best..best + LONGEST);
        }
    }
    shown
}
