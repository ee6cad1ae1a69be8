//! A microcoded copy or fill, which is slow to start.

use super::Comparison;
use super::wording::{part_of, quote};
use crate::analysis::explain::Op;
use crate::analysis::explain::body::Step;
use crate::model::Hint;

pub fn find(c: &Comparison) -> Option<Hint> {
    let repeats = |step: &Step| step.op == Op::Repeat;
    let step = c.slow.hottest(repeats)?;
    let time = c.slow.time_after(1, repeats);
    (c.matters(time) && c.runs_in_both() && c.fast.hottest(repeats).is_none()).then(|| Hint {
        id: "string-instruction".into(),
        text: format!(
            "{} copies or fills with a string instruction, which is slow to start",
            c.name
        ),
        evidence: vec![
            format!("slow: {} takes {}", quote(step), part_of(&c.slow, time)),
            "fast: none in the hot code".into(),
        ],
        remedy: "optimise this function for speed and not for size".into(),
    })
}
