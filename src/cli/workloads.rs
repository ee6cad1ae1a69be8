//! The workloads that the options and the configuration ask for.

use super::args::{ClockChoice, Options, WorkloadOptions, spell};
use super::config::Config;
use crate::build::cargo::Project;
use crate::model::*;
use crate::pipeline::MAX_WORKLOADS;
use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Package;
use std::path::{Path, absolute};

/// `project` is absent where the user's own command builds in `directory`.
pub fn resolve(
    options: &Options,
    config: &Config,
    project: Option<&Project>,
    directory: &Path,
) -> Result<Vec<Workload>> {
    let typed = &options.workload;
    let mut workloads = Vec::new();
    for entry in entries(options, config)? {
        let is_listed = entry.is_some();
        let in_file = entry.cloned().unwrap_or_default().or(config.defaults.clone());
        // Arguments are often paths, so they are meant from where they were written down.
        let is_written_in_file =
            !in_file.args.is_empty() || in_file.prepare.is_some() || project.is_none();
        let home =
            config.directory.as_deref().filter(|_| is_written_in_file && typed.args.is_empty());
        let own = typed.clone().or(in_file);
        let targets = match project {
            Some(project) => targets(project, &own, &options.path)?,
            None => vec![command_target(&own, directory)?],
        };
        let name = own.name.clone().filter(|_| is_listed || !typed.names_targets());
        for target in &targets {
            let mut workload = workload(target, &own, home)?;
            workload.selector = match name.as_ref().filter(|_| is_listed) {
                Some(name) => spell([("--workload", Some(name.clone()))]),
                None if project.is_some()
                    && (own.names_targets() || own.package.is_some() || is_listed) =>
                {
                    selector(target, own.package.is_some())
                }
                None => Vec::new(),
            };
            workload.selector.extend(typed.how_to_run());
            match &name {
                Some(name) if targets.len() > 1 => {
                    workload.name = format!("{name}/{}", target.name)
                }
                Some(name) => workload.name.clone_from(name),
                None if targets
                    .iter()
                    .any(|other| other.name == target.name && other != target) =>
                {
                    workload.name = format!("{}-{}", target.kind.option(), target.name);
                }
                None => {}
            }
            let is_new = workloads.iter().all(|other: &Workload| other.name != workload.name);
            ensure!(
                is_new,
                "two workloads are called `{}`. Give each its own `name`.",
                workload.name
            );
            workloads.push(workload);
        }
    }
    Ok(workloads)
}

/// The file's workloads, unless the command line names a target of its own.
fn entries<'a>(options: &Options, config: &'a Config) -> Result<Vec<Option<&'a WorkloadOptions>>> {
    let listed = &config.lists.workload;
    ensure!(
        listed.len() <= MAX_WORKLOADS,
        "there are {} workloads, and the limit is {MAX_WORKLOADS}",
        listed.len()
    );
    let named = |name: &String| {
        let entry = listed.iter().find(|entry| entry.name.as_ref() == Some(name));
        let names = listed.iter().filter_map(|entry| entry.name.as_deref());
        entry.map(Some).with_context(|| {
            format!("flagmatrix.toml has no workload `{name}`.{}", did_you_mean(name, names))
        })
    };
    let typed = &options.workload;
    match &options.workload_names[..] {
        [] if listed.is_empty() || typed.names_targets() || typed.package.is_some() => {
            Ok(vec![None])
        }
        [] if listed.len() > 1 && !typed.args.is_empty() => {
            bail!(
                "flagmatrix.toml has several workloads. Say which gets these arguments with \
                 `--workload NAME`."
            )
        }
        [] => Ok(listed.iter().map(Some).collect()),
        names => names.iter().map(named).collect(),
    }
}

fn workload(target: &Target, own: &WorkloadOptions, home: Option<&Path>) -> Result<Workload> {
    let usual = if target.kind.is_harnessed() { Some(&*target.directory) } else { home };
    let cwd = absolute(own.cwd.as_deref().or(usual).unwrap_or(Path::new(".")))?;
    ensure!(cwd.is_dir(), "the workload's directory {} does not exist", cwd.display());
    if let Some(stdin) =
        own.stdin.as_ref().filter(|stdin| own.prepare.is_none() && !stdin.is_file())
    {
        ensure!(stdin.exists(), "the file {} for standard input does not exist", stdin.display());
        ensure!(
            stdin == Path::new("/dev/null"),
            "{} is no plain file, so it can't be read anew for each run. Save the input in one.",
            stdin.display()
        );
    }
    ensure!(
        own.filter.is_none() || target.kind.is_harnessed(),
        "`--filter` selects benchmark cases or tests, and `{}` has neither. Name one with \
         `--bench` or `--test`.",
        target.name
    );
    Ok(Workload {
        args: own.args.clone(),
        filter: own.filter.clone(),
        stdin: own.stdin.as_ref().map(absolute).transpose()?,
        env: own
            .env
            .iter()
            .map(|variable| (variable.name.clone(), variable.value.clone()))
            .collect(),
        prepare: own.prepare.clone(),
        self_timed: own.self_timed.clone(),
        timeout: own.timeout.map(|span| span.0),
        exit_codes: [&[0], &own.exit_code[..]].concat(),
        clock: own.clock.map(|choice| match choice {
            ClockChoice::Wall => Clock::Wall,
            ClockChoice::Cpu => Clock::Cpu,
        }),
        ..Workload::plain(target.clone(), cwd)
    })
}

