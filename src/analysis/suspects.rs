//! Which pairs of a survey deserve confirming, with those that show one cause put together.

use crate::model::{Cell, Kind};
use crate::plan::{Delta, Space};
use crate::stats::{Interval, Standing};

/// A set of changes explains a difference if it brings about this much of its log ratio.
pub const EXPLAINS: f64 = 2.0 / 3.0;

/// One timed cell, against the baseline.
pub struct Surveyed<'a> {
    /// The caller's name for it.
    pub entry: usize,
    pub cell: &'a Cell,
    pub matters: bool,
    pub interval: Interval,
    pub standing: Standing,
}

#[derive(Debug, Clone)]
pub struct Suspect {
    pub kind: Kind,
    pub slow: usize,
    pub fast: usize,
    /// The log ratio that the survey saw.
    pub effect: f64,
    pub slow_matters: bool,
    /// From the slow cell to the fast one.
    pub deltas: Vec<Delta>,
    /// Suspects that this one accounts for.
    pub echoes: Vec<Suspect>,
}

impl Suspect {
    pub fn new(kind: Kind, slow: &Surveyed, fast: &Surveyed, space: &Space) -> Suspect {
        Suspect {
            kind,
            slow: slow.entry,
            fast: fast.entry,
            effect: slow.interval.middle - fast.interval.middle,
            slow_matters: slow.matters,
            deltas: space.deltas(slow.cell, fast.cell),
            echoes: Vec::new(),
        }
    }

    pub fn may_fail(&self) -> bool {
        self.slow_matters && matches!(self.kind, Kind::Inversion | Kind::Regression)
    }

    fn may_stand_for(&self, other: &Suspect) -> bool {
        self.may_fail()
            || (!other.may_fail() && (self.kind == other.kind || self.kind == Kind::Inversion))
    }

    /// The most that this suspect, or an echo, shows with only changes that `other` has too.
    fn part_of(&self, other: &Suspect) -> Option<f64> {
        let is_inside =
            |own: &&Suspect| own.deltas.iter().all(|delta| other.deltas.contains(delta));
        let inside = [self].into_iter().chain(&self.echoes).filter(is_inside);
        inside.map(|own| own.effect).reduce(f64::max).filter(|_| self.may_stand_for(other))
    }

    /// Whether each of `parts` makes this very difference by one change, from one and the same
    /// cell. Changes that act elsewhere in the matrix may well be effects of their own.
    fn has_alternatives(&self, parts: &[&Suspect]) -> bool {
        let is_alike = |part: &&Suspect| {
            part.deltas.len() == 1
                && self.may_stand_for(part)
                && self.effect >= EXPLAINS * part.effect
        };
        let all_have = |cell| parts.iter().all(|part| [part.slow, part.fast].contains(&cell));
        parts.len() > 1
            && parts.iter().all(is_alike)
            && (all_have(self.slow) || all_have(self.fast))
    }

    fn absorb(&mut self, mut other: Suspect) {
        let inner = std::mem::take(&mut other.echoes);
        self.echoes.extend([other].into_iter().chain(inner));
    }
}

/// A comparison that the budget cut short is still suspect if its few rounds point one way.
pub fn leaning(interval: Interval, standing: Standing, threshold: f64) -> Standing {
    match standing {
        Standing::Open if interval.low > threshold => Standing::Above,
        Standing::Open if interval.high < -threshold => Standing::Below,
        standing => standing,
    }
}

/// `cells` begins with the baseline. Pairs with the baseline come first, the simplest first.
pub fn find(cells: &[Surveyed], space: &Space, threshold: f64) -> Vec<Suspect> {
    let Some((baseline, others)) = cells.split_first() else { return Vec::new() };
    let with_baseline = |cell: &Surveyed| match leaning(cell.interval, cell.standing, threshold) {
        Standing::Above if space.expects(cell.cell, baseline.cell) => {
            Some(Suspect::new(Kind::Inversion, cell, baseline, space))
        }
        Standing::Below if space.expects(baseline.cell, cell.cell) => {
            Some(Suspect::new(Kind::Inversion, baseline, cell, space))
        }
        Standing::Below => Some(Suspect::new(Kind::Opportunity, baseline, cell, space)),
        _ => None,
    };
    let mut suspects: Vec<_> = others.iter().filter_map(with_baseline).collect();
    suspects.sort_by_key(|suspect| suspect.deltas.len());

    let mut between = Vec::new();
    for (slow, fast) in others.iter().flat_map(|slow| others.iter().map(move |fast| (slow, fast))) {
        if slow.interval.low - fast.interval.high <= threshold {
            continue;
        }
        let shows_it = |known: &&Suspect| {
            (known.slow == slow.entry || known.fast == fast.entry)
                && (known.may_fail() || !slow.matters)
        };
        let shown: f64 = suspects.iter().filter(shows_it).map(|known| known.effect).sum();
        let effect = slow.interval.middle - fast.interval.middle;
        if shown < EXPLAINS * effect && space.expects(slow.cell, fast.cell) {
            between.push(Suspect::new(Kind::Inversion, slow, fast, space));
        }
    }
    between.sort_by_key(|suspect| suspect.deltas.len());
    suspects.extend(between);
    suspects
}

/// Folds each suspect into a simpler one that accounts for it. Those that may fail come first.
pub fn group(suspects: Vec<Suspect>) -> Vec<Suspect> {
    let mut groups: Vec<Suspect> = Vec::new();
    for mut suspect in suspects {
        let parts =
            groups.iter().enumerate().filter_map(|(at, g)| Some((at, g.part_of(&suspect)?)));
        let parts: Vec<(usize, f64)> = parts.collect();
        let needed = EXPLAINS * suspect.effect;
        let enough: Vec<usize> =
            parts.iter().filter(|part| part.1 >= needed).map(|part| part.0).collect();
        let alone: Vec<&Suspect> = enough.iter().map(|at| &groups[*at]).collect();
        let same_key =
            groups.iter().position(|group| match (&group.deltas[..], &suspect.deltas[..]) {
                ([a], [b]) => {
                    a.family() == b.family()
                        && group.kind == suspect.kind
                        && group.may_stand_for(&suspect)
                }
                _ => false,
            });

        if suspect.has_alternatives(&alone) {
            for at in enough.into_iter().rev() {
                suspect.absorb(groups.remove(at));
            }
            groups.push(suspect);
        } else if let Some(&(largest, _)) = parts.iter().max_by(|a, b| a.1.total_cmp(&b.1))
            && parts.iter().map(|part| part.1).sum::<f64>() >= needed
        {
            groups[largest].absorb(suspect);
        } else if let Some(at) = same_key {
            if groups[at].effect < needed && suspect.may_stand_for(&groups[at]) {
                std::mem::swap(&mut groups[at], &mut suspect);
            }
            groups[at].absorb(suspect);
        } else {
            groups.push(suspect);
        }
    }
    groups.sort_by_key(|group| !group.may_fail());
    groups
}
