//! Builds waves of cells side by side, each in a target directory of its own.

use super::artifact::{self, Product};
use super::invocation::{CargoOptions, Invocation, check_effect};
use super::reuse::Running;
use super::screening::Screening;
use super::sources::{SourceWatch, Sources};
use super::tree::Tree;
use super::wrapper::Instructions;
use super::{Project, link};
use crate::build::{Builder, Done, Profile, Store, build_failure, time_left};
use crate::model::setting::UNSET;
use crate::model::*;
use crate::sys::{machine, process};
use anyhow::{Context, Result, bail};
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

/// More cargos at once than this would only multiply the memory that LTO takes.
const MAX_LANES: usize = 8;

pub struct CargoBuilder<'a> {
    pub(super) store: &'a Store,
    options: CargoOptions,
    /// Whether findings will be profiled.
    pub(super) explains: bool,
    pub(super) baseline: CargoCell,
    pub(super) head: Tree<'a>,
    base: Option<Tree<'a>>,
    jobs: jobserver::Client,
    pub(super) cpu: String,
    watch: SourceWatch,
    /// The exact builds of the head so far. Others are seeded from them.
    pub(super) finished: HashMap<(Target, CargoCell), Product>,
    pub(super) running: HashMap<Target, Running>,
    /// For each binary: its saved link, and where to find lld.
    links: HashMap<PathBuf, (PathBuf, PathBuf)>,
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
            explains: true,
            watch: SourceWatch::default(),
            finished: HashMap::new(),
            running: HashMap::new(),
            links: HashMap::new(),
            store,
            options,
            baseline,
        })
    }

    pub fn explaining(self, explains: bool) -> Self {
        CargoBuilder { explains, ..self }
    }

    pub(super) fn invocation<'b>(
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
            lines: self.lines(cell, fidelity),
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

    /// Each cargo takes one token for itself, so all of them stay within one job limit.
    fn wave(
        &self,
        target: &Target,
        recipes: &[Recipe],
        deadline: Option<Instant>,
        done: Done,
    ) -> Result<Vec<Outcome>> {
        let outcomes: Vec<OnceLock<Result<Outcome>>> =
            recipes.iter().map(|_| OnceLock::new()).collect();
        // The cells with most settings come last, and their LTO links would leave cores idle there.
        let mut order: Vec<usize> = (0..recipes.len()).collect();
        if deadline.is_none() {
            order.reverse();
        }
        let next = AtomicUsize::new(0);
        let lane = || {
            while next.load(Ordering::SeqCst) < recipes.len() {
                let _token = self.jobs.acquire();
                let Some(&at) = order.get(next.fetch_add(1, Ordering::SeqCst)) else { break };
                let recipe = &recipes[at];
                let outcome = outcomes[at].get_or_init(|| self.build_one(target, recipe, deadline));
                if let Ok(outcome) = outcome {
                    done(recipe, outcome.as_ref().err());
                }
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
        let files = outcomes.iter().flatten().flat_map(|(product, _)| product.sources.clone());
        let files = files.chain(self.head.project.configuration_files());
        let files = files.chain([self.head.lock_file()].into_iter().filter(|_| self.head.is_users));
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
        done: Done,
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
            outcomes = self.wave(target, recipes, deadline, &|_, _| ())?;
        }
        while self.watch.check(self.sources_of(&outcomes), began)? == Sources::Unsettled {
            outcomes = self.wave(target, recipes, deadline, &|_, _| ())?;
        }

        let finish = |(outcome, recipe): (Outcome, &Recipe)| {
            let (product, directory) = outcome?;
            let artifact = Arc::new(product.artifact.clone());
            if let Cell::Cargo(cell) = &recipe.cell {
                let lld = self.invocation(target, cell, recipe.revision).toolchain.lld_directory();
                let saved = product.units[0].file(&directory, link::SAVED);
                self.links.insert(artifact.binary.clone(), (saved, lld));
                if recipe.revision == Revision::Head && artifact.fidelity == Fidelity::Exact {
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
        self.learn_what_runs(target, profile);
    }
}
