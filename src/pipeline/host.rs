//! The lab that is this machine.

use super::{Event, Lab};
use crate::analysis::workload_size::undisturbed;
use crate::build::{Builder, Store};
use crate::inspect::{self, CpuTime, Program, Sources};
use crate::measure::{self, Inputs, Purpose, Runner};
use crate::model::*;
use crate::sys::machine::PRECISE_CPU_TIME;
use crate::sys::process;
use anyhow::Result;
use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// For runs that have no time-out of their own.
const HELPER_TIMEOUT: Duration = Duration::from_secs(600);
/// No round uses more relinked binaries than this.
const LAYOUTS_KEPT: usize = 8;

pub struct Host<'a> {
    builder: Box<dyn Builder + 'a>,
    runner: Runner,
    root: PathBuf,
    began: Instant,
    listener: &'a (dyn Fn(Event) + Sync),
    random: fastrand::Rng,
    /// Workloads whose first run has been checked for damage to its input.
    checked: HashSet<String>,
    relinked: VecDeque<PathBuf>,
    start_up: Option<Seconds>,
}

impl<'a> Host<'a> {
    /// `root` is the directory that source locations are given from.
    pub fn new(
        builder: Box<dyn Builder + 'a>,
        store: &Store,
        root: PathBuf,
        (began, seed): (Instant, u64),
        listener: &'a (dyn Fn(Event) + Sync),
    ) -> Result<Self> {
        Ok(Host {
            runner: Runner { scratch: store.slot()? },
            random: fastrand::Rng::with_seed(seed),
            checked: HashSet::new(),
            relinked: VecDeque::new(),
            start_up: None,
            builder,
            root,
            began,
            listener,
        })
    }

    fn run(
        &mut self,
        workload: &Workload,
        artifact: &Artifact,
        purpose: Purpose,
        timeout: Duration,
    ) -> Result<Observation, Failure> {
        self.runner.prepare(workload, timeout)?;
        let is_first = workload.prepare.is_none() && self.checked.insert(workload.name.clone());
        let inputs = is_first.then(|| Inputs::before_run(workload));
        let (run, _) =
            self.runner.run(workload, artifact, purpose, timeout, self.random.usize(..4096))?;
        match inputs.and_then(Inputs::spoiled) {
            Some(damage) => Err(Failure::new(
                Status::RunFailed,
                format!(
                    "its first run {damage}, so each run would do different work. Restore the \
                     input before every run, as in `--prepare 'cp input.orig input'`"
                ),
            )),
            None => Ok(run),
        }
    }
}

fn sources(root: &std::path::Path, artifacts: &[&Artifact]) -> Sources {
    let packages = artifacts.iter().flat_map(|artifact| &artifact.packages);
    Sources {
        root: root.into(),
        packages: packages.map(|p| (p.name.clone(), p.directory.clone())).collect(),
    }
}

/// Lends `workload` to the sampler.
fn with_program<T>(
    runner: &Runner,
    workload: &Workload,
    (artifact, time): (&Artifact, Option<Seconds>),
    (purpose, timeout): (Purpose, Duration),
    inspect: impl FnOnce(&Program) -> T,
) -> T {
    let unavailable = |failure: Failure| Unavailable {
        reason: format!("the workload failed while it was sampled: {}", failure.detail),
        remedy: "run the scan again".into(),
    };
    let prepare = || runner.prepare(workload, timeout).map_err(unavailable);
    let run = || {
        let (run, usage) =
            runner.run(workload, artifact, purpose, timeout, 0).map_err(unavailable)?;
        accepted(run).map_err(unavailable)?;
        Ok(CpuTime { user: usage.user, system: usage.system })
    };
    inspect(&Program { binary: &artifact.binary, time, prepare: &prepare, run: &run })
}

fn accepted(run: Observation) -> Result<Sample, Failure> {
    match run.accepted {
        true => Ok(run.sample),
        false => {
            Err(Failure::new(Status::RunFailed, format!("a later run ended with {}", run.exit)))
        }
    }
}

