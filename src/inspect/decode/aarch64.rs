//! AArch64, through yaxpeax. It tells nothing of data flow, so that is read from the assembly
//! text, which is regular: destinations first, and memory in brackets.

use super::{classify, starts_with_any};
use crate::analysis::explain::{Flow, Instruction, Memory, Op, Register};
use std::collections::HashMap;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Operand};

pub const FRAME_POINTER: Register = Register(29);

/// The first match counts.
const OPS: &[(&[&str], Op)] = &[
    (&["nop", "hint", "bti", "paci", "auti"], Op::Nop),
    (&["fdiv", "fsqrt"], Op::FloatDivide),
    (&["sdiv", "udiv"], Op::Divide),
    (&["cnt"], Op::Special("count bits")),
    (&["fmadd", "fmsub", "fnmadd", "fnmsub", "fmla", "fmls"], Op::Special("multiply and add")),
    (&["crc32"], Op::Special("compute a CRC")),
    (&["aes", "sha1", "sha256", "pmull"], Op::Special("do a cryptographic round")),
    (&["sdot", "udot"], Op::Special("take a dot product")),
    (&["ldadd", "ldset", "ldclr", "cas", "swp"], Op::Special("update memory atomically")),
    (&["cs", "cinc", "cinv", "cneg", "fcsel", "bsl", "bit", "bif"], Op::Select),
    (&["fmin", "fmax", "smin", "smax", "umin", "umax"], Op::Select),
    (&["ext ", "zip", "uzp", "trn", "tbl", "dup", "ins", "rev64", "faddp"], Op::Shuffle),
    (&["mov", "fmov", "ld", "st"], Op::Move),
    (&["mul", "madd", "msub", "smul", "umul", "smadd", "umadd", "mla"], Op::Multiply),
    (&["fadd", "fsub", "fmul", "fcvt", "scvtf", "ucvtf"], Op::Float),
];
const COMPARISONS: &[&str] = &["cmp ", "cmn ", "tst ", "fcmp", "ccmp", "ccmn", "fccmp"];
const SET_FLAGS: &[&str] = &["adds ", "subs ", "ands ", "bics ", "negs ", "adcs ", "sbcs "];
const READ_FLAGS: &[&str] = &["b.", "cs", "cinc", "cinv", "cneg", "fcsel", "ccm", "adc", "sbc"];
const UPDATE_DESTINATION: &[&str] = &["movk", "fmla", "fmls", "mla", "bsl", "bit", "bif", "bfi"];

pub fn decode(bytes: &[u8], address: u64) -> Vec<Instruction> {
    let decoder = InstDecoder::default();
    // `adrp` and a later access name one address between them.
    let mut pages = HashMap::new();
    let convert = |(word, address): (&[u8], u64)| {
        let Ok(raw) = decoder.decode(&mut U8Reader::new(word)) else {
            return Instruction { address, text: "(unknown)".into(), ..Instruction::default() };
        };
        let offset = raw.operands.iter().find_map(|operand| match operand {
            Operand::PCOffset(offset) => Some(*offset),
            _ => None,
        });
        let mut instruction = parse(raw.to_string(), address, offset);
        if let Some(memory) = &mut instruction.memory
            && let Some(page) = memory.base.and_then(|base| pages.get(&base))
        {
            (memory.base, memory.offset) = (None, memory.offset.wrapping_add(*page));
        }
        for register in instruction.writes.iter() {
            match offset.filter(|_| instruction.mnemonic() == "adrp") {
                Some(offset) => {
                    pages.insert(register, offset.wrapping_add(address as i64 & !0xfff))
                }
                None => pages.remove(&register),
            };
        }
        instruction
    };
    bytes.chunks_exact(4).zip((address..).step_by(4)).map(convert).collect()
}

