//! Each pass of the loop waits for a load that the fast build only tests with a branch.

use super::Comparison;
use super::wording::quote;
use crate::analysis::explain::chain::{Chain, Link, Via};
use crate::model::Hint;

pub fn find(c: &Comparison) -> Option<Hint> {
    let (pass, fast_pass) = (c.slow.hot_loop(), c.fast.hot_loop());
    let (chain, fast_chain) = (Chain::of(&pass), Chain::of(&fast_pass));
    let loads = |link: &Link| link.via == Via::Address;
    let load = chain.find(loads)?;
    // A call could hide the same chain.
    let hidden = fast_pass.iter().any(|step| step.is_call());
    let same_load =
        fast_pass.iter().find(|step| step.load().is_some() && step.line() == load.line())?;
    let time = pass.iter().map(|step| step.own).sum();
    if !chain.limits_the_loop || !c.matters(time) || hidden || fast_chain.find(loads).is_some() {
        return None;
    }
    Some(Hint {
        id: "load-on-chain".into(),
        text: format!(
            "in {} a loaded value feeds the next pass's address, so each pass waits for the \
             load; in the fast build the passes overlap",
            c.name
        ),
        evidence: vec![
            format!("slow: {} is on the chain {}", quote(load), chain.outline()),
            format!("fast: {} is off the chain {}", quote(same_load), fast_chain.outline()),
        ],
        remedy: c.advice(
            "keep the test a plain branch: call std::hint::cold_path() or a #[cold] function in \
             its rare arm",
            "keep the test a plain branch: mark its rare arm with __builtin_expect",
        ),
    })
}
