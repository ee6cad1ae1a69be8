//! Which packages a workload runs, so that the others need no rebuilding to screen a cell.

use super::modules::{Modules, Place};
use super::names::is_rust;
use super::sampler::{Enough, Sampler};
use super::sources::SourceMap;
use super::symbolizer::Symbolizer;
use super::{Program, Sources};
use crate::model::Unavailable;
use crate::sys::perf::Detail;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const ENOUGH: Enough = Enough { samples: 1000, time: Duration::from_millis(400) };

#[derive(Debug, Clone, Default)]
pub struct RunningCode {
    pub samples: u32,
    /// Indexes into `Sources::packages`, and the share of all samples whose instruction involves
    /// exactly those packages. The empty set stands for the standard and system libraries.
    pub stacks: Vec<(BTreeSet<usize>, f64)>,
    /// The share of samples in C or assembly that is linked into the binary.
    pub native: f64,
}

pub fn running_code(program: &Program, sources: &Sources) -> Result<RunningCode, Unavailable> {
    let mut sampler = Sampler::new(program, Detail::Address);
    while sampler.wants_more(ENOUGH) {
        sampler.run_once()?;
    }
    let sources = SourceMap::new(sources);
    let symbols = Symbolizer::new(&sampler.modules, &sources);
    let samples = sampler.samples();
    let mut shares: BTreeMap<_, f64> = BTreeMap::new();
    let mut native = 0.0;
    for (stack, &count) in &sampler.ticks {
        let share = f64::from(count) / f64::from(samples);
        *shares.entry(packages(stack[0], &symbols, &sources)).or_default() += share;
        if is_native(stack[0], &symbols) {
            native += share;
        }
    }
    Ok(RunningCode { samples, stacks: shares.into_iter().collect(), native })
}

fn packages(place: Place, symbols: &Symbolizer, sources: &SourceMap) -> BTreeSet<usize> {
    let site = symbols.site(place);
    let image = symbols.modules[place.module].image();
    let Some(unit) = image.and_then(|image| image.debug_info.compile_unit(place.address)) else {
        return sources.packages_named_in(&site.function.name).collect();
    };
    let files = site.frames.iter().map(|frame| frame.file.clone());
    files
        .chain([sources.file(&unit.source.to_string_lossy())])
        .filter(|file| file.package.is_some())
        .filter_map(|file| sources.package_of(&file.path))
        .collect()
}

fn is_native(place: Place, symbols: &Symbolizer) -> bool {
    let image = symbols.modules[place.module].image().filter(|_| place.module == Modules::MAIN);
    image.is_some_and(|image| {
        let symbol = image.symbols.at(place.address).and_then(|symbol| symbol.name.as_deref());
        !symbol.is_some_and(is_rust)
            && !image.debug_info.compile_unit(place.address).is_some_and(|unit| unit.is_rust)
            && symbols.runtime_library(&symbols.site(place)).is_none()
    })
}
