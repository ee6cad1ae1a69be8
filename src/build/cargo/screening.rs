//! Which units of the baseline a screened cell may keep, and the flags for the others.

use super::unit::Unit;
use crate::inspect::RunningCode;
use crate::model::{Key, Settings};
use std::collections::{BTreeSet, HashSet};

/// Packages with this share of the samples between them count as not running.
const COLD_SHARE: f64 = 0.01;
/// Less saved than this share, or these seconds, is not worth a second build to confirm a finding.
const WORTHWHILE: (f64, f64) = (0.1, 0.5);
const HARNESSES: [&str; 2] = ["criterion", "divan"];

#[derive(Debug, Default)]
pub struct Screening {
    /// The stems of the units to compile again.
    pub rebuilt: BTreeSet<String>,
    pub flags: Vec<String>,
    pub final_flags: Vec<String>,
    pub is_worthwhile: bool,
}

/// The names of the packages in which time is spent. `packages` are those that `profile` counts
/// by. An `earlier` answer stands while it is nearly right, because a new one rebuilds every cell.
pub fn running_packages(
    profile: &[RunningCode],
    packages: &[String],
    units: &[Unit],
    earlier: Option<BTreeSet<String>>,
) -> BTreeSet<String> {
    let own = outside_harness(units);
    let missed = |running: &BTreeSet<String>| {
        let is_missed =
            |at: &usize| own.contains(&*packages[*at]) && !running.contains(&packages[*at]);
        let share = |code: &RunningCode| {
            let stacks = code.stacks.iter().filter(|(involved, _)| involved.iter().any(is_missed));
            stacks.map(|(_, share)| share).sum::<f64>()
        };
        profile.iter().map(share).fold(0.0, f64::max)
    };
    if let Some(earlier) = earlier.filter(|earlier| missed(earlier) <= 2.0 * COLD_SHARE) {
        return earlier;
    }
    let mut running: BTreeSet<String> = packages.iter().cloned().collect();
    let mut dearest_first: Vec<_> = units.iter().filter(|unit| unit.for_target).collect();
    dearest_first.sort_by(|a, b| b.cpu_time.0.total_cmp(&a.cpu_time.0));
    for unit in dearest_first {
        if running.remove(&unit.package) && missed(&running) > COLD_SHARE {
            running.insert(unit.package.clone());
        }
    }
    running
}

/// A harness's own code runs between the iterations that it times, not in them.
fn outside_harness(units: &[Unit]) -> HashSet<&str> {
    let mut reached = vec![&units[0]];
    let mut next = 0;
    while let Some(&user) = reached.get(next) {
        for unit in units.iter().filter(|unit| user.externs.contains(&unit.stem)) {
            let is_harness =
                HARNESSES.contains(&&*unit.package) && unit.package != units[0].package;
            if !is_harness && !reached.iter().any(|known| known.stem == unit.stem) {
                reached.push(unit);
            }
        }
        next += 1;
    }
    reached.into_iter().map(|unit| &*unit.package).collect()
}

/// Nothing where flags for some crates alone can't stand for the `named` settings. `units` are
/// the baseline's, the executable first.
pub fn plan(
    named: &Settings,
    baseline: &Settings,
    units: &[Unit],
    running: &BTreeSet<String>,
) -> Option<Screening> {
    let value = |key: &Key| named.get(key).unwrap_or(&baseline[key]);
    let mut screening = Screening::default();
    for (key, new) in named {
        let overridden =
            baseline.keys().any(|own| matches!(own, Key::Package(_, k) if **k == *key));
        match (key, new.as_str()) {
            _ if overridden => return None,
            // Unoptimised, a package that hardly ran can take most of the time.
            (Key::OptLevel, "0") => return None,
            (Key::Lto, "thin" | "fat") if baseline[key] != "off" => {
                screening.final_flags = vec![format!("-Clto={new}"), "-Cembed-bitcode=yes".into()];
            }
            (Key::OptLevel | Key::TargetCpu | Key::CodegenUnits, _) | (Key::Panic, "abort") => {
                screening.flags.push(format!("-C{key}={new}"));
            }
            (Key::OverflowChecks | Key::DebugAssertions, _) => {}
            _ => return None,
        }
    }
    let only_lto = named.keys().all(|key| *key == Key::Lto);
    if !only_lto {
        // rustc derives these from each other and from the level, unless told.
        let checks = [Key::OverflowChecks, Key::DebugAssertions];
        screening.flags.extend(checks.map(|key| format!("-C{key}={}", value(&key))));
    }

    let runs = |unit: &&Unit| unit.for_target && !only_lto && running.contains(&unit.package);
    screening.rebuilt = with_users(units.iter().filter(runs).chain([&units[0]]).collect(), units);
    // An exact build shares the host units too, unless it changes LTO.
    let at_stake = || units.iter().filter(|unit| unit.for_target || named.contains_key(&Key::Lto));
    let total: f64 = at_stake().map(|unit| unit.cpu_time.0).sum();
    let kept = at_stake().filter(|unit| !screening.rebuilt.contains(&unit.stem));
    let saved: f64 = kept.map(|unit| unit.cpu_time.0).sum();
    screening.is_worthwhile = saved >= WORTHWHILE.0 * total && saved >= WORTHWHILE.1;
    Some(screening)
}

