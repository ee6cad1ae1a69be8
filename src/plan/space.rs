//! The space of cells: how two differ, and the cells between them.

use super::Profiles;
use super::flags::{self, Swap};
use crate::model::setting::UNSET;
use crate::model::{Cell, CommandCell, Flag, Key};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Clone, Default)]
pub struct Space {
    pub profiles: Profiles,
    /// The version of each toolchain that a cell names, and of the default one.
    pub toolchains: BTreeMap<String, [u32; 3]>,
    /// Names or ids of cells, of which the first should not be the slower.
    pub declared: Vec<[String; 2]>,
}

/// One way in which a cell differs from another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delta {
    Setting {
        key: Key,
        from: String,
        to: String,
    },
    Flag(Swap),
    /// The cells are built or run by different commands.
    Command {
        from: String,
        to: String,
    },
}

impl Delta {
    /// The values before and after.
    pub fn values(&self) -> [Option<String>; 2] {
        match self {
            Delta::Setting { from, to, .. } | Delta::Command { from, to } => {
                [Some(from.clone()), Some(to.clone())]
            }
            Delta::Flag((from, to)) => [from, to].map(|flag| flag.as_ref().map(Flag::to_string)),
        }
    }

    /// What a cause calls this. A flag goes by the one that the slow side has, if any.
    pub fn name(&self, from_is_slow: bool) -> String {
        match (self, self.values()) {
            (Delta::Setting { key, .. }, _) => key.to_string(),
            (Delta::Command { .. }, _) => "command".into(),
            (_, [from, to]) if from_is_slow => from.or(to).unwrap_or_default(),
            (_, [from, to]) => to.or(from).unwrap_or_default(),
        }
    }

    /// The same for all values of one setting.
    pub fn family(&self) -> String {
        match self {
            Delta::Flag((Some(flag), _) | (_, Some(flag))) => flags::family(flag),
            _ => self.name(true),
        }
    }
}

impl Space {
    pub fn deltas(&self, from: &Cell, to: &Cell) -> Vec<Delta> {
        match (from, to) {
            (Cell::Cargo(from), Cell::Cargo(to)) => {
                let (from, to) = (self.profiles.effective(from), self.profiles.effective(to));
                let keys: BTreeSet<_> = from.keys().chain(to.keys()).collect();
                let delta = |key: &Key| {
                    let [from, to] = [&from, &to].map(|s| s.get(key).map_or(UNSET, String::as_str));
                    let (key, from, to) = (key.clone(), from.to_owned(), to.to_owned());
                    (from != to).then_some(Delta::Setting { key, from, to })
                };
                keys.into_iter().filter_map(delta).collect()
            }
            (Cell::Command(from), Cell::Command(to)) if same_commands(from, to) => {
                let swaps = flags::swaps(&from.flags, &to.flags);
                if swaps.is_empty() && from.flags != to.flags {
                    return vec![Delta::Command { from: from.flag_text(), to: to.flag_text() }];
                }
                swaps.into_iter().map(Delta::Flag).collect()
            }
            _ => vec![Delta::Command { from: from.to_string(), to: to.to_string() }],
        }
    }

    /// `from`, changed toward `to` by some of the deltas between them.
    pub fn apply(&self, from: &Cell, to: &Cell, deltas: &[&Delta]) -> Cell {
        let mut settings = Vec::new();
        let mut swaps = Vec::new();
        for delta in deltas {
            match delta {
                // Without an override, a package has the value of the far cell's profile.
                Delta::Setting { key: key @ Key::Package(_, inner), to: value, .. }
                    if value == UNSET =>
                {
                    let inherited = self.describe(to).remove(&inner.to_string());
                    settings.push((key.clone(), inherited.unwrap_or(UNSET.into())));
                }
                Delta::Setting { key, to, .. } => settings.push((key.clone(), to.clone())),
                Delta::Flag(swap) => swaps.push(swap),
                Delta::Command { .. } => return to.clone(),
            }
        }
        match (from, to) {
            (Cell::Command(from), Cell::Command(toward)) => {
                if swaps.len() == flags::swaps(&from.flags, &toward.flags).len() {
                    return to.clone();
                }
                let flags = flags::apply(&from.flags, &toward.flags, &swaps);
                Cell::Command(CommandCell { name: "mix".into(), flags, ..from.clone() })
            }
            (Cell::Cargo(from), _) => Cell::Cargo(self.profiles.with(from, settings)),
            _ => to.clone(),
        }
    }

    pub fn distance(&self, from: &Cell, to: &Cell) -> usize {
        self.deltas(from, to).len()
    }

    /// The settings in force, for the result.
    pub fn describe(&self, cell: &Cell) -> BTreeMap<String, String> {
        match cell {
            Cell::Cargo(cell) => {
                let settings = self.profiles.effective(cell).into_iter();
                settings.map(|(key, value)| (key.to_string(), value)).collect()
            }
            Cell::Command(cell) => BTreeMap::from([("flags".into(), cell.flag_text())]),
        }
    }

    /// How many kinds of run-time check the cell has on.
    pub fn checks(&self, cell: &Cell) -> usize {
        let Cell::Cargo(cell) = cell else { return 0 };
        let settings = self.profiles.effective(cell);
        [Key::OverflowChecks, Key::DebugAssertions].iter().filter(|k| settings[k] == "true").count()
    }
}

fn same_commands(a: &CommandCell, b: &CommandCell) -> bool {
    a.build == b.build && a.run == b.run
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{CargoCell, Settings};

    #[test]
    fn taking_an_override_away_gives_the_package_the_far_profiles_value() {
        let mut profiles = Profiles::new("x86-64", Settings::new());
        profiles.add_file(&"profile.release.package.dep.opt-level = 3".parse().unwrap());
        let space = Space { profiles, ..Space::default() };
        let [release, dev] = ["release", "dev"].map(|name| Cell::Cargo(CargoCell::bare(name)));
        let of_package = space.deltas(&release, &dev).pop().unwrap();
        let mix = space.apply(&release, &dev, &[&of_package]);
        assert_eq!(mix.to_string(), "release,package.dep.opt-level=0");
    }
}
