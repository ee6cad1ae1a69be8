//! The differences between two lists of compiler flags.

use crate::model::Flag;

/// Flags that replace each other share a family: `-O2` and `-O0`, `-march=a` and `-march=b`,
/// `-fx` and `-fno-x`.
pub fn family(flag: &Flag) -> String {
    let joined = flag.0.concat();
    let is_level = |rest: &str| rest.len() <= 1 || rest == "fast";
    if joined.strip_prefix("-O").is_some_and(is_level) {
        return "-O".into();
    }
    let name = joined.split('=').next().unwrap_or_default();
    name.replacen("-fno-", "-f", 1).replacen("-mno-", "-m", 1)
}

/// What `from` has in place of what `to` has.
pub type Swap = (Option<Flag>, Option<Flag>);

pub fn swaps(from: &[Flag], to: &[Flag]) -> Vec<Swap> {
    let only_in = |list: &[Flag], other: &[Flag]| {
        let mut only: Vec<Flag> = Vec::new();
        for flag in list.iter().filter(|flag| !other.contains(flag)) {
            if !only.contains(flag) {
                only.push(flag.clone());
            }
        }
        only
    };
    let mut added = only_in(to, from);
    let mut swaps: Vec<Swap> = Vec::new();
    for removed in only_in(from, to) {
        let partner = added.iter().position(|flag| family(flag) == family(&removed));
        swaps.push((Some(removed), partner.map(|at| added.remove(at))));
    }
    swaps.extend(added.into_iter().map(|flag| (None, Some(flag))));
    swaps
}

/// `from` with some of its swaps toward `to` made. A new flag goes after those that precede it in
/// `to`, because a later flag can override an earlier one.
pub fn apply(from: &[Flag], to: &[Flag], swaps: &[&Swap]) -> Vec<Flag> {
    let mut flags: Vec<Flag> = (from.iter())
        .filter_map(|flag| match swaps.iter().find(|(old, _)| old.as_ref() == Some(flag)) {
            Some((_, new)) => new.clone(),
            None => Some(flag.clone()),
        })
        .collect();
    for (position, flag) in to.iter().enumerate() {
        if swaps.iter().any(|swap| swap.0.is_none() && swap.1.as_ref() == Some(flag)) {
            let precedes = |have: &Flag| to[..position].iter().any(|f| family(f) == family(have));
            let at = flags.iter().rposition(precedes).map_or(0, |at| at + 1);
            flags.insert(at, flag.clone());
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_replace_each_other_and_new_flags_keep_their_order() {
        let from = Flag::list("-O2 -D NDEBUG -Wall").unwrap();
        let to = Flag::list("-g -O0 -fno-inline -Wall").unwrap();
        let swaps = swaps(&from, &to);
        assert_eq!(swaps.len(), 4);
        assert_eq!(apply(&from, &to, &swaps.iter().collect::<Vec<_>>()), to);
        let expected = Flag::list("-O2 -fno-inline -D NDEBUG -Wall").unwrap();
        assert_eq!(apply(&from, &to, &[&swaps[3]]), expected);
    }
}
