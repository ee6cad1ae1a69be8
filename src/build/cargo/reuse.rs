//! Where each cell is built, and what it takes over from the builds before it.

use super::CargoBuilder;
use super::invocation::Invocation;
use super::screening::{self, Screening};
use super::seed;
use super::unit::Unit;
use super::wrapper::Lines;
use crate::build::Profile;
use crate::build::store::key_name;
use crate::model::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The packages in which a target's workloads spend time.
pub struct Running {
    packages: BTreeSet<String>,
    /// Those among them whose time is in C or assembly.
    native: BTreeSet<String>,
}

impl CargoBuilder<'_> {
    /// Named by all that shapes the build and that cargo does not watch for itself.
    pub(super) fn directory(
        &self,
        target: &Target,
        cell: &CargoCell,
        revision: Revision,
        fidelity: Fidelity,
    ) -> PathBuf {
        let Invocation { tree, toolchain, .. } = self.invocation(target, cell, revision);
        let project = tree.project;
        let settings = project.space.profiles.effective(cell);
        let cpu = (settings[&Key::TargetCpu] == "native").then_some(&self.cpu);
        let over = (fidelity == Fidelity::Screened)
            .then(|| (target, project.space.profiles.effective(&self.baseline)));
        let how = (&toolchain.identity, &project.triple, &project.rustflags, &project.wrapper, cpu);
        let extras = (*cell == self.baseline, self.lines(cell, fidelity));
        let what = (&tree.root, cell, settings, over, extras);
        self.store.cell_directory(&format!("{:?}", (env!("CARGO_PKG_VERSION"), how, what)))
    }

    pub(super) fn screening(&self, target: &Target, cell: &CargoCell) -> Option<Screening> {
        let directory = |fidelity| self.directory(target, cell, Revision::Head, fidelity);
        let baseline = self.finished.get(&(target.clone(), self.baseline.clone()))?;
        // An exact build from an earlier scan is as cheap to bring up to date.
        if cell.profile != self.baseline.profile || seed::is_seeded(&directory(Fidelity::Exact)) {
            return None;
        }
        let settings = self.head.project.space.profiles.effective(&self.baseline);
        let running = &self.running.get(target)?.packages;
        screening::plan(&cell.settings, &settings, &baseline.units, running)
            .filter(|plan| plan.is_worthwhile || seed::is_seeded(&directory(Fidelity::Screened)))
    }

    pub(super) fn seed(
        &self,
        (target, cell, revision): (&Target, &CargoCell, Revision),
        directory: &Path,
        screening: Option<&Screening>,
    ) -> std::io::Result<()> {
        let is_override = |key: &Key| matches!(key, Key::Package(..));
        let mut plain = cell.clone();
        plain.settings.retain(|key, _| !is_override(key));
        let overrides_a_build =
            plain != *cell && self.finished.contains_key(&(target.clone(), plain.clone()));
        let from = match revision {
            Revision::Base => cell,
            _ if overrides_a_build && screening.is_none() => &plain,
            _ => &self.baseline,
        };
        let is_alike = from.profile == cell.profile
            && from.settings.get(&Key::Toolchain) == cell.settings.get(&Key::Toolchain);
        let Some(source) = self.finished.get(&(target.clone(), from.clone())).filter(|_| is_alike)
        else {
            return seed::ensure(directory, "", None, &|_| false);
        };
        let is_stale = |unit: &&Unit| match screening {
            Some(screening) => screening.rebuilt.contains(&unit.stem),
            None => unit.stem == source.units[0].stem,
        };
        let stale: Vec<_> = source.units.iter().filter(is_stale).collect();
        let shares_libraries =
            screening.is_some() || revision == Revision::Base || overrides_a_build;
        let source_directory = self.directory(target, from, Revision::Head, Fidelity::Exact);
        // Cargo would take the head's own packages for the base's, whose files look as old.
        let local = match revision {
            Revision::Base if !seed::is_seeded(directory) => {
                Unit::local_packages(&source_directory, self.head.project)
            }
            _ => Default::default(),
        };
        let is_local = |part: &std::ffi::OsStr| {
            let part = part.to_string_lossy();
            local.contains(&*part)
                || part.rsplit_once('-').is_some_and(|(name, _)| local.contains(name))
        };
        let left_out = |path: &Path| {
            path.iter().skip(2).any(is_local)
                || (!shares_libraries && path.starts_with(&self.head.project.triple))
                || stale.iter().any(|unit| path.starts_with(&unit.out_directory) && unit.made(path))
        };
        // Each compilation leaves another time in its record.
        let lacks = |unit: &Unit| {
            Unit::load(directory, &unit.stem).is_none_or(|own| own.cpu_time != unit.cpu_time)
        };
        if screening.is_some_and(|screening| screening.gains_by_new_seed(&source.units, lacks)) {
            seed::give_up(directory);
        }
        let packages = stale.iter().map(|unit| &*unit.package).collect::<BTreeSet<_>>();
        let purpose = if screening.is_some() { format!("{packages:?}") } else { String::new() };
        seed::ensure(directory, &purpose, Some(&source_directory), &left_out)
    }

    /// For a screened cell cargo builds the baseline, and the wrapper adds the flags. Only the
    /// level of C code has to go through cargo, which tells it to the build script.
    pub(super) fn seen_by_cargo(&self, target: &Target, cell: &CargoCell) -> CargoCell {
        let mut seen = self.baseline.clone();
        if let Some(level) = cell.settings.get(&Key::OptLevel) {
            let key = |package: &String| Key::Package(package.clone(), Box::new(Key::OptLevel));
            seen.settings
                .extend(self.running[target].native.iter().map(|p| (key(p), level.clone())));
        }
        seen
    }

    pub(super) fn learn_what_runs(
        &mut self,
        target: &Target,
        profile: &mut dyn FnMut() -> Option<Profile>,
    ) {
        let Some(baseline) = self.finished.get(&(target.clone(), self.baseline.clone())) else {
            return;
        };
        let Some(profile) = (baseline.units.len() > 1).then(profile).flatten() else { return };
        let name = |package: &PackageSource| package.unversioned_name().to_owned();
        let names: Vec<_> = baseline.artifact.packages.iter().map(name).collect();
        let memory = self.store.root().join("running").join(key_name(&format!("{target:?}")));
        let earlier = fs::read(&memory).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let mut packages = screening::running_packages(&profile, &names, &baseline.units, earlier);
        // Forgetting costs only a rebuild.
        let _ = fs::create_dir_all(self.store.root().join("running"))
            .and_then(|()| fs::write(memory, serde_json::to_vec(&packages)?));
        let has_native_time = profile.iter().any(|code| code.native > 0.01);
        let native =
            if has_native_time { baseline.native_packages.clone() } else { BTreeSet::new() };
        packages.extend(native.clone());
        self.running.insert(target.clone(), Running { packages, native });
    }

    pub(super) fn lines(&self, cell: &CargoCell, fidelity: Fidelity) -> Lines {
        let has_own = self.head.project.space.profiles.effective(cell)[&Key::Debug] != "false";
        match fidelity {
            Fidelity::Screened => Lines::Nowhere,
            _ if *cell == self.baseline || self.explains || has_own => Lines::Everywhere,
            _ => Lines::InExecutable,
        }
    }
}
