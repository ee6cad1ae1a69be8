//! What one run of an artifact yields.

use super::{Bytes, Clock, Seconds};
use std::fmt;

/// The cost of one run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sample {
    pub wall: Seconds,
    pub cpu: Seconds,
    /// How long the main thread ran or was ready to, where the kernel says.
    pub runnable: Option<Seconds>,
    /// What the harness or the program itself reported.
    pub figure: Option<(f64, Clock)>,
}

impl Sample {
    pub fn on(&self, clock: &Clock) -> f64 {
        match (clock, &self.figure) {
            (Clock::Cpu, _) => self.cpu.0,
            (Clock::Wall, _) | (_, None) => self.wall.0,
            (_, Some((figure, _))) => *figure,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// The CPU refused an instruction.
    IllegalInstruction,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exit::Code(code) => write!(f, "exit code {code}"),
            Exit::IllegalInstruction => f.write_str("an illegal instruction"),
            Exit::Signal(6) => f.write_str("signal 6 (abort)"),
            Exit::Signal(9) => f.write_str("signal 9 (killed)"),
            Exit::Signal(11) => f.write_str("signal 11 (segmentation fault)"),
            Exit::Signal(signal) => write!(f, "signal {signal}"),
        }
    }
}

/// A run whose output was kept. Keeping it costs time, so its sample decides nothing.
#[derive(Debug, Clone)]
pub struct Observation {
    pub exit: Exit,
    /// The exit status is one that the workload accepts.
    pub accepted: bool,
    pub stdout: Output,
    /// The end of stderr.
    pub stderr: String,
    pub sample: Sample,
    pub peak_memory: Option<Bytes>,
}

/// Output of any length in bounded memory.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Output {
    /// The first lines.
    pub head: Vec<u8>,
    /// A hash of whatever lies between `head` and `tail`.
    pub middle: Option<u64>,
    /// The last lines, where they are not in `head`.
    pub tail: Vec<u8>,
}

impl Output {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&[&self.head[..], &self.tail].concat()).into_owned()
    }
}
