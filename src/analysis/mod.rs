//! Pure reasoning: comparisons into findings, profiles and code into hints.

pub mod advice;
pub mod behaviour;
pub mod clock;
pub mod explain;
pub mod flag_diff;
pub mod policy;
pub mod suspects;
pub mod workload_size;