fn command_target(own: &WorkloadOptions, directory: &Path) -> Result<Target> {
    ensure!(
        !own.names_targets() && own.package.is_none(),
        "packages and targets are cargo's, and can't go with a build command"
    );
    Ok(Target {
        kind: TargetKind::Command,
        name: directory
            .file_name()
            .map_or("program".into(), |name| name.to_string_lossy().into_owned()),
        package: String::new(),
        directory: directory.into(),
        required_features: Vec::new(),
    })
}

fn targets(project: &Project, own: &WorkloadOptions, path: &Path) -> Result<Vec<Target>> {
    let members: Vec<&Package> = project.metadata.packages.iter().collect();
    let packages = match &own.package {
        None => project.default_packages(),
        Some(name) => {
            vec![*members.iter().find(|package| package.name == *name).with_context(|| {
                let names = members.iter().map(|package| package.name.as_str());
                format!("the workspace has no package `{name}`.{}", did_you_mean(name, names))
            })?]
        }
    };
    let targets_of = |packages: &[&Package]| {
        packages.iter().copied().flat_map(Project::targets_of).collect::<Vec<_>>()
    };
    let near = targets_of(&packages);
    let all = if own.package.is_some() { near.clone() } else { targets_of(&members) };
    let menu = |targets: &[Target]| menu(targets, path, members.len() > 1);
    if !own.names_targets() {
        return match obvious(&near, &packages, own.filter.is_some()) {
            Some(target) => Ok(vec![target.clone()]),
            None if near.iter().filter(|target| target.kind == TargetKind::Bin).count() > 1 => {
                bail!("there are several binaries. Choose one:\n{}", menu(&all))
            }
            None => bail!(
                "there is no binary, and no single benchmark or example to time instead. Add \
                 one, or choose:\n{}",
                menu(&all)
            ),
        };
    }

    use TargetKind::*;
    let kinds = [(Bin, &own.bin), (Example, &own.example), (Bench, &own.bench), (Test, &own.test)];
    let named = kinds
        .into_iter()
        .flat_map(|(kind, names)| names.iter().map(move |name| (kind, Some(name))));
    let find = |(kind, name): (TargetKind, Option<&String>)| {
        let among = |targets: &[Target]| {
            let fits = |target: &&Target| {
                target.kind == kind && name.is_none_or(|name| target.name == *name)
            };
            targets.iter().filter(fits).cloned().collect::<Vec<_>>()
        };
        let found =
            Some(among(&near)).filter(|found| !found.is_empty()).unwrap_or_else(|| among(&all));
        let wanted = format!("--{} {}", kind.option(), name.map_or("", String::as_str));
        match &found[..] {
            [target] => Ok(target.clone()),
            [] => bail!("`{}` matches nothing. There are:\n{}", wanted.trim(), menu(&all)),
            several => {
                bail!("`{}` is in several packages. Choose one:\n{}", wanted.trim(), menu(several))
            }
        }
    };
    named.chain(own.lib.then_some((Lib, None))).map(find).collect()
}

/// The one binary; or with none, the one benchmark; or with none, the one example.
/// A filter asks for a benchmark first.
fn obvious<'a>(
    targets: &'a [Target],
    packages: &[&Package],
    has_filter: bool,
) -> Option<&'a Target> {
    let mut kinds = [TargetKind::Bin, TargetKind::Bench, TargetKind::Example];
    if has_filter {
        kinds.swap(0, 1);
    }
    let kind = kinds.into_iter().find(|kind| targets.iter().any(|target| target.kind == *kind))?;
    let only = |fits: &dyn Fn(&Target) -> bool| {
        let mut fitting = targets.iter().filter(|target| target.kind == kind && fits(target));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let is_default_run = |target: &Target| {
        packages
            .iter()
            .any(|p| p.name == target.package && p.default_run.as_ref() == Some(&target.name))
    };
    only(&|_| true)
        .or(only(&is_default_run))
        .or(only(&|target| target.required_features.is_empty()))
}

fn selector(target: &Target, with_package: bool) -> Vec<String> {
    let mut words = spell([("-p", with_package.then(|| target.package.clone()))]);
    words.push(format!("--{}", target.kind.option()));
    words.extend((target.kind != TargetKind::Lib).then(|| target.name.clone()));
    words
}

fn menu(targets: &[Target], path: &Path, with_package: bool) -> String {
    let mut targets = targets.to_vec();
    targets.sort_by_key(|target| target.kind as u8);
    let line = |target: &Target| {
        let words = [path.display().to_string()].into_iter().chain(selector(target, with_package));
        format!("  flagmatrix scan {}", shell_words(words))
    };
    targets.iter().map(line).collect::<Vec<_>>().join("\n")
}
