//! The tables of an explanation: time by function and by module.

use super::attribution::{Portion, Row, total};
use super::{Charge, Frame, Function, KERNEL, Profile, SourceFunction, telling_frame};
use crate::model::{ChargedTime, FunctionTime, Location, ModuleTime, Seconds};
use std::collections::{BTreeMap, BTreeSet};

/// An inlined function is named if it holds this much of its host's gain.
const INLINED_SHARE: f64 = 0.3;
const MOST_INLINED: usize = 3;
/// System time is counted in whole ticks, so less than this part of a run may be noise.
const KERNEL_SHARE: f64 = 0.08;

/// Sums the times of equal keys. Largest first.
pub fn ranked<K: Ord>(times: impl IntoIterator<Item = (K, f64)>) -> Vec<(K, f64)> {
    let mut sums = BTreeMap::new();
    for (key, time) in times {
        *sums.entry(key).or_insert(0.0) += time;
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums
}

/// Each portion with its time: positive on the slow side and negative on the fast one.
pub fn signed<'a, 'b>(
    slow: &'b [Portion<'a>],
    fast: &'b [Portion<'a>],
) -> impl Iterator<Item = (&'b Portion<'a>, f64)> {
    slow.iter().map(|p| (p, p.time())).chain(fast.iter().map(|p| (p, -p.time())))
}

fn charges<'a>(portions: &[Portion<'a>]) -> Vec<(&'a Charge, f64)> {
    ranked(portions.iter().filter_map(|p| Some((p.sample.charge.as_ref()?, p.time()))))
}

/// Sorted by gain.
pub fn functions(rows: &[Row], slow: &Profile, fast: &Profile) -> Vec<FunctionTime> {
    let mut functions: Vec<_> = rows.iter().map(function).collect();
    if slow.kernel.0.max(fast.kernel.0) > KERNEL_SHARE * slow.time().0 {
        let (name, slow, fast) = (format!("[{KERNEL}]"), slow.kernel, fast.kernel);
        functions.push(FunctionTime { name, slow, fast, ..FunctionTime::default() });
    }
    functions.sort_by(|a, b| b.gain().0.total_cmp(&a.gain().0));
    functions
}

fn function(row: &Row) -> FunctionTime {
    let notable =
        charges(&row.slow).into_iter().filter(|&(_, time)| time > 0.001 * total(&row.slow));
    let charged = notable.map(|(charge, time)| ChargedTime {
        name: charge.name.clone(),
        library: charge.library.clone(),
        time: Seconds(time),
    });
    FunctionTime {
        name: row.name.to_owned(),
        inlined: inlined(row),
        location: hottest_line(&row.slow),
        slow: Seconds(total(&row.slow)),
        fast: Seconds(total(&row.fast)),
        charged: charged.collect(),
    }
}

pub fn hottest_line(portions: &[Portion]) -> Option<Location> {
    let frames = portions.iter().filter_map(|portion| {
        // Code that the compiler has moved often belongs to no line.
        let start = || portion.sites.last()?.function.start.as_ref();
        Some((telling_frame(portion.frames.iter().copied()).or_else(start)?, portion.time()))
    });
    let lines = frames.map(|(frame, time)| {
        let Location { file, line, in_project } = frame.location();
        ((file, line, in_project), time)
    });
    let ((file, line, in_project), _) = ranked(lines).into_iter().next()?;
    Some(Location { file, line, in_project })
}

/// The functions below a row's own that hold much of its gain, whichever build inlines them.
fn inlined(row: &Row) -> Vec<String> {
    let below = |portion: &Portion| -> BTreeSet<SourceFunction> {
        let frames = portion.frames.iter().rev().skip(1);
        frames
            .filter(|f| !f.is_standard() && !f.is_closure())
            .map(|f| f.source_function())
            .collect()
    };
    let gains = signed(&row.slow, &row.fast)
        .flat_map(|(portion, time)| below(portion).into_iter().map(move |key| (key, time)));
    let least = INLINED_SHARE * (total(&row.slow) - total(&row.fast)).abs();
    let large = ranked(gains).into_iter().filter(|&(_, gain)| gain > least);
    large.take(MOST_INLINED).map(|(function, _)| full_name(&function, row)).collect()
}

/// Line tables hold bare names; a build that calls the function has its symbol.
fn full_name(wanted: &SourceFunction, row: &Row) -> String {
    let is_it = |frame: &Frame| frame.source_function() == *wanted;
    let portions = || row.slow.iter().chain(&row.fast);
    let mut called = portions().flat_map(|portion| portion.sites).map(|site| &site.function);
    match called.find(|function| function.start.as_ref().is_some_and(is_it)) {
        Some(function) => function.name.clone(),
        None => {
            let frame = portions().flat_map(|portion| &portion.frames).find(|frame| is_it(frame));
            let qualified =
                frame.map(|frame| &frame.name).filter(|name| !name.starts_with(&*wanted.1));
            qualified.unwrap_or(&wanted.1).to_string()
        }
    }
}

/// Sorted by time on the slow side.
pub fn modules(rows: &[Row], slow: &Profile, fast: &Profile) -> Vec<ModuleTime> {
    let mut times = BTreeMap::from([(KERNEL, (slow.kernel.0, fast.kernel.0))]);
    let packages = packages(rows);
    let module = |portion| module(portion, &packages);
    for row in rows {
        row.slow.iter().for_each(|p| times.entry(module(p)).or_default().0 += p.time());
        row.fast.iter().for_each(|p| times.entry(module(p)).or_default().1 += p.time());
    }
    let used = times.into_iter().filter(|(_, (slow, fast))| slow + fast > 0.0);
    let mut modules: Vec<_> = used
        .map(|(name, (s, f))| ModuleTime { name: name.into(), slow: Seconds(s), fast: Seconds(f) })
        .collect();
    modules.sort_by(|a, b| b.slow.0.total_cmp(&a.slow.0));
    modules
}

/// The package of each function by name. A crate's C code may have lines in only one build.
fn packages<'a>(rows: &[Row<'a>]) -> BTreeMap<&'a str, &'a str> {
    let portions = rows.iter().flat_map(|row| row.slow.iter().chain(&row.fast));
    let named = portions.map(|p| &p.sample.stack[0]).filter(|site| !site.function.is_nameless());
    named
        .filter_map(|site| {
            Some((&*site.function.name, site.frames.last()?.file.package.as_deref()?))
        })
        .collect()
}

/// Standard library code that either build inlines counts towards the crate that uses it.
fn module<'a>(portion: &Portion<'a>, packages: &BTreeMap<&str, &'a str>) -> &'a str {
    let Function { name, module: file, .. } = &*portion.sample.stack[0].function;
    match (&portion.sample.charge, portion.frames.iter().find(|frame| !frame.is_standard())) {
        (Some(charge), _) => &charge.library,
        (None, Some(frame)) => frame.file.package.as_ref().unwrap_or(file),
        (None, None) if portion.frames.is_empty() => packages.get(&**name).copied().unwrap_or(file),
        (None, None) => "std",
    }
}
