//! The fast build works on more values at once.

use super::Comparison;
use super::wording::{percent, quote};
use crate::analysis::explain::body::Step;
use crate::model::Hint;

pub fn find(c: &Comparison) -> Option<Hint> {
    let vector = |step: &Step| step.is_vector_work();
    let widths = c.fast.hot().filter_map(|step| step.vector.filter(|_| vector(step)));
    let width = widths.max()?;
    let wide = |step: &Step| vector(step) && step.vector >= Some(width);
    let (slow, fast) = (c.slow.share(wide), c.fast.share(wide));
    let own = c.slow.steps().map(|step| step.own).sum();
    if fast < 0.1 || slow > fast / 5.0 || !c.matters(own) {
        return None;
    }
    let example = format!("fast: {}", quote(c.fast.hottest(wide)?));
    let narrow = c.slow.hottest(vector).filter(|_| c.slow.share(vector) > 0.15);
    Some(match narrow {
        Some(narrow) => Hint {
            id: "narrower-vectors".into(),
            text: format!(
                "{} works on {} bytes at a time in the slow build, and on {width} in the fast one",
                c.name, narrow.vector?
            ),
            evidence: vec![example, format!("slow: {}", quote(narrow))],
            remedy: c.advice(
                "build for a CPU with the wider vectors, or give this function a \
                 #[target_feature] version chosen at run time",
                "build for a CPU with the wider vectors, or give this function \
                 __attribute__((target_clones(...)))",
            ),
        },
        None => Hint {
            id: "vectorisation-lost".into(),
            text: format!(
                "the fast build vectorises {}; the slow one takes one value at a \
             time",
                c.name
            ),
            evidence: vec![
                example,
                format!(
                    "vector arithmetic: {} of the hot instructions against {}",
                    percent(slow),
                    percent(fast)
                ),
            ],
            remedy: c.advice(
                "give this package the fast cell's settings, and keep checks, calls and early \
                 exits out of the loop",
                "give this file the fast cell's flags, and keep calls, early exits and aliasing \
                 pointers out of the loop",
            ),
        },
    })
}
