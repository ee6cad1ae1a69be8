//! Options and configuration into a request for the engine. Nothing is built or written here.

use super::args::{GeneralOptions, Options, spell};
use super::cells::CellReader;
use super::config::{self, Config};
use super::workloads;
use crate::analysis::policy::{Accepted, Policy};
use crate::build::cargo::Project;
use crate::model::*;
use crate::pipeline::Request;
use crate::plan::{PlannedCell, Space};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

const DEFAULT_THRESHOLD: f64 = 10.0;

pub enum Task {
    Scan,
    Explain { slow: String, fast: String },
    Compare { base: String },
}

pub struct Setup {
    pub request: Request,
    pub general: GeneralOptions,
    pub directory: PathBuf,
    /// Absent where the user's own command builds.
    pub project: Option<Project>,
    /// The profile that the user ships.
    pub profile: String,
}

/// The directory that `path` names, which may be a manifest.
pub fn directory_of(path: &Path) -> Result<PathBuf> {
    let real = std::fs::canonicalize(path)
        .with_context(|| format!("there is nothing at {}", path.display()))?;
    let is_manifest = real.is_file() && real.ends_with("Cargo.toml");
    ensure!(
        real.is_dir() || is_manifest,
        "{} is not a directory. Arguments for the workload go after `--`.",
        path.display()
    );
    Ok(real.parent().filter(|_| is_manifest).unwrap_or(&real).to_owned())
}

/// Where the builds of `directory` go, by way of `flagmatrix/` inside it.
pub fn target_directory(project: Option<&Project>, directory: &Path) -> PathBuf {
    project.map_or(directory.join("target"), |project| {
        project.metadata.target_directory.clone().into()
    })
}

pub fn load_config(named: Option<&Path>, directory: &Path) -> Result<Config> {
    let homes = [Some(directory), Project::manifest_directory(directory)].into_iter().flatten();
    let found = homes.map(|home| home.join(config::FILE_NAME)).find(|file| file.is_file());
    match named.map(Path::to_owned).or(found) {
        Some(file) => Config::load(&file),
        None => Ok(Config::default()),
    }
}

pub fn prepare(options: &mut Options, task: &Task) -> Result<Setup> {
    let directory = directory_of(&options.path)?;
    let mut config = load_config(options.config.as_deref(), &directory)?;
    let mut repeat = vec![options.path.display().to_string()];
    repeat.extend(spell([(
        "--config",
        options.config.as_ref().map(|path| path.display().to_string()),
    )]));
    repeat.extend(options.general.how_to_build());
    // Which of the two names the matrix decides where its path is meant from.
    let matrices = (options.general.matrix.take(), config.general.matrix.take());
    let general = std::mem::take(&mut options.general).or(std::mem::take(&mut config.general));
    (options.general.matrix, config.general.matrix) = matrices;

    let reader = CellReader::new(&general, &config.matrix)?;
    let (mut project, profile) = match &reader {
        CellReader::Cargo { baseline } => (Some(Project::load(&directory)?), baseline.clone()),
        CellReader::Command { .. } => (None, String::new()),
    };
    let space = project.as_ref().map_or_else(Space::default, |project| project.space.clone());
    let tidy = |text: &str| space.tidy(&reader.cell(text)?);
    let workloads = workloads::resolve(options, &config, project.as_ref(), &directory)?;
    let shipped = project.as_ref().map(|_| tidy(&profile)).transpose()?;
    let has_matrix =
        options.general.matrix.is_some() || !options.axis.is_empty() || !options.cell.is_empty();
    let cells = match task {
        Task::Explain { slow, fast } => {
            ensure!(
                !has_matrix,
                "`explain` takes two cells, as `--slow` and `--fast`. For a matrix use `scan`."
            );
            pair(&space, [tidy(slow)?, tidy(fast)?], shipped.as_ref())
        }
        _ => reader.plan(
            options,
            &config,
            &space,
            workloads.iter().any(|w| !w.target.kind.is_harnessed()),
        )?,
    };
    let id = |text: &String| {
        if project.is_some() { tidy(text).map(|cell| cell.to_string()) } else { Ok(text.clone()) }
    };
    let declared =
        config.lists.expect.iter().map(|expect| Ok([id(&expect.fast)?, id(&expect.slow)?]));
    let declared = declared.collect::<Result<Vec<_>>>().context("in [[expect]]")?;
    // Cells from the command line may leave out those that the file speaks of.
    if project.is_none() && !has_matrix && !matches!(task, Task::Explain { .. }) {
        check_are_planned(declared.as_flattened(), &cells).context("in [[expect]]")?;
    }
    let accepted = |accept: &config::Accept| {
        let key = |text: &String| {
            if project.is_some() {
                Key::parse(text).map(|key| key.to_string())
            } else {
                Ok(text.clone())
            }
        };
        Ok(Accepted {
            kind: accept.kind,
            workload: accept.workload.clone(),
            cell: accept.cell.as_ref().map(id).transpose()?,
            cause: accept.cause.iter().map(key).collect::<Result<_>>()?,
            reason: accept.reason.clone(),
        })
    };
    let accepted =
        config.lists.accept.iter().map(accepted).collect::<Result<_>>().context("in [[accept]]")?;
    let fail_on = (!general.fail_on.is_empty())
        .then(|| general.fail_on.iter().filter_map(|kind| kind.0).collect());
    if let Some(project) = &mut project {
        project.add_toolchains(cells.iter().map(|planned| &planned.cell))?;
    }

    let (mode, base_name) = match task {
        Task::Scan => (Mode::Scan, String::new()),
        Task::Explain { .. } => (Mode::Explain, String::new()),
        Task::Compare { base } => (Mode::Compare, base.clone()),
    };
    let request = Request {
        space: Space {
            declared,
            ..project.as_ref().map_or(space, |project| project.space.clone())
        },
        ships_first_cell: shipped.as_ref() == Some(&cells[0].cell),
        absent_on_base: Vec::new(),
        threshold: general.threshold.map_or(DEFAULT_THRESHOLD, |percent| percent.0),
        budget: general.budget.map(|span| span.0.into()),
        explain: !general.no_explain,
        screen: !general.exact && mode == Mode::Scan,
        shard: general.shard,
        // Small enough for every JSON reader to keep it exact.
        seed: general.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        policy: Policy { fail_on, accepted },
        mode,
        cells,
        workloads,
        repeat,
        base_name,
    };
    Ok(Setup { request, general, directory, project, profile })
}

fn check_are_planned(names: &[String], cells: &[PlannedCell]) -> Result<()> {
    let ids: Vec<_> = cells.iter().map(|planned| planned.cell.to_string()).collect();
    let known = || ids.iter().flat_map(|id| id.split(':').take(1));
    for name in names {
        let is_known = ids.contains(name) || known().any(|known| known == name);
        ensure!(is_known, "there is no cell `{name}`.{}", did_you_mean(name, known()));
    }
    Ok(())
}

/// The cell nearer to what the user ships comes first.
fn pair(space: &Space, cells: [Cell; 2], shipped: Option<&Cell>) -> Vec<PlannedCell> {
    let mut cells = cells.to_vec();
    cells.dedup();
    cells.sort_by_key(|cell| shipped.map(|shipped| space.distance(shipped, cell)));
    cells.into_iter().map(|cell| PlannedCell { cell, matters: true }).collect()
}
