//! The cells that the options and the configuration ask for.

use super::args::{GeneralOptions, Options};
use super::config::{CellTable, Config, MatrixFile, Source};
use super::values::texts;
use crate::model::*;
use crate::plan::{Axis, Matrix, Origin, PRESETS, PlannedCell, Space};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;

/// A program would take these for arguments.
const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&&", ";", "<", ">", ">>", "2>&1"];

/// Reads cells for cargo, or for the user's own commands.
pub enum CellReader {
    Cargo { baseline: String },
    Command { build: Option<String>, run: Option<String>, declared: Vec<CommandCell> },
}

impl CellReader {
    pub fn new(general: &GeneralOptions, config: &MatrixFile) -> Result<CellReader> {
        let has_commands = config.cells.iter().any(|cell| cell.get_ref().is_table());
        if general.build.is_none() && general.run.is_none() && !has_commands {
            let profile = general.profile.as_deref().unwrap_or("release");
            return Ok(CellReader::Cargo {
                baseline: if profile == "debug" { "dev" } else { profile }.into(),
            });
        }
        let (build, run) = (general.build.clone(), general.run.clone());
        let plain =
            CellReader::Command { build: build.clone(), run: run.clone(), declared: Vec::new() };
        let declared = plain.matrix(config)?.cells.into_iter().filter_map(|cell| match cell {
            Cell::Command(cell) => Some(cell),
            Cell::Cargo(_) => None,
        });
        Ok(CellReader::Command { build, run, declared: declared.collect() })
    }

    pub fn cell(&self, text: &str) -> Result<Cell> {
        let (build, run, declared) = match self {
            CellReader::Cargo { baseline } => {
                ensure!(
                    !text.contains(":-"),
                    "`{text}` looks like compiler flags, which need `--build COMMAND`"
                );
                return CargoCell::parse(text, baseline).map(Cell::Cargo);
            }
            CellReader::Command { build, run, declared } => (build, run, declared),
        };
        let own = CommandCell::parse(text)?;
        let family = own.name.split('+').next().unwrap_or_default();
        checked(
            match declared.iter().find(|known| known.name == own.name || known.name == family) {
                Some(known) if !text.contains(':') => known.clone(),
                Some(known) => {
                    CommandCell { build: known.build.clone(), run: known.run.clone(), ..own }
                }
                None => CommandCell { build: build.clone(), run: run.clone(), ..own },
            },
        )
    }

    fn entry(&self, entry: &toml::Value) -> Result<Cell> {
        let (CellReader::Command { build, run, .. }, true) = (self, entry.is_table()) else {
            return self.cell(entry.as_str().context("a cell is a string such as \"lto=fat\"")?);
        };
        let table: CellTable = entry.clone().try_into()?;
        let own = CommandCell::parse(&format!("{}:{}", table.name, shell_words(&table.flags)))?;
        // A cell that only runs something, and takes no flags, has nothing to build.
        let only_runs =
            table.run.as_ref().is_some_and(|run| !run.contains("{out}") && !run.contains("{dir}"));
        let build = table.build.or(build.clone().filter(|_| !only_runs));
        checked(CommandCell { build, run: table.run.or(run.clone()), ..own })
    }

    fn matrix(&self, file: &MatrixFile) -> Result<Matrix> {
        let mut matrix = Matrix::default();
        for entry in &file.cells {
            matrix
                .cells
                .push(self.entry(entry.get_ref()).with_context(|| file.source.at(entry.span()))?);
        }
        for text in &file.alone {
            if let Cell::Cargo(cell) =
                self.cell(text.get_ref()).with_context(|| file.source.at(text.span()))?
            {
                matrix.alone.push(cell);
            }
        }
        let mut axes: Vec<_> = file.axes.iter().collect();
        axes.sort_by_key(|(name, _)| name.span().start);
        for (name, values) in axes {
            let at = || file.source.at(name.span());
            ensure!(!values.is_table(), "{}: put a key with dots in quotes", at());
            let mut axis = Axis { name: name.get_ref().clone(), values: texts(values) };
            if let CellReader::Cargo { .. } = self {
                axis = axis.for_cargo().with_context(at)?;
            }
            matrix.axes.push(axis);
        }
        Ok(matrix)
    }

