//! `flagmatrix github`: the steps of `action.yml`.

use super::args::{Cli, Command, Format, GithubStep, Job, Options};
use super::output::{self, print, say};
use super::setup::{self, Task};
use super::{Fault, scan};
use crate::analysis::policy::{ExitStatus, exit_status};
use crate::build::Store;
use crate::build::cargo::Project;
use crate::build::git::Repository;
use crate::github::{self, Api, Comment, Event, Refusal};
use crate::model::{FORMAT, Machine, ScanResult};
use crate::report::{self, ReportDir};
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use std::path::{Path, PathBuf};

const RESULT: &str = "result.json";

pub fn run(step: GithubStep) -> Result<ExitStatus> {
    match step {
        GithubStep::Plan { job } => plan(&job),
        GithubStep::Measure { job, base, merge, out } => measure(&job, &base, &merge, &out),
        GithubStep::Publish { job, comment, result } => publish(&job, comment, &result),
    }?;
    // The verdict is an output. It fails the job in a last step, once the report is out.
    Ok(ExitStatus::Clean)
}

/// Names the artifact and the cache. Mistakes in the inputs are left for `measure` to report.
fn plan(job: &Job) -> Result<()> {
    let shard = options(job).ok().and_then(|options| options.general.shard);
    let part = shard.map(|shard| format!("-shard-{}-of-{}", shard.index, shard.count));
    let name = format!("{}{}", job.name, part.unwrap_or_default());
    let artifact = name.replace(|c: char| !c.is_alphanumeric() && !"._".contains(c), "-");
    github::set_outputs(&[("artifact", artifact.clone())])?;

    let Ok(project) = setup::directory_of(&job.directory()).and_then(|at| Project::load(&at))
    else {
        return Ok(());
    };
    let [store, _] = Store::places(&setup::target_directory(Some(&project), &project.directory));
    let lock_file = std::fs::read(project.root().join("Cargo.lock")).unwrap_or_default();
    let setup = [&*artifact, &job.path, &job.args, project.toolchain().description()];
    let [key, prefix] = github::cache_keys(&setup, &lock_file);
    let builds = store.join("cells").display().to_string();
    github::set_outputs(&[("builds", builds), ("key", key), ("key-prefix", prefix)])
}

/// Leaves a report in `out` whatever goes wrong, so that the reason reaches the pull request.
fn measure(job: &Job, base: &str, merge: &str, out: &Path) -> Result<()> {
    let file = out.join(RESULT);
    let outcome = match merge {
        "" => scan_or_compare(job, base, out),
        folder => merge_shards(Path::new(folder), out)
            .map_err(|error| Fault { status: ExitStatus::CouldNotMeasure, error }),
    };
    let status = match outcome {
        Ok(status) => status,
        Err(Fault { status, error }) => {
            let result = ScanResult {
                format: FORMAT,
                subject: job.name.clone(),
                shard: options(job).ok().and_then(|options| options.general.shard),
                machine: Machine {
                    flagmatrix: env!("CARGO_PKG_VERSION").into(),
                    ..Machine::default()
                },
                errors: vec![format!("{error:#}")],
                ..ScanResult::default()
            };
            output::publish(&result, &[], &ReportDir::open(out)?, Format::Human)?;
            status
        }
    };
    let result = report::load(&file)?;
    let failing = result.findings.iter().filter(|finding| finding.fails).count();
    github::set_outputs(&[
        ("exit-code", (status as u8).to_string()),
        ("findings", result.findings.len().to_string()),
        ("failing", failing.to_string()),
        ("report", out.display().to_string()),
        ("result", file.display().to_string()),
    ])
}

fn scan_or_compare(job: &Job, base: &str, out: &Path) -> Result<ExitStatus, Fault> {
    let mut options = options(job)?;
    options.general.out = Some(out.into());
    let base = match base {
        "" => Event::of_job()?.base(&setup::directory_of(&options.path)?)?,
        named => Some(named.to_owned()),
    };
    scan::run(options, base.map_or(Task::Scan, |base| Task::Compare { base }))
}

/// The `args` input is split into words as a shell would, but nothing in it is expanded or run.
fn options(job: &Job) -> Result<Box<Options>> {
    let words = shlex::split(&job.args).context("the `args` input has an unclosed quote")?;
    let line = ["flagmatrix", "scan"].map(String::from).into_iter().chain(words);
    let parsed = Cli::try_parse_from(line).map_err(|error| {
        anyhow!("in the `args` input: {}", error.to_string().trim_start_matches("error: ").trim())
    })?;
    let Command::Scan { mut options } = parsed.command else { bail!("`args` names no scan") };
    ensure!(options.path == Path::new("."), "give the crate as the `path` input, not in `args`");
    ensure!(!options.dry_run, "`--dry-run` measures nothing, so the Action does not take it");
    options.path = job.directory();
    Ok(options)
}

fn merge_shards(folder: &Path, out: &Path) -> Result<ExitStatus> {
    let entries = walkdir::WalkDir::new(folder).max_depth(2).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_name() == RESULT);
    let results = files.map(|file| report::load(file.path())).collect::<Result<Vec<_>>>()?;
    ensure!(!results.is_empty(), "no shard left a {RESULT} in {}", folder.display());
    // A shard that never got to a scan has nothing to merge but its reason.
    if let Some(failed) = results.iter().find(|r| r.cells.is_empty() && !r.errors.is_empty()) {
        bail!("a shard failed: {}", failed.errors.join(" "));
    }
    let result = report::merge(results)?;
    output::publish(&result, &[], &ReportDir::open(out)?, Format::Human)?;
    Ok(exit_status(&result))
}

fn publish(job: &Job, wants_comment: bool, file: &Path) -> Result<()> {
    let result = report::load(file)?;
    let link =
        |run| format!("\nThe plots and the HTML report are an artifact of [the run]({run}).\n");
    let footer = github::run_address().map(link).unwrap_or_default();
    github::append_summary(&(report::markdown(&result, report::SUMMARY_LIMIT) + &footer))?;
    // The job that merges the shards speaks for them all.
    if result.shard.is_some() {
        return Ok(());
    }
    let prefix = workspace_in_repository(&job.directory()).unwrap_or_default();
    print(&report::annotations(&result, &prefix.to_string_lossy()));

    let event = Event::of_job()?;
    let Some((repository, pull)) = event.pull_request().filter(|_| wants_comment) else {
        return Ok(());
    };
    let comment = Comment::new(&job.name, &result, &footer);
    match Api::of_job().and_then(|api| comment.deliver(&api, repository, pull)) {
        Ok(done) => say(done),
        Err(error) if error.downcast_ref::<Refusal>().is_some_and(|r| r.status == 403) => print(
            "::notice::No comment was written: the token is read-only, as on a fork, or the job \
             lacks `pull-requests: write`. The report is in the job summary.",
        ),
        Err(error) => {
            say(&format!("{error:#}"));
            print("::warning::The comment could not be written. The report is in the job summary.");
        }
    }
    Ok(())
}

/// Locations in a result start at the workspace, and annotations at the repository.
fn workspace_in_repository(path: &Path) -> Result<PathBuf> {
    let directory = setup::directory_of(path)?;
    let workspace = Project::metadata(&directory).map(|found| found.workspace_root.into());
    let workspace = std::fs::canonicalize(workspace.unwrap_or(directory.clone()))?;
    Ok(workspace.strip_prefix(Repository::around(&directory)?.root())?.into())
}
