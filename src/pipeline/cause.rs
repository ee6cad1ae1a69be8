//! Finds by experiment the settings, and then the package, that bring a difference about.

use super::confirm::Confirmed;
use super::race::{Layouts, Question};
use super::study::Study;
use crate::analysis::{advice, suspects::EXPLAINS};
use crate::model::*;
use crate::plan::Delta;
use crate::plan::search::{self, Outcome};
use crate::stats::{Band, Standing};
use anyhow::Result;
use std::sync::Arc;

const PATIENCE: Seconds = Seconds(15.0);
/// Each guess at the package costs a build.
const PACKAGE_GUESSES: usize = 3;

/// Two entries that differ. Experiments start from `near`, the one nearer the baseline.
pub struct Trial {
    pub near: usize,
    pub far: usize,
    pub near_is_slow: bool,
    /// Screened builds will do where one showed the difference in the first place.
    pub fidelity: Fidelity,
}

type Verdict = (Outcome, Option<Estimate>);

impl Study<'_, '_> {
    /// The cause, and each of its sets of settings as changes from the near cell.
    pub fn search_cause(
        &mut self,
        trial: &Trial,
        mut judge: impl FnMut(&mut Self, &Arc<Artifact>) -> Verdict,
    ) -> Result<(Cause, Vec<Vec<Delta>>)> {
        let space = &self.engine.request.space;
        let [near, far] = [trial.near, trial.far].map(|at| self.entries[at].cell.clone());
        let revision = self.entries[trial.near].revision;
        let deltas = space.deltas(&near, &far);
        let names = |set: &[usize]| {
            set.iter().map(|at| deltas[*at].name(trial.near_is_slow)).collect::<Vec<_>>()
        };
        let mix = |set: &[usize]| {
            space.apply(&near, &far, &set.iter().map(|at| &deltas[*at]).collect::<Vec<_>>())
        };

        let as_set = |planned: &crate::plan::PlannedCell| {
            let own = space.deltas(&near, &planned.cell);
            let set: Vec<usize> = own
                .iter()
                .map(|delta| deltas.iter().position(|d| d == delta))
                .collect::<Option<_>>()?;
            (!set.is_empty() && mix(&set) == planned.cell).then_some(set)
        };
        let mut cheap: Vec<_> = self.engine.request.cells.iter().filter_map(as_set).collect();
        // Between dev and release it is nearly always one of these, which halving would reach late.
        let is_likely =
            |at: &usize| ["opt-level", "debug-assertions"].contains(&&*deltas[*at].family());
        cheap.extend((0..deltas.len()).filter(is_likely).map(|at| vec![at]));

        let (mut experiments, mut fatal) = (Vec::new(), None);
        let found = search::causes(deltas.len(), &cheap, |set| {
            let recipe = Recipe { cell: mix(set), revision, fidelity: trial.fidelity };
            let (outcome, estimate) =
                match self.build(std::slice::from_ref(&recipe)).map(|mut all| all.remove(0)) {
                    Ok(Ok(artifact)) => judge(self, &artifact),
                    Ok(Err(_)) => (Outcome::Unknown, None),
                    Err(error) => {
                        fatal = Some(error);
                        (Outcome::Unknown, None)
                    }
                };
            let reproduces =
                (outcome != Outcome::Unknown).then_some(outcome == Outcome::Reproduces);
            experiments.push(Experiment {
                cell: recipe.cell.to_string(),
                changed: names(set),
                estimate,
                reproduces,
            });
            outcome
        });
        fatal.map_or(Ok(()), Err)?;

        let change = |delta: &Delta| {
            let [from, to] = delta.values();
            let (slow, fast) = if trial.near_is_slow { (from, to) } else { (to, from) };
            SettingChange { key: delta.name(trial.near_is_slow), slow, fast }
        };
        let cause = Cause {
            settings: names(&found.sets[0]),
            alternatives: found.sets[1..].iter().map(|set| names(set)).collect(),
            differing: deltas.iter().map(change).collect(),
            unsure: found.unsure,
            experiments,
            ..Cause::default()
        };
        let sets = found.sets.iter().map(|set| set.iter().map(|at| deltas[*at].clone()).collect());
        Ok((cause, sets.collect()))
    }

    pub fn timing_cause(
        &mut self,
        trial: &Trial,
        confirmed: &Confirmed,
    ) -> Result<(Cause, Vec<Vec<Delta>>)> {
        self.search_cause(trial, |study, mix| {
            study.brings_about(mix, trial.near_is_slow, confirmed)
        })
    }

