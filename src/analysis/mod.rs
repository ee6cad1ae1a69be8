//! Pure reasoning: comparisons into findings, profiles and code into hints.

pub mod explain;
