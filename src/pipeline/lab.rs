//! The seam between the engine and the outside, and the events that it reports.

use crate::model::*;
use anyhow::Result;
use std::time::Duration;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// A new step, with the number of parts that it is known to have.
    Began { step: String, parts: Option<usize> },
    /// One of those parts has ended, as these words say.
    PartDone(String),
    /// A round of timing has ended, and this many more are likely.
    Round { done: usize, likely_left: usize },
}

pub trait Lab {
    /// Since the scan began.
    fn elapsed(&self) -> Seconds;

    fn interrupted(&self) -> bool;

    fn tell(&self, event: Event);

    /// One outcome for each recipe. An error ends the scan.
    fn build(
        &mut self,
        target: &Target,
        recipes: &[Recipe],
        limit: Option<Duration>,
    ) -> Result<Vec<Built>>;

    /// The same code, placed differently for each `seed`; or why that can't be done.
    fn relink(&mut self, artifact: &Artifact, seed: u32) -> Result<Artifact>;

    /// One workload for each benchmark case, or the workload itself.
    fn cases(&mut self, workload: &Workload, artifact: &Artifact) -> Result<Vec<Workload>>;

    /// Learns from the baseline which packages later recipes may leave as they are.
    fn prepare_screening(&mut self, workloads: &[&Workload], baseline: &Artifact);

    /// A run whose output is kept.
    fn observe(
        &mut self,
        workload: &Workload,
        artifact: &Artifact,
        timeout: Duration,
    ) -> Result<Observation, Failure>;

    /// A run whose cost counts. An exit status that the workload does not accept is a failure.
    fn time(
        &mut self,
        workload: &Workload,
        artifact: &Artifact,
        timeout: Duration,
    ) -> Result<Sample, Failure>;

    /// The cost of a program that does nothing.
    fn start_up_time(&mut self) -> Seconds;

    /// Profiles the slow and the fast side. Where a side has a time, its profile is scaled to it.
    fn explain(
        &mut self,
        workload: &Workload,
        sides: [(&Artifact, Option<Seconds>); 2],
        timeout: Duration,
    ) -> Explanation;
}
