//! Measurements as one table for each workload.

pub use super::row::Row;
use super::{cell_name, clock_name, is_about_fast_side, or_dash, pair, scan};
use crate::model::{
    Clock, Kind, Measurement, Mode, Revision, ScanResult, Status, Verdict, WorkloadRecord,
};
use std::collections::{BTreeSet, HashMap};

pub struct Table<'a> {
    pub workload: &'a str,
    pub record: Option<&'a WorkloadRecord>,
    /// Whether the rows are judged against the base revision instead of the baseline.
    pub compares: bool,
    pub rows: Vec<Row<'a>>,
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
    /// then the cells that change the fewest settings, since they show what each one does. One
    /// failure is news once.
    pub fn excerpt(&self, limit: usize) -> Vec<&Row<'a>> {
        let mut rows: Vec<_> = self.rows.iter().enumerate().collect();
        let ratio = |row: &Row| row.ratio().unwrap_or(1.0);
        let faster = rows.iter().filter(|(_, row)| row.is_faster());
        let fastest = faster.min_by(|(_, a), (_, b)| ratio(a).total_cmp(&ratio(b)));
        let fastest = fastest.map(|(position, _)| *position);
        let mut failures = BTreeSet::new();
        let mut is_repeat = |row: &Row<'a>| {
            scan::has_failed(row.measurement) && !failures.insert(&row.measurement.detail)
        };
        let is_news: Vec<_> =
            self.rows.iter().map(|row| row.is_news() && !is_repeat(row)).collect();
        rows.sort_by_key(|(position, row)| {
            let settings = row.name.matches(',').count();
            let is_even = row.verdict == Some(Verdict::Same);
            (!row.is_baseline, Some(*position) != fastest, !is_news[*position], settings, is_even)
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
