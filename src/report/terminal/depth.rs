//! What `explain` prints below a finding.

use super::screen::{Screen, WIDTH, pad_left, pad_right};
use super::{BOLD, DIM, PLAIN, WARNING};
use crate::model::{Finding, FlagSide, LoopPair, ScanResult};
use crate::report::text::{elide, one_line};
use crate::report::wording::evidence::{self, ListingLine, TimeRow};
use crate::report::wording::sides;
use anstyle::Style;

const INDENT: (Style, &str) = (PLAIN, "  ");
/// An instruction with this part of its function's samples stands out.
const HOT: f64 = 0.1;

pub fn all(screen: &mut Screen, result: &ScanResult, finding: &Finding) {
    let sides = sides(result, finding);
    if !finding.flags.is_empty() {
        heading(screen, &format!("flags ({})", evidence::flag_legend(sides)));
    }
    for line in &finding.flags {
        let style = match line.side {
            _ if line.guilty => WARNING,
            FlagSide::Both => DIM,
            _ => PLAIN,
        };
        screen.line(&[INDENT, (style, &evidence::flag_line(line))]);
    }
    if !finding.cause.experiments.is_empty() {
        heading(screen, "experiments");
    }
    for experiment in &finding.cause.experiments {
        let outcome = format!("  {:36}", evidence::experiment_outcome(experiment));
        screen.hanging(
            (PLAIN, &elide(&outcome, 40)),
            PLAIN,
            &evidence::experiment_name(result, finding, experiment),
        );
    }
    for (subject, rows) in evidence::breakdowns(finding) {
        times(screen, subject, sides, &rows);
    }
    if let Some(code) = &finding.code {
        heading(screen, &format!("hot code of {}", code.function));
        for [slow, fast] in side_by_side(code, sides, (WIDTH - 3) / 2) {
            screen.line(&[(slow.0, &slow.1), (DIM, " | "), (fast.0, &fast.1)]);
        }
    }
    for (index, hint) in finding.hints.iter().enumerate() {
        heading(screen, &format!("{}: {}", hint.id, hint.text));
        for line in &hint.evidence {
            screen.hanging(INDENT, PLAIN, line);
        }
        // The first hint's remedy is among the finding's facts.
        if index > 0 {
            screen.hanging((DIM, "  try  "), PLAIN, &hint.remedy);
        }
    }
}

fn heading(screen: &mut Screen, text: &str) {
    screen.gap();
    screen.paragraph(BOLD, text);
}

fn times(screen: &mut Screen, subject: &str, [slow, fast]: [&str; 2], rows: &[TimeRow]) {
    heading(screen, &format!("time per {subject} (slow is {slow}, fast is {fast})"));
    let columns =
        |figures: [&str; 3]| figures.map(|figure| format!("{figure:>9.9} ")).concat() + " ";
    screen.line(&[(DIM, &columns(["slow", "fast", "change"]))]);
    for row in rows {
        let figures = columns(row.figures().each_ref().map(String::as_str));
        screen.hanging((PLAIN, &figures), PLAIN, row.name);
        screen.hanging((PLAIN, &columns([""; 3])), DIM, &row.remark);
    }
}

/// Both listings under their names, each padded to `columns`.
pub fn side_by_side(
    code: &LoopPair,
    sides: [&str; 2],
    columns: usize,
) -> Vec<[(Style, String); 2]> {
    let fitted = |text: &str| pad_right(&elide(&one_line(text), columns), columns);
    let entry = |line: Option<&ListingLine>| {
        let Some(line) = line else { return (PLAIN, fitted("")) };
        let style = match line.is_comment {
            true => DIM,
            false if line.share >= HOT => WARNING,
            false => PLAIN,
        };
        (style, fitted(&format!("{}{}", pad_left(&line.percent(), 4), line.text)))
    };
    let listings = evidence::listings(code);
    let length = listings[0].len().max(listings[1].len());
    let lines = (0..length).map(|index| listings.each_ref().map(|side| entry(side.get(index))));
    std::iter::once(sides.map(|name| (BOLD, fitted(name)))).chain(lines).collect()
}
