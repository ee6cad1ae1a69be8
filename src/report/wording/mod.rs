//! What the views say, written once. Nothing here is escaped: that is each view's job.

pub mod advice;
mod cause;
pub mod evidence;
pub mod finding;
mod row;
pub mod scan;
pub mod table;

use crate::model::{Clock, Finding, Kind, ScanResult};

/// A labelled line of a finding, of advice or of the method.
pub struct Fact {
    /// Empty where the fact continues the one before.
    pub label: &'static str,
    pub text: String,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Prose,
    /// A shell command.
    Command,
    /// Lines whose breaks and spaces matter.
    Verbatim,
}

impl Fact {
    fn prose(label: &'static str, text: impl Into<String>) -> Fact {
        Fact { label, text: text.into(), form: Form::Prose }
    }

    fn verbatim(label: &'static str, text: &str) -> Fact {
        Fact { label, text: text.trim_end().to_owned(), form: Form::Verbatim }
    }

    pub fn is_prose(&self) -> bool {
        self.form == Form::Prose
    }
}

/// Whether the user's own command builds, so that cells are `NAME:FLAGS`.
pub fn has_named_cells(result: &ScanResult) -> bool {
    result.cells.first().is_some_and(|cell| cell.settings.keys().eq(["flags"]))
}

/// What a cell is called in tables, plots and sentences.
pub fn cell_name<'a>(result: &ScanResult, id: &'a str) -> &'a str {
    match id.split_once(':') {
        Some((name, _flags)) if has_named_cells(result) => name,
        _ => id,
    }
}

/// The ids of a finding's two cells, slow then fast. A `behaviour` finding's second cell counts
/// as the slow one, as it does throughout the result.
pub fn pair(finding: &Finding) -> [&str; 2] {
    [(&finding.slow, 1), (&finding.fast, 0)]
        .map(|(id, index)| id.as_ref().or(finding.cells.get(index)).map_or("?", String::as_str))
}

/// What to call the slow and the fast side of a finding.
pub fn sides<'a>(result: &ScanResult, finding: &'a Finding) -> [&'a str; 2] {
    match pair(finding) {
        [slow, fast] if slow == fast && result.base.is_some() => ["head", "base"],
        ids => ids.map(|id| cell_name(result, id)),
    }
}

/// Whether a finding is news about its fast side rather than its slow one.
fn is_about_fast_side(kind: Kind) -> bool {
    matches!(kind, Kind::Opportunity | Kind::Vanished)
}

pub fn clock_of<'a>(result: &'a ScanResult, workload: &str) -> &'a Clock {
    let record = result.workloads.iter().find(|record| record.name == workload);
    record.map_or(&Clock::Wall, |record| &record.clock)
}

pub fn clock_name(clock: &Clock) -> &'static str {
    match clock {
        Clock::Wall => "wall time",
        Clock::Cpu => "CPU time",
        Clock::Iteration => "time per iteration",
        Clock::SelfTimed => "the program's own timing",
        Clock::Count(_) => "the program's own figure",
    }
}

/// A value, or a dash where there is none.
pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// A ratio without its interval.
pub fn times(ratio: f64) -> String {
    let estimate = crate::model::Estimate { ratio, interval: [ratio; 2] }.to_string();
    estimate.split(' ').next().unwrap_or_default().to_owned()
}
