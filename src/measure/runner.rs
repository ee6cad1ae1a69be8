//! Runs a workload once.

use super::capture::capture;
use super::{figure, harness};
use crate::model::*;
use crate::sys::process::{self, Finished};
use anyhow::{Context, Result, bail};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

const KEPT_STDOUT: u64 = 8 << 20;
const KEPT_STDERR: u64 = 16 << 10;
const START_UP_PROBE: &str = "FLAGMATRIX_START_UP_PROBE";

pub struct Runner {
    /// Where a harness may write.
    pub scratch: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Output is thrown away, unless the time is read from it.
    Time,
    Observe,
    Profile,
}

/// A run with what it printed.
struct Ended {
    finished: Finished,
    exit: Exit,
    stdout: Output,
    stderr: Output,
}

impl Runner {
    /// `padding` bytes of environment move the stack, so that no build keeps a lucky alignment.
    pub fn run(
        &self,
        workload: &Workload,
        artifact: &Artifact,
        purpose: Purpose,
        timeout: Duration,
        padding: usize,
    ) -> Result<(Observation, process::Usage), Failure> {
        let mut command = self.command(workload, artifact)?;
        command.env("FLAGMATRIX_PADDING", "x".repeat(padding));
        match &workload.case {
            Some(case) => {
                let _ = fs::remove_dir_all(&self.scratch);
                harness::ask_for_run(
                    &mut command,
                    case,
                    &self.scratch,
                    purpose == Purpose::Profile,
                );
            }
            None if workload.target.kind == TargetKind::Bench => drop(command.arg("--bench")),
            None => {}
        }
        command
            .args(workload.filter.iter().filter(|_| workload.case.is_none()))
            .args(&workload.args);

        let has_figure = workload.case.is_some() || workload.self_timed.is_some();
        let ended = execute(command, timeout, purpose, has_figure)?;
        let Ended { finished: Finished { wall, usage, .. }, exit, stdout, stderr } = ended;
        let accepted = matches!(exit, Exit::Code(code) if workload.exit_codes.contains(&code));
        let stderr = stderr.text();
        let figure = match (&workload.case, &workload.self_timed) {
            _ if !accepted => Ok(None),
            (_, Some(pattern)) => {
                figure::self_timed(pattern, &format!("{stderr}\n{}", stdout.text())).map(Some)
            }
            (Some(case), None) => harness::read(case, &stdout.text(), &self.scratch)
                .map(|seconds| Some((seconds, Clock::Iteration)))
                .ok_or_else(|| "the harness reported no time for this case".to_owned()),
            (None, None) => Ok(None),
        };
        let figure = figure.map_err(|detail| Failure::new(Status::RunFailed, detail))?;
        let cpu = usage.cpu();
        let sample = Sample { wall, cpu, runnable: usage.runnable, figure };
        let peak_memory = usage.peak_memory;
        Ok((Observation { exit, accepted, stdout, stderr, sample, peak_memory }, usage))
    }

    pub fn prepare(&self, workload: &Workload, timeout: Duration) -> Result<(), Failure> {
        let Some(prepare) = &workload.prepare else { return Ok(()) };
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(prepare).current_dir(&workload.cwd).envs(workload.env.iter().cloned());
        shell.stdin(Stdio::null());
        let failed =
            |what: &str| Failure::new(Status::RunFailed, format!("`--prepare` failed: {what}"));
        match execute(shell, timeout, Purpose::Time, true) {
            Ok(Ended { exit: Exit::Code(0), .. }) => Ok(()),
            Ok(ended) => Err(failed(format!("{}. {}", ended.exit, ended.stderr.text()).trim())),
            Err(failure) if failure.is_out_of_time() => Err(failure),
            Err(failure) => Err(failed(&failure.detail)),
        }
    }

