//! The view for a terminal of 80 columns.

mod depth;
mod screen;
mod table;

pub use depth::side_by_side;

use super::wording::{advice, finding, scan};
use crate::model::{Finding, Kind, Mode, ScanResult};
use anstyle::{AnsiColor, Style};
use screen::Screen;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const BAD: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();

/// Tables, findings, advice, notes and errors, with ANSI styles.
pub fn terminal(result: &ScanResult) -> String {
    let mut screen = Screen::default();
    if result.base.is_some() || result.shard.is_some() {
        screen.paragraph(BOLD, &scan::title(result));
    }
    table::all(&mut screen, result);
    for found in &result.findings {
        screen.gap();
        screen.paragraph(finding_style(found), &finding::title(result, found));
        screen.facts(&finding::facts(result, found));
        if result.mode == Mode::Explain {
            depth::all(&mut screen, result, found);
        }
    }
    screen.gap();
    for fixed in &result.fixed {
        screen.paragraph(GOOD, &format!("fixed {}", finding::headline(result, fixed)));
    }
    for entry in advice::entries(result) {
        screen.gap();
        screen.paragraph(BOLD, &format!("advice: {}", entry.headline));
        screen.facts(&entry.facts);
    }
    screen.gap();
    for note in scan::notes(result) {
        screen.hanging((BOLD, "note: "), PLAIN, &note);
    }
    for error in &result.errors {
        screen.hanging((BAD, "error: "), PLAIN, error);
    }
    screen.gap();
    let style = if scan::went_wrong(result) { BAD } else { BOLD };
    screen.hanging((style, "result: "), PLAIN, &scan::outcome(result));
    screen.finish()
}

fn finding_style(finding: &Finding) -> Style {
    match finding.kind {
        _ if finding.fails => BAD,
        _ if finding.accepted.is_some() => BOLD,
        kind => kind_style(kind),
    }
}

fn kind_style(kind: Kind) -> Style {
    match kind {
        Kind::Opportunity => GOOD,
        Kind::Difference | Kind::Layout => BOLD,
        _ => WARNING,
    }
}
