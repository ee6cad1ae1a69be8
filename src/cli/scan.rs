//! Runs `scan`, `explain` or `compare` on this machine, and publishes the result.

use super::Fault;
use super::args::{Format, Options};
use super::output::{self, print, say};
use super::progress::Progress;
use super::setup::{self, Setup, Task};
use crate::analysis::policy::{ExitStatus, exit_status};
use crate::build::cargo::{CargoBuilder, CargoOptions, Project};
use crate::build::git::Repository;
use crate::build::{Builder, CommandBuilder, Store};
use crate::model::*;
use crate::pipeline::{self, Host, Outcome};
use crate::report::{self, ReportDir};
use crate::sys::{machine, process, watchdog};
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::time::Instant;

pub fn run(mut options: Box<Options>, task: Task) -> Result<ExitStatus, Fault> {
    let began = Instant::now();
    process::catch_interruptions().context("could not catch Ctrl-C")?;
    let mut setup = setup::prepare(&mut options, &task)?;
    let base = match &task {
        Task::Compare { base } => {
            let repository = Repository::around(&setup.directory)?;
            Some((repository.resolve(base)?, repository))
        }
        _ => None,
    };
    if options.dry_run {
        dry_run(&setup, options.format);
        return Ok(ExitStatus::Clean);
    }

    let could_not_measure = |error| Fault { status: ExitStatus::CouldNotMeasure, error };
    let named_out = setup.general.out.as_deref().map(ReportDir::open).transpose()?;
    let target_directory = setup::target_directory(setup.project.as_ref(), &setup.directory);
    let store =
        Store::open(&target_directory, || say("waiting for another scan of this project to end"));
    let store = store.map_err(could_not_measure)?;
    let out = named_out.map_or_else(|| ReportDir::open(&store.root().join("report")), Ok)?;

    let mut outcome =
        measure(&mut setup, &store, base.as_ref(), began).map_err(could_not_measure)?;
    describe(&mut outcome.result, &setup);
    shorten_paths(&mut outcome, &setup);
    outcome.result.base = base.map(|(revision, _)| revision);
    output::publish(&outcome.result, &outcome.logs, &out, options.format)
        .map_err(could_not_measure)?;
    Ok(if outcome.usage_error { ExitStatus::Usage } else { exit_status(&outcome.result) })
}

fn measure(
    setup: &mut Setup,
    store: &Store,
    base: Option<&(BaseRevision, Repository)>,
    began: Instant,
) -> Result<Outcome> {
    watchdog::start().context("could not start a second flagmatrix process")?;
    // Cargo merges the configuration of all folders above a crate, so such a base goes elsewhere.
    let is_configured = |(_, repository): &&(BaseRevision, Repository)| {
        setup.project.is_some() && repository.configures(store)
    };
    let store_apart = base.filter(is_configured).map(|_| store_in_cache(setup, store));
    let store_apart = store_apart.transpose()?.flatten();
    let check_out = |(revision, repository): &(BaseRevision, Repository)| {
        let manifests = setup.project.as_ref().map(Project::manifests).unwrap_or_default();
        let manifest_directory =
            setup.project.as_ref().and_then(|_| Project::manifest_directory(&setup.directory));
        repository.check_out(
            &revision.commit,
            manifest_directory.unwrap_or(&setup.directory),
            &manifests,
            store_apart.as_ref().unwrap_or(store),
        )
    };
    let base_directory = base.map(check_out).transpose().context("could not check the base out")?;
    let base_project = base_project(setup, base_directory.as_ref())?;

    let (request, general) = (&setup.request, &setup.general);
    let (builder, root): (Box<dyn Builder>, _) = match &setup.project {
        None => (
            Box::new(CommandBuilder::new(store, setup.directory.clone(), base_directory)),
            &*setup.directory,
        ),
        Some(project) => {
            let options = CargoOptions {
                features: general.features.clone(),
                all_features: general.all_features,
                no_default_features: general.no_default_features,
                locked: general.locked,
                offline: general.offline,
            };
            let baseline = CargoCell::bare(&setup.profile);
            (
                Box::new(
                    CargoBuilder::new(store, project, base_project.as_ref(), options, baseline)?
                        .explaining(request.explain),
                ),
                project.root(),
            )
        }
    };
    let progress = Progress::new();
    let listener = |event| progress.show(event);
    let mut host = Host::new(builder, store, root.into(), (began, request.seed), &listener)?;
    Ok(pipeline::run(request, &mut host))
}

