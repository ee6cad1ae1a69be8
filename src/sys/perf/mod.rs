//! Sampling through perf events: a software clock, so no root and no hardware counters.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "linux/mod.rs"]
mod platform;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "unsupported.rs"]
mod platform;

pub use platform::record;

use std::path::PathBuf;

/// How much each sample holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Only the address of the instruction.
    Address,
    /// Also the top of the stack, to find callers. Page faults are sampled too.
    Stack,
}

/// What happened in the sampled processes, in order.
#[derive(Debug, Default)]
pub struct Recording {
    pub events: Vec<Event>,
    /// An estimate from the number of fault samples.
    pub page_faults: u64,
}

#[derive(Debug)]
pub enum Event {
    Sample(Sample),
    Map { pid: u32, mapping: Mapping },
    Fork { parent: u32, child: u32 },
    Exec { pid: u32 },
}

/// Executable memory in a process.
#[derive(Debug, Clone)]
pub struct Mapping {
    pub addresses: std::ops::Range<u64>,
    pub file_offset: u64,
    /// A file, or a name of the kernel's such as `[vdso]` or `//anon`.
    pub path: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trigger {
    Clock,
    PageFault,
}

#[derive(Debug)]
pub struct Sample {
    pub pid: u32,
    pub trigger: Trigger,
    pub address: u64,
    pub stack: Option<Stack>,
}

#[derive(Debug)]
pub struct Stack {
    pub pointer: u64,
    pub frame_pointer: u64,
    /// The link register; zero on x86-64.
    pub link: u64,
    /// Memory from `pointer` upward.
    pub bytes: Vec<u8>,
}
