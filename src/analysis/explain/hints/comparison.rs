//! What every pattern looks at.

use crate::analysis::explain::Code;
use crate::analysis::explain::attribution::Row;
use crate::analysis::explain::focus::guilty_loop;
use crate::analysis::explain::side::Side;

/// A pattern must account for this much of the gain.
const OF_THE_GAIN: f64 = 0.3;

/// One function in both builds.
pub struct Comparison<'a> {
    pub name: &'a str,
    pub slow: Side<'a>,
    pub fast: Side<'a>,
}

impl<'a> Comparison<'a> {
    pub fn new(row: &Row<'a>, slow_code: &'a dyn Code, fast_code: &'a dyn Code) -> Comparison<'a> {
        let whole = Side::new(slow_code, row.slow.clone());
        let (slow, fast) = match guilty_loop(&whole, &row.fast) {
            Some([slow, fast]) => (Side::new(slow_code, slow), fast),
            None => (whole, row.fast.clone()),
        };
        Comparison { name: row.name, slow, fast: Side::new(fast_code, fast) }
    }

    /// Whether so many seconds are a fair part of what the slow build loses.
    pub fn matters(&self, time: f64) -> bool {
        time > 0.0 && time >= OF_THE_GAIN * (self.slow.time - self.fast.time)
    }

    /// Whether the fast build has hot code to compare with.
    pub fn runs_in_both(&self) -> bool {
        self.fast.hot().next().is_some()
    }

    /// Picks the advice for the function's language.
    pub fn advice(&self, rust: &str, c: &str) -> String {
        let mut frames = self.slow.portions.iter().flat_map(|portion| &portion.frames);
        if frames.any(|frame| frame.file.short.ends_with(".rs")) { rust } else { c }.to_owned()
    }
}
