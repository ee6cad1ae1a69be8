//! Looks inside running builds: sampling, symbols and disassembly.
//!
//! `analysis::explain` draws the conclusions.

mod charging;
pub(crate) mod decode;
mod gaps;
mod image;
mod modules;
mod names;
mod running_code;
mod runtime;
mod sampler;
mod sources;
mod symbolizer;

pub use running_code::{RunningCode, running_code};
pub use sources::Sources;

use crate::analysis::explain::{Build, compare};
use crate::model::{Explanation, Seconds, Unavailable};
use crate::sys::perf::{self, Detail};
use sampler::{Enough, Sampler};
use sources::SourceMap;
use std::path::Path;
use std::time::Duration;
use symbolizer::Symbolizer;

/// For each side.
const ENOUGH: Enough = Enough { samples: 3000, time: Duration::from_millis(700) };
/// With fewer on the slow side, the order of the functions would be chance.
const FEWEST_SAMPLES: u32 = 30;

#[derive(Debug, Clone, Copy, Default)]
pub struct CpuTime {
    pub user: Seconds,
    pub system: Seconds,
}

/// One workload in one build.
pub struct Program<'a> {
    /// The very file that was timed. It need not exist for a cell that is only a command.
    pub binary: &'a Path,
    /// What the profile should add up to, where the program times itself. Otherwise it adds up to
    /// the CPU time of a run.
    pub time: Option<Seconds>,
    /// Called before each run, and not sampled.
    pub prepare: &'a (dyn Fn() -> Result<(), Unavailable> + Sync),
    /// Spawns the workload from the calling thread and waits for it. An error ends the sampling.
    pub run: &'a (dyn Fn() -> Result<CpuTime, Unavailable> + Sync),
}

pub fn sampling_allowed() -> Result<(), Unavailable> {
    perf::record(Detail::Stack, || ()).map(drop)
}

/// Says where and why `slow` takes longer. What cannot be had is listed in `missing`.
pub fn explain(slow: &Program, fast: &Program, sources: &Sources) -> Explanation {
    match sample_both(slow, fast) {
        Ok(samplers) => interpret(&samplers, &SourceMap::new(sources)),
        Err(why) => Explanation { missing: vec![why], ..Explanation::default() },
    }
}

fn sample_both<'a>(slow: &'a Program, fast: &'a Program) -> Result<[Sampler<'a>; 2], Unavailable> {
    let mut samplers = [slow, fast].map(|program| Sampler::new(program, Detail::Stack));
    // In turns, so that a change in the machine's speed falls on both.
    while samplers.iter().any(|sampler| sampler.wants_more(ENOUGH)) {
        for sampler in samplers.iter_mut().filter(|sampler| sampler.wants_more(ENOUGH)) {
            sampler.run_once()?;
        }
    }
    match samplers[0].samples() {
        FEWEST_SAMPLES.. => Ok(samplers),
        samples => Err(Unavailable {
            reason: format!("the slow build gave only {samples} samples: it hardly uses the CPU"),
            remedy: "give it more work; time spent waiting or in the kernel is not sampled".into(),
        }),
    }
}

fn interpret(samplers: &[Sampler; 2], sources: &SourceMap) -> Explanation {
    let symbols = samplers.each_ref().map(|sampler| Symbolizer::new(&sampler.modules, sources));
    let profiles = [0, 1].map(|side| charging::profile(&samplers[side], &symbols[side]));
    let [slow, fast] = [0, 1].map(|side| Build { profile: &profiles[side], code: &symbols[side] });
    let mut explanation = compare(slow, fast);
    for (sampler, build) in samplers.iter().zip([slow, fast]) {
        for gap in gaps::find(sampler, build, slow.profile.time()) {
            if !explanation.missing.contains(&gap) {
                explanation.missing.push(gap);
            }
        }
    }
    explanation
}
