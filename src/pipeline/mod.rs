//! The order of the steps. `scan`, `explain` and `compare` are one engine, which reaches builds
//! and runs only through a `Lab`.

mod advise;
mod builds;
mod cause;
mod conduct;
mod confirm;
mod engine;
mod findings;
mod host;
mod lab;
mod placement;
mod race;
mod request;
mod revisions;
mod study;
mod survey;

pub use engine::{MAX_WORKLOADS, run};
pub use host::Host;
pub use lab::{Event, Lab};
pub use request::{Outcome, Request};
