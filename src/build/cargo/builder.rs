//! Builds waves of cells side by side, each in a target directory of its own.

use super::artifact::{self, Product};
use super::invocation::{CargoOptions, Invocation, check_effect};
use super::screening::{self, Screening};
use super::sources::{SourceWatch, Sources};
use super::tree::Tree;
use super::unit::Unit;
use super::wrapper::Instructions;
use super::{Project, link, seed};
use crate::build::store::key_name;
use crate::build::{Builder, Profile, Store, build_failure, time_left};
use crate::model::setting::UNSET;
use crate::model::*;
use crate::sys::{machine, process};
use anyhow::{Context, Result, bail};
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

/// More cargos at once than this would only multiply the memory that LTO takes.
const MAX_LANES: usize = 8;

pub struct CargoBuilder<'a> {
    store: &'a Store,
    options: CargoOptions,
    baseline: CargoCell,
    head: Tree<'a>,
    base: Option<Tree<'a>>,
    jobs: jobserver::Client,
    cpu: String,
    watch: SourceWatch,
    /// The exact builds of the head so far. Others are seeded from them.
    finished: HashMap<(Target, CargoCell), Product>,
    running: HashMap<Target, Running>,
    /// For each binary: its saved link, and where to find lld.
    links: HashMap<PathBuf, (PathBuf, PathBuf)>,
}

/// The packages in which a target's workloads spend time.
struct Running {
    packages: BTreeSet<String>,
    /// Those among them whose time is in C or assembly.
    native: BTreeSet<String>,
}

/// A successful build, and the directory that it took place in.
type Outcome = Result<(Product, PathBuf), Failure>;

impl<'a> CargoBuilder<'a> {
    pub fn new(
        store: &'a Store,
        head: &'a Project,
        base: Option<&'a Project>,
        options: CargoOptions,
        baseline: CargoCell,
    ) -> Result<Self> {
        let own = Tree::of_user(head);
        let needs_lock = !own.lock_file().exists() && !options.locked;
        Ok(CargoBuilder {
            jobs: jobserver::Client::new(head.jobs)?,
            head: if needs_lock { Tree::mirror(head, store)? } else { own },
            base: base.map(Tree::of_base),
            cpu: machine::cpu_identity(),
            watch: SourceWatch::default(),
            finished: HashMap::new(),
            running: HashMap::new(),
            links: HashMap::new(),
            store,
            options,
            baseline,
        })
    }

