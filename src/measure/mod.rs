//! An artifact into samples, through a benchmark harness where there is one.

mod capture;
mod figure;
mod harness;
mod inputs;
mod runner;

pub use inputs::Inputs;
pub use runner::{Purpose, Runner, is_start_up_probe, start_up_time};
