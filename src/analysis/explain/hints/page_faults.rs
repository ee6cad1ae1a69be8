//! Memory that only the slow build touches for the first time.

use super::Comparison;
use super::wording::quote;
use crate::analysis::explain::Charge;
use crate::analysis::explain::side::Side;
use crate::model::{Hint, Seconds};

pub fn find(c: &Comparison) -> Option<Hint> {
    let faults = |side: &Side| -> f64 {
        let faults =
            side.portions.iter().filter(|p| p.sample.charge == Some(Charge::page_faults()));
        faults.fold(0.0, |sum, portion| sum + portion.time())
    };
    let (slow, fast) = (faults(&c.slow), faults(&c.fast));
    // System time is coarse, so it has to be most of the gain.
    if !c.matters((slow - fast) / 2.0) || slow < 2.0 * fast {
        return None;
    }
    let mut evidence = vec![format!("page faults: {} against {}", Seconds(slow), Seconds(fast))];
    let step = c.slow.steps().max_by(|a, b| a.charged.total_cmp(&b.charged));
    evidence.extend(step.map(|step| format!("slow: most of them at {}", quote(step))));
    Some(Hint {
        id: "page-faults".into(),
        text: format!("{} touches fresh memory that the fast build leaves alone", c.name),
        evidence,
        remedy: c.advice(
            "reuse the buffer, or get it zeroed from the allocator with vec![0; n] in place of \
             filling it",
            "reuse the buffer, or get it zeroed from calloc in place of filling it",
        ),
    })
}