impl Lab for Host<'_> {
    fn elapsed(&self) -> Seconds {
        self.began.elapsed().into()
    }

    fn interrupted(&self) -> bool {
        process::interrupted()
    }

    fn tell(&self, event: Event) {
        (self.listener)(event);
    }

    fn build(
        &mut self,
        target: &Target,
        recipes: &[Recipe],
        limit: Option<Duration>,
    ) -> Result<Vec<Built>> {
        let listener = self.listener;
        let done = |recipe: &Recipe, failure: Option<&Failure>| {
            let ending = match failure {
                None => "finished",
                Some(failure) if failure.is_out_of_time() => "no time left for",
                Some(failure) if failure.status == Status::Skipped => "skipped",
                Some(_) => "could not build",
            };
            listener(Event::PartDone(format!("{ending} {}", recipe.cell)));
        };
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        self.builder.build(target, recipes, deadline, &done)
    }

    fn relink(&mut self, artifact: &Artifact, seed: u32) -> Result<Artifact> {
        let moved = self.builder.relink(artifact, seed)?;
        self.relinked.push_front(moved.binary.clone());
        for old in self.relinked.drain(LAYOUTS_KEPT.min(self.relinked.len())..) {
            // The store removes whatever is left.
            let _ = std::fs::remove_file(old);
        }
        Ok(moved)
    }

    fn cases(&mut self, workload: &Workload, artifact: &Artifact) -> Result<Vec<Workload>> {
        self.runner.cases(workload, artifact, workload.timeout.unwrap_or(HELPER_TIMEOUT))
    }

    fn prepare_screening(&mut self, workloads: &[&Workload], baseline: &Artifact) {
        let Some(first) = workloads.first() else { return };
        let sources = sources(&self.root, &[baseline]);
        let profile = |workload: &&Workload| {
            let how = (Purpose::Time, workload.timeout.unwrap_or(HELPER_TIMEOUT));
            let sample = |program: &Program| inspect::running_code(program, &sources).ok();
            with_program(&self.runner, workload, (baseline, None), how, sample)
        };
        self.builder
            .prepare_screening(&first.target, &mut || workloads.iter().map(profile).collect());
    }

    fn observe(
        &mut self,
        workload: &Workload,
        artifact: &Artifact,
        timeout: Duration,
    ) -> Result<Observation, Failure> {
        self.run(workload, artifact, Purpose::Observe, timeout)
    }

    fn time(
        &mut self,
        workload: &Workload,
        artifact: &Artifact,
        timeout: Duration,
    ) -> Result<Sample, Failure> {
        accepted(self.run(workload, artifact, Purpose::Time, timeout)?)
    }

    fn start_up_time(&mut self) -> Seconds {
        *self.start_up.get_or_insert_with(|| {
            let runs = (0..5).flat_map(|_| measure::start_up_time());
            // On a busy machine the wall time is mostly our own wait for a CPU.
            let cost = |run: Sample| match PRECISE_CPU_TIME {
                true => undisturbed(&run).0.min(2.0 * run.cpu.0),
                false => run.wall.0,
            };
            // flagmatrix is larger than an empty program, and too high a figure takes work for none.
            let ceiling = if crate::sys::LINUX { 0.0012 } else { 0.01 };
            Seconds(runs.map(cost).fold(ceiling, f64::min))
        })
    }

    fn explain(
        &mut self,
        workload: &Workload,
        [slow, fast]: [(&Artifact, Option<Seconds>); 2],
        timeout: Duration,
    ) -> Explanation {
        let sources = sources(&self.root, &[slow.0, fast.0]);
        let how = (Purpose::Profile, timeout);
        with_program(&self.runner, workload, slow, how, |slow| {
            with_program(&self.runner, workload, fast, how, |fast| {
                inspect::explain(slow, fast, &sources)
            })
        })
    }
}
