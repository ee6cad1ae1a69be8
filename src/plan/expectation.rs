//! Which of two cells should not be the slower.

use super::flags::family;
use super::{Delta, Space};
use crate::model::setting::UNSET;
use crate::model::{Cell, CommandCell, Key};
use std::cmp::Ordering;

impl Space {
    /// Whether `fast` should not be slower than `slow`.
    pub fn expects(&self, fast: &Cell, slow: &Cell) -> bool {
        let declared = |fast: &Cell, slow: &Cell| {
            self.declared.iter().any(|[a, b]| goes_by(fast, a) && goes_by(slow, b))
        };
        if declared(fast, slow) || declared(slow, fast) {
            return declared(fast, slow);
        }
        match (fast, slow) {
            (Cell::Cargo(a), Cell::Cargo(b)) => {
                let bare = a.settings.is_empty() && b.settings.is_empty();
                match (a.profile.as_str(), b.profile.as_str()) {
                    ("release", "dev") if bare => true,
                    ("dev", "release") if bare => false,
                    _ => self.settings_all_favour(fast, slow),
                }
            }
            (Cell::Command(a), Cell::Command(b)) => command_order(a, b) == Some(Ordering::Greater),
            _ => false,
        }
    }

    fn settings_all_favour(&self, fast: &Cell, slow: &Cell) -> bool {
        let mut favoured = false;
        let deltas = self.deltas(fast, slow);
        for delta in &deltas {
            let Delta::Setting { key, from, to } = delta else { return false };
            // A package without an override has the profile's value.
            let [from, to] = [(fast, from), (slow, to)].map(|(cell, value)| match key {
                Key::Package(_, inner) if value == UNSET => {
                    self.describe(cell).remove(&inner.to_string()).unwrap_or_default()
                }
                _ => value.clone(),
            });
            match self.order(key, &from, &to) {
                Some(Ordering::Greater) => favoured = true,
                Some(Ordering::Equal) => {}
                Some(Ordering::Less) | None => return false,
            }
        }
        favoured
    }

    /// `Greater` where `a` should be the faster, `Equal` where the setting should not matter, and
    /// `None` where it may go either way.
    fn order(&self, key: &Key, a: &str, b: &str) -> Option<Ordering> {
        let prefer = |best: &str| Some((a == best).cmp(&(b == best)));
        match key {
            _ if a == b => Some(Ordering::Equal),
            Key::Package(_, inner) => self.order(inner, a, b),
            Key::OptLevel => level_order(a, b),
            Key::OverflowChecks | Key::DebugAssertions => prefer("false"),
            Key::Panic => prefer("abort"),
            Key::CodegenUnits => prefer("1").filter(|order| order.is_ne()),
            Key::Lto => ranked(a, b, &[&["off"], &["false"], &["thin", "fat"]]),
            Key::TargetCpu => {
                let default = self.profiles.default_cpu.as_str();
                let levels: [&[&str]; 4] =
                    [&["x86-64"], &["x86-64-v2"], &["x86-64-v3"], &["x86-64-v4"]];
                (prefer("native").filter(|order| order.is_ne()))
                    .or(ranked(a, b, &levels))
                    .or(prefer(default).filter(|order| order.is_ne()).map(Ordering::reverse))
            }
            Key::Toolchain => {
                let order = self.toolchains.get(a)?.cmp(self.toolchains.get(b)?);
                order.is_ne().then_some(order)
            }
            _ => Some(Ordering::Equal),
        }
    }
}

fn goes_by(cell: &Cell, name: &str) -> bool {
    matches!(cell, Cell::Command(cell) if cell.name == name) || cell.to_string() == name
}

fn level_order(a: &str, b: &str) -> Option<Ordering> {
    ranked(a, b, &[&["0"], &["1", "", "g", "s", "z"], &["2"], &["3", "fast"]])
}

/// Values of one rank have no order between them.
fn ranked(a: &str, b: &str, ranks: &[&[&str]]) -> Option<Ordering> {
    let rank = |value| ranks.iter().position(|rank| rank.contains(&value));
    Some(rank(a)?.cmp(&rank(b)?)).filter(|order| order.is_ne())
}

fn command_order(a: &CommandCell, b: &CommandCell) -> Option<Ordering> {
    let by_name =
        ranked(&a.name.to_lowercase(), &b.name.to_lowercase(), &[&["debug", "dev"], &["release"]]);
    let level = |cell: &CommandCell| {
        let last = cell.flags.iter().rfind(|flag| family(flag) == "-O");
        last.map_or("0".into(), |flag| flag.0[0][2..].to_owned())
    };
    // Levels of different compilers promise nothing about each other.
    let tools = |cell: &CommandCell| {
        let words = cell.flags.iter().filter(|flag| !flag.0[0].starts_with('-')).cloned();
        (cell.build.clone(), cell.run.clone(), words.collect::<Vec<_>>())
    };
    by_name.or_else(|| level_order(&level(a), &level(b)).filter(|_| tools(a) == tools(b)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{CargoCell, Settings};
    use crate::plan::Profiles;

    fn expects(fast: &str, slow: &str) -> bool {
        let space =
            Space { profiles: Profiles::new("x86-64", Settings::new()), ..Space::default() };
        let cell = |text: &str| match text.contains(':') {
            true => Cell::Command(CommandCell::parse(text).unwrap()),
            false => Cell::Cargo(CargoCell::parse(text, "release").unwrap()),
        };
        space.expects(&cell(fast), &cell(slow))
    }

    #[test]
    fn expectations_run_one_way() {
        for (fast, slow) in [
            ("release", "dev"),
            ("release", "opt-level=2"),
            ("opt-level=2", "opt-level=z"),
            ("opt-level=s", "dev"),
            ("release", "overflow-checks=true"),
            ("release", "package.a.opt-level=1"),
            ("lto=thin", "release"),
            ("target-cpu=native", "target-cpu=x86-64-v3"),
            ("target-cpu=znver3", "release"),
            ("codegen-units=1,panic=abort", "release"),
            ("release:-O1", "debug:-O2"),
            ("a:-O3", "b:-O2 -g"),
        ] {
            assert!(expects(fast, slow) && !expects(slow, fast), "{fast} against {slow}");
        }
    }

    #[test]
    fn opposite_directions_and_equal_ranks_have_none() {
        for (a, b) in [
            ("opt-level=2,lto=fat", "release"),
            ("opt-level=s", "opt-level=1"),
            ("lto=thin", "lto=fat"),
            ("debug=true", "release"),
            ("a:cc=gcc -O3", "b:cc=clang -O2"),
        ] {
            assert!(!expects(a, b) && !expects(b, a), "{a} against {b}");
        }
    }
}
