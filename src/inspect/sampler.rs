//! Runs a program under sampling, and counts the stacks that were seen.

use super::image::Cursor;
use super::modules::{ModuleId, Modules, Place};
use super::{CpuTime, Program};
use crate::model::Unavailable;
use crate::sys::perf::{self, Detail, Event, Mapping, Recording, Trigger};
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

const DEEPEST_STACK: usize = 32;

/// How many samples had each stack. A stack is innermost first, and never empty.
pub type Stacks = BTreeMap<Vec<Place>, u32>;

/// Sampling stops at whichever comes first, but not before one run.
#[derive(Clone, Copy)]
pub struct Enough {
    pub samples: u32,
    pub time: Duration,
}

pub struct Sampler<'a> {
    pub program: &'a Program<'a>,
    pub modules: Modules,
    pub ticks: Stacks,
    pub faults: Stacks,
    /// These three are sums over the runs.
    pub cpu: CpuTime,
    pub page_faults: u64,
    pub runs: u32,
    detail: Detail,
    spent: Duration,
}

/// A process's executable memory, oldest mapping first.
type AddressSpace = Vec<(Mapping, ModuleId)>;

impl<'a> Sampler<'a> {
    pub fn new(program: &'a Program<'a>, detail: Detail) -> Sampler<'a> {
        Sampler {
            program,
            modules: Modules::new(program.binary),
            ticks: Stacks::new(),
            faults: Stacks::new(),
            cpu: CpuTime::default(),
            page_faults: 0,
            runs: 0,
            detail,
            spent: Duration::ZERO,
        }
    }

    pub fn samples(&self) -> u32 {
        self.ticks.values().sum()
    }

    pub fn wants_more(&self, enough: Enough) -> bool {
        self.samples() < enough.samples && self.spent < enough.time
    }

    pub fn run_once(&mut self) -> Result<(), Unavailable> {
        let start = Instant::now();
        (self.program.prepare)()?;
        let (cpu, recording) = perf::record(self.detail, self.program.run)?;
        let cpu = cpu?;
        self.spent += start.elapsed();
        self.cpu.user.0 += cpu.user.0;
        self.cpu.system.0 += cpu.system.0;
        self.runs += 1;
        self.count(recording);
        Ok(())
    }

    fn count(&mut self, recording: Recording) {
        self.page_faults += recording.page_faults;
        let mut processes: HashMap<u32, AddressSpace> = HashMap::new();
        for event in recording.events {
            match event {
                Event::Exec { pid } => drop(processes.remove(&pid)),
                Event::Fork { parent, child } => {
                    processes.insert(child, processes.get(&parent).cloned().unwrap_or_default());
                }
                Event::Map { pid, mapping } => {
                    let module = self.modules.intern(&mapping.path);
                    processes.entry(pid).or_default().push((mapping, module));
                }
                Event::Sample(sample) => {
                    let space = processes.get(&sample.pid);
                    let Some(stack) = space.and_then(|space| self.unwind(&sample, space)) else {
                        continue;
                    };
                    let stacks = match sample.trigger {
                        Trigger::Clock => &mut self.ticks,
                        Trigger::PageFault => &mut self.faults,
                    };
                    *stacks.entry(stack).or_default() += 1;
                }
            }
        }
    }

    fn unwind(&self, sample: &perf::Sample, space: &AddressSpace) -> Option<Vec<Place>> {
        let mut cursor = sample.stack.as_ref().map(|stack| Cursor::new(sample.address, stack));
        let caller = |place: &Place| {
            let unwinder = &self.modules[place.module].image()?.unwinder;
            self.locate(unwinder.step(place.address, cursor.as_mut()?)?, space)
        };
        let innermost = self.locate(sample.address, space)?;
        Some(std::iter::successors(Some(innermost), caller).take(DEEPEST_STACK).collect())
    }

    fn locate(&self, address: u64, space: &AddressSpace) -> Option<Place> {
        let &(ref mapping, module) =
            space.iter().rev().find(|(mapping, _)| mapping.addresses.contains(&address))?;
        let offset = (address - mapping.addresses.start).wrapping_add(mapping.file_offset);
        let address = self.modules[module].image().and_then(|image| image.address_of(offset));
        Some(Place { module, address: address.unwrap_or(0) })
    }
}
