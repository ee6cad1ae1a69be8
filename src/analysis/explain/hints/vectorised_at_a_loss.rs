//! Vector code that is slower than the scalar code of the fast build.

use super::Comparison;
use super::wording::{percent, quote};
use crate::analysis::explain::Op;
use crate::analysis::explain::body::Step;
use crate::analysis::explain::chain::Chain;
use crate::model::Hint;

pub fn find(c: &Comparison) -> Option<Hint> {
    let vector = |step: &Step| step.is_vector_work();
    let work = c.slow.hottest(vector)?;
    let (slow, fast) = (c.slow.share(vector), c.fast.share(vector));
    if slow < 0.1
        || fast > slow / 5.0
        || !c.runs_in_both()
        || !c.matters(c.slow.time_around(vector))
    {
        return None;
    }
    let mut evidence = vec![format!(
        "vector arithmetic, such as {}: {} of the hot instructions against {}",
        quote(work),
        percent(slow),
        percent(fast)
    )];
    let chain = Chain::of(&c.slow.hot_loop());
    let shuffles = |step: &Step| step.op == Op::Shuffle;
    let gather = c.slow.hottest(|step| step.mnemonic().contains("gather"));
    let why =
        if let Some(shuffle) = chain.find(|l| shuffles(l.step)).filter(|_| chain.limits_the_loop) {
            evidence.push(format!("slow: {} is on the chain {}", quote(shuffle), chain.outline()));
            ": it puts a shuffle on the chain from one pass to the next"
        } else if let Some(gather) = gather {
            evidence.push(format!("slow: {}", quote(gather)));
            ": it loads the elements with a gather"
        } else if c.slow.share(shuffles) > 0.2 {
            evidence.push(format!("slow: {} are shuffles", percent(c.slow.share(shuffles))));
            ": much of the code only moves values between lanes"
        } else {
            ""
        };
    Some(Hint {
        id: "vectorised-at-a-loss".into(),
        text: format!("the slow build vectorises {}, and the scalar code is faster{why}", c.name),
        evidence,
        remedy: c.advice(
            "build this package with the fast cell's settings, or with -Cno-vectorize-loops \
             -Cno-vectorize-slp",
            "build this file with -fno-tree-vectorize (and -fno-slp-vectorize for clang)",
        ),
    })
}