    /// Whether `mix` has moved most of the way from one side of `confirmed` to the other.
    fn brings_about(
        &mut self,
        mix: &Arc<Artifact>,
        from_slow: bool,
        confirmed: &Confirmed,
    ) -> Verdict {
        let [slow, fast] = &confirmed.artifacts;
        let (start, goal) = if from_slow { (slow, fast) } else { (fast, slow) };
        let effect = confirmed.of_code.unwrap_or(confirmed.as_built);
        if mix.digest == goal.digest {
            return (Outcome::Reproduces, Some(effect.estimate()));
        }
        let bar = Band::bar(EXPLAINS * effect.middle);
        let outcome = |standing| match standing {
            Standing::Above => Outcome::Reproduces,
            Standing::Below => Outcome::DoesNot,
            _ => Outcome::Unknown,
        };
        // The survey may have answered this already.
        let is_as_surveyed = confirmed.layouts() == Layouts::AsBuilt && self.entries[0].has(start);
        let surveyed = self
            .entries
            .iter()
            .find(|entry| is_as_surveyed && entry.revision == Revision::Head && entry.has(mix));
        if let Some((interval, _)) = surveyed.and_then(|entry| entry.versus_baseline) {
            let interval = if from_slow { interval.negated() } else { interval };
            let known = outcome(bar.standing(interval, Some(interval)));
            if known != Outcome::Unknown {
                return (known, Some(interval.estimate()));
            }
        }
        let entrants =
            if from_slow { [start.clone(), mix.clone()] } else { [mix.clone(), start.clone()] };
        let (step, question) =
            ("timing an experiment on the cause".into(), Question::new(0, 1, bar, PATIENCE));
        let answer = self.race(step, &entrants, &[question], confirmed.layouts()).answers[0];
        (outcome(answer.standing), answer.interval.map(|interval| interval.estimate()))
    }

    /// Gives the fast side's settings to one package of the slow side at a time.
    pub fn find_package(
        &mut self,
        finding: &mut Finding,
        [slow, fast]: [usize; 2],
        confirmed: &Confirmed,
    ) -> Result<()> {
        let space = &self.engine.request.space;
        let packages = &confirmed.artifacts[0].packages;
        let (Cell::Cargo(cell), fast) = (self.entries[slow].cell.clone(), &self.entries[fast].cell)
        else {
            return Ok(());
        };
        let mut deltas = space.deltas(&self.entries[slow].cell, fast);
        deltas.retain(|delta| finding.cause.settings.contains(&delta.name(true)));
        let setting = |delta: &Delta| match delta {
            Delta::Setting { key, to, .. } if key.is_per_package() => {
                let value = if to == setting::UNSET { key.nearest_to_unset() } else { to };
                Some((key.clone(), value.into()))
            }
            _ => None,
        };
        let settings: Option<Vec<(Key, String)>> = deltas.iter().map(setting).collect();
        let Some(settings) = settings.filter(|all| !all.is_empty() && packages.len() > 1) else {
            return Ok(());
        };

        let guesses = likely_packages(finding, packages);
        let mut fatal = None;
        let mut reproduces = |set: &[usize]| {
            let overrides = set.iter().flat_map(|at| {
                let scoped = |(key, value): &(Key, String)| {
                    (Key::Package(packages[*at].name.clone(), Box::new(key.clone())), value.clone())
                };
                settings.iter().map(scoped)
            });
            let recipe = Recipe::exact(
                &Cell::Cargo(space.profiles.with(&cell, overrides)),
                self.entries[slow].revision,
            );
            match self.build(&[recipe]).map(|mut all| all.remove(0)) {
                Ok(built) => built.is_ok_and(|mix| {
                    self.brings_about(&mix, true, confirmed).0 == Outcome::Reproduces
                }),
                Err(error) => {
                    fatal = Some(error);
                    false
                }
            }
        };
        let culprit = match guesses.is_empty() {
            true => {
                search::single_culprit(&(0..packages.len()).collect::<Vec<_>>(), &mut reproduces)
            }
            false => guesses.into_iter().find(|at| reproduces(&[*at])),
        };
        if let Some(package) = culprit.map(|at| &packages[at].name) {
            finding.cause.package_override =
                Some(advice::package_override(&cell, package, &settings));
            finding.cause.package = Some(package.clone());
        }
        fatal.map_or(Ok(()), Err)
    }
}

/// The packages that the profile points at, and then the top one, which instantiates their generic
/// code. Nothing where there is no profile.
fn likely_packages(finding: &Finding, packages: &[PackageSource]) -> Vec<usize> {
    let mut modules: Vec<_> = finding.modules.iter().collect();
    let gain = |module: &ModuleTime| module.slow.0 - module.fast.0;
    modules.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
    let total: f64 = modules.iter().map(|module| gain(module)).sum();
    let of_function =
        finding.functions.first().and_then(|f| f.name.trim_start_matches('<').split("::").next());
    let gaining =
        modules.iter().filter(|module| gain(module) > total / 4.0).map(|module| &*module.name);
    let is_named = |name: &str, package: &PackageSource| {
        package.unversioned_name().replace('-', "_") == name.replace('-', "_")
    };
    let named = of_function
        .into_iter()
        .chain(gaining)
        .filter_map(|name| packages.iter().position(|p| is_named(name, p)));
    let mut guesses = Vec::new();
    for at in named.chain(of_function.map(|_| 0)) {
        if !guesses.contains(&at) && guesses.len() < PACKAGE_GUESSES {
            guesses.push(at);
        }
    }
    guesses
}
