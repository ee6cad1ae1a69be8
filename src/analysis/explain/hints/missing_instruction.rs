//! The fast build has one instruction for what takes the slow build a sequence or a call.

use super::Comparison;
use super::wording::{part_of, quote};
use crate::analysis::explain::Op;
use crate::analysis::explain::body::Step;
use crate::model::Hint;

pub fn find(c: &Comparison) -> Option<Hint> {
    let lacking = |step: &Step| {
        matches!(step.op, Op::Special(_)) && c.slow.hot().all(|slow| slow.op != step.op)
    };
    let special = c.fast.hottest(lacking)?;
    let Op::Special(job) = special.op else { return None };
    let lines = c.fast.lines_of(|step| step.op == special.op);
    let stand_ins: Vec<_> = c.slow.hot().filter(|step| lines.contains(&step.line())).collect();
    let time = stand_ins.iter().map(|step| step.weight + step.charged).sum();
    if !c.matters(time) || c.fast.share(|step| step.op == special.op) < 0.03 {
        return None;
    }
    let call = stand_ins.iter().filter(|step| step.callee.is_some() && step.charged > 0.0);
    let instead = match call.max_by(|a, b| a.charged.total_cmp(&b.charged)) {
        Some(call) => quote(call),
        None => format!("{} instructions for the same lines", stand_ins.len()),
    };
    Some(Hint {
        id: "missing-instruction".into(),
        text: format!(
            "the fast build uses `{}` to {job} in {}; the slow build does without that instruction",
            special.mnemonic(),
            c.name
        ),
        evidence: vec![
            format!("fast: {}", quote(special)),
            format!("slow: {instead}; those lines take {}", part_of(&c.slow, time)),
        ],
        remedy: c.advice(
            "build for a CPU that has it, or give this function a #[target_feature] version \
             chosen at run time",
            "build for a CPU that has it, or give this function \
             __attribute__((target_clones(...)))",
        ),
    })
}
