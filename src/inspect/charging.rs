//! Counted stacks into a profile: time for each run, with library time charged to the caller.

use super::modules::Place;
use super::sampler::{Sampler, Stacks};
use super::symbolizer::Symbolizer;
use crate::analysis::explain::{Charge, Code, Flow, Function, Instruction, Profile, Sample, Site};
use crate::model::Seconds;
use std::collections::HashMap;
use std::rc::Rc;

/// The kernel is not sampled, so system time is shared out by page faults, up to what a fault
/// can plausibly cost in a virtual machine. The rest stays unattributed.
const DEAREST_FAULT: Seconds = Seconds(4e-6);
/// Functions may jump to each other in a circle.
const MOST_TAIL_CALLS: usize = 4;

pub fn profile(sampler: &Sampler, symbols: &Symbolizer) -> Profile {
    let (user, system) = (sampler.cpu.user.0, sampler.cpu.system.0);
    let scale = match sampler.program.time {
        Some(time) if user + system > 0.0 => time.0 / (user + system),
        _ => 1.0 / f64::from(sampler.runs),
    };
    let in_faults = match sampler.faults.is_empty() {
        true => 0.0,
        false => system.min(sampler.page_faults as f64 * DEAREST_FAULT.0),
    };
    let mut charger = Charger { symbols, code: HashMap::new(), named: HashMap::new() };
    let mut samples = charger.samples(&sampler.ticks, Seconds(user * scale));
    for fault in charger.samples(&sampler.faults, Seconds(in_faults * scale)) {
        samples.push(Sample { charge: Some(Charge::page_faults()), ..fault });
    }
    Profile { samples, kernel: Seconds((system - in_faults) * scale) }
}

struct Charger<'a> {
    symbols: &'a Symbolizer<'a>,
    /// The callers that have been decoded, by their first address.
    code: HashMap<Place, Vec<Instruction>>,
    named: HashMap<String, Option<Rc<Function>>>,
}

impl Charger<'_> {
    fn samples(&mut self, stacks: &Stacks, total: Seconds) -> Vec<Sample> {
        let each = total.0 / f64::from(stacks.values().sum::<u32>());
        let sample = |(places, &count): (&Vec<Place>, &u32)| {
            let (stack, charge) = self.split(places);
            Sample { stack, charge, count, time: Seconds(each * f64::from(count)) }
        };
        stacks.iter().map(sample).collect()
    }

    /// The program's own frames, and the library routine above them.
    fn split(&mut self, places: &[Place]) -> (Vec<Rc<Site>>, Option<Charge>) {
        let symbols = self.symbols;
        let sites: Vec<_> = places.iter().map(|&place| symbols.site(place)).collect();
        let is_own = |site: &Rc<Site>| symbols.runtime_library(site).is_none();
        let Some(first_own) = sites.iter().position(is_own) else {
            // No caller was found, as in the dynamic linker: the library answers for itself.
            return (sites[..1].to_vec(), None);
        };
        let mut own: Vec<_> = sites.iter().filter(|site| is_own(site)).cloned().collect();
        let Some(routine) = sites[..first_own].last() else { return (own, None) };

        // A PLT stub is part of the cost of the call.
        if first_own == 1 && symbols.is_stub(routine) {
            return (own, None);
        }

        let mut name = self.callee_at(&own[0]);
        // A function that ends in a jump to the routine has left no frame.
        for _ in 0..MOST_TAIL_CALLS {
            let Some(function) = name.as_deref().and_then(|name| self.own_function(name)) else {
                break;
            };
            let jump = self.tail_call(&function);
            own.splice(..0, jump.clone());
            name = jump.and_then(|jump| self.callee_at(&jump));
        }
        let charge = Charge {
            name: name.unwrap_or_else(|| routine.function.name.clone()),
            library: symbols.runtime_library(routine).unwrap_or_default().to_owned(),
        };
        (own, Some(charge))
    }

    fn own_function(&mut self, name: &str) -> Option<Rc<Function>> {
        let symbols = self.symbols;
        let found = self.named.entry(name.to_owned()).or_insert_with(|| {
            symbols.find(name).filter(|function| {
                symbols.runtime_library(&symbols.site(entry_of(function))).is_none()
            })
        });
        found.clone()
    }

    fn tail_call(&mut self, function: &Function) -> Option<Rc<Site>> {
        let is_tail_call = |i: &&Instruction| matches!(i.flow, Flow::Jump(_)) && i.callee.is_some();
        let address = self.code_of(function).iter().rfind(is_tail_call)?.address;
        Some(self.symbols.site(Place { module: function.image, address }))
    }

    fn callee_at(&mut self, site: &Site) -> Option<String> {
        let code = self.code_of(&site.function);
        code[..code.partition_point(|i| i.address <= site.address)].last()?.callee.clone()
    }

    fn code_of(&mut self, function: &Function) -> &[Instruction] {
        self.code.entry(entry_of(function)).or_insert_with(|| self.symbols.instructions(function))
    }
}

fn entry_of(function: &Function) -> Place {
    Place { module: function.image, address: function.addresses.start }
}
