//! x86-64, through iced.

use super::{classify, starts_with_any};
use crate::analysis::explain::{Flow, Instruction, Memory, Op, Register};
use iced_x86::{self as iced, FlowControl, Formatter, OpAccess, OpKind};

pub const FRAME_POINTER: Register = Register(5);

/// By mnemonic without AVX's `v`. The first match counts.
const OPS: &[(&[&str], Op)] = &[
    (&["nop", "endbr", "zeroupper"], Op::Nop),
    (&["divs", "divp", "sqrt", "fdiv", "fsqrt"], Op::FloatDivide),
    (&["div", "idiv"], Op::Divide),
    (&["popcnt"], Op::Special("count bits")),
    (&["lzcnt", "plzcnt"], Op::Special("count leading zeros")),
    (&["fmadd", "fmsub", "fnmadd", "fnmsub"], Op::Special("multiply and add")),
    (&["round", "rndscale"], Op::Special("round")),
    (&["pext ", "pdep"], Op::Special("gather or scatter bits")),
    (&["crc32"], Op::Special("compute a CRC")),
    (&["aes", "sha1", "sha256", "pclmul"], Op::Special("do a cryptographic round")),
    (&["pmulld", "pmullq"], Op::Special("multiply whole lanes")),
    (&["cvtph2ps", "cvtps2ph"], Op::Special("convert half floats")),
    (&["seto ", "setno "], Op::Other),
    (&["cmov", "set", "adc", "sbb", "blendv", "pblendv", "min", "max", "pmin", "pmax"], Op::Select),
    (&["shuf", "pshuf", "unpck", "punpck", "perm", "palignr", "movhlps", "movlhps"], Op::Shuffle),
    (&["insert", "extract", "pinsr", "pextr", "broadcast", "pbroadcast", "hadd"], Op::Shuffle),
    (&["movddup", "movshdup", "movsldup"], Op::Shuffle),
    (&["mov", "maskmov", "pmaskmov"], Op::Move),
    (&["adds", "addp", "subs", "subp", "muls", "mulp", "cvt", "fadd", "fsub", "fmul"], Op::Float),
    (&["mul", "imul", "pmul", "pmadd"], Op::Multiply),
];

pub fn decode(bytes: &[u8], address: u64) -> Vec<Instruction> {
    let mut formatter = iced::IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    options.set_show_branch_size(false);
    let mut factory = iced::InstructionInfoFactory::new();
    iced::Decoder::with_ip(64, bytes, address, iced::DecoderOptions::NONE)
        .into_iter()
        .map(|raw| convert(&raw, factory.info(&raw), &mut formatter))
        .collect()
}

fn convert(
    raw: &iced::Instruction,
    info: &iced::InstructionInfo,
    formatter: &mut iced::IntelFormatter,
) -> Instruction {
    let mut instruction =
        Instruction { address: raw.ip(), flow: flow(raw), ..Instruction::default() };
    match instruction.target() {
        Some(_) => formatter.format_mnemonic(raw, &mut instruction.text),
        None => formatter.format(raw, &mut instruction.text),
    }
    for used in info.used_registers() {
        let Some(register) = register(used.register()) else { continue };
        // A conditional write keeps the old value, and so waits for it.
        if reads(used.access()) || used.access() == OpAccess::CondWrite {
            instruction.reads.insert(register);
        }
        if writes(used.access()) {
            instruction.writes.insert(register);
        }
    }
    if raw.rflags_read() != 0 {
        instruction.reads.insert(Register::FLAGS);
    }
    if raw.rflags_modified() != 0 {
        instruction.writes.insert(Register::FLAGS);
    }
    let name = instruction.text.strip_prefix('v').unwrap_or(&instruction.text);
    instruction.memory = memory(raw, info, name);
    instruction.vector = vector_width(raw, name);
    instruction.constant =
        (0..raw.op_count()).find_map(|operand| raw.try_immediate(operand).ok()).map(|n| n as i64);
    instruction.op = classify(name, OPS);
    if let Some(amount) = step(raw, instruction.constant) {
        (instruction.op, instruction.constant) = (Op::Step, Some(amount));
    } else if raw.is_string_instruction() {
        instruction.op = Op::Repeat;
    }
    instruction
}

