//! The longest chain of instructions by which one pass of a loop waits for the pass before.

use super::body::Step;
use super::{Memory, Op, Register, Registers};
use std::collections::HashMap;

/// Passes to simulate, so that the longest chain outgrows what merely feeds it.
const PASSES: usize = 12;
// Rough cycles. They only rank the chains within one loop.
const LOAD: u32 = 5;
const RELOAD: u32 = 4;
/// Instructions that a CPU can start in one cycle.
const ISSUE_WIDTH: usize = 4;

pub struct Link<'a> {
    pub step: &'a Step,
    pub via: Via,
}

/// How an instruction depends on the one before it in the chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Register,
    /// It loads from an address that the other computed.
    Address,
    /// It loads what the other stored.
    Memory,
}

#[derive(Default)]
pub struct Chain<'a> {
    /// Over one pass, in order.
    pub links: Vec<Link<'a>>,
    /// The chain takes longer than starting the loop's instructions does.
    pub limits_the_loop: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register(Register),
    Memory(Option<Register>, Option<Register>, i64),
}

/// One instruction in one pass.
struct Issued {
    done: u32,
    waited_for: Option<(usize, Via)>,
}

impl<'a> Chain<'a> {
    pub fn of(pass: &[&'a Step]) -> Chain<'a> {
        let issued = simulate(pass);
        let last_pass = issued.len() - pass.len()..issued.len();
        let Some(end) = last_pass.max_by_key(|&at| issued[at].done) else {
            return Chain::default();
        };
        // Walking back, an instruction comes round again once the walk is on the cycle.
        let mut walked: Vec<(usize, Via)> = Vec::new();
        let mut at = end;
        while let Some((earlier, via)) = issued[at].waited_for {
            if let Some(first) = walked.iter().position(|w| w.0 % pass.len() == at % pass.len()) {
                let later = walked[first].0;
                let cycles = (issued[later].done - issued[at].done) as usize;
                let links = walked[first..].iter().rev();
                return Chain {
                    links: links
                        .map(|&(at, via)| Link { step: pass[at % pass.len()], via })
                        .collect(),
                    limits_the_loop: cycles * ISSUE_WIDTH >= later - at,
                };
            }
            walked.push((at, via));
            at = earlier;
        }
        Chain::default()
    }

    pub fn find(&self, test: impl Fn(&Link) -> bool) -> Option<&'a Step> {
        self.links.iter().find(|link| test(link)).map(|link| link.step)
    }

    /// Such as `mov > add > and`.
    pub fn outline(&self) -> String {
        const LONGEST: usize = 12;
        let names = self.links.iter().take(LONGEST).map(|link| link.step.mnemonic());
        let rest = (self.links.len() > LONGEST).then_some("...");
        names.chain(rest).collect::<Vec<_>>().join(" > ")
    }
}

fn simulate(pass: &[&Step]) -> Vec<Issued> {
    let mut changing = Registers::default();
    let ordinary = pass.iter().filter(|step| !step.is_call());
    ordinary.flat_map(|step| step.writes.iter()).for_each(|register| changing.insert(register));
    // Only an address that is the same on every pass is known to be one cell.
    let cell = |memory: Memory| {
        let fixed = memory.registers().all(|register| !changing.contains(register));
        fixed.then_some(Cell::Memory(memory.base, memory.index, memory.offset))
    };

    let mut writers: HashMap<Cell, usize> = HashMap::new();
    let mut issued: Vec<Issued> = Vec::new();
    for step in pass.iter().cycle().take(PASSES * pass.len()) {
        let values = step.reads.iter().map(|register| (Cell::Register(register), Via::Register, 0));
        let address = step.load().into_iter().flat_map(|load| load.registers());
        let address = address.map(|register| (Cell::Register(register), Via::Address, LOAD));
        let reload = step.load().and_then(cell).map(|cell| (cell, Via::Memory, RELOAD));
        let inputs = values.chain(address).chain(reload).filter_map(|(cell, via, delay)| {
            let writer = *writers.get(&cell)?;
            Some((issued[writer].done + delay, (writer, via)))
        });
        let latest = inputs.max_by_key(|&(ready, _)| ready);
        if step.is_call() {
            // What a call does to registers is unknown; claiming no chain is the safe error.
            writers.retain(|cell, _| matches!(cell, Cell::Memory(..)));
        } else {
            let outputs = step.writes.iter().map(Cell::Register).chain(step.store().and_then(cell));
            writers.extend(outputs.map(|cell| (cell, issued.len())));
        }
        issued.push(Issued {
            done: latest.map_or(0, |(ready, _)| ready) + latency(step.op),
            waited_for: latest.map(|(_, writer)| writer),
        });
    }
    issued
}

fn latency(op: Op) -> u32 {
    match op {
        Op::Nop | Op::Move => 0,
        Op::Multiply | Op::Float | Op::Special(_) => 3,
        Op::Divide | Op::FloatDivide | Op::Repeat => 15,
        Op::Step | Op::Select | Op::Shuffle | Op::Other => 1,
    }
}
