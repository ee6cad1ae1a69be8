//! The hot instructions are the same, so the compiler's choices in this function are not the cause.

use super::Comparison;
use crate::analysis::explain::body::{Body, Step};
use crate::analysis::explain::{Flow, Op};
use crate::model::Hint;

pub fn find(c: &Comparison) -> Option<Hint> {
    let (slow, fast) = (c.slow.bodies.first()?, c.fast.bodies.first()?);
    // Addresses, and the distances to data, move with the code.
    let same = |a: &Step, b: &Step| {
        let moves = |step: &Step| {
            step.text.contains('$')
                || step.memory.is_some_and(|memory| memory.absolute().is_some())
                || (step.mnemonic() == "lea" && step.reads.iter().next().is_none())
        };
        a.callee == b.callee && (a.text == b.text || (moves(a) && a.mnemonic() == b.mnemonic()))
    };
    let work = |body| -> Vec<&Step> {
        let body: &Body = body;
        body.steps.iter().filter(|step| step.op != Op::Nop && step.flow != Flow::Trap).collect()
    };
    let equal = |a: &[&Step], b: &[&Step]| {
        !a.is_empty() && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
    };
    let (whole, pass) = ([work(slow), work(fast)], [slow, fast].map(in_address_order));
    let in_loop: f64 = pass[0].iter().map(|step| step.own).sum();
    let (what, [a, b]) = if equal(&whole[0], &whole[1]) {
        ("function", whole)
    } else if equal(&pass[0], &pass[1]) && in_loop > 0.8 * c.slow.time {
        ("hot loop", pass)
    } else {
        return None;
    };
    c.matters(slow.time() - fast.time()).then(|| Hint {
        id: "same-code".into(),
        text: format!(
            "{} runs the same instructions in both builds, so what differs is where they are \
             placed, their data, or how often they run",
            c.name
        ),
        evidence: vec![
            format!("the {what} has the same {} instructions on both sides", a.len()),
            format!(
                "it starts at byte {} of a 64-byte line, against byte {}",
                a[0].address % 64,
                b[0].address % 64
            ),
        ],
        remedy: c.advice(
            "align the code (-Cllvm-args=-align-all-functions=6) to rule out placement; then \
             look at the callers",
            "align the code (-falign-functions=64) to rule out placement; then look at the callers",
        ),
    })
}

fn in_address_order(body: &Body) -> Vec<&Step> {
    let mut pass = body.hot_loop();
    pass.sort_by_key(|step| step.address);
    pass
}
