//! Lines of styled text. Everything that the terminal view prints is made harmless here.

use super::{DIM, PLAIN};
use crate::report::text::{fill, one_line, plain, visible};
use crate::report::wording::{Fact, Form};
use anstyle::Style;
use unicode_width::UnicodeWidthStr;

pub const WIDTH: usize = 80;

#[derive(Default)]
pub struct Screen {
    text: String,
}

impl Screen {
    pub fn line(&mut self, parts: &[(Style, &str)]) {
        let last = parts.iter().rposition(|(_, text)| !text.trim().is_empty());
        for (index, (style, text)) in parts.iter().enumerate().take(last.map_or(0, |i| i + 1)) {
            let text = if Some(index) == last { text.trim_end() } else { text };
            self.text += &format!("{style}{}{style:#}", plain(&one_line(text)));
        }
        self.text.push('\n');
    }

    /// One empty line, however often it is asked for.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn paragraph(&mut self, style: Style, text: &str) {
        self.hanging((PLAIN, ""), style, text);
    }

    /// Wraps text into a column to the right of a label.
    pub fn hanging(&mut self, label: (Style, &str), style: Style, text: &str) {
        self.column(label, style, &wrap(text, WIDTH - label.1.width()));
    }

    pub fn facts(&mut self, facts: &[Fact]) {
        for fact in facts {
            let label = format!("  {:7}", fact.label);
            let room = WIDTH - label.width();
            let lines = match fact.form {
                Form::Prose => wrap(&fact.text, room),
                Form::Command => continued(&one_line(&fact.text), room),
                Form::Verbatim => visible(&fact.text).lines().map(String::from).collect(),
            };
            self.column((DIM, &label), PLAIN, &lines);
        }
    }

    fn column(&mut self, label: (Style, &str), style: Style, lines: &[String]) {
        let indent = " ".repeat(label.1.width());
        for (index, line) in lines.iter().enumerate() {
            self.line(&[if index == 0 { label } else { (PLAIN, &indent) }, (style, line)]);
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}

pub fn pad_right(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(text.width())))
}

pub fn pad_left(text: &str, columns: usize) -> String {
    format!("{}{text}", " ".repeat(columns.saturating_sub(text.width())))
}

/// Breaks at spaces, and inside a symbol that is too long after a `::`. Cell ids have neither.
/// Lines that fit stay as they are, with their indentation.
fn wrap(text: &str, columns: usize) -> Vec<String> {
    let fits = |line: &str| line.width() <= columns;
    let mut lines = Vec::new();
    for line in visible(text).lines() {
        for filled in fill(line.split(' '), fits) {
            let mut current = String::new();
            for piece in filled.split_inclusive("::") {
                if !current.is_empty() && current.width() + piece.width() > columns {
                    lines.push(std::mem::take(&mut current));
                }
                current += piece;
            }
            lines.push(current);
        }
    }
    lines
}

/// Breaks a command between its arguments, with a backslash so that it can still be pasted.
fn continued(command: &str, columns: usize) -> Vec<String> {
    // A backslash in the command is a Windows path or an escape: a break might change either.
    if command.width() <= columns || command.contains('\\') {
        return vec![command.to_owned()];
    }
    let mut quote = None;
    let arguments = command.split(|c| {
        match quote {
            Some(open) if c == open => quote = None,
            None if c == '\'' || c == '"' => quote = Some(c),
            _ => {}
        }
        c == ' ' && quote.is_none()
    });
    let lines = fill(arguments, |line| line.width() + 2 <= columns);
    lines.join(" \\\n").lines().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continued_command_has_the_same_arguments() {
        let command = "flagmatrix explain --build 'cc {flags} main.c -o {out}' --slow 'a:-O2 -g'";
        let lines = continued(command, 30);
        assert!(lines.len() > 2);
        assert_eq!(shlex::split(&lines.join("\n")), shlex::split(command));
    }
}
