//! A conditional store turned into a masked one, which runs every time and is not forwarded.

use super::Comparison;
use super::wording::{part_of, quote};
use crate::analysis::explain::Memory;
use crate::analysis::explain::body::Step;
use crate::model::Hint;

pub fn find(c: &Comparison) -> Option<Hint> {
    let masked = |step: &Step| step.store().is_some_and(|store| store.masked);
    let store = c.slow.hottest(masked)?;
    let time = c.slow.time_around(masked);
    if !c.matters(time) || !c.runs_in_both() || c.fast.hottest(masked).is_some() {
        return None;
    }
    let mut text = format!(
        "in {} a conditional store became a masked vector store, which runs even when no element \
         changes",
        c.name
    );
    let mut evidence =
        vec![format!("slow: {}, in code that takes {}", quote(store), part_of(&c.slow, time))];
    let place = |memory: Memory| (memory.base, memory.index, memory.offset);
    // In a loop the address moves on, so the load is not of what was just stored.
    if c.slow.hot_loop().is_empty()
        && let Some(load) =
            c.slow.hottest(|step| step.load().map(place) == store.store().map(place))
    {
        text += "; the next load of that memory has to wait for it";
        evidence.push(format!("slow: {} reads the same address", quote(load)));
    }
    evidence.push("fast: no masked store".into());
    Some(Hint {
        id: "masked-store".into(),
        text,
        evidence,
        remedy: c.advice(
            "store unconditionally (as in `*a = max(*a, b)`), or move the rare store into a \
             #[cold] #[inline(never)] function",
            "store unconditionally (as in `a = max(a, b)`), or move the rare store into a cold, \
             noinline function",
        ),
    })
}
