//! A machine instruction, in terms that hold for every architecture.

use std::fmt;

#[derive(Debug, Clone, Default)]
pub struct Instruction {
    pub address: u64,
    /// Without the target of a jump or call, which the reader knows by a name.
    pub text: String,
    pub op: Op,
    pub flow: Flow,
    /// The name of the function that is called or jumped to.
    pub callee: Option<String>,
    /// The width in bytes, if it works on several values at once.
    pub vector: Option<u32>,
    pub reads: Registers,
    pub writes: Registers,
    pub memory: Option<Memory>,
    /// An immediate operand. For `Op::Step`, the signed amount.
    pub constant: Option<i64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Op {
    Nop,
    /// A copy, load or store.
    Move,
    /// Adds a constant to a register.
    Step,
    Multiply,
    /// Floating-point arithmetic that has no entry of its own.
    Float,
    Divide,
    FloatDivide,
    /// Picks a value by a condition, without a branch.
    Select,
    /// Moves values between the lanes of vectors.
    Shuffle,
    /// A microcoded copy or fill, such as `rep movsb`.
    Repeat,
    /// Does in one step what otherwise takes a sequence or a call. Holds what that is.
    Special(&'static str),
    #[default]
    Other,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    /// Conditional.
    Branch(u64),
    /// `None` if the target is computed.
    Jump(Option<u64>),
    Call(Option<u64>),
    Return,
    Trap,
}

/// General registers are 0 to 31, vector registers 32 to 63.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register(pub u8);

impl Register {
    pub const STACK: Register = Register(31);
    pub const FLAGS: Register = Register(64);
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers(u128);

impl Registers {
    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 & (1 << register.0) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let lowest = (left != 0).then(|| Register(left.trailing_zeros() as u8))?;
            left &= left - 1;
            Some(lowest)
        })
    }
}

/// An access to `base + index * scale + offset`. With neither register, `offset` is the address.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Memory {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: u32,
    pub offset: i64,
    pub bytes: u32,
    pub load: bool,
    pub store: bool,
    /// Only the lanes that a mask selects are touched.
    pub masked: bool,
    pub on_stack: bool,
}

impl Memory {
    pub fn registers(&self) -> impl Iterator<Item = Register> + use<> {
        self.base.into_iter().chain(self.index)
    }

    pub fn absolute(&self) -> Option<u64> {
        self.registers().next().is_none().then_some(self.offset as u64)
    }
}

impl Instruction {
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    pub fn load(&self) -> Option<Memory> {
        self.memory.filter(|memory| memory.load)
    }

    pub fn store(&self) -> Option<Memory> {
        self.memory.filter(|memory| memory.store)
    }

    pub fn is_branch(&self) -> bool {
        matches!(self.flow, Flow::Branch(_))
    }

    pub fn is_call(&self) -> bool {
        matches!(self.flow, Flow::Call(_))
    }

    /// Vector arithmetic. Scalar code too uses vector registers for copies.
    pub fn is_vector_work(&self) -> bool {
        self.vector.is_some() && !matches!(self.op, Op::Move | Op::Shuffle)
    }

    pub fn target(&self) -> Option<u64> {
        match self.flow {
            Flow::Branch(target) => Some(target),
            Flow::Jump(target) | Flow::Call(target) => target,
            _ => None,
        }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.callee, self.target()) {
            (Some(callee), Some(_)) => write!(f, "{} {callee}", self.text),
            (Some(callee), None) => write!(f, "{} {callee}", self.mnemonic()),
            (None, Some(target)) => write!(f, "{} {target:#x}", self.text),
            (None, None) => f.write_str(&self.text),
        }
    }
}
