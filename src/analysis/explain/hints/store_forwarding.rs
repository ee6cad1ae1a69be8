//! A load that overlaps a recent store without lying inside it. The CPU cannot hand the value over,
//! and waits until the store has reached the cache.

use super::Comparison;
use super::wording::{part_of, quote};
use crate::analysis::explain::body::Step;
use crate::analysis::explain::side::Side;
use crate::analysis::explain::{Memory, Op, Register};
use crate::model::Hint;

/// A store this many instructions back may still be in flight.
const IN_FLIGHT: usize = 48;
/// The stall shows on the instructions that use the load.
const SKID: usize = 6;

pub fn find(c: &Comparison) -> Option<Hint> {
    let stalls = blocked_loads(&c.slow);
    let time = c.slow.time_after(SKID, |step| stalls.iter().any(|s| std::ptr::eq(s.1, step)));
    if !c.matters(time) || !c.runs_in_both() || !blocked_loads(&c.fast).is_empty() {
        return None;
    }
    let &(store, load) = stalls.iter().max_by(|a, b| a.1.weight.total_cmp(&b.1.weight))?;
    let (written, read) = (store.store()?.bytes, load.load()?.bytes);
    let relation = if written < read { "covers" } else { "can partly overlap" };
    Some(Hint {
        id: "store-forwarding".into(),
        text: format!(
            "in {} a {read}-byte load {relation} a {written}-byte store made just before, so \
             store forwarding fails and the load waits",
            c.name
        ),
        evidence: vec![
            format!("slow: {}, then {}", quote(store), quote(load)),
            format!("slow: {} is right after such loads", part_of(&c.slow, time)),
            "fast: no load is wider than the stores before it".into(),
        ],
        remedy: c.advice(
            "keep the value just written in a variable (a running total, say) or read before writing; or lower opt-level for this package so that the loads stay scalar",
            "keep the value just written in a variable or read before writing; or build this \
             file with -fno-tree-vectorize",
        ),
    })
}

/// Pairs of a store and a later load that it blocks.
fn blocked_loads<'a>(side: &'a Side) -> Vec<(&'a Step, &'a Step)> {
    let Some(body) = side.bodies.first() else { return Vec::new() };
    let pass = body.hot_loop();
    let straight: Vec<_> = body.steps.iter().filter(|step| step.hot).collect();
    // A loop is followed round into its next passes.
    let (starts, trace) = match pass.len() {
        0 => (straight.len(), straight),
        length => (length, pass.iter().copied().cycle().take(length + IN_FLIGHT).collect()),
    };
    let blocked = |at: usize| Some((trace[at], first_blocked(trace[at], &trace[at + 1..])?));
    (0..starts).filter_map(blocked).collect()
}

fn first_blocked<'a>(store: &Step, after: &[&'a Step]) -> Option<&'a Step> {
    let mut written = store.store().filter(|memory| !memory.masked)?;
    // Set once the index holds another value, which may lie close to the old one.
    let mut index_reloaded = false;
    written.offset -= stepped(store, written.base).unwrap_or(0);
    for &step in after.iter().take(IN_FLIGHT).take_while(|step| !step.is_call()) {
        if let Some(read) = step.load().filter(|read| !read.masked && read.base == written.base) {
            let blocked = if read.index == written.index && !index_reloaded {
                straddles(&read, &written)
            } else {
                may_straddle(&read, &written)
            };
            if blocked {
                return Some(step);
            }
        }
        // Keep `written` in terms of the registers as they now are.
        written.offset -= stepped(step, written.base)?;
        match stepped(step, written.index) {
            Some(amount) => written.offset -= amount * i64::from(written.scale),
            None => index_reloaded = true,
        }
    }
    None
}

/// What an instruction adds to a register; `None` if it changes it in some other way.
fn stepped(step: &Step, register: Option<Register>) -> Option<i64> {
    let Some(register) = register.filter(|&register| step.writes.contains(register)) else {
        return Some(0);
    };
    let writes_back = step.op == Op::Move && step.memory.is_some_and(|m| m.base == Some(register));
    let adds = (step.op == Op::Step || writes_back) && step.reads.contains(register);
    step.constant.filter(|amount| adds && amount.unsigned_abs() < 1 << 32)
}

fn straddles(read: &Memory, written: &Memory) -> bool {
    let start = read.offset.saturating_sub(written.offset);
    let (end, size) = (start.saturating_add(read.bytes.into()), i64::from(written.bytes));
    start < size && end > 0 && (start < 0 || end > size)
}

/// The index is not known, so this needs a vector load from the same small array.
fn may_straddle(read: &Memory, written: &Memory) -> bool {
    let near = (0..64).contains(&read.offset.saturating_sub(written.offset));
    let element_then_all = read.index.is_none() && written.bytes < read.bytes;
    let sliding = read.index == written.index && written.scale > 1 && written.scale < read.bytes;
    read.bytes >= 16 && written.index.is_some() && near && (element_then_all || sliding)
}
