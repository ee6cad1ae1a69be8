//! The smallest set of changes that brings a difference about, in few experiments.

use std::collections::BTreeMap;

/// What an experiment says about a set of changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Reproduces,
    DoesNot,
    /// The mix did not build or run, or its timing stayed open.
    Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Causes {
    /// Disjoint sets of changes, each of which is enough. Never empty.
    pub sets: Vec<Vec<usize>>,
    /// An unknown outcome may have left a set too large, or hidden another.
    pub unsure: bool,
}

const MAX_SETS: usize = 4;

/// Searches changes `0..count`, which together are known to reproduce. `cheap` lists sets whose
/// experiments need no build; they are tried first. Otherwise one culprit takes about log n
/// experiments, and one more clears the rest.
pub fn causes(
    count: usize,
    cheap: &[Vec<usize>],
    experiment: impl FnMut(&[usize]) -> Outcome,
) -> Causes {
    let mut rest: Vec<usize> = (0..count).collect();
    let known = BTreeMap::from([(rest.clone(), Outcome::Reproduces), (vec![], Outcome::DoesNot)]);
    let mut search = Search { known, experiment };
    let mut cheap = cheap.to_vec();
    cheap.sort_by_key(Vec::len);

    let mut found = Causes::default();
    while !rest.is_empty() && found.sets.len() < MAX_SETS {
        cheap.retain(|set| set.iter().all(|change| rest.contains(change)));
        let Some(enough) = cheap.iter().chain([&rest]).find(|set| search.reproduces(set)) else {
            found.unsure |= search.outcome(&rest) == Outcome::Unknown;
            break;
        };
        let set = search.minimise(enough);
        found.unsure |= set.iter().any(|&c| search.outcome(&without(&set, c)) == Outcome::Unknown);
        rest.retain(|change| !set.contains(change));
        found.sets.push(set);
    }
    found.sets.sort_by_key(|set| (set.len(), set.first().copied()));
    found.sets.resize(found.sets.len().max(1), Vec::new());
    found
}

/// The one of `among` that is enough alone, by halving. Gives up where the effect is spread out.
pub fn single_culprit(
    among: &[usize],
    reproduces: &mut impl FnMut(&[usize]) -> bool,
) -> Option<usize> {
    let (left, right) = among.split_at(among.len() / 2);
    match [left, right].into_iter().find(|half| !half.is_empty() && reproduces(half))? {
        [culprit] => Some(*culprit),
        half => single_culprit(half, reproduces),
    }
}

struct Search<F> {
    known: BTreeMap<Vec<usize>, Outcome>,
    experiment: F,
}

impl<F: FnMut(&[usize]) -> Outcome> Search<F> {
    fn outcome(&mut self, set: &[usize]) -> Outcome {
        let mut set = set.to_vec();
        set.sort_unstable();
        *self.known.entry(set).or_insert_with_key(|set| (self.experiment)(set))
    }

    fn reproduces(&mut self, set: &[usize]) -> bool {
        self.outcome(set) == Outcome::Reproduces
    }

    /// A subset of `enough` that was seen to reproduce, and of which no member can go.
    fn minimise(&mut self, enough: &[usize]) -> Vec<usize> {
        let mut set = self.needed(&[], enough);
        // Halving assumes that adding a change never undoes the effect. Check, don't trust.
        if !self.reproduces(&set) {
            set = enough.to_vec();
        }
        while let Some(&spare) = set.iter().find(|&&c| self.reproduces(&without(&set, c))) {
            set = without(&set, spare);
        }
        set.sort_unstable();
        set
    }

    /// The part of `among` that `given` needs, where both together reproduce (QuickXplain).
    fn needed(&mut self, given: &[usize], among: &[usize]) -> Vec<usize> {
        if among.len() <= 1 {
            return among.to_vec();
        }
        let (left, right) = among.split_at(among.len() / 2);
        for half in [left, right] {
            if self.reproduces(&[given, half].concat()) {
                return self.needed(given, half);
            }
        }
        let from_right = self.needed(&[given, left].concat(), right);
        let from_left = self.needed(&[given, &from_right].concat(), left);
        [from_left, from_right].concat()
    }
}

fn without(set: &[usize], change: usize) -> Vec<usize> {
    set.iter().copied().filter(|&other| other != change).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn search(count: usize, planted: &[Vec<usize>]) -> (Causes, usize) {
        let mut experiments = 0;
        let found = causes(count, &[], |set| {
            experiments += 1;
            match planted.iter().any(|cause| cause.iter().all(|change| set.contains(change))) {
                true => Outcome::Reproduces,
                false => Outcome::DoesNot,
            }
        });
        (found, experiments)
    }

    #[test]
    fn one_culprit_takes_about_log_n_experiments() {
        for culprit in 0..32 {
            let (found, experiments) = search(32, &[vec![culprit]]);
            assert_eq!(found, Causes { sets: vec![vec![culprit]], unsure: false });
            assert!(experiments <= 11, "{experiments} experiments");
        }
    }

    #[test]
    fn mixes_that_do_not_build_are_worked_around() {
        let found = causes(4, &[], |set| match (set.contains(&1), set.contains(&2)) {
            (true, false) => Outcome::Unknown,
            (true, true) => Outcome::Reproduces,
            _ => Outcome::DoesNot,
        });
        assert_eq!(found, Causes { sets: vec![vec![1, 2]], unsure: true });
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn joint_and_alternative_causes_are_found(
            order in Just((0..12).collect::<Vec<usize>>()).prop_shuffle(),
            first in 1..4usize,
            second in 0..3usize,
        ) {
            let mut planted = vec![order[..first].to_vec(), order[first..first + second].to_vec()];
            planted.retain(|set| !set.is_empty());
            planted.iter_mut().for_each(|set| set.sort_unstable());
            planted.sort_by_key(|set| (set.len(), set[0]));
            prop_assert_eq!(search(12, &planted).0.sets, planted);
        }

        #[test]
        fn whatever_is_named_was_seen_to_reproduce(table in prop::collection::vec(any::<bool>(), 32)) {
            let says = |set: &[usize]| set.len() == 5 || table[set.iter().map(|c| 1 << c).sum::<usize>()];
            let found = causes(5, &[], |set| if says(set) { Outcome::Reproduces } else { Outcome::DoesNot });
            prop_assert!(found.sets.iter().all(|set| !set.is_empty() && says(set)));
        }
    }
}