    /// One workload for each benchmark case, or the workload itself where no harness has cases.
    pub fn cases(
        &self,
        workload: &Workload,
        artifact: &Artifact,
        timeout: Duration,
    ) -> Result<Vec<Workload>> {
        let may_have_cases = matches!(workload.target.kind, TargetKind::Bench | TargetKind::Lib);
        let harness =
            if may_have_cases { harness::detect(&fs::read(&artifact.binary)?) } else { None };
        let Some(mut harness) = harness else { return Ok(vec![workload.clone()]) };
        let list = |harness| {
            let mut command = self.command(workload, artifact)?;
            harness::ask_for_list(&mut command, harness, &self.scratch);
            execute(command, timeout, Purpose::Time, true)
        };
        let mut listing = list(harness);
        if harness == Harness::Criterion && listing.as_ref().is_ok_and(|l| l.exit != Exit::Code(0))
        {
            harness = Harness::OldCriterion;
            listing = list(harness);
        }
        let name = &workload.target.name;
        let listing = listing.map_err(|failure| anyhow::anyhow!(failure.detail));
        let listing = listing.with_context(|| format!("could not list the cases of `{name}`"))?;
        if listing.exit != Exit::Code(0) {
            bail!(
                "listing the cases of `{name}` ended with {}:\n{}",
                listing.exit,
                listing.stderr.text()
            );
        }
        let ids = harness::listed(&listing.stdout.text());
        if ids.is_empty() && workload.target.kind == TargetKind::Lib {
            return Ok(vec![workload.clone()]);
        }
        let case = |id: String| Workload {
            name: format!("{}/{id}", workload.name),
            case: Some(Case { harness, id }),
            ..workload.clone()
        };
        Ok(ids.into_iter().map(case).collect())
    }

    fn command(&self, workload: &Workload, artifact: &Artifact) -> Result<Command, Failure> {
        let mut command = Command::new(&artifact.launch[0]);
        command.args(&artifact.launch[1..]).current_dir(&workload.cwd);
        command.envs(artifact.env.iter().cloned()).envs(workload.env.iter().cloned());
        match &workload.stdin {
            Some(path) => command.stdin(File::open(path).map_err(|error| {
                Failure::new(
                    Status::RunFailed,
                    format!("could not open {}: {error}", path.display()),
                )
            })?),
            None => command.stdin(Stdio::null()),
        };
        Ok(command)
    }
}

fn execute(
    mut command: Command,
    timeout: Duration,
    purpose: Purpose,
    reads_output: bool,
) -> Result<Ended, Failure> {
    let keeps_output = reads_output || purpose == Purpose::Observe;
    let stream = || if keeps_output { Stdio::piped() } else { Stdio::null() };
    command.stdout(stream()).stderr(stream());
    let outcome = thread::scope(|scope| {
        let (finished, stdout, stderr, memory) = process::without_strays(|| {
            let mut running = process::spawn(&mut command, Some(timeout))?;
            let stdout =
                running.child.stdout.take().map(|pipe| scope.spawn(|| capture(pipe, KEPT_STDOUT)));
            let stderr =
                running.child.stderr.take().map(|pipe| scope.spawn(|| capture(pipe, KEPT_STDERR)));
            let (pid, (_until_done, done)) = (running.child.id(), mpsc::channel());
            let memory = (purpose == Purpose::Observe)
                .then(|| scope.spawn(move || watch_memory(pid, &done)));
            io::Result::Ok((running.wait()?, stdout, stderr, memory))
        })?;
        let [stdout, stderr] = [stdout, stderr].map(|reader| match reader {
            Some(reader) => reader.join().expect("reading does not panic"),
            None => Ok(Output::default()),
        });
        let mut finished = finished;
        let seen = memory.and_then(|watcher| watcher.join().ok()?);
        finished.usage.peak_memory = finished.usage.peak_memory.or(seen);
        io::Result::Ok((finished, stdout?, stderr?))
    });
    let program =
        std::path::Path::new(command.get_program()).file_name().unwrap_or_default().display();
    let (finished, stdout, stderr) = outcome.map_err(|error| {
        Failure::new(Status::RunFailed, format!("could not run `{program}`: {error}"))
    })?;
    match finished.exit {
        Some(exit) => Ok(Ended { finished, exit, stdout, stderr }),
        None if process::interrupted() => Err(Failure::out_of_time()),
        None => Err(Failure::new(
            Status::TimedOut,
            format!("still running after {}; `--timeout` raises the limit", Seconds::from(timeout)),
        )),
    }
}

/// The kernel's figure at exit is useless for a program smaller than flagmatrix itself.
fn watch_memory(pid: u32, done: &mpsc::Receiver<()>) -> Option<Bytes> {
    let mut peak = None;
    while done.recv_timeout(Duration::from_millis(2)) == Err(RecvTimeoutError::Timeout) {
        peak = process::peak_memory_so_far(pid).or(peak);
    }
    peak
}

/// Whether this process was started only to be timed by `start_up_time`.
pub fn is_start_up_probe() -> bool {
    std::env::var_os(START_UP_PROBE).is_some()
}

/// The cost of a Rust program that does nothing.
pub fn start_up_time() -> io::Result<Sample> {
    let mut command = Command::new(std::env::current_exe()?);
    let Finished { wall, usage, .. } = process::run(command.env(START_UP_PROBE, "1"), None)?;
    let cpu = usage.cpu();
    Ok(Sample { wall, cpu, runnable: usage.runnable, figure: None })
}
