//! Pairs the functions of two builds, although each inlines differently.
//!
//! A sample goes to the innermost function on its stack that both builds can account for. So a
//! function that only one build inlines counts towards its caller in both.

use super::{Build, EXECUTABLE, Frame, Function, Profile, Sample, Site, SourceFunction};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

/// One function's samples in both builds.
#[derive(Default)]
pub struct Row<'a> {
    pub name: &'a str,
    pub slow: Vec<Portion<'a>>,
    pub fast: Vec<Portion<'a>>,
}

/// A sample, with its stack cut at the function that it counts towards.
#[derive(Clone)]
pub struct Portion<'a> {
    pub sample: &'a Sample,
    /// Innermost first, up to the site in that function.
    pub sites: &'a [Rc<Site>],
    /// The same stretch as source frames.
    pub frames: Vec<&'a Frame>,
}

impl Portion<'_> {
    pub fn time(&self) -> f64 {
        self.sample.time.0
    }

    pub fn callers(&self) -> &[Rc<Site>] {
        &self.sample.stack[self.sites.len()..]
    }
}

pub fn total<'a>(portions: impl IntoIterator<Item = &'a Portion<'a>>) -> f64 {
    portions.into_iter().fold(0.0, |sum, portion| sum + portion.time())
}

pub fn rows<'a>(slow: Build<'a>, fast: Build<'a>) -> Vec<Row<'a>> {
    let (in_slow, in_fast) = (Seen::new(slow.profile), Seen::new(fast.profile));
    let mut anchors = Anchors::default();
    anchors.add(&in_slow, &in_fast, fast);
    anchors.add(&in_fast, &in_slow, slow);

    let mut rows: BTreeMap<&str, Row> = BTreeMap::new();
    for (name, portion) in slow.profile.samples.iter().map(|sample| anchors.cut(sample)) {
        rows.entry(name).or_default().slow.push(portion);
    }
    for (name, portion) in fast.profile.samples.iter().map(|sample| anchors.cut(sample)) {
        rows.entry(name).or_default().fast.push(portion);
    }
    rows.into_iter().map(|(name, row)| Row { name, ..row }).collect()
}

/// The functions on one build's stacks.
struct Seen<'a> {
    called: BTreeMap<&'a str, &'a Function>,
    inlined: HashSet<SourceFunction>,
    modules: HashSet<&'a str>,
}

impl<'a> Seen<'a> {
    fn new(profile: &'a Profile) -> Seen<'a> {
        let sites = || profile.samples.iter().flat_map(|sample| &sample.stack);
        Seen {
            modules: sites().map(|site| site.function.module.as_str()).collect(),
            called: sites().map(|site| (site.function.name.as_str(), &*site.function)).collect(),
            inlined: sites().flat_map(|site| site.inlined()).map(Frame::source_function).collect(),
        }
    }
}

/// The functions that get a row.
#[derive(Default)]
struct Anchors<'a> {
    names: HashSet<&'a str>,
    /// To recognise them where they are inlined: each with its first line.
    by_source: HashMap<SourceFunction, Vec<(u32, &'a str)>>,
}

impl<'a> Anchors<'a> {
    fn add(&mut self, here: &Seen<'a>, there: &Seen, other: Build) {
        let inlining_shows = other.code.has_lines();
        for (&name, function) in &here.called {
            let start = function.start.as_ref();
            // The two cells may be different programs, such as an interpreter and a binary.
            let foreign =
                function.module != EXECUTABLE && !there.modules.contains(function.module.as_str());
            let hidden_there = || match start {
                _ if foreign => false,
                Some(start) if start.is_standard() || start.is_closure() => true,
                Some(start) if inlining_shows => there.inlined.contains(&start.source_function()),
                _ => other.code.find(name).is_none(),
            };
            if (there.called.contains_key(name) || !hidden_there())
                && self.names.insert(name)
                && let Some(start) = start.filter(|start| !start.is_closure())
            {
                self.by_source.entry(start.source_function()).or_default().push((start.line, name));
            }
        }
    }

    /// Several functions of one file may share a stem: the last that starts above the line is it.
    fn inlined(&self, frame: &Frame) -> Option<&'a str> {
        // The standard library has too many a `next` and a `fold` in each file for that.
        let candidates = self.by_source.get(&frame.source_function());
        let candidates = candidates.filter(|_| !frame.is_standard())?.iter();
        let above = candidates.filter(|&&(start, _)| start <= frame.line || frame.line == 0);
        above.max().map(|&(_, name)| name)
    }

    fn cut(&self, sample: &'a Sample) -> (&'a str, Portion<'a>) {
        let mut frames = Vec::new();
        for (depth, site) in sample.stack.iter().enumerate() {
            let sites = &sample.stack[..=depth];
            for frame in site.inlined() {
                frames.push(frame);
                if let Some(name) = self.inlined(frame) {
                    return (name, Portion { sample, sites, frames });
                }
            }
            frames.extend(site.frames.last());
            if self.names.contains(site.function.name.as_str()) {
                return (&site.function.name, Portion { sample, sites, frames });
            }
        }
        // The stack was cut short.
        let sites = &sample.stack[..1];
        let frames = sites[0].frames.iter().collect();
        (&sites[0].function.name, Portion { sample, sites, frames })
    }
}
