//! What one build runs for one function.

use super::attribution::{Portion, total};
use super::body::{Body, Step};
use super::times::ranked;
use super::{Code, SourceLine};
use std::collections::BTreeSet;
use std::rc::Rc;

const MOST_BODIES: usize = 10;

pub struct Side<'a> {
    pub code: &'a dyn Code,
    pub portions: Vec<Portion<'a>>,
    /// The function, and those that it calls where the other build inlines them. Hottest first.
    pub bodies: Vec<Body>,
    /// Seconds for each run.
    pub time: f64,
}

impl<'a> Side<'a> {
    pub fn new(code: &'a dyn Code, portions: Vec<Portion<'a>>) -> Side<'a> {
        let sites = || portions.iter().flat_map(|p| p.sites.iter().map(|site| (site, p.time())));
        let heaviest = ranked(
            sites()
                .map(|(site, time)| ((site.function.image, site.function.addresses.start), time)),
        );
        let functions = heaviest.into_iter().take(MOST_BODIES).filter_map(|(key, _)| {
            sites().map(|(site, _)| &site.function).find(|f| (f.image, f.addresses.start) == key)
        });
        let mut bodies: Vec<_> =
            functions.map(|function| Body::new(Rc::clone(function), code, &portions)).collect();
        bodies.retain(|body| !body.steps.is_empty());
        bodies.sort_by(|a, b| b.time().total_cmp(&a.time()));
        Side { code, time: total(&portions), portions, bodies }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.bodies.iter().flat_map(|body| &body.steps)
    }

    pub fn hot(&self) -> impl Iterator<Item = &Step> {
        self.steps().filter(|step| step.hot)
    }

    /// Of the hot instructions that pass `test`, the one in the busiest block.
    pub fn hottest(&self, test: impl Fn(&Step) -> bool) -> Option<&Step> {
        self.hot().filter(|step| test(step)).min_by(|a, b| b.weight.total_cmp(&a.weight))
    }

    pub fn hot_loop(&self) -> Vec<&Step> {
        self.bodies.first().map(Body::hot_loop).unwrap_or_default()
    }

    /// The part of the instructions that run which pass `test`, from 0 to 1.
    pub fn share(&self, test: impl Fn(&Step) -> bool) -> f64 {
        let all: f64 = self.steps().map(|step| step.weight).sum();
        let passing = self.steps().filter(|step| test(step)).fold(0.0, |sum, s| sum + s.weight);
        passing / all.max(f64::MIN_POSITIVE)
    }

    pub fn time_after(&self, skid: usize, test: impl Fn(&Step) -> bool) -> f64 {
        self.bodies.iter().map(|body| body.time_after(skid, &test)).sum()
    }

    /// The time of the hot blocks that hold an instruction which passes `test`.
    pub fn time_around(&self, test: impl Fn(&Step) -> bool) -> f64 {
        let in_body = |body: &Body| -> f64 {
            let passing = body.steps.iter().filter(|step| step.hot && test(step));
            let blocks: BTreeSet<_> = passing.map(|step| step.block).collect();
            blocks.into_iter().flat_map(|id| body.block(id)).map(|step| step.own).sum()
        };
        self.bodies.iter().map(in_body).sum()
    }

    /// The source lines of the hot instructions that pass `test`. `None` stands for no line.
    pub fn lines_of(&self, test: impl Fn(&Step) -> bool) -> BTreeSet<Option<SourceLine>> {
        self.hot().filter(|step| test(step)).map(Step::line).collect()
    }
}
