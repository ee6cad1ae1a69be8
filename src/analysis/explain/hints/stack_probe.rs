//! A large stack frame, each page of which is touched on every call.

use super::Comparison;
use super::wording::{list, quote};
use crate::analysis::explain::body::{Body, Step};
use crate::analysis::explain::side::Side;
use crate::analysis::explain::{Op, Register};
use crate::model::Hint;
use std::collections::BTreeSet;

const PAGE: i64 = 4096;
/// The frame is set up within this many instructions.
const PROLOGUE: usize = 48;

pub fn find(c: &Comparison) -> Option<Hint> {
    let body = c.slow.bodies.first()?;
    let size = frame_size(body);
    let fast_size = c.fast.bodies.first().map(frame_size)?;
    let probe = body.steps.iter().find(|step| step.hot && reserved(step) >= PAGE)?;
    let time = body.time_after(4, |step| reserved(step) >= PAGE);
    // The probes evict the function's own data, so the stall may show anywhere in a short call.
    let in_no_loop = |&id: &usize| id == probe.block || body.loop_at(id).is_none();
    let blocks = body.hottest_blocks().into_iter().take(PROLOGUE).filter(in_no_loop);
    let per_call = blocks.flat_map(|id| body.block(id)).map(|step| step.own).sum();
    if size < 2 * fast_size || !(c.matters(time) || (size >= 4 * PAGE && c.matters(per_call))) {
        return None;
    }
    let mut evidence = vec![
        format!("slow: {}, for {} pages on every call", quote(probe), size / PAGE),
        format!("frame: {size} bytes against {fast_size}"),
    ];
    let inlined = inlined_only_in_slow(body, &c.fast);
    if !inlined.is_empty() {
        let names = list(inlined.iter().copied());
        evidence.push(format!("the slow build inlines {names}, which the fast one calls"));
    }
    Some(Hint {
        id: "stack-probe".into(),
        text: format!(
            "{} has a stack frame of {} KiB, and every call probes each page of it",
            c.name,
            size / 1024
        ),
        evidence,
        remedy: c.advice(
            "mark the function with the large local #[inline(never)], or move that local to the \
             heap",
            "mark the function with the large local __attribute__((noinline)), or move that \
             local to the heap",
        ),
    })
}

/// The bytes by which an instruction grows the stack.
fn reserved(step: &Step) -> i64 {
    let grows = step.op == Op::Step && step.writes.contains(Register::STACK);
    step.constant.filter(|_| grows).map_or(0, |amount| amount.saturating_neg().max(0))
}

fn frame_size(body: &Body) -> i64 {
    let prologue = &body.steps[..body.steps.len().min(PROLOGUE)];
    let in_loop = |step: &Step| body.graph.blocks[step.block].successors.contains(&step.block);
    let bytes = |(at, step): (usize, &Step)| match reserved(step) {
        // A loop of probes runs down to a bound that is worked out just before it.
        PAGE.. if in_loop(step) => {
            let bound = prologue[..at].iter().rfind(|step| step.op == Op::Step);
            bound.and_then(|step| step.constant).map_or(0, i64::saturating_abs)
        }
        bytes => bytes,
    };
    prologue.iter().enumerate().map(bytes).sum()
}

fn inlined_only_in_slow<'a>(slow: &Body, fast: &'a Side) -> BTreeSet<&'a str> {
    let inlined = slow.steps.iter().flat_map(|step| step.frames.iter().rev().skip(1));
    let stems: BTreeSet<_> = inlined.filter(|f| !f.is_standard()).map(|f| &*f.stem).collect();
    let called = fast.steps().filter_map(|step| step.callee.as_deref());
    called.filter(|name| name.rsplit("::").next().is_some_and(|s| stems.contains(s))).collect()
}
