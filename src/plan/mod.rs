//! Presets and axes into cells; expectations; which experiment comes next.

mod expectation;
mod flags;
mod matrix;
mod profiles;
pub mod search;
mod space;

pub use matrix::{Axis, MAX_CELLS, Matrix, Origin, PRESETS, PlannedCell};
pub use profiles::Profiles;
pub use space::{Delta, Space};
