//! Finds build configurations that make a program slower than it should be.
//!
//! The command line and `result.json` are the stable interfaces; this library is not.
//! `docs/architecture.md` describes the modules.

pub mod analysis;
pub mod inspect;
pub mod model;
pub mod report;
pub mod sys;
