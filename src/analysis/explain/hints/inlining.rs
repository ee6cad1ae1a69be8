//! Small functions that the slow build calls and the fast build inlines.

use super::Comparison;
use super::wording::{list, part_of, quote};
use crate::analysis::explain::body::Body;
use crate::analysis::explain::times::ranked;
use crate::model::Hint;
use std::collections::BTreeSet;

pub fn find(c: &Comparison) -> Option<Hint> {
    let called_in_fast: BTreeSet<_> = c.fast.hot().filter_map(|s| s.callee.as_deref()).collect();
    let fast_has = |name: &str| {
        called_in_fast.contains(name) || c.fast.bodies.iter().any(|b| b.function.name == name)
    };
    // The time of a function with a loop of its own is its work, not the cost of calling it.
    let loops = |name: &str| {
        c.slow.bodies.iter().any(|body| body.function.name == name && !body.hot_loop().is_empty())
    };
    let own_code = c.slow.portions.iter().filter(|portion| portion.sample.charge.is_none());
    let mut callees = ranked(own_code.map(|p| (p.sites[0].function.name.as_str(), p.time())));
    callees.retain(|&(name, _)| {
        !fast_has(name) && !loops(name) && (name != c.name || is_inlined_in_fast(c))
    });
    let time = callees.iter().map(|&(_, time)| time).sum();
    if !c.matters(time) || !(c.runs_in_both() || is_inlined_in_fast(c)) {
        return None;
    }
    let names: Vec<_> = callees.iter().map(|&(name, _)| without_generics(name)).collect();
    let names = list(names.iter().map(String::as_str));
    let mut evidence = vec![format!("slow: {} is inside them", part_of(&c.slow, time))];
    let call = c.slow.steps().filter(|step| step.called > 0.0);
    let call = call.max_by(|a, b| a.called.total_cmp(&b.called));
    evidence.extend(call.map(|call| format!("slow: {}", quote(call))));
    evidence.push("fast: the hot code calls none of them".into());
    Some(Hint {
        id: "inlining".into(),
        text: format!(
            "the slow build makes calls that the fast one has inlined or dropped: \
         {names}"
        ),
        evidence,
        remedy: c.advice(
            "mark your own small hot functions #[inline] (#[inline(always)] when optimising for \
             size), or raise opt-level or turn on LTO for this package",
            "define the small hot functions `static inline` where their callers see them, or \
             build with -flto or a higher -O",
        ),
    })
}

/// Whether the function itself is found inlined in its caller, too cheap there to be sampled.
fn is_inlined_in_fast(c: &Comparison) -> bool {
    let found = c.slow.portions.iter().find_map(|portion| {
        let start = portion.sites.last()?.function.start.as_ref()?.source_function();
        let host = portion.callers().iter().find_map(|s| c.fast.code.find(&s.function.name))?;
        Some((start, host))
    });
    found.filter(|_| !c.runs_in_both()).is_some_and(|(start, host)| {
        let host = Body::new(host, c.fast.code, &[]);
        host.steps.iter().flat_map(|step| &step.frames).any(|f| f.source_function() == start)
    })
}

/// Generic arguments can run to hundreds of characters. The `<` of `<T as Trait>::f` opens none.
fn without_generics(name: &str) -> String {
    let (mut short, mut depth) = (String::new(), 0);
    for character in name.replace("::<", "<").chars() {
        match character {
            '<' if depth > 0 || !(short.is_empty() || short.ends_with("operator")) => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => short.push(character),
            _ => {}
        }
    }
    short
}
