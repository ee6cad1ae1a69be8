//! A machine made of numbers: builds are instant, and a run takes what the test says, times noise.

use crate::noise::Noise;
use flagmatrix::model::*;
use flagmatrix::pipeline::{self, Event, Lab, Request};
use flagmatrix::plan::{PlannedCell, Profiles, Space};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub const BASE_TIME: f64 = 0.05;
const BUILD_TIME: f64 = 2.0;

/// A build, as the test's program sees it.
pub struct Build<'a> {
    settings: &'a Settings,
    pub revision: Revision,
    pub fidelity: Fidelity,
}

impl Build<'_> {
    pub fn has(&self, setting: &str) -> bool {
        let (key, value) = setting.split_once('=').unwrap();
        self.settings.get(&Key::parse(key).unwrap()).is_some_and(|own| own == value)
    }
}

pub struct Simulated<'a> {
    space: Space,
    /// The time of a build, relative to `BASE_TIME`.
    program: &'a dyn Fn(&Build) -> f64,
    /// An unlucky link is slower by this factor.
    pub placement: f64,
    /// The chance that a link of a build is unlucky.
    pub odds: &'a dyn Fn(&Build) -> f64,
    /// Whether builds that take the same time have the same machine code.
    pub equal_times_are_twins: bool,
    noise: Noise,
    random: fastrand::Rng,
    /// The code's time, its odds, and this link's factor, by binary.
    binaries: HashMap<PathBuf, (f64, f64, f64)>,
    now: f64,
}

pub fn request(cells: &[&str], seed: u64) -> Request {
    let space = Space { profiles: Profiles::new("x86-64", Settings::new()), ..Space::default() };
    let cell = |text: &&str| PlannedCell {
        cell: Cell::Cargo(CargoCell::parse(text, "release").unwrap()),
        matters: true,
    };
    let target = Target {
        kind: TargetKind::Bin,
        name: "app".into(),
        package: "app".into(),
        directory: PathBuf::new(),
        required_features: Vec::new(),
    };
    Request {
        cells: ["release"].iter().chain(cells).map(cell).collect(),
        workloads: vec![Workload::plain(target, PathBuf::new())],
        threshold: 10.0,
        space,
        seed,
        ..Request::default()
    }
}

impl<'a> Simulated<'a> {
    pub fn new(request: &Request, noise: Noise, program: &'a dyn Fn(&Build) -> f64) -> Self {
        Simulated {
            space: request.space.clone(),
            placement: 1.0,
            odds: &|_| 0.5,
            equal_times_are_twins: false,
            random: fastrand::Rng::with_seed(!request.seed),
            binaries: HashMap::new(),
            now: 0.0,
            program,
            noise,
        }
    }

    pub fn scan(&mut self, request: &Request) -> ScanResult {
        pipeline::run(request, self).result
    }

    fn link(&mut self, (time, odds): (f64, f64), seed: u32, fidelity: Fidelity) -> Artifact {
        let number = self.binaries.len() as u64;
        let binary = PathBuf::from(number.to_string());
        let digest = if self.equal_times_are_twins { time.to_bits() } else { number };
        let placement =
            if f64::from(seed) < odds * f64::from(u32::MAX) { self.placement } else { 1.0 };
        self.binaries.insert(binary.clone(), (time, odds, placement));
        Artifact { binary, digest, fidelity, ..Artifact::default() }
    }

    fn run(&mut self, artifact: &Artifact, factor: f64) -> Sample {
        let (time, _, placement) = self.binaries[&artifact.binary];
        let wall = Seconds(time * placement * factor * self.noise.next(&mut self.random));
        self.now += wall.0;

        Sample { wall, cpu: wall, runnable: Some(wall), figure: None }
    }
}

impl Lab for Simulated<'_> {
    fn elapsed(&self) -> Seconds {
        Seconds(self.now)
    }

    fn interrupted(&self) -> bool {
        false
    }

    fn tell(&self, _: Event) {}

    fn build(
        &mut self,
        _: &Target,
        recipes: &[Recipe],
        limit: Option<Duration>,
    ) -> anyhow::Result<Vec<Built>> {
        let deadline = limit.map_or(f64::INFINITY, |limit| self.now + limit.as_secs_f64());
        let build = |&Recipe { ref cell, revision, fidelity }: &Recipe| {
            let Cell::Cargo(cell) = cell else { unreachable!() };
            self.now = (self.now + BUILD_TIME).min(deadline);
            if self.now >= deadline {
                return Err(Failure::out_of_time());
            }
            let settings = &self.space.profiles.effective(cell);
            let build = Build { settings, revision, fidelity };
            let (code, seed) =
                ((BASE_TIME * (self.program)(&build), (self.odds)(&build)), self.random.u32(..));
            Ok(Arc::new(self.link(code, seed, fidelity)))
        };
        Ok(recipes.iter().map(build).collect())
    }

    fn relink(&mut self, artifact: &Artifact, seed: u32) -> anyhow::Result<Artifact> {
        let (time, odds, _) = self.binaries[&artifact.binary];
        Ok(self.link((time, odds), seed, artifact.fidelity))
    }

    fn cases(&mut self, workload: &Workload, _: &Artifact) -> anyhow::Result<Vec<Workload>> {
        Ok(vec![workload.clone()])
    }

    fn prepare_screening(&mut self, _: &[&Workload], _: &Artifact) {}

    /// The first run of a binary is slow, as it is with cold caches.
    fn observe(
        &mut self,
        _: &Workload,
        artifact: &Artifact,
        _: Duration,
    ) -> Result<Observation, Failure> {
        let (exit, stdout, stderr) = (Exit::Code(0), Output::default(), String::new());
        let coldness = 1.0 + self.random.f64();
        let sample = self.run(artifact, coldness);
        Ok(Observation { exit, accepted: true, stdout, stderr, sample, peak_memory: None })
    }

    fn time(&mut self, _: &Workload, artifact: &Artifact, _: Duration) -> Result<Sample, Failure> {
        Ok(self.run(artifact, 1.0))
    }

    fn start_up_time(&mut self) -> Seconds {
        Seconds(0.0006)
    }

    fn explain(
        &mut self,
        _: &Workload,
        _: [(&Artifact, Option<Seconds>); 2],
        _: Duration,
    ) -> Explanation {
        Explanation::default()
    }
}
