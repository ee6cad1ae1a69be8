//! What this machine is.

use std::env::consts::{ARCH, OS};

/// Windows counts CPU time in ticks of 16 ms, which is too coarse to compare runs by.
pub const PRECISE_CPU_TIME: bool = cfg!(unix);

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn os() -> String {
    format!("{OS} {ARCH}")
}

pub fn cpu_name() -> String {
    let [name] = cpu_facts(["model name"]);
    name.unwrap_or_else(|| ARCH.into())
}

/// Differs between machines on which `target-cpu=native` means different things.
pub fn cpu_identity() -> String {
    format!(
        "{:?}",
        cpu_facts(["model name", "cpu family", "model", "flags", "Features", "CPU part"])
    )
}

fn cpu_facts<const N: usize>(names: [&str; N]) -> [Option<String>; N] {
    let text = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    names.map(|name| {
        let mut facts = text.lines().filter_map(|line| line.split_once(':'));
        facts.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
    })
}
