//! The types that the other modules exchange, and the format of `result.json`.

mod explanation;
mod finding;
mod result;
mod units;

pub use explanation::*;
pub use finding::*;
pub use result::*;
pub use units::*;
