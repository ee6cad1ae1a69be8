//! The depth behind a finding: flags, experiments, functions and instructions.

use super::cell_name;
use crate::model::{
    CodeLine, Experiment, Finding, FlagLine, FlagSide, FunctionTime, Location, LoopPair,
    ScanResult, Seconds,
};
use crate::report::text::{counted, first_few};

pub fn position(location: &Location) -> String {
    format!("{}:{}", location.file, location.line)
}

pub fn signed(time: Seconds) -> String {
    format!("{}{time}", if time.0 > 0.0 { "+" } else { "" })
}

/// Such as "96% of its time in libm's pow and exp".
pub fn charged(function: &FunctionTime) -> Option<String> {
    let library = &function.charged.first()?.library;
    let parts = || function.charged.iter().filter(|part| &part.library == library);
    let percent = 100.0 * parts().map(|part| part.time.0).sum::<f64>() / function.slow.0;
    let names = first_few(parts().map(|part| part.name.clone()), 3);
    (percent >= 10.0)
        .then(|| format!("{:.0}% of its time in {library}'s {names}", percent.min(100.0)))
}

/// A function or a module, with its time on both sides.
pub struct TimeRow<'a> {
    pub name: &'a str,
    pub slow: Seconds,
    pub fast: Seconds,
    /// Where it is, and what it calls. May be empty.
    pub remark: String,
}

impl TimeRow<'_> {
    pub fn gain(&self) -> Seconds {
        Seconds(self.slow.0 - self.fast.0)
    }

    /// The slow side's time, the fast side's, and the difference.
    pub fn figures(&self) -> [String; 3] {
        [self.slow.to_string(), self.fast.to_string(), signed(self.gain())]
    }
}

/// Enough rows to account for a difference; `result.json` has the rest.
const TIME_ROWS: usize = 10;

pub fn functions(finding: &Finding) -> Vec<TimeRow<'_>> {
    let rows = finding.functions.iter().map(|function| {
        let parts = [function.location.as_ref().map(position), charged(function)];
        let remark = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        TimeRow { name: &function.name, slow: function.slow, fast: function.fast, remark }
    });
    weightiest(rows.collect())
}

pub fn modules(finding: &Finding) -> Vec<TimeRow<'_>> {
    let rows = finding.modules.iter().map(|module| TimeRow {
        name: &module.name,
        slow: module.slow,
        fast: module.fast,
        remark: String::new(),
    });
    weightiest(rows.collect())
}

/// Both breakdowns under their headings, where they have rows.
pub fn breakdowns(finding: &Finding) -> Vec<(&'static str, Vec<TimeRow<'_>>)> {
    let both = [("function", functions(finding)), ("crate or library", modules(finding))];
    both.into_iter().filter(|(_, rows)| !rows.is_empty()).collect()
}

/// Keeps the largest changes in either direction: time that moved into a caller by inlining
/// shows as a gain and a loss, and the gain alone would mislead.
fn weightiest(mut rows: Vec<TimeRow<'_>>) -> Vec<TimeRow<'_>> {
    rows.sort_by(|a, b| b.gain().0.abs().total_cmp(&a.gain().0.abs()));
    rows.truncate(TIME_ROWS);
    rows.sort_by(|a, b| b.gain().0.total_cmp(&a.gain().0));
    rows
}

/// A line of a diff from the fast side to the slow one.
pub fn flag_line(line: &FlagLine) -> String {
    let sign = match line.side {
        FlagSide::Both => ' ',
        FlagSide::Slow => '+',
        FlagSide::Fast => '-',
    };
    format!("{sign} {}{}", line.flag, if line.guilty { "   <- cause" } else { "" })
}

pub fn flag_legend([slow, fast]: [&str; 2]) -> String {
    format!("+ only in {slow}, - only in {fast}")
}

/// What an experiment changed, slow side first like its ratio: "opt-level=3 against 0".
pub fn experiment_name(result: &ScanResult, finding: &Finding, experiment: &Experiment) -> String {
    if experiment.changed.is_empty() {
        return cell_name(result, &experiment.cell).to_owned();
    }
    let with_values = |key: &String| {
        let change = finding.cause.differing.iter().find(|change| &change.key == key);
        match change.map(|change| (&change.slow, &change.fast)) {
            Some((Some(slow), Some(fast))) => format!("{key}={slow} against {fast}"),
            _ => key.clone(),
        }
    };
    experiment.changed.iter().map(with_values).collect::<Vec<_>>().join(" + ")
}

pub fn experiment_outcome(experiment: &Experiment) -> String {
    let outcome = match experiment.reproduces {
        Some(true) => "shows it",
        Some(false) => "doesn't show it",
        None => "undecided",
    };
    match experiment.estimate {
        Some(estimate) => format!("{estimate} {outcome}"),
        None => outcome.to_owned(),
    }
}

/// A line of a listing.
pub struct ListingLine {
    pub text: String,
    /// Its part of the function's samples, from 0 to 1.
    pub share: f64,
    pub is_comment: bool,
}

impl ListingLine {
    pub fn percent(&self) -> String {
        if self.share >= 0.005 { format!("{:.0}%", self.share * 100.0) } else { String::new() }
    }
}

/// The slow side's listing, then the fast side's.
pub fn listings(code: &LoopPair) -> [Vec<ListingLine>; 2] {
    [listing(&code.slow), listing(&code.fast)]
}

fn listing(code: &[CodeLine]) -> Vec<ListingLine> {
    let comment = |text| ListingLine { text: format!("; {text}"), share: 0.0, is_comment: true };
    if code.is_empty() {
        return vec![comment("does not run in this build".to_owned())];
    }
    let line = |line: &CodeLine| match line {
        CodeLine::Label { name } => {
            ListingLine { text: format!("{name}:"), share: 0.0, is_comment: false }
        }
        CodeLine::Source { location, text: Some(text) } if location.in_project => {
            comment(format!("{}: {}", location.line, text.trim()))
        }
        CodeLine::Source { location, .. } => comment(position(location)),
        CodeLine::Instruction { text, share, .. } => ListingLine {
            text: format!(" {text}"),
            share: share.clamp(0.0, 1.0),
            is_comment: false,
        },
        CodeLine::Gap { instructions } => comment(counted(*instructions, "cold instruction")),
    };
    code.iter().map(line).collect()
}
