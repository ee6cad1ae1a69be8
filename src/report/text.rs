//! Makes untrusted text harmless, and fits it into a width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Makes untrusted text safe for a terminal or a CI log. Line breaks stay.
pub fn plain(text: &str) -> String {
    let visible = visible(text).replace("##[", "##\\[");
    // GitHub's runner trims a line before it looks for a command.
    let defuse = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", "\\::", 1),
        false => line.to_owned(),
    };
    visible.split('\n').map(defuse).collect::<Vec<_>>().join("\n")
}

/// Spells out the characters that would steer a terminal or reorder text. Line breaks stay.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' => shown.push(c),
            '\t' => shown.push_str("    "),
            c if steers(c) => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    shown
}

/// Whether a character acts on the display instead of appearing in it.
pub fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Like [`visible`], on one line.
pub fn one_line(text: &str) -> String {
    visible(text).replace('\n', " ")
}

/// Shortens text in the middle, because both ends of a path or a symbol tell something.
pub fn elide(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let room = columns.saturating_sub(1);
    let head: String = within(text.chars(), room * 2 / 5).collect();
    let tail: Vec<char> = within(text.chars().rev(), room.saturating_sub(head.width())).collect();
    format!("{head}…{}", tail.iter().rev().collect::<String>())
}

fn within(chars: impl Iterator<Item = char>, mut columns: usize) -> impl Iterator<Item = char> {
    chars.take_while(move |c| {
        columns.checked_sub(c.width().unwrap_or(0)).map(|left| columns = left).is_some()
    })
}

/// Fills lines with words for as long as they `fit`. A word is never split.
pub fn fill<'a>(
    words: impl IntoIterator<Item = &'a str>,
    fits: impl Fn(&str) -> bool,
) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().map(|line| (format!("{line} {word}"), line)) {
            Some((longer, line)) if fits(&longer) => *line = longer,
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// Joins items as in "a, b and c".
pub fn listed(items: &[impl AsRef<str>], conjunction: &str) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => items.concat(),
    }
}

/// Like [`listed`], but only counts what comes after the first `shown` items.
pub fn first_few(items: impl IntoIterator<Item = String>, shown: usize) -> String {
    let mut items = items.into_iter();
    let mut few: Vec<String> = items.by_ref().take(shown).collect();
    match items.count() {
        0 => {}
        more => few.push(format!("{more} more")),
    }
    listed(&few, "and")
}

/// "1 cell" or "2 cells".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A stretch of a sentence: prose, or a name, flag or path.
#[derive(Debug, PartialEq)]
pub struct Span {
    pub text: String,
    pub is_code: bool,
}

/// Sets apart the words that look like code. That reads better, and it keeps GitHub from making
/// mentions, links and emoji of them.
pub fn spans(sentence: &str) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut push = |text: &str, is_code: bool| match spans.last_mut() {
        Some(last) if last.is_code == is_code => last.text.push_str(text),
        _ if text.is_empty() => {}
        _ => spans.push(Span { text: text.to_owned(), is_code }),
    };
    for word in one_line(sentence).split_inclusive(' ') {
        let opened = word.trim_start_matches('(');
        let mut core = opened.trim_end_matches([' ', ',', '.', ';', ':']);
        if !core.contains('(') {
            core = core.trim_end_matches(')');
        }
        let is_code = core.contains(['=', '_', '<', '>', '@', '#', '/', ':', '`', '$', '\\'])
            || core.contains("www.")
            || core.starts_with("--");
        push(&word[..word.len() - opened.len()], false);
        push(core, is_code);
        push(&opened[core.len()..], false);
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_steers_neither_a_terminal_nor_a_runner() {
        assert_eq!(plain("a\x1b[2J\rb\u{202e}"), "a\\u{1b}[2J\\rb\\u{202e}");
        assert_eq!(plain("ok\r\n  ::error::x ##[group]"), "ok\n  \\::error::x ##\\[group]");
        assert_eq!(plain("Vec<T>::push größe"), "Vec<T>::push größe");
    }

    #[test]
    fn eliding_keeps_both_ends_and_counts_columns() {
        assert_eq!(elide("crate::module::function", 16), "crate:…:function");
        assert!(elide("漢字漢字漢字漢字", 7).width() <= 7);
    }

    #[test]
    fn punctuation_stays_outside_code() {
        let spans = spans("set (lto=fat), then a::b().");
        let code: Vec<_> = spans.iter().filter(|s| s.is_code).map(|s| &s.text).collect();
        assert_eq!(code, ["lto=fat", "a::b()"]);
    }
}
