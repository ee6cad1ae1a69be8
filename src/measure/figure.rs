//! Reads a time that a program printed.

use crate::model::Clock;
use regex::Regex;
use std::sync::LazyLock;

static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"((?:\d{1,3}(?:,\d{3})+\b|\d*[.,]?\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?)[ \t]*([\pL/]*)")
        .expect("a valid pattern")
});

/// The figure in the last match of `pattern`: in its first group if it has one. The unit may lie
/// inside the match or follow it.
pub fn self_timed(pattern: &Regex, text: &str) -> Result<(f64, Clock), String> {
    let found = pattern.captures_iter(text).last();
    let found = found.and_then(|groups| groups.get(1).or(groups.get(0)));
    let found = found.ok_or_else(|| format!("its output has no match for `{pattern}`"))?;
    let figure = QUANTITY.find(found.as_str()).and_then(|_| quantity(&text[found.start()..]));
    match figure
        .ok_or_else(|| format!("`{pattern}` matched `{}`, which has no number", found.as_str()))?
    {
        (_, Clock::Count(unit)) if unit.ends_with("/s") || unit.ends_with("/sec") => {
            Err(format!("`{unit}` is a rate. `--self-timed` needs a figure where less is faster"))
        }
        figure => Ok(figure),
    }
}

/// The first number in `text`, in seconds if a unit of time follows it.
pub fn quantity(text: &str) -> Option<(f64, Clock)> {
    let groups = QUANTITY.captures(text)?;
    let digits = &groups[1];
    let groups_thousands = digits.split('.').next()?.split(',').skip(1).all(|part| part.len() == 3);
    let comma = if groups_thousands && !digits.starts_with("0,") { "" } else { "." };
    let number: f64 = digits.replace(',', comma).parse().ok().filter(|n: &f64| n.is_finite())?;
    let scale = match groups[2].split('/').next()?.to_lowercase().trim_end_matches("onds") {
        "ps" => 1e-12,
        "ns" | "nsec" | "nanos" | "nanosec" => 1e-9,
        "us" | "µs" | "μs" | "usec" | "micros" | "microsec" => 1e-6,
        "ms" | "msec" | "millis" | "millisec" => 1e-3,
        "s" | "sec" | "secs" | "second" => 1.0,
        "min" | "minutes" => 60.0,
        _ => return Some((number, Clock::Count(groups[2].to_owned()))),
    };
    Some((number * scale, Clock::SelfTimed))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pattern: &str, text: &str) -> Result<(f64, Clock), String> {
        self_timed(&Regex::new(pattern).unwrap(), text)
    }

    #[test]
    fn the_unit_may_be_inside_the_match_or_after_it() {
        for (pattern, text) in [
            (r"took ([\d.]+)", "pass 1 took 9s\npass 2 took 1500ms"),
            (r"took (\S+ \w+)", "took 1,500 milliseconds"),
            (r"took .*", "took 1.5e6 µs"),
            (r"took (\S+)", "took 1,5 s"),
        ] {
            assert_eq!(read(pattern, text), Ok((1.5, Clock::SelfTimed)), "{text}");
        }
        assert_eq!(read(r"(\d+) ticks", "12 ticks"), Ok((12.0, Clock::Count("ticks".into()))));
        assert_eq!(read(r"t=(\d+)", "t=12\nmore"), Ok((12.0, Clock::Count(String::new()))));
    }

    #[test]
    fn rates_and_matches_without_a_number_are_refused() {
        assert!(read(r"(\d+)", "5 MB/s").unwrap_err().contains("rate"));
        assert!(read("took", "took 5 s").unwrap_err().contains("no number"));
        assert!(read("took", "").unwrap_err().contains("no match"));
    }
}
