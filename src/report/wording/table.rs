//! Measurements as one table for each workload.

use super::{cell_name, clock_name, is_about_fast_side, or_dash, pair, scan};
use crate::model::{
    Clock, Estimate, Kind, Measurement, Mode, Revision, ScanResult, Status, Verdict, WorkloadRecord,
};
use std::collections::{BTreeSet, HashMap};

pub struct Table<'a> {
    pub workload: &'a str,
    pub record: Option<&'a WorkloadRecord>,
    /// Whether the rows are judged against the base revision instead of the baseline.
    pub compares: bool,
    pub rows: Vec<Row<'a>>,
}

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

/// The tables in the order of the workloads' first measurements.
pub fn tables(result: &ScanResult) -> Vec<Table<'_>> {
    let records: HashMap<_, _> = result.workloads.iter().map(|w| (w.name.as_str(), w)).collect();
    let (bases, heads): (Vec<_>, Vec<_>) =
        result.measurements.iter().partition(|row| row.revision == Some(Revision::Base));
    let bases: HashMap<_, _> = bases.into_iter().map(|row| (key(row), row)).collect();
    let marks = marks(result);
    let mut positions = HashMap::new();
    let mut tables = Vec::new();
    for measurement in heads {
        let workload = measurement.workload.as_str();
        let position = *positions.entry(workload).or_insert_with(|| {
            let (record, compares) = (records.get(workload).copied(), result.mode == Mode::Compare);
            tables.push(Table { workload, record, compares, rows: Vec::new() });
            tables.len() - 1
        });
        let table: &mut Table = &mut tables[position];
        let base = bases.get(&key(measurement)).copied();
        let mut row = Row::new(result, table.clock(), measurement, base);
        row.finding = marks.get(&key(measurement)).copied();
        table.rows.push(row);
    }
    tables
}

fn key(row: &Measurement) -> (&str, &str) {
    (&row.workload, &row.cell)
}

/// The gravest kind of finding for each workload and cell.
fn marks(result: &ScanResult) -> HashMap<(&str, &str), Kind> {
    let mut marks = HashMap::new();
    for finding in &result.findings {
        let kind = finding.kind;
        let sightings = finding.also.iter().map(|seen| {
            let [first, second] = seen.cells.each_ref().map(String::as_str);
            (
                &seen.workload,
                if kind == Kind::Behaviour { [second, first] } else { [first, second] },
            )
        });
        for (workload, [slow, fast]) in sightings.chain([(&finding.workload, pair(finding))]) {
            // The baseline's row shows no ratio, so the mark goes to its partner.
            let on_fast = is_about_fast_side(kind) || slow == result.baseline;
            let cell = if on_fast { fast } else { slow };
            let mark = marks.entry((workload.as_str(), cell)).or_insert(kind);
            *mark = kind.min(*mark);
        }
    }
    marks
}

impl<'a> Table<'a> {
    pub fn clock(&self) -> &'a Clock {
        self.record.map_or(&Clock::Wall, |record| &record.clock)
    }

    /// Such as "wall time, noise 1.2%".
    pub fn conditions(&self) -> String {
        let noise = self.record.and_then(|record| record.noise);
        let noise = noise.map(|noise| format!(", noise {noise:.1}%")).unwrap_or_default();
        format!("{}{noise}", clock_name(self.clock()))
    }

    /// What the ratios are measured against.
    pub fn reference(&self, result: &'a ScanResult) -> &'a str {
        if self.compares { "the base" } else { cell_name(result, &result.baseline) }
    }

    /// The headings of [`Row::figures`].
    pub fn headings(&self, result: &ScanResult) -> [String; 3] {
        if self.compares {
            ["head", "vs base", "base"].map(String::from)
        } else {
            ["time".into(), format!("vs {}", cell_name(result, &result.baseline)), "size".into()]
        }
    }

    pub fn has_news(&self) -> bool {
        self.rows.iter().any(Row::is_news)
    }

    /// At most `limit` rows in their order. The baseline, the fastest and the news come first,
    /// then the cells that change the fewest settings, since they show what each one does.
    pub fn excerpt(&self, limit: usize) -> Vec<&Row<'a>> {
        let mut rows: Vec<_> = self.rows.iter().enumerate().collect();
        let ratio = |row: &Row| row.ratio().unwrap_or(1.0);
        let faster = rows.iter().filter(|(_, row)| row.is_faster());
        let fastest = faster.min_by(|(_, a), (_, b)| ratio(a).total_cmp(&ratio(b)));
        let fastest = fastest.map(|(position, _)| *position);
        rows.sort_by_key(|(position, row)| {
            let settings = row.name.matches(',').count();
            let is_even = row.verdict == Some(Verdict::Same);
            (!row.is_baseline, Some(*position) != fastest, !row.is_news(), settings, is_even)
        });
        rows.truncate(limit);
        rows.sort_by_key(|(position, _)| *position);
        rows.into_iter().map(|(_, row)| row).collect()
    }

    pub fn baseline_time(&self) -> String {
        or_dash(self.rows.iter().find(|row| row.is_baseline).map(|row| &row.time))
    }

    /// The table in a few words, such as "1 faster, 2 slower".
    pub fn digest(&self) -> String {
        let count = |test: &dyn Fn(&Row) -> bool| self.rows.iter().filter(|row| test(row)).count();
        let counts = [
            (count(&|row| row.is_faster()), "faster"),
            (count(&|row| row.verdict == Some(Verdict::Slower)), "slower"),
            (count(&|row| row.verdict == Some(Verdict::Inconclusive)), "inconclusive"),
            (count(&|row| scan::has_failed(row.measurement)), "failed"),
            (count(&|row| row.measurement.status == Status::Skipped), "skipped"),
        ];
        let parts = counts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = parts.map(|(count, word)| format!("{count} {word}")).collect();
        match parts.is_empty() {
            true if count(&|row| row.verdict.is_some()) == 0 => "no verdict".to_owned(),
            true => "no difference".to_owned(),
            false => parts.join(", "),
        }
    }

    /// The kinds of finding in the table, gravest first.
    pub fn kinds(&self) -> BTreeSet<Kind> {
        self.rows.iter().filter_map(|row| row.finding).collect()
    }
}

impl<'a> Row<'a> {
    fn new(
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

    /// The values under [`Table::headings`].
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

    fn is_faster(&self) -> bool {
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

/// Beyond this many workloads, text views give each a line instead of a table.
const FULL_TABLES: usize = 4;

/// What a text view shows of the tables.
pub struct Selection<'t, 'a> {
    /// The tables to show row by row.
    pub full: Vec<&'t Table<'a>>,
    /// Whether to give every workload a line of digest too.
    pub digest: bool,
}

pub fn select<'t, 'a>(tables: &'t [Table<'a>]) -> Selection<'t, 'a> {
    let digest = tables.len() > FULL_TABLES;
    let full = tables.iter().filter(|table| !digest || table.has_news()).take(FULL_TABLES);
    Selection { full: full.collect(), digest }
}