    fn invocation<'b>(
        &'b self,
        target: &'b Target,
        cell: &'b CargoCell,
        revision: Revision,
    ) -> Invocation<'b> {
        let tree = self.base.as_ref().filter(|_| revision == Revision::Base).unwrap_or(&self.head);
        let toolchain = match cell.settings.get(&Key::Toolchain).filter(|name| *name != UNSET) {
            Some(name) => &self.head.project.toolchains[name],
            None => tree.project.toolchain(),
        };
        Invocation { tree, toolchain, options: &self.options, target, cell }
    }

    /// Named by all that shapes the build and that cargo does not watch for itself.
    fn directory(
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
        let what = (&tree.root, cell, settings, over, *cell == self.baseline);
        self.store.cell_directory(&format!("{:?}", (env!("CARGO_PKG_VERSION"), how, what)))
    }

    fn screening(&self, target: &Target, cell: &CargoCell) -> Option<Screening> {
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

    fn seed(
        &self,
        (target, cell, revision): (&Target, &CargoCell, Revision),
        directory: &Path,
        screening: Option<&Screening>,
    ) -> std::io::Result<()> {
        let from = if revision == Revision::Base { cell } else { &self.baseline };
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
        let shares_libraries = screening.is_some()
            || revision == Revision::Base
            || cell.settings.keys().all(|key| matches!(key, Key::Package(..)));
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
        let packages = stale.iter().map(|unit| &*unit.package).collect::<BTreeSet<_>>();
        let purpose = if screening.is_some() { format!("{packages:?}") } else { String::new() };
        seed::ensure(directory, &purpose, Some(&source_directory), &left_out)
    }

    fn build_one(
        &self,
        target: &Target,
        recipe: &Recipe,
        deadline: Option<Instant>,
    ) -> Result<Outcome> {
        let Cell::Cargo(cell) = &recipe.cell else { bail!("`{}` is no cargo cell", recipe.cell) };
        let invocation = self.invocation(target, cell, recipe.revision);
        let timeout = match invocation.check_possible().and_then(|()| time_left(deadline)) {
            Ok(timeout) => timeout,
            Err(failure) => return Ok(Err(failure)),
        };
        let screening =
            (recipe.fidelity == Fidelity::Screened).then(|| self.screening(target, cell)).flatten();
        let fidelity = if screening.is_some() { Fidelity::Screened } else { Fidelity::Exact };
        let directory = self.directory(target, cell, recipe.revision, fidelity);
        self.seed((target, cell, recipe.revision), &directory, screening.as_ref())
            .with_context(|| format!("could not prepare {}", directory.display()))?;

        let project = invocation.tree.project;
        let mut instructions = Instructions {
            target_directory: directory.clone(),
            next: project.wrapper.clone(),
            host_flags: if project.has_build_target {
                Vec::new()
            } else {
                project.rustflags.clone()
            },
            keep_bitcode: *cell == self.baseline || screening.is_some(),
            ..Instructions::default()
        };
        let mut command = match screening {
            None => invocation.command(&directory),
            Some(Screening { flags, final_flags, .. }) => {
                (instructions.flags, instructions.final_flags) = (flags, final_flags);
                let cell = &self.seen_by_cargo(target, cell);
                Invocation { cell, ..self.invocation(target, cell, recipe.revision) }
                    .command(&directory)
            }
        };
        instructions.pass_to(&mut command)?;
        self.jobs.configure(&mut command);

        // Files, not pipes, which a daemon such as sccache would hold open. Making them anew also
        // marks the directory as in use.
        let [messages, log] = ["messages", "log"].map(|name| directory.join(name));
        let _ = [&messages, &log].map(fs::remove_file);
        command.stdin(Stdio::null()).stdout(File::create(&messages)?).stderr(File::create(&log)?);
        match process::run(&mut command, timeout).context("could not start cargo")?.exit {
            None => return Ok(Err(Failure::out_of_time())),
            Some(Exit::Code(0)) => {}
            Some(_) => return Ok(Err(build_failure(&log)?)),
        }
        let product =
            artifact::collect(&invocation, &directory, &fs::read(messages)?, fidelity, self.store)?;
        Ok(check_effect(cell, &product.units).map(|()| (product, directory)))
    }

    /// For a screened cell cargo builds the baseline, and the wrapper adds the flags. Only the
    /// level of C code has to go through cargo, which tells it to the build script.
    fn seen_by_cargo(&self, target: &Target, cell: &CargoCell) -> CargoCell {
        let mut seen = self.baseline.clone();
        if let Some(level) = cell.settings.get(&Key::OptLevel) {
            let key = |package: &String| Key::Package(package.clone(), Box::new(Key::OptLevel));
            seen.settings
                .extend(self.running[target].native.iter().map(|p| (key(p), level.clone())));
        }
        seen
    }

    /// Each cargo takes one token for itself, so all of them stay within one job limit.
    fn wave(
        &self,
        target: &Target,
        recipes: &[Recipe],
        deadline: Option<Instant>,
        done: &(dyn Fn(&Recipe) + Sync),
    ) -> Result<Vec<Outcome>> {
        let outcomes: Vec<OnceLock<Result<Outcome>>> =
            recipes.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let lane = || {
            while next.load(Ordering::SeqCst) < recipes.len() {
                let _token = self.jobs.acquire();
                let at = next.fetch_add(1, Ordering::SeqCst);
                let Some(recipe) = recipes.get(at) else { break };
                outcomes[at].get_or_init(|| self.build_one(target, recipe, deadline));
                done(recipe);
            }
        };
        let lanes = self.head.project.jobs.min(MAX_LANES).min(recipes.len());
        std::thread::scope(|scope| (0..lanes).for_each(|_| drop(scope.spawn(lane))));
        outcomes
            .into_iter()
            .map(|outcome| outcome.into_inner().context("a build was lost")?)
            .collect()
    }

    fn sources_of(&self, outcomes: &[Outcome]) -> BTreeSet<PathBuf> {
        let files = outcomes.iter().flatten().flat_map(|(product, directory)| {
            product
                .units
                .iter()
                .filter(|unit| unit.is_local(self.head.project))
                .flat_map(|unit| unit.sources(directory))
        });
        let is_users = |file: &PathBuf| {
            file.starts_with(&self.head.root) || !file.starts_with(self.store.root())
        };
        let is_generated = |file: &PathBuf| file.starts_with(self.store.root().join("cells"));
        let is_base =
            |file: &PathBuf| self.base.as_ref().is_some_and(|base| file.starts_with(&base.root));
        files.filter(|file| is_users(file) && !is_generated(file) && !is_base(file)).collect()
    }
}

