//! Time in library routines or soft-float helpers that the fast build does not spend.

use super::Comparison;
use super::wording::{list, quote};
use crate::analysis::explain::side::Side;
use crate::analysis::explain::times::{ranked, signed};
use crate::analysis::explain::{Charge, KERNEL};
use crate::model::{Hint, Seconds};

pub fn find(c: &Comparison) -> Option<Hint> {
    let charges = signed(&c.slow.portions, &c.fast.portions)
        .filter_map(|(portion, time)| Some((portion.sample.charge.as_ref()?, time)));
    let gains = ranked(charges.filter(|(charge, _)| charge.library != KERNEL));
    let gain: f64 = gains.iter().map(|&(_, gain)| gain).sum();
    if !c.matters(gain) {
        return None;
    }
    let main = gains.iter().filter(|&&(_, part)| part > 0.05 * gain);
    let routines: Vec<&Charge> = main.map(|&(charge, _)| charge).collect();
    let first = routines.first()?;
    let names = list(routines.iter().map(|charge| charge.name.as_str()));
    let spent = |side: &Side| {
        let inside =
            side.portions.iter().filter(|p| p.sample.charge.iter().any(|c| routines.contains(&c)));
        Seconds(inside.fold(0.0, |sum, portion| sum + portion.time()))
    };
    let mut evidence = vec![format!("{names}: {} against {}", spent(&c.slow), spent(&c.fast))];
    let call = c.slow.steps().filter(|step| step.callee.is_some() && step.charged > 0.0);
    let call = call.max_by(|a, b| a.charged.total_cmp(&b.charged));
    evidence.extend(call.map(|call| format!("slow: {}", quote(call))));

    let (id, what, remedy) = if is_soft_float(&first.name) {
        (
            "soft-float",
            "soft-float helpers, which do in software what the CPU has no instruction for"
                .to_owned(),
            "use a floating-point type that the hardware has, at least in this function",
        )
    } else {
        ("library-calls", format!("calls to {}", first.library), remedy(&first.name))
    };
    Some(Hint {
        id: id.into(),
        text: format!("{} loses {} in {what}: {names}", c.name, Seconds(gain)),
        evidence,
        remedy: remedy.into(),
    })
}

/// libgcc names these by machine mode, as in `__multf3` and `__fixsfsi`.
fn is_soft_float(name: &str) -> bool {
    let modes = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let modes = modes.get(modes.len().saturating_sub(4)..).unwrap_or_default();
    let is_float = |mode: &&str| modes.starts_with(mode) || modes.ends_with(mode);
    name.starts_with("__") && ["sf", "df", "tf", "xf", "hf", "bf"].iter().any(is_float)
}

fn remedy(routine: &str) -> &'static str {
    let has = |parts: &[&str]| parts.iter().any(|part| routine.contains(part));
    if has(&["divti", "modti"]) {
        "divide in 64 bits where the values fit, or by a constant"
    } else if has(&["alloc", "free", "operator new", "operator delete"]) {
        "allocate once, outside the hot code, and reuse the memory"
    } else if has(&["memset", "bzero"]) {
        "clear less: make the buffer smaller, or keep one and reuse it"
    } else if has(&["memcpy", "memmove", "memcmp", "bcmp"]) {
        "pass large values by reference, and give short copies a constant length so that they \
         are done in line"
    } else {
        "call them less often: work out what does not change outside the loop, and keep rare \
         calls in a function of their own"
    }
}