    /// A preset, or the file at `name` from `directory`.
    fn named_matrix(&self, name: &str, directory: &Path) -> Result<(Matrix, Origin)> {
        let (source, origin) = match PRESETS.iter().find(|(preset, _)| *preset == name) {
            Some(_) if matches!(self, CellReader::Command { .. }) => {
                bail!(
                    "the matrix `{name}` is for cargo. With a build command, name cells with \
                     `--cell NAME:FLAGS`."
                )
            }
            Some((_, text)) => (Source::new(name, text), Origin::Preset),
            None if directory.join(name).exists() => {
                (Source::read(&directory.join(name))?, Origin::User)
            }
            None => bail!(
                "the matrix `{name}` is neither a file nor one of quick, standard and full.{}",
                did_you_mean(name, PRESETS.map(|(preset, _)| preset))
            ),
        };
        Ok((self.matrix(&MatrixFile::parse(&source)?)?, origin))
    }

    /// The command line's choice of cells replaces the file's whole.
    pub fn plan(
        &self,
        options: &Options,
        config: &Config,
        space: &Space,
        can_abort: bool,
    ) -> Result<Vec<PlannedCell>> {
        let mut own = Matrix {
            cells: options.cell.iter().map(|text| self.cell(text)).collect::<Result<_>>()?,
            axes: options.axis.iter().map(|text| Axis::parse(text)).collect::<Result<_>>()?,
            ..Matrix::default()
        };
        let is_empty = |matrix: &Matrix| {
            matrix.cells.is_empty() && matrix.axes.is_empty() && matrix.alone.is_empty()
        };
        let in_file = self.matrix(&config.matrix)?;
        let mut name = options.general.matrix.as_deref().map(|name| (name, Path::new("")));
        if is_empty(&own) && name.is_none() {
            name = config.general.matrix.as_deref().zip(config.directory.as_deref());
            own = in_file.clone();
        }
        let is_cargo = matches!(self, CellReader::Cargo { .. });
        let name = name.or((is_empty(&own) && is_cargo).then_some(("standard", Path::new(""))));
        let named = name.map(|(name, directory)| self.named_matrix(name, directory)).transpose()?;
        let mut matrices: Vec<_> = [(own, Origin::User)].into_iter().chain(named).collect();
        let mut baseline = self.baseline(&matrices, &in_file, space)?;
        let axes = matrices.iter().flat_map(|(matrix, _)| &matrix.axes).chain(&in_file.axes);
        for axis in axes.cloned().collect::<Vec<_>>() {
            let cells = matrices.iter_mut().flat_map(|(matrix, _)| &mut matrix.cells);
            cells.chain([&mut baseline]).for_each(|cell| axis.give_first_value(cell));
        }
        for (matrix, origin) in &mut matrices {
            if *origin == Origin::Preset && !can_abort {
                matrix.leave_out(&Key::Panic);
            }
        }

        let planned = Matrix::expand(&matrices, space, &baseline)?;
        for planned in &planned {
            if let Cell::Command(cell) = &planned.cell {
                check(cell)?;
            }
        }
        Ok(planned)
    }

    fn baseline(
        &self,
        matrices: &[(Matrix, Origin)],
        in_file: &Matrix,
        space: &Space,
    ) -> Result<Cell> {
        if let CellReader::Cargo { baseline } = self {
            return space.tidy(&Cell::Cargo(CargoCell::bare(baseline)));
        }
        let mut all = matrices.iter().map(|(matrix, _)| matrix).chain([in_file]);
        match all.clone().find_map(|matrix| matrix.cells.first()) {
            Some(first) => Ok(first.clone()),
            None if all.any(|matrix| !matrix.axes.is_empty()) => self.cell("base"),
            None => bail!(
                "name the cells to build, as in `--cell 'release:-O2' --cell 'debug:-O0 -g'`. \
                 The first is the baseline."
            ),
        }
    }
}

fn checked(cell: CommandCell) -> Result<Cell> {
    check(&cell).map(|()| Cell::Command(cell))
}

fn check(cell: &CommandCell) -> Result<()> {
    let name = &cell.name;
    ensure!(
        cell.build.is_some() || cell.run.is_some(),
        "the cell `{name}` needs a `build` or a `run` command"
    );
    ensure!(
        cell.run.is_some() || cell.has_placeholder("out"),
        "the build command must write its program to {{out}}, as in `cc {{flags}} main.c -o \
         {{out}}`"
    );
    let has_place = |flag| cell.has_placeholder("flags") || cell.variable(flag).is_some();
    ensure!(
        cell.flags.iter().all(has_place),
        "the command for `{name}` has no {{flags}}, so its flags would do nothing"
    );
    let Some(run) = &cell.run else { return Ok(()) };
    let words = shlex::split(run).filter(|words| !words.is_empty());
    let words =
        words.with_context(|| format!("`{run}` is empty, or a quote in it is not closed"))?;
    ensure!(
        !words.iter().any(|word| SHELL_OPERATORS.contains(&word.as_str())),
        "`{run}` needs a shell, and a run command starts without one. Wrap it in `sh -c '...'`."
    );
    Ok(())
}
