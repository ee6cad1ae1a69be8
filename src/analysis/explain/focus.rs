//! Narrows a function with several loops to the one that got slower. The hottest may be innocent.

use super::attribution::{Portion, total};
use super::body::Body;
use super::side::Side;
use super::{SourceFunction, telling_frame};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

const MOST_LOOPS: usize = 6;
/// A loop is singled out if it holds this much of the gain...
const OF_THE_GAIN: f64 = 0.7;
/// ...and leaves out at least this much of the slow side's time.
const LEFT_OUT: f64 = 0.25;

/// The lines that a loop spans in each source function.
type Span = BTreeMap<SourceFunction, RangeInclusive<u32>>;

/// The samples of both sides in that loop, if there is one.
pub fn guilty_loop<'a>(slow: &Side<'a>, fast: &[Portion<'a>]) -> Option<[Vec<Portion<'a>>; 2]> {
    let gain = |[slow, fast]: &[Vec<Portion>; 2]| total(slow) - total(fast);
    let spans = slow.bodies.first().map(loop_spans)?;
    let parts = spans.iter().map(|span| [within(&slow.portions, span), within(fast, span)]);
    let best = parts.max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
    let worthwhile = gain(&best) >= OF_THE_GAIN * (slow.time - total(fast))
        && total(&best[0]) <= (1.0 - LEFT_OUT) * slow.time
        && !best[1].is_empty();
    // The rest must take about as long on both sides, or the work has only moved to other lines.
    let (rest_slow, rest_fast) = (slow.time - total(&best[0]), total(fast) - total(&best[1]));
    (worthwhile && rest_fast < 1.5 * rest_slow).then_some(best)
}

fn loop_spans(body: &Body) -> Vec<Span> {
    let mut covered = BTreeSet::new();
    let mut spans = Vec::new();
    for start in body.hottest_blocks().into_iter().take(4 * MOST_LOOPS) {
        if covered.contains(&start) {
            continue;
        }
        let Some(blocks) = body.loop_at(start) else { continue };
        let mut span = Span::new();
        let steps = blocks.iter().flat_map(|&id| body.block(id));
        for frame in steps.filter_map(|step| telling_frame(&step.frames)) {
            let lines = span.entry(frame.source_function()).or_insert(frame.line..=frame.line);
            *lines = frame.line.min(*lines.start())..=frame.line.max(*lines.end());
        }
        covered.extend(blocks);
        spans.push(span);
    }
    spans.truncate(MOST_LOOPS);
    spans
}

fn within<'a>(portions: &[Portion<'a>], span: &Span) -> Vec<Portion<'a>> {
    let inside = |portion: &&Portion| {
        portion.frames.iter().any(|frame| {
            span.get(&frame.source_function()).is_some_and(|lines| lines.contains(&frame.line))
        })
    };
    portions.iter().filter(inside).cloned().collect()
}
