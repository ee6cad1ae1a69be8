//! Workloads, configuration and other compilers, through the real program.

#[path = "../support/mod.rs"]
mod support;

mod behaviour;
#[cfg(unix)]
mod commands;
mod configuration;
mod harnesses;
mod housekeeping;
#[cfg(unix)]
mod running;
mod targets;