impl Builder for CargoBuilder<'_> {
    fn build(
        &mut self,
        target: &Target,
        recipes: &[Recipe],
        deadline: Option<Instant>,
        done: &(dyn Fn(&Recipe) + Sync),
    ) -> Result<Vec<Built>> {
        if let Some(base) = &self.base
            && !base.lock_file().exists()
            && self.head.lock_file().exists()
        {
            fs::write(base.lock_file(), fs::read(self.head.lock_file())?)?;
        }
        let began = SystemTime::now();
        let mut outcomes = self.wave(target, recipes, deadline, done)?;
        let has_stale_lock = |outcome: &Outcome| {
            outcome.as_ref().is_err_and(|failure| failure.detail.contains("--locked was passed"))
        };
        if self.head.is_users && !self.options.locked && outcomes.iter().any(has_stale_lock) {
            self.head = Tree::mirror(self.head.project, self.store)?;
            outcomes = self.wave(target, recipes, deadline, &|_| ())?;
        }
        while self.watch.check(self.sources_of(&outcomes), began)? == Sources::Unsettled {
            outcomes = self.wave(target, recipes, deadline, &|_| ())?;
        }

        let finish = |(outcome, recipe): (Outcome, &Recipe)| {
            let (product, directory) = outcome?;
            let artifact = Arc::new(product.artifact.clone());
            if let Cell::Cargo(cell) = &recipe.cell {
                let lld = self.invocation(target, cell, recipe.revision).toolchain.lld_directory();
                let saved = product.units[0].file(&directory, link::SAVED);
                self.links.insert(artifact.binary.clone(), (saved, lld));
                if recipe.revision == Revision::Head
                    && (*cell == self.baseline || self.base.is_some())
                {
                    self.finished.insert((target.clone(), cell.clone()), product);
                }
            }
            Ok(artifact)
        };
        Ok(outcomes.into_iter().zip(recipes).map(finish).collect())
    }

    fn relink(&mut self, artifact: &Artifact, seed: u32) -> Result<Artifact> {
        let (saved, lld) = self.links.get(&artifact.binary).context("an unknown build")?;
        let mut moved = artifact.clone();
        moved.binary = self.store.slot()?.join(artifact.binary.file_name().unwrap_or_default());
        link::relink(saved, lld, seed, &moved.binary)?;
        moved.launch.pop();
        moved.launch.push(moved.binary.clone().into());
        Ok(moved)
    }

    fn prepare_screening(&mut self, target: &Target, profile: &mut dyn FnMut() -> Option<Profile>) {
        let Some(baseline) = self.finished.get(&(target.clone(), self.baseline.clone())) else {
            return;
        };
        let Some(profile) = (baseline.units.len() > 1).then(profile).flatten() else { return };
        let name =
            |package: &PackageSource| package.name.split('@').next().unwrap_or_default().to_owned();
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
}
