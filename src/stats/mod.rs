//! Paired ratios, intervals and stopping. `docs/method.md` gives the reasons.
//!
//! All values here are natural logarithms of times or of their ratios.

mod boundary;
mod decision;
mod summary;

pub use boundary::{Boundary, MAX_ROUNDS};
pub use decision::{Band, Interval, Standing};
pub use summary::{median, rough_interval, run_to_run_noise};