fn flow(raw: &iced::Instruction) -> Flow {
    let target = (raw.op0_kind() == OpKind::NearBranch64).then(|| raw.near_branch_target());
    match (raw.flow_control(), target) {
        (FlowControl::ConditionalBranch, Some(target)) => Flow::Branch(target),
        (FlowControl::UnconditionalBranch | FlowControl::IndirectBranch, _) => Flow::Jump(target),
        (FlowControl::Call, Some(_)) | (FlowControl::IndirectCall, _) => Flow::Call(target),
        (FlowControl::Return, _) => Flow::Return,
        (FlowControl::Exception | FlowControl::Interrupt, _) => Flow::Trap,
        _ => Flow::Next,
    }
}

fn step(raw: &iced::Instruction, constant: Option<i64>) -> Option<i64> {
    use iced::Mnemonic::{Add, Dec, Inc, Lea, Sub};
    match raw.mnemonic() {
        _ if raw.op0_kind() != OpKind::Register => None,
        Add => constant,
        Sub => constant.map(i64::wrapping_neg),
        Inc => Some(1),
        Dec => Some(-1),
        Lea if raw.memory_index() == iced::Register::None && raw.memory_base().is_gpr() => {
            Some(raw.memory_displacement64() as i64)
        }
        _ => None,
    }
}

/// The access that an operand spells out; not that of a push or a call.
fn memory(raw: &iced::Instruction, info: &iced::InstructionInfo, name: &str) -> Option<Memory> {
    let operand = (0..raw.op_count()).find(|&operand| raw.op_kind(operand) == OpKind::Memory)?;
    let access = info.op_access(operand);
    (reads(access) || writes(access)).then(|| Memory {
        base: register(raw.memory_base()),
        index: register(raw.memory_index()),
        scale: raw.memory_index_scale(),
        offset: raw.memory_displacement64() as i64,
        bytes: raw.memory_size().size() as u32,
        load: reads(access),
        store: writes(access),
        masked: name.contains("maskmov") || raw.op_mask() != iced::Register::None,
        on_stack: false,
    })
}

fn vector_width(raw: &iced::Instruction, name: &str) -> Option<u32> {
    let mnemonic = name.split(' ').next()?;
    let packed = mnemonic.starts_with('p')
        || mnemonic.contains("dq")
        || mnemonic.ends_with("ps")
        || mnemonic.ends_with("pd");
    // Scalar code uses these to clear a register, and for `abs` and negation.
    let also_scalar = starts_with_any(mnemonic, &["xorp", "andp", "andnp", "orp", "blendvp"])
        || (mnemonic.starts_with("pxor") && raw.op0_register() == raw.op1_register());
    let registers = (0..raw.op_count()).map(|operand| raw.op_register(operand));
    let widest = registers.filter(|r| r.is_vector_register()).map(|r| r.size() as u32).max();
    widest.filter(|_| packed && !also_scalar)
}

fn register(register: iced::Register) -> Option<Register> {
    let full = register.full_register();
    let first = match full {
        iced::Register::RSP => return Some(Register::STACK),
        _ if full.is_gpr() => 0,
        _ if full.is_vector_register() => 32,
        _ if full.is_k() => Register::FLAGS.0 + 1,
        _ => return None,
    };
    Some(Register(first + full.number() as u8))
}

fn reads(access: OpAccess) -> bool {
    use OpAccess::{CondRead, Read, ReadCondWrite, ReadWrite};
    matches!(access, Read | CondRead | ReadWrite | ReadCondWrite)
}

fn writes(access: OpAccess) -> bool {
    use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}
