//! One measurement as a row of a table.

use super::{cell_name, or_dash, scan};
use crate::model::{Clock, Estimate, Kind, Measurement, Mode, ScanResult, Status, Verdict};

pub struct Row<'a> {
    pub name: &'a str,
    /// In `compare`, the head's.
    pub measurement: &'a Measurement,
    pub base: Option<&'a Measurement>,
    pub is_baseline: bool,
    /// The gravest finding that is about this cell.
    pub finding: Option<Kind>,
    /// Against what the table compares with. Absent where the row is not an own, timed ratio.
    pub estimate: Option<Estimate>,
    pub verdict: Option<Verdict>,
    /// The ratio, or the words that stand in its place.
    pub comparison: String,
    /// Whether `comparison` takes the place of the figures after it.
    pub is_sentence: bool,
    pub time: String,
    pub base_time: String,
}

impl<'a> Row<'a> {
    pub(super) fn new(
        result: &ScanResult,
        clock: &Clock,
        measurement: &'a Measurement,
        base: Option<&'a Measurement>,
    ) -> Row<'a> {
        let compares = result.mode == Mode::Compare;
        let (estimate, verdict) = match measurement.versus_base {
            Some(change) => (Some(change.estimate), Some(change.verdict)),
            None if compares => (None, None),
            None => (measurement.estimate(), measurement.verdict),
        };
        let is_baseline = measurement.cell == result.baseline;
        let sentence = instead_of_ratio(result, measurement, base);
        let comparison = match (&sentence, verdict) {
            (Some(sentence), _) => sentence.clone(),
            _ if is_baseline && !compares => "baseline".to_owned(),
            (_, Some(Verdict::Same)) => "no difference".to_owned(),
            _ => or_dash(estimate),
        };
        let time = |row: &Measurement| row.time.map(|time| clock.show(time));
        Row {
            name: cell_name(result, &measurement.cell),
            measurement,
            base,
            is_baseline,
            finding: None,
            estimate: estimate.filter(|_| sentence.is_none()),
            verdict,
            comparison,
            is_sentence: sentence.is_some(),
            time: or_dash(time(measurement).filter(|_| measurement.same_as.is_none())),
            base_time: or_dash(base.and_then(time)),
        }
    }

    /// The values under the table's headings.
    pub fn figures(&self) -> [String; 3] {
        let last =
            if self.measurement.revision.is_some() { self.base_time.clone() } else { self.size() };
        [self.time.clone(), self.comparison.clone(), last]
    }

    /// The ratio to draw, also where the row shares it with a build of the same machine code.
    pub fn ratio(&self) -> Option<f64> {
        let ratio = match self.measurement.versus_base {
            Some(change) => Some(change.estimate.ratio),
            None => self.measurement.ratio.filter(|_| self.measurement.revision.is_none()),
        };
        ratio.filter(|ratio| {
            self.measurement.status == Status::Ok && ratio.is_normal() && *ratio > 0.0
        })
    }

    pub fn size(&self) -> String {
        match self.measurement.size {
            None if self.measurement.screened => "screened".to_owned(),
            size => or_dash(size),
        }
    }

    /// One word on what is special about the row. May be empty.
    pub fn mark(&self) -> &'static str {
        match (self.finding, self.verdict) {
            (Some(kind), _) => kind.name(),
            (_, Some(Verdict::Inconclusive)) if !self.is_sentence => "inconclusive",
            _ if self.is_improvement() => "improvement",
            _ => "",
        }
    }

    /// Why the row is as it is, and where its log lies.
    pub fn remark(&self) -> Option<String> {
        let failed_base = self.base.filter(|base| scan::has_failed(base));
        let source = failed_base.filter(|_| self.measurement.status == Status::Ok);
        let source = source.unwrap_or(self.measurement);
        let log = source.log.as_ref().map(|log| format!("see {log}"));
        let parts: Vec<_> = source.detail.iter().cloned().chain(log).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// A build that computes something else, or nothing, has not sped anything up.
    pub fn is_trustworthy(&self) -> bool {
        !matches!(self.finding, Some(Kind::Behaviour | Kind::Vanished))
    }

    pub(super) fn is_faster(&self) -> bool {
        self.verdict == Some(Verdict::Faster) && self.is_trustworthy()
    }

    fn is_improvement(&self) -> bool {
        self.measurement.versus_base.is_some() && self.is_faster()
    }

    pub fn is_news(&self) -> bool {
        self.finding.is_some() || scan::has_failed(self.measurement) || self.is_improvement()
    }
}

fn instead_of_ratio(
    result: &ScanResult,
    row: &Measurement,
    base: Option<&Measurement>,
) -> Option<String> {
    if let Some(failure) = failure(row.status) {
        return Some(failure.to_owned());
    }
    if row.versus_base.is_some_and(|change| change.identical) {
        return Some("same machine code as the base".to_owned());
    }
    if let Some(failure) = base.and_then(|base| failure(base.status)) {
        return Some(format!("{failure} on the base"));
    }
    // Twins on the head need not be twins on the base, so their change is their own.
    let twin = row.same_as.as_ref().filter(|_| row.versus_base.is_none())?;
    Some(format!("same machine code as {}", cell_name(result, twin)))
}

fn failure(status: Status) -> Option<&'static str> {
    match status {
        Status::Ok => None,
        Status::BuildFailed => Some("build failed"),
        Status::RunFailed => Some("run failed"),
        Status::TimedOut => Some("timed out"),
        Status::Skipped => Some("skipped"),
    }
}
