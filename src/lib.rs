//! Finds build configurations that make a program slower than it should be.
//!
//! The command line and `result.json` are the stable interfaces; this library is not.
//! `docs/architecture.md` describes the modules.

pub mod analysis;
pub mod build;
pub mod cli;
pub mod github;
pub mod inspect;
pub mod measure;
pub mod model;
pub mod pipeline;
pub mod plan;
pub mod report;
pub mod stats;
pub mod sys;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
