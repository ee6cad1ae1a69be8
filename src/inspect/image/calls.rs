//! Names what a call leads to, through the PLT and the GOT. A distribution's libm has no symbol
//! for the variant of `pow` that runs, but the caller's relocation says `pow`.

use super::{Elf, Image, section_range};
use crate::analysis::explain::{Flow, Instruction, Op, Register};
use crate::inspect::names::demangle;
use object::{Object, ObjectSymbol, ObjectSymbolTable, RelocationTarget};
use std::collections::HashMap;
use std::ops::Range;

/// Enough for the load or jump that opens a PLT stub.
const STUB_BYTES: u64 = 12;

pub struct Linkage {
    stubs: Vec<Range<u64>>,
    slots: HashMap<u64, Slot>,
}

enum Slot {
    Import(String),
    Local(u64),
}

impl Linkage {
    pub(super) fn read(elf: &Elf) -> Linkage {
        let ranges = |names: &[&str]| -> Vec<_> {
            names.iter().filter_map(|name| section_range(elf, name)).collect()
        };
        let tables = ranges(&[".got", ".got.plt"]);
        let relocations = elf.dynamic_relocations().into_iter().flatten();
        let slots = relocations
            .filter(|(address, _)| tables.iter().any(|table| table.contains(address)))
            .filter_map(|(address, relocation)| {
                let slot = match relocation.target() {
                    RelocationTarget::Symbol(index) => {
                        let symbol = elf.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
                        Slot::Import(symbol.name().ok()?.to_owned())
                    }
                    _ => Slot::Local(relocation.addend() as u64),
                };
                Some((address, slot))
            });
        Linkage {
            stubs: ranges(&[".plt", ".plt.sec", ".plt.got", ".iplt"]),
            slots: slots.collect(),
        }
    }
}

impl Image {
    pub fn is_stub(&self, address: u64) -> bool {
        self.calls.stubs.iter().any(|stubs| stubs.contains(&address))
    }

    pub(super) fn name_callees(&self, code: &mut [Instruction], function: &Range<u64>) {
        // A function that is called often has its address kept in a register.
        let mut held: HashMap<Register, String> = HashMap::new();
        for instruction in code {
            let value = match instruction.memory {
                Some(_) => self.slot_name(instruction),
                None => instruction.reads.iter().find_map(|register| held.get(&register).cloned()),
            };
            instruction.callee = match (instruction.flow, instruction.target()) {
                (Flow::Call(None) | Flow::Jump(None), _) => value.clone(),
                (Flow::Call(_), Some(target)) => self.name_at(target),
                (_, Some(target)) if !function.contains(&target) => self.name_at(target),
                _ => None,
            };
            for register in instruction.writes.iter() {
                match value.clone().filter(|_| instruction.op == Op::Move) {
                    Some(name) => held.insert(register, name),
                    None => held.remove(&register),
                };
            }
        }
    }

    fn name_at(&self, address: u64) -> Option<String> {
        if self.is_stub(address) {
            let stub = self.decode(&(address..address.saturating_add(STUB_BYTES)));
            return stub.iter().find_map(|instruction| self.slot_name(instruction));
        }
        self.symbol_name(address)
    }

    fn slot_name(&self, instruction: &Instruction) -> Option<String> {
        match self.calls.slots.get(&instruction.load()?.absolute()?)? {
            Slot::Import(name) => Some(demangle(name)),
            Slot::Local(address) => self.symbol_name(*address),
        }
    }

    fn symbol_name(&self, address: u64) -> Option<String> {
        self.symbols.at(address)?.name.as_deref().map(demangle)
    }
}
