//! The order of the steps. `scan`, `explain` and `compare` are one engine, which reaches builds
//! and runs only through a `Lab`.

mod advise;
mod cause;
mod conduct;
mod confirm;
mod engine;
mod findings;
mod host;
mod lab;
mod race;
mod revisions;
mod study;
mod survey;

pub use engine::{MAX_WORKLOADS, Outcome, Request, run};
pub use host::Host;
pub use lab::{Event, Lab};
