//! The view for job summaries and pull request comments. It needs no images.

mod budget;
mod syntax;

use super::terminal::side_by_side;
use super::text::{counted, elide, one_line};
use super::wording::table::{Table, select, tables};
use super::wording::{Fact, Form, advice, evidence, finding, scan, sides};
use crate::model::{Finding, ScanResult};
use budget::{Document, Priority};
use syntax::{block, code, folded, prose, row};

/// What fits in a GitHub job summary (1 MiB), less room for a marker or a link.
pub const SUMMARY_LIMIT: usize = 1_000_000;
/// What fits in a GitHub comment (65,536 characters), less room for a marker or a link.
pub const COMMENT_LIMIT: usize = 64_000;

const ROWS: usize = 40;

/// At most `max_bytes` of Markdown. Detail goes first; a headline is lost only where the
/// headlines alone are too long.
pub fn markdown(result: &ScanResult, max_bytes: usize) -> String {
    let mut document = Document::default();
    let [title, outcome] = [scan::title(result), scan::outcome(result)].map(|text| prose(&text));
    document.add(Priority::Headline, format!("## flagmatrix: {title}\n\n**{outcome}**\n\n"));
    for error in &result.errors {
        document.add(Priority::Error, format!("**error:** {}\n\n", prose(&elide(error, 2000))));
    }
    for found in &result.findings {
        let title = prose(&finding::title(result, found));
        document.add(Priority::Headline, format!("### {title}\n\n"));
        document.add(Priority::Facts, facts(&finding::facts(result, found)));
        document.add(Priority::Depth, depth(result, found));
    }
    for fixed in &result.fixed {
        let headline = prose(&finding::headline(result, fixed));
        document.add(Priority::Headline, format!("### fixed {headline}\n\n"));
    }
    for entry in advice::entries(result) {
        let text = format!("### advice: {}\n\n{}", prose(&entry.headline), facts(&entry.facts));
        document.add(Priority::Remark, text);
    }
    let tables = tables(result);
    let selection = select(&tables);
    for table in selection.full {
        document.add(Priority::Table, cells(result, table));
    }
    if selection.digest {
        document.add(Priority::Table, digest(&tables));
    }
    let legend = scan::cell_legend(result);
    if !legend.is_empty() {
        document.add(Priority::Table, block("", &legend.join("\n"), "") + "\n");
    }
    for note in scan::notes(result) {
        document.add(Priority::Remark, format!("**note:** {}\n\n", prose(&note)));
    }
    document.add(Priority::Table, folded("Machine and method", &facts(&scan::method(result))));
    document.fit(max_bytes)
}

fn facts(facts: &[Fact]) -> String {
    let mut text = String::new();
    for fact in facts {
        text += &match fact.label {
            "" => " ".to_owned(),
            label => format!("- **{label}**"),
        };
        text += &match fact.form {
            Form::Prose => format!(" {}\n", prose(&fact.text)),
            Form::Command => format!(" {}\n", code(&fact.text)),
            Form::Verbatim => format!("\n{}", block("", &fact.text, "  ")),
        };
    }
    text + "\n"
}

fn cells(result: &ScanResult, table: &Table) -> String {
    let mut text = format!("### {} ({})\n\n", code(table.workload), table.conditions());
    let [time, comparison, last] = table.headings(result).map(|heading| prose(&heading));
    text += &row(&["cell".to_owned(), time, comparison, last, String::new()]);
    text += "| --- | ---: | --- | ---: | --- |\n";
    let rows = table.excerpt(ROWS);
    for shown in &rows {
        let [time, comparison, last] = shown.figures().map(|figure| prose(&figure));
        let mark = Some(shown.mark()).filter(|mark| !mark.is_empty());
        let remark = shown.remark().map(|remark| prose(&elide(&remark, 300)));
        let comment: Vec<_> =
            mark.map(|mark| format!("**{mark}**")).into_iter().chain(remark).collect();
        text += &row(&[code(shown.name), time, comparison, last, comment.join(" ")]);
    }
    if rows.len() < table.rows.len() {
        let more = counted(table.rows.len() - rows.len(), "more cell");
        text += &format!("\n{more} in the HTML report.\n");
    }
    text + "\n"
}

fn digest(tables: &[Table]) -> String {
    let mut text = "| workload | baseline | cells | |\n| --- | ---: | --- | --- |\n".to_owned();
    for table in tables {
        let kinds: Vec<_> =
            table.kinds().iter().map(|kind| format!("**{}**", kind.name())).collect();
        let time = prose(&table.baseline_time());
        text += &row(&[code(table.workload), time, table.digest(), kinds.join(", ")]);
    }
    folded(&format!("All {} workloads", tables.len()), &text)
}

fn depth(result: &ScanResult, finding: &Finding) -> String {
    let sides = sides(result, finding);
    let mut text = String::new();
    if !finding.flags.is_empty() {
        let lines = finding.flags.iter().map(|line| one_line(&evidence::flag_line(line)));
        let diff = block("diff", &lines.collect::<Vec<_>>().join("\n"), "");
        text += &format!("Flags ({}):\n\n{diff}\n", prose(&evidence::flag_legend(sides)));
    }
    for (subject, rows) in evidence::breakdowns(finding) {
        text += &row(&[subject.to_owned(), code(sides[0]), code(sides[1]), "change".to_owned()]);
        text += "| --- | ---: | ---: | ---: |\n";
        for times in rows {
            let [slow, fast, change] = times.figures();
            let name = format!("{} {}", code(times.name), prose(&times.remark));
            text += &row(&[name, slow, fast, change]);
        }
        text += "\n";
    }
    if let Some(pair) = &finding.code {
        let lines = side_by_side(pair, sides, 48).into_iter();
        let lines: Vec<_> =
            lines.map(|[slow, fast]| format!("{} | {}", slow.1, fast.1.trim_end())).collect();
        let listing = block("", &lines.join("\n"), "");
        text += &format!("Hot code of {}:\n\n{listing}\n", code(&pair.function));
    }
    for hint in &finding.hints {
        text += &format!("**{}:** {}\n\n", code(&hint.id), prose(&hint.text));
        if !hint.evidence.is_empty() {
            text += &(block("", &hint.evidence.join("\n"), "") + "\n");
        }
    }
    if text.is_empty() { text } else { folded("Evidence", &text) }
}