/// The project's second store, which lies outside the repository and which `clean` knows.
/// Absent where that is the one in use.
fn store_in_cache(setup: &Setup, in_use: &Store) -> Result<Option<Store>> {
    let target_directory = setup::target_directory(setup.project.as_ref(), &setup.directory);
    let [_, in_cache] = Store::places(&target_directory);
    let parent = in_cache.parent().filter(|_| in_cache != in_use.root());
    parent.map(|parent| Store::open(parent, || ())).transpose()
}

/// Loads the base's own manifests, and notes which targets they lack.
fn base_project(setup: &mut Setup, directory: Option<&PathBuf>) -> Result<Option<Project>> {
    let Some(directory) = directory else { return Ok(None) };
    let has_crate = setup.project.is_some() && directory.join("Cargo.toml").is_file();
    let project = has_crate
        .then(|| Project::load(directory))
        .transpose()
        .context("the base does not build")?;
    let packages = project.iter().flat_map(|project| &project.metadata.packages);
    let present: Vec<_> = packages.flat_map(Project::targets_of).collect();
    let is_absent = |target: &Target| match target.kind {
        TargetKind::Command => !directory.is_dir(),
        _ => !present.iter().any(|old| {
            (old.kind, &old.name, &old.package) == (target.kind, &target.name, &target.package)
        }),
    };
    let targets = setup.request.workloads.iter().map(|workload| workload.target.clone());
    setup.request.absent_on_base = targets.filter(is_absent).collect();
    Ok(project)
}

/// Reports get pasted into public places, and messages of compilers and programs hold paths.
fn shorten_paths(Outcome { result, logs, .. }: &mut Outcome, setup: &Setup) {
    let root = setup.project.as_ref().map_or(&*setup.directory, Project::root);
    let places = [(Some(root.to_owned()), "."), (std::env::home_dir(), "~")];
    let findings = result.findings.iter_mut().chain(&mut result.fixed);
    let differences = findings.filter_map(|finding| finding.difference.as_mut());
    let texts = (differences.flat_map(|found| found.values.iter_mut().chain(&mut found.message)))
        .chain(result.measurements.iter_mut().filter_map(|row| row.detail.as_mut()))
        .chain(result.errors.iter_mut().chain(&mut result.notes))
        .chain(logs.iter_mut().map(|(_, text)| text));
    for text in texts {
        for (place, short) in &places {
            if let Some(place) = place.as_ref().filter(|place| place.parent().is_some()) {
                for end in ['/', ')'] {
                    *text = text
                        .replace(&format!("{}{end}", place.display()), &format!("{short}{end}"));
                }
            }
        }
    }
}

fn describe(result: &mut ScanResult, setup: &Setup) {
    let packages: Vec<_> =
        setup.request.workloads.iter().map(|workload| &workload.target.package).collect();
    result.subject = match packages[0] {
        only if !only.is_empty() && packages.iter().all(|other| *other == only) => only.clone(),
        _ => setup.directory.file_name().unwrap_or_default().to_string_lossy().into_owned(),
    };
    result.machine = Machine {
        cpu: machine::cpu_name(),
        cores: machine::cores(),
        os: machine::os(),
        toolchain: setup.project.iter().map(|project| project.toolchain().description()).collect(),
        flagmatrix: env!("CARGO_PKG_VERSION").into(),
    };
}

fn dry_run(setup: &Setup, format: Format) {
    let request = &setup.request;
    if format == Format::Json {
        let mut result = ScanResult { complete: false, ..request.empty_result() };
        result.workloads = request.workloads.iter().map(Workload::untimed_record).collect();
        describe(&mut result, setup);
        return print(&report::json(&result));
    }
    let mut lines = vec![format!("cells: {}", request.cells.len())];
    lines.extend(request.cells.iter().enumerate().map(|(at, planned)| {
        format!("  {}{}", planned.cell, if at == 0 { "  (baseline)" } else { "" })
    }));
    lines.push(format!("workloads: {}", request.workloads.len()));
    lines.extend(request.workloads.iter().map(|workload| {
        let cases = if workload.target.kind == TargetKind::Bench {
            "  (its cases are listed once it is built)"
        } else {
            ""
        };
        format!("  {}: {}{cases}", workload.name, workload.command())
    }));
    print(&report::plain(&lines.join("\n")));
}
