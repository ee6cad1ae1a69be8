//! The real compiler flags of two builds, side by side.

use crate::model::setting::stated_by;
use crate::model::{FlagLine, FlagSide};

/// `guilty` holds keys of settings, or whole flags.
pub fn diff(slow: &[String], fast: &[String], guilty: &[String]) -> Vec<FlagLine> {
    let line = |flag: &String, side| {
        let keys = stated_by(std::slice::from_ref(flag)).into_keys().map(|key| key.to_string());
        let mut names = keys.chain([flag.clone()]);
        let guilty = side != FlagSide::Both && names.any(|name| guilty.contains(&name));
        FlagLine { flag: flag.clone(), side, guilty }
    };
    let of_slow = slow
        .iter()
        .map(|flag| line(flag, if fast.contains(flag) { FlagSide::Both } else { FlagSide::Slow }));
    let only_fast = fast.iter().filter(|flag| !slow.contains(flag));
    of_slow.chain(only_fast.map(|flag| line(flag, FlagSide::Fast))).collect()
}
