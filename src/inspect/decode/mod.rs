//! Machine code into instructions.

mod aarch64;
mod x86_64;

use crate::analysis::explain::{Instruction, Op, Register};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    Aarch64,
}

/// Decodes a function that starts at `address`.
pub fn decode(architecture: Architecture, bytes: &[u8], address: u64) -> Vec<Instruction> {
    let (mut code, frame_pointer) = match architecture {
        Architecture::X86_64 => (x86_64::decode(bytes, address), x86_64::FRAME_POINTER),
        Architecture::Aarch64 => (aarch64::decode(bytes, address), aarch64::FRAME_POINTER),
    };
    // Without a frame pointer, that register holds data like any other.
    let has_frame = code.iter().take(8).any(|instruction| {
        instruction.writes.contains(frame_pointer)
            && instruction.reads.contains(Register::STACK)
            && matches!(instruction.op, Op::Move | Op::Step)
            && instruction.memory.is_none()
    });
    for memory in code.iter_mut().filter_map(|instruction| instruction.memory.as_mut()) {
        memory.on_stack = memory.base == Some(Register::STACK)
            || (has_frame && memory.base == Some(frame_pointer));
    }
    code
}

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// Looks a mnemonic up in a table of prefixes.
fn classify(mnemonic: &str, table: &[(&[&str], Op)]) -> Op {
    let entry = table.iter().find(|(prefixes, _)| starts_with_any(mnemonic, prefixes));
    entry.map_or(Op::Other, |&(_, op)| op)
}
