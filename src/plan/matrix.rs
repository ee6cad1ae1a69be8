//! A matrix of presets, axes and named cells, expanded into the cells to build.

use super::Space;
use super::flags::family;
use crate::model::setting::UNSET;
use crate::model::{CargoCell, Cell, CommandCell, Flag, Key};
use anyhow::{Context, Result, bail};

pub const MAX_CELLS: usize = 1000;

pub const PRESETS: [(&str, &str); 3] = [
    ("quick", include_str!("../../profiles/quick.toml")),
    ("standard", include_str!("../../profiles/standard.toml")),
    ("full", include_str!("../../profiles/full.toml")),
];

#[derive(Debug, Clone, Default)]
pub struct Matrix {
    pub cells: Vec<Cell>,
    /// Single settings. One that the baseline has already stands for cargo's release default.
    pub alone: Vec<CargoCell>,
    pub axes: Vec<Axis>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Axis {
    pub name: String,
    pub values: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Nobody ships these cells, so they fail nothing.
    Preset,
    User,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlannedCell {
    pub cell: Cell,
    pub matters: bool,
}

impl Axis {
    pub fn parse(text: &str) -> Result<Axis> {
        let (name, values) = (text.split_once('=')).with_context(|| {
            format!("an axis is KEY=V1,V2, such as `lto=thin,fat`, not `{text}`")
        })?;
        let values = values.split(',').map(str::trim).filter(|v| !v.is_empty()).map(String::from);
        Ok(Axis { name: name.trim().into(), values: values.collect() })
    }

    /// The axis with one spelling of its key and of each value.
    pub fn for_cargo(&self) -> Result<Axis> {
        let key = Key::parse(&self.name)?;
        let value =
            |value: &String| if value == UNSET { Ok(value.clone()) } else { key.value(value) };
        Ok(Axis {
            name: key.to_string(),
            values: self.values.iter().map(value).collect::<Result<_>>()?,
        })
    }

    fn lay_over(&self, cell: &Cell, value: &str) -> Result<Cell> {
        let mut cell = cell.clone();
        match &mut cell {
            _ if value == UNSET => {}
            Cell::Cargo(cell) => {
                let key = Key::parse(&self.name)?;
                cell.settings.insert(key.clone(), key.value(value)?);
            }
            Cell::Command(cell) => self.add_flags(cell, value)?,
        }
        Ok(cell)
    }

    fn variable(&self, cell: &CommandCell, value: &str) -> Option<Flag> {
        cell.has_placeholder(&self.name).then(|| Flag(vec![format!("{}={value}", self.name)]))
    }

    /// A command with `{cc}` in it can't run without one, so a cell takes the first of that axis.
    pub fn give_first_value(&self, cell: &mut Cell) {
        let Cell::Command(cell) = cell else { return };
        let first = self.values.first().and_then(|value| self.variable(cell, value));
        let is_new = |new: &Flag| cell.flags.iter().all(|old| family(old) != family(new));
        cell.flags.extend(first.filter(is_new));
    }

    fn add_flags(&self, cell: &mut CommandCell, value: &str) -> Result<()> {
        let flags =
            self.variable(cell, value).map_or_else(|| Flag::list(value), |flag| Ok(vec![flag]))?;
        if flags.iter().all(|flag| cell.flags.contains(flag)) {
            return Ok(());
        }
        cell.flags.retain(|old| flags.iter().all(|new| family(new) != family(old)));
        cell.flags.extend(flags);
        let label = value.trim_start_matches('-').replace([' ', '\t', ':'], "");
        cell.name = format!("{}+{label}", cell.name);
        Ok(())
    }
}

impl Matrix {
    /// The baseline first, then the other cells without duplicates, the most informative first.
    pub fn expand(
        matrices: &[(Matrix, Origin)],
        space: &Space,
        baseline: &Cell,
    ) -> Result<Vec<PlannedCell>> {
        let mut cells = Vec::new();
        for (matrix, origin) in matrices {
            let alone = matrix.alone.iter().map(|cell| alone(space, cell));
            let all = matrix.cells.iter().cloned().chain(alone).chain(matrix.product(baseline)?);
            cells.extend(all.map(|cell| (cell, *origin)));
        }

        let mut planned = vec![PlannedCell { cell: baseline.clone(), matters: true }];
        let identity = |cell: &Cell| match cell {
            Cell::Cargo(_) => format!("{:?}", space.describe(cell)),
            Cell::Command(_) => cell.to_string(),
        };
        let mut seen = std::collections::HashSet::from([identity(baseline)]);
        for (cell, origin) in cells {
            let cell = space.tidy(&cell)?;
            if seen.insert(identity(&cell)) {
                planned.push(PlannedCell { cell, matters: origin == Origin::User });
            }
        }
        if planned.len() > MAX_CELLS {
            bail!("the matrix has {} cells, and the limit is {MAX_CELLS}", planned.len());
        }
        planned[1..].sort_by_cached_key(|planned| match &planned.cell {
            Cell::Cargo(cell) => cell.settings.len(),
            Cell::Command(_) => 0,
        });
        Ok(planned)
    }

    pub fn leave_out(&mut self, key: &Key) {
        self.alone.retain(|cell| !cell.settings.contains_key(key));
        for cell in &mut self.cells {
            if let Cell::Cargo(cell) = cell {
                cell.settings.remove(key);
            }
        }
    }

    fn product(&self, baseline: &Cell) -> Result<Vec<Cell>> {
        let size = self.axes.iter().map(|axis| axis.values.len() as f64).product::<f64>();
        if size > MAX_CELLS as f64 {
            bail!(
                "the axes multiply to {size} cells, and the limit is {MAX_CELLS}. \
                 Use fewer values, or name cells with `--cell`."
            );
        }
        let mut cells = vec![baseline.clone()];
        let mut names = Vec::new();
        for axis in &self.axes {
            let axis = if let Cell::Cargo(_) = baseline { axis.for_cargo()? } else { axis.clone() };
            if axis.values.is_empty() {
                bail!("the axis `{}` has no values", axis.name);
            }
            if names.contains(&axis.name) {
                bail!(
                    "the axis `{0}` is given twice. List its values once: `{0}=V1,V2`.",
                    axis.name
                );
            }
            let pairs = cells.iter().flat_map(|cell| axis.values.iter().map(move |v| (cell, v)));
            cells = pairs.map(|(cell, value)| axis.lay_over(cell, value)).collect::<Result<_>>()?;
            names.push(axis.name);
        }
        Ok(cells)
    }
}

impl Space {
    /// Checks a cell's profile, and drops the settings that it has anyway.
    pub fn tidy(&self, cell: &Cell) -> Result<Cell> {
        let Cell::Cargo(cell) = cell else { return Ok(cell.clone()) };
        self.profiles.check_exists(&cell.profile)?;
        Ok(Cell::Cargo(self.profiles.with(cell, [])))
    }
}

fn alone(space: &Space, cell: &CargoCell) -> Cell {
    let profiles = &space.profiles;
    if !profiles.with(cell, []).settings.is_empty() {
        return Cell::Cargo(cell.clone());
    }
    let mut defaults = profiles.defaults(false);
    defaults.retain(|key, _| cell.settings.contains_key(key));
    Cell::Cargo(profiles.with(&CargoCell::bare(&cell.profile), defaults))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Settings;
    use crate::plan::Profiles;
    use proptest::prelude::*;

    fn ids(manifest: &str, matrix: &Matrix) -> Result<Vec<String>> {
        let mut profiles = Profiles::new("x86-64", Settings::new());
        profiles.add_file(&manifest.parse().unwrap());
        let space = Space { profiles, ..Space::default() };
        let baseline = Cell::Cargo(CargoCell::bare("release"));
        let cells = Matrix::expand(&[(matrix.clone(), Origin::User)], &space, &baseline)?;
        Ok(cells.iter().map(|planned| planned.cell.to_string()).collect())
    }

    fn axes<S: AsRef<str>>(texts: &[S]) -> Matrix {
        let axes = texts.iter().map(|text| Axis::parse(text.as_ref()).unwrap()).collect();
        Matrix { axes, ..Matrix::default() }
    }

    #[test]
    fn a_setting_that_the_baseline_has_stands_for_the_default() {
        let alone = ["lto=fat", "lto=thin", "codegen-units=1"];
        let alone = alone.map(|text| CargoCell::parse(text, "release").unwrap()).to_vec();
        let manifest = "profile.release = { lto = true, codegen-units = 1 }";
        assert_eq!(
            ids(manifest, &Matrix { alone, ..Matrix::default() }).unwrap(),
            ["release", "release,lto=false", "release,lto=thin", "release,codegen-units=16"]
        );
    }

    #[test]
    fn a_huge_product_is_refused_before_it_is_expanded() {
        let axis = |n| format!("package.p{n}.codegen-units=1,2,3,4,5,6,7,8,9,10");
        let error = ids("", &axes(&(0..8).map(axis).collect::<Vec<_>>())).unwrap_err();
        assert!(error.to_string().contains("100000000 cells"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_product_has_the_baseline_first_and_each_combination_once(
            levels in prop::sample::subsequence(vec!["0", "1", "2", "3", "s"], 1..=5),
            ltos in prop::sample::subsequence(vec!["false", "thin", "fat"], 1..=3),
        ) {
            let texts = [format!("opt-level={}", levels.join(",")), format!("lto={}", ltos.join(","))];
            let ids = ids("", &axes(&texts)).unwrap();
            let has_baseline = levels.contains(&"3") && ltos.contains(&"false");
            prop_assert_eq!(&ids[0], "release");
            let distinct: std::collections::HashSet<_> = ids.iter().collect();
            prop_assert_eq!(distinct.len(), levels.len() * ltos.len() + usize::from(!has_baseline));
            prop_assert_eq!(distinct.len(), ids.len());
        }
    }
}
