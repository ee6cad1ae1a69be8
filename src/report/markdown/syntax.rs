//! GitHub's Markdown, with untrusted text kept as text.

use crate::report::text::{one_line, plain, spans};

/// A sentence, with the words that look like code in code spans.
pub fn prose(text: &str) -> String {
    let mut escaped = String::new();
    for span in spans(text.trim()) {
        if span.is_code {
            escaped += &code(&span.text);
            continue;
        }
        for c in span.text.chars() {
            if "*[]~&|".contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
    }
    // At the start of a list item, these would open another list.
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    if ["- ", "+ ", ". ", ") "].iter().any(|marker| escaped[digits..].starts_with(marker)) {
        escaped.insert(digits, '\\');
    }
    escaped
}

pub fn code(text: &str) -> String {
    let text = plain(&one_line(text));
    let ticks = "`".repeat(longest_tick_run(&text) + 1);
    let space = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

/// A fenced block, indented to sit in a list item or at the margin.
pub fn block(language: &str, text: &str, indent: &str) -> String {
    let fence = "`".repeat(longest_tick_run(text).max(2) + 1);
    let fenced = format!("{fence}{language}\n{}\n{fence}", plain(text));
    fenced.lines().map(|line| format!("{indent}{line}\n")).collect()
}

/// A row of a table, from cells that are Markdown already.
pub fn row(cells: &[String]) -> String {
    // A bar ends a cell even inside a code span. Prose has its bars escaped already.
    let cells = cells.iter().map(|cell| cell.replace("\\|", "|").replace('|', "\\|"));
    format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
}

/// A section that is folded away at first. The summary must be trusted text.
pub fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{}\n\n</details>\n\n", body.trim_end())
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_mentions_stay_text() {
        assert_eq!(prose("ask @name of Vec<T>, *now*"), "ask `@name` of `Vec<T>`, \\*now\\*");
        assert_eq!(prose("- 1. item"), "\\- 1. item");
        assert_eq!(prose("1. item"), "1\\. item");
        assert_eq!(code("a`b"), "`` a`b ``");
        assert_eq!(row(&[code("a|b"), prose("c|d")]), "| `a\\|b` | c\\|d |\n");
        assert_eq!(block("", "```", ""), "````\n```\n````\n");
    }
}
