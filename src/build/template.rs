//! The user's shell commands, with `{flags}`, `{out}` and the like filled in.

use crate::model::{shell_word, shell_words};

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Single,
    Double,
}

/// Fills in each `{name}` so that its words stay words, whatever quotes it stands in.
///
/// A list that stands alone becomes separate arguments. Inside quotes or glued to other text, as
/// in `CFLAGS="{flags}"`, it becomes one string, quoted for the shell that `make` will start.
pub fn fill(template: &str, lists: &[(&str, &[String])], words: &[(&str, &str)]) -> String {
    let mut filled = String::new();
    let mut quoting = Quoting::None;
    let mut rest = template;
    while let Some(next) = rest.chars().next() {
        let name = rest.strip_prefix('{').and_then(|inner| Some(inner.split_once('}')?.0));
        let list = lists.iter().find(|(known, _)| Some(*known) == name);
        let word = words.iter().find(|(known, _)| Some(*known) == name);
        let text = list.map(|(_, list)| shell_words(*list)).or(word.map(|(_, w)| (*w).to_owned()));
        if let Some((name, text)) = name.zip(text).filter(|_| !filled.ends_with('$')) {
            let stands_alone = filled.chars().last().is_none_or(char::is_whitespace);
            filled += &match quoting {
                Quoting::None if list.is_some() && stands_alone => text,
                Quoting::None => shell_word(&text),
                Quoting::Single => text.replace('\'', r"'\''"),
                Quoting::Double => format!("\"{}\"", shell_word(&text)),
            };
            rest = &rest[name.len() + 2..];
            continue;
        }
        let mut taken = next.len_utf8();
        match (next, quoting) {
            ('\\', Quoting::None | Quoting::Double) => {
                taken += rest[1..].chars().next().map_or(0, char::len_utf8);
            }
            ('\'', Quoting::None) => quoting = Quoting::Single,
            ('"', Quoting::None) => quoting = Quoting::Double,
            ('\'', Quoting::Single) | ('"', Quoting::Double) => quoting = Quoting::None,
            _ => {}
        }
        filled += &rest[..taken];
        rest = &rest[taken..];
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(template: &str) -> Vec<String> {
        let flags = ["-O2".to_owned(), "-DA=\"it's $x\"".to_owned()];
        shlex::split(&fill(template, &[("flags", &flags)], &[("out", "/a b/it's")])).unwrap()
    }

    #[test]
    fn words_stay_words_in_any_quoting() {
        assert_eq!(
            arguments("cc {flags} -o {out}"),
            ["cc", "-O2", "-DA=\"it's $x\"", "-o", "/a b/it's"]
        );
        for template in
            ["X={flags} {out}.so", "X=\"{flags}\" \"{out}.so\"", "'X={flags}' '{out}.so'"]
        {
            let [variable, out] = &arguments(template)[..] else { panic!("{template}") };
            assert_eq!(shlex::split(&variable[2..]).unwrap(), ["-O2", "-DA=\"it's $x\""]);
            assert_eq!(out, "/a b/it's.so");
        }
    }

    #[test]
    fn other_braces_are_the_shells() {
        assert_eq!(fill("${out} {a,b}", &[], &[("out", "x")]), "${out} {a,b}");
    }
}