impl Screening {
    /// Whether a cell does less work by starting over from the baseline's `units`, than by keeping
    /// what it built for itself and compiling again the shared units that it `lacks`.
    pub fn gains_by_new_seed(&self, units: &[Unit], lacks: impl Fn(&Unit) -> bool) -> bool {
        let is_own = |unit: &&Unit| self.rebuilt.contains(&unit.stem);
        let outdated: Vec<_> = units.iter().filter(|unit| !is_own(unit) && lacks(unit)).collect();
        let saved: f64 = outdated.iter().map(|unit| unit.cpu_time.0).sum();
        let due_anyway = with_users(outdated, units);
        let lost = units.iter().filter(is_own).filter(|unit| !due_anyway.contains(&unit.stem));
        saved > lost.map(|unit| unit.cpu_time.0).sum()
    }
}

/// The stems of `changed`, and of all `units` that must be compiled again after them.
fn with_users<'a>(mut changed: Vec<&'a Unit>, units: &'a [Unit]) -> BTreeSet<String> {
    let mut stems = BTreeSet::new();
    while let Some(unit) = changed.pop() {
        if stems.insert(unit.stem.clone()) {
            changed.extend(units.iter().filter(|user| user.externs.contains(&unit.stem)));
        }
    }
    stems
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{CargoCell, Seconds};
    use crate::plan::Profiles;

    fn units() -> Vec<Unit> {
        let unit = |name: &str, externs: &[&str]| Unit {
            stem: name.into(),
            package: name.into(),
            externs: externs.iter().map(|&name| name.into()).collect(),
            for_target: true,
            cpu_time: Seconds(1.0),
            ..Unit::default()
        };
        let app = unit("app", &["glue", "options", "criterion"]);
        vec![
            app,
            unit("glue", &["core"]),
            unit("core", &[]),
            unit("options", &[]),
            unit("criterion", &[]),
        ]
    }

    fn rebuilt(cell: &str) -> Option<Vec<String>> {
        let named = CargoCell::parse(cell, "release").unwrap().settings;
        let baseline = Profiles::default().defaults(false);
        let screening = plan(&named, &baseline, &units(), &BTreeSet::from(["core".into()]))?;
        Some(screening.rebuilt.into_iter().collect())
    }

    #[test]
    fn what_runs_is_rebuilt_with_all_that_depends_on_it() {
        assert_eq!(rebuilt("opt-level=s").unwrap(), ["app", "core", "glue"]);
        assert_eq!(rebuilt("lto=fat").unwrap(), ["app"]);
        assert_eq!(rebuilt("opt-level=0"), None);
        assert_eq!(rebuilt("debug=true"), None);
    }

    #[test]
    fn a_cell_starts_over_only_where_that_saves_work() {
        let gains = |own: &[&str], lacking: &[&str]| {
            let rebuilt = own.iter().map(|&name| name.into()).collect();
            let lacks = |unit: &Unit| lacking.contains(&&*unit.stem);
            Screening { rebuilt, ..Screening::default() }.gains_by_new_seed(&units(), lacks)
        };
        assert!(!gains(&["app"], &["app"]));
        assert!(gains(&["app"], &["core", "glue"]));
        assert!(!gains(&["app", "core", "glue"], &["options"]));
        assert!(gains(&["app", "glue"], &["options", "criterion"]));
    }

    #[test]
    fn the_harness_and_a_package_with_few_samples_do_not_run() {
        let stacks = vec![([0, 2].into(), 0.7), ([3].into(), 0.005), ([4].into(), 0.295)];
        let profile = [RunningCode { samples: 1000, stacks, native: 0.0 }];
        let packages: Vec<_> = units().into_iter().map(|unit| unit.package).collect();
        let running = running_packages(&profile, &packages, &units(), None);
        assert_eq!(Vec::from_iter(running), ["app", "core"]);
    }
}
