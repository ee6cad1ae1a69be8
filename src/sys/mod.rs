//! Processes, signals and perf events: the only `unsafe` and the only `cfg(os)`.
#![allow(unsafe_code)]

pub mod perf;
