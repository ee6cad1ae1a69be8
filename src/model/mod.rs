//! The types that the other modules exchange, and the format of `result.json`.

mod artifact;
mod cell;
mod explanation;
mod finding;
mod result;
mod run;
pub mod setting;
mod units;
mod workload;

pub use artifact::*;
pub use cell::*;
pub use explanation::*;
pub use finding::*;
pub use result::*;
pub use run::*;
pub use setting::{Key, Settings};
pub use units::*;
pub use workload::*;

/// " Did you mean `x`?" for the valid word nearest to `typed`.
pub fn did_you_mean<'a>(typed: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let nearest = valid.into_iter().max_by(|a, b| {
        let likeness = |word: &str| {
            strsim::normalized_damerau_levenshtein(typed, word) + strsim::jaro_winkler(typed, word)
        };
        likeness(a).total_cmp(&likeness(b))
    });
    nearest.map(|word| format!(" Did you mean `{word}`?")).unwrap_or_default()
}
