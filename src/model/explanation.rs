//! Where the time goes on each side of a finding, and what the compiler did there.

use super::Seconds;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Evidence that could not be had.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unavailable {
    pub reason: String,
    pub remedy: String,
}

/// What sampling and disassembly add to a finding.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Explanation {
    pub functions: Vec<FunctionTime>,
    pub modules: Vec<ModuleTime>,
    pub code: Option<LoopPair>,
    pub hints: Vec<Hint>,
    pub missing: Vec<Unavailable>,
}

/// One function's time for each run (or iteration) on both sides.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionTime {
    /// Demangled, without the hash.
    pub name: String,
    /// Functions inlined into this one that hold much of the gain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inlined: Vec<String>,
    /// The hottest line on the slow side.
    pub location: Option<Location>,
    pub slow: Seconds,
    pub fast: Seconds,
    /// The part of `slow` that is spent below this function: in library routines, compiler
    /// builtins and page faults. Largest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub charged: Vec<ChargedTime>,
}

impl FunctionTime {
    pub fn gain(&self) -> Seconds {
        Seconds(self.slow.0 - self.fast.0)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChargedTime {
    /// Such as `pow` or `page faults`.
    pub name: String,
    /// Such as `libm` or `kernel`.
    pub library: String,
    pub time: Seconds,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// Relative to the workspace root where `in_project`; otherwise shortened to start at the
    /// package or library. Never absolute.
    pub file: String,
    pub line: u32,
    pub in_project: bool,
}

/// The time spent in one crate or shared library, or in the kernel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModuleTime {
    pub name: String,
    pub slow: Seconds,
    pub fast: Seconds,
}

/// The hot code of one function in both builds. A side is empty where it does not run there.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoopPair {
    pub function: String,
    pub slow: Vec<CodeLine>,
    pub fast: Vec<CodeLine>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "type")]
pub enum CodeLine {
    /// The target of a jump, such as `.L1`.
    Label { name: String },
    /// The source line that the following instructions come from.
    Source { location: Location, text: Option<String> },
    Instruction {
        text: String,
        samples: u32,
        /// This instruction's part of the function's samples on its side, from 0 to 1.
        share: f64,
    },
    /// Cold instructions that are left out.
    Gap { instructions: usize },
}

/// A known pattern, read from the instructions of both sides.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hint {
    pub id: String,
    /// The mechanism.
    pub text: String,
    /// The instructions or figures that show it.
    pub evidence: Vec<String>,
    pub remedy: String,
}