fn parse(text: String, address: u64, offset: Option<i64>) -> Instruction {
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
    let flow = flow(mnemonic, offset.map(|offset| address.wrapping_add_signed(offset)));
    // A bracket after a register picks a lane; one after a space opens an address.
    let (values, place) = operands.split_once(" [").unwrap_or((operands, ""));
    let registers: Vec<_> = words(values).filter_map(register).collect();
    let mut instruction = Instruction {
        address,
        flow,
        op: classify(&text, OPS),
        vector: words(values).find_map(vector_width),
        constant: immediate(values),
        ..Instruction::default()
    };

    let compares = starts_with_any(&text, COMPARISONS);
    let destinations = match mnemonic {
        _ if compares || flow != Flow::Next || mnemonic.starts_with("st") => 0,
        _ if mnemonic.starts_with("ld") => registers.len(),
        _ => usize::from(words(values).next().and_then(register).is_some()),
    };
    let sets_lane = values.split(',').next().is_some_and(|first| first.contains('['));
    for (position, &register) in registers.iter().enumerate() {
        if position < destinations {
            instruction.writes.insert(register);
        }
        if position >= destinations || sets_lane || starts_with_any(&text, UPDATE_DESTINATION) {
            instruction.reads.insert(register);
        }
    }
    if compares || starts_with_any(&text, SET_FLAGS) {
        instruction.writes.insert(Register::FLAGS);
    }
    if starts_with_any(&text, READ_FLAGS) {
        instruction.reads.insert(Register::FLAGS);
    }

    if !place.is_empty() {
        add_memory(&mut instruction, mnemonic, values, place);
    } else if instruction.op == Op::Move && values.contains('[') {
        instruction.op = Op::Shuffle;
    } else if let ("add" | "adds" | "sub" | "subs", 2, Some(amount)) =
        (mnemonic, registers.len(), instruction.constant)
    {
        instruction.op = Op::Step;
        instruction.constant = Some(if mnemonic.starts_with("sub") { -amount } else { amount });
    }
    instruction.text = match text.split_once(" $") {
        Some((before, _)) if instruction.target().is_some() => before.to_owned(),
        _ => text,
    };
    instruction
}

fn flow(mnemonic: &str, target: Option<u64>) -> Flow {
    match (mnemonic, target) {
        ("b" | "br", _) => Flow::Jump(target),
        ("bl" | "blr", _) => Flow::Call(target),
        ("ret" | "retaa" | "retab", _) => Flow::Return,
        ("brk" | "udf", _) => Flow::Trap,
        (_, Some(target)) if starts_with_any(mnemonic, &["b.", "cb", "tb"]) => Flow::Branch(target),
        _ => Flow::Next,
    }
}

/// `place` follows the opening bracket: `x0, #8]`, `x0, #8]!`, `x0], #8` or `x0, x1, lsl #2]`.
fn add_memory(instruction: &mut Instruction, mnemonic: &str, values: &str, place: &str) {
    let (inside, after) = place.split_once(']').unwrap_or((place, ""));
    let mut registers = words(inside).filter_map(register);
    let (base, index) = (registers.next(), registers.next());
    let number = words(inside).find_map(number).unwrap_or(0);
    let memory = Memory {
        base,
        index,
        scale: if index.is_some() { 1 << (number & 7) } else { 1 },
        offset: if index.is_some() { 0 } else { number },
        bytes: match mnemonic.as_bytes() {
            [.., b'b'] => 1,
            [.., b'h'] => 2,
            [.., b's', b'w'] => 4,
            // Each register of a pair is an access of its own.
            _ => words(values).next().map_or(0, register_bytes),
        },
        load: mnemonic.starts_with("ld"),
        store: mnemonic.starts_with("st"),
        ..Memory::default()
    };
    memory.registers().for_each(|register| instruction.reads.insert(register));
    if let Some(base) = base.filter(|_| !after.is_empty()) {
        instruction.writes.insert(base);
        instruction.constant = immediate(place);
    }
    instruction.memory = Some(memory);
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', '{', '}', '[', ']', '!']).filter(|word| !word.is_empty())
}

fn register(word: &str) -> Option<Register> {
    if word == "sp" {
        return Some(Register::STACK);
    }
    let (kind, number) = word.split('.').next()?.split_at_checked(1)?;
    let number = number.parse().ok().filter(|&number: &u8| number < 32)?;
    match kind {
        "x" | "w" => Some(Register(number)),
        "v" | "q" | "d" | "s" | "h" | "b" => Some(Register(32 + number)),
        _ => None,
    }
}

fn register_bytes(word: &str) -> u32 {
    vector_width(word).unwrap_or(match word.as_bytes() {
        [b'x' | b'd', ..] | [.., b'.', b'd'] => 8,
        [b'h', ..] | [.., b'.', b'h'] => 2,
        [b'b', ..] | [.., b'.', b'b'] => 1,
        _ => 4,
    })
}

fn vector_width(word: &str) -> Option<u32> {
    match word.split_once('.') {
        Some((_, "16b" | "8h" | "4s" | "2d")) => Some(16),
        Some((_, "8b" | "4h" | "2s")) => Some(8),
        _ => (word.starts_with('q') && register(word).is_some()).then_some(16),
    }
}

/// The first immediate, with the shift that may follow it.
fn immediate(text: &str) -> Option<i64> {
    let mut numbers = words(text).filter_map(number);
    let (value, shift) = (numbers.next()?, numbers.next().filter(|_| text.contains("lsl")));
    value.checked_shl(shift.unwrap_or(0) as u32)
}

fn number(word: &str) -> Option<i64> {
    let word = word.strip_prefix('#')?;
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    Some((magnitude.ok()? as i64).wrapping_mul(sign))
}
