//! Each cell's ratio with its interval, under the findings in words.

use super::canvas::{Canvas, middle};
use super::chart::{Chart, Lane, whisker};
use super::style::{self, BODY, GRID, Marker, SMALL, STRONG, kind_colour, verdict_marker};
use crate::model::{Estimate, Finding, ScanResult};
use crate::report::text::{counted, elide};
use crate::report::wording::finding;
use crate::report::wording::table::{Row, Table};

/// More rows would bury the findings.
const ROWS: usize = 30;
const WORDED_FINDINGS: usize = 4;

pub fn draw(result: &ScanResult, table: &Table) -> Option<Canvas> {
    let rows = table.excerpt(ROWS);
    rows.iter().find(|row| row.ratio().is_some() && (table.compares || !row.is_baseline))?;
    let mut canvas = heading(result, table);
    let lanes: Vec<_> = rows.iter().map(|row| lane(row)).collect();
    let chart = Chart::new(&mut canvas, &lanes, 34);
    let axis = format!("time relative to {}, log scale", table.reference(result));
    let estimates = rows.iter().filter_map(|row| estimate(row));
    let scale = chart.ratio_axis(&mut canvas, estimates, result.threshold, &axis);
    for (row, pixels) in rows.iter().zip(&chart.rows) {
        let is_reference = row.is_baseline && !table.compares;
        let marker = if is_reference { style::BASELINE } else { verdict_marker(row.verdict) };
        if let Some(estimate) = estimate(row) {
            whisker(&mut canvas, &scale, middle(pixels), estimate, marker);
        }
    }
    canvas.legend(&[
        (style::FASTER, "faster"),
        (style::SLOWER, "slower"),
        (style::SAME, "no difference"),
        (style::UNDECIDED, "inconclusive"),
        (Marker('█', GRID), &format!("within {}%", result.threshold)),
        (Marker('↔', style::MUTED), "95% interval"),
    ]);
    let mut caption = format!("{}: {}.", table.workload, table.conditions());
    if rows.len() < table.rows.len() {
        let (shown, all) = (rows.len(), counted(table.rows.len(), "cell"));
        caption += &format!(" The {shown} most notable of {all}.");
    }
    canvas.paragraph(&caption, SMALL);
    Some(canvas)
}

fn estimate(row: &Row) -> Option<Estimate> {
    let ratio = row.ratio()?;
    Some(row.estimate.unwrap_or(Estimate { ratio, interval: [ratio; 2] }))
}

fn lane(row: &Row) -> Lane {
    let note = match row.mark() {
        "" if row.comparison == "baseline" => format!("baseline, {}", row.time),
        "" => row.comparison.clone(),
        mark => format!("{}  {mark}", row.comparison),
    };
    Lane { label: row.name.to_owned(), note, emphasis: row.finding.map(kind_colour) }
}

fn heading(result: &ScanResult, table: &Table) -> Canvas {
    let findings: Vec<_> =
        result.findings.iter().filter(|found| found.workload == table.workload).collect();
    let Some((first, others)) = findings.split_first() else {
        return Canvas::titled(&without_findings(result, table));
    };
    let mut canvas = Canvas::titled(&finding::headline(result, first));
    blame(&mut canvas, first);
    for other in others.iter().take(WORDED_FINDINGS - 1) {
        canvas.extend(8);
        canvas.paragraph(&finding::title(result, other), STRONG.coloured(kind_colour(other.kind)));
        blame(&mut canvas, other);
    }
    if findings.len() > WORDED_FINDINGS {
        canvas.paragraph(
            &format!("and {}", counted(findings.len() - WORDED_FINDINGS, "more finding")),
            SMALL,
        );
    }
    canvas
}

fn blame(canvas: &mut Canvas, found: &Finding) {
    let cause = finding::culprit(found).map(|culprit| format!("Cause: {culprit}."));
    let place = finding::culprit_function(found).map(|f| format!("Where: {}.", elide(&f.name, 70)));
    let blamed = [cause, place].into_iter().flatten().collect::<Vec<_>>().join("  ");
    let why = found.hints.first().map(|hint| format!("Why: {}", hint.text));
    for text in [blamed].into_iter().chain(why).filter(|text| !text.is_empty()) {
        canvas.paragraph(&text, BODY);
    }
}

fn without_findings(result: &ScanResult, table: &Table) -> String {
    let marked = table.rows.iter().find_map(|row| Some((row.finding?, row)));
    match marked {
        // The finding is told under another workload with the same cause.
        Some((kind, row)) => format!("{}: {} on {}", kind.name(), row.name, table.workload),
        None => {
            let (digest, reference) = (table.digest(), table.reference(result));
            format!("No findings on {}. Against {reference}: {digest}", table.workload)
        }
    }
}
