//! Asks the lab for builds in waves, and for each only once.

use super::Event;
use super::engine::Engine;
use crate::model::*;
use anyhow::Result;

impl Engine<'_> {
    pub fn revisions(&self, target: &Target) -> Vec<Revision> {
        let has_base =
            self.request.mode == Mode::Compare && !self.request.absent_on_base.contains(target);
        [Revision::Head].into_iter().chain(has_base.then_some(Revision::Base)).collect()
    }

    /// How the survey builds a cell of the plan.
    pub fn recipe(&self, at: usize, revision: Revision) -> Recipe {
        let screened = self.request.screen && at != 0 && Some(at) != self.most_checked();
        let fidelity = if screened { Fidelity::Screened } else { Fidelity::Exact };
        Recipe { cell: self.request.cells[at].cell.clone(), revision, fidelity }
    }

    /// Built exactly, so that no behaviour bug hides in a package that hardly runs.
    pub fn most_checked(&self) -> Option<usize> {
        let checks = |at: &usize| self.request.space.checks(&self.request.cells[*at].cell);
        let most = (0..self.request.cells.len()).find(|at| checks(at) == 2);
        most.or_else(|| (0..self.request.cells.len()).find(|at| checks(at) == 1))
            .filter(|at| *at != 0)
    }

    /// Builds what has not been built yet, in one wave.
    pub fn build(
        &mut self,
        target: &Target,
        recipes: &[Recipe],
        deadline: Option<Seconds>,
    ) -> Result<Vec<Built>> {
        let mut wanted: Vec<Recipe> = Vec::new();
        for recipe in recipes {
            if self.built(target, recipe).is_none() && !wanted.contains(recipe) {
                wanted.push(recipe.clone());
            }
        }
        if !wanted.is_empty() {
            let step = match &wanted[..] {
                [only] => format!("building {}", only.cell),
                all => format!("building {} cells", all.len()),
            };
            self.lab.tell(Event::Began { step, parts: Some(wanted.len()) });
            let began = self.lab.elapsed();
            let outcomes = self.lab.build(target, &wanted, self.time_until(deadline))?;
            self.out.result.spent.building.0 += self.lab.elapsed().0 - began.0;
            for (recipe, built) in wanted.into_iter().zip(outcomes) {
                if built.as_ref().is_ok_and(|artifact| artifact.fidelity == Fidelity::Exact) {
                    self.builds.insert(
                        (target.clone(), Recipe::exact(&recipe.cell, recipe.revision)),
                        built.clone(),
                    );
                }
                self.builds.insert((target.clone(), recipe), built);
            }
        }
        Ok(recipes
            .iter()
            .map(|recipe| self.built(target, recipe).unwrap_or(Err(Failure::out_of_time())))
            .collect())
    }

    /// An exact build serves for a screened one too.
    pub fn built(&self, target: &Target, recipe: &Recipe) -> Option<Built> {
        let exact = Recipe::exact(&recipe.cell, recipe.revision);
        [recipe.clone(), exact]
            .into_iter()
            .find_map(|recipe| self.builds.get(&(target.clone(), recipe)).cloned())
    }
}
