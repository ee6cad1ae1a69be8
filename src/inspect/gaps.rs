//! What a profile lacks, and how to get it.

use super::modules::Modules;
use super::sampler::Sampler;
use crate::analysis::explain::{Build, Function};
use crate::model::{Seconds, Unavailable};

/// A gap that hides less of the slow build's time than this is not worth a message.
const NOTABLE_SHARE: f64 = 0.1;

pub fn find(sampler: &Sampler, build: Build, slow_time: Seconds) -> Vec<Unavailable> {
    let Build { profile, code } = build;
    let notable = |test: &dyn Fn(&Function) -> bool| {
        let samples = profile.samples.iter().filter(|sample| test(&sample.stack[0].function));
        samples.map(|sample| sample.time.0).sum::<f64>() > NOTABLE_SHARE * slow_time.0
    };
    let mut gaps = Vec::new();
    let mut report = |reason: String, remedy: &str| {
        gaps.push(Unavailable { reason, remedy: remedy.into() });
    };
    for (id, module) in sampler.modules.iter().enumerate() {
        let name = &module.name;
        if !notable(&|function| function.image == id) {
            continue;
        }
        if module.is_jit() {
            report(
                "JIT code is not disassembled, and its functions have no names".into(),
                "use the profiler of that language's run time",
            );
        } else if let Some(error) = module.error() {
            report(
                format!("the code of `{name}` cannot be read: {error}"),
                "keep the file in place and unchanged while flagmatrix runs",
            );
        } else if notable(&|function| function.image == id && function.is_nameless()) {
            report(
                format!("`{name}` has no symbols for its hot code, which is shown as one function"),
                "use a build of it that is not stripped",
            );
        } else if id == Modules::MAIN && !code.has_lines() {
            report(
                "the executable has no line tables for the project's sources, so source lines and \
                 inlined functions are missing"
                    .into(),
                "build with `-g`, which does not change the code",
            );
        }
    }
    gaps
}
