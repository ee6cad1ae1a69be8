//! Values that the slow build keeps in memory and the fast build in registers.

use super::Comparison;
use super::wording::{percent, quote};
use crate::analysis::explain::body::Step;
use crate::analysis::explain::chain::{Chain, Link, Via};
use crate::model::Hint;

pub fn find(c: &Comparison) -> Option<Hint> {
    let on_stack = |step: &Step| step.memory.is_some_and(|m| m.on_stack && m.index.is_none());
    let (slow, fast) = (c.slow.share(on_stack), c.fast.share(on_stack));
    let pass = c.slow.hot_loop();
    let chain = Chain::of(&pass);
    let reloads = |link: &Link| link.via == Via::Memory;
    let carried = chain.find(reloads).filter(|_| {
        let fast_pass = c.fast.hot_loop();
        chain.limits_the_loop
            && c.matters(pass.iter().map(|step| step.own).sum())
            && !fast_pass.is_empty()
            && Chain::of(&fast_pass).find(reloads).is_none()
    });
    let many = slow > 0.2 && slow > 2.5 * fast && c.matters(c.slow.time_around(on_stack));
    if !c.runs_in_both() || (carried.is_none() && !many) {
        return None;
    }
    let mut evidence = Vec::new();
    if let Some(reload) = carried {
        let (reload, outline) = (quote(reload), chain.outline());
        evidence
            .push(format!("slow: {reload} reloads a value just stored, on the chain {outline}"));
    }
    if let Some(example) = c.slow.hottest(on_stack).filter(|_| slow > fast) {
        evidence.push(format!(
            "stack accesses, such as {}: {} of the hot instructions against {}",
            quote(example),
            percent(slow),
            percent(fast)
        ));
    }
    Some(Hint {
        id: "spills".into(),
        text: format!("{} keeps values in memory that the fast build keeps in registers", c.name),
        evidence,
        remedy: c.advice(
            "optimise this package; if it is optimised, work on local copies, and move the loop \
             into a small #[inline(never)] function with no calls in it",
            "optimise this file, without -ffloat-store or `volatile`; work on local copies of \
             what pointers may alias, and keep calls out of the loop",
        ),
    })
}
