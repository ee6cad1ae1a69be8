//! The terminal, Markdown and annotation views.

use crate::samples::{self, change};
use flagmatrix::model::*;
use flagmatrix::report::{self, COMMENT_LIMIT, SUMMARY_LIMIT, annotations, markdown};
use unicode_width::UnicodeWidthStr;

fn terminal(result: &ScanResult) -> String {
    anstream::adapter::strip_str(&report::terminal(result)).to_string()
}

#[track_caller]
fn assert_says(result: &ScanResult, phrase: &str) {
    let text = terminal(result);
    let unwrapped = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(unwrapped.contains(phrase), "{phrase:?} is not in:\n{text}");
}

fn with_finding(edit: impl FnOnce(&mut Finding)) -> ScanResult {
    let mut result = samples::pair();
    edit(&mut result.findings[0]);
    result
}

#[test]
fn the_views_of_typical_results() {
    insta::assert_snapshot!("scan", terminal(&samples::standard()));
    insta::assert_snapshot!("explain", terminal(&samples::pair()));
    insta::assert_snapshot!("compare", terminal(&samples::comparison()));
    insta::assert_snapshot!("markdown", markdown(&samples::standard(), SUMMARY_LIMIT));
}

#[test]
fn only_an_unbreakable_word_passes_80_columns() {
    for result in [samples::standard(), samples::pair(), samples::product(), samples::suite(100)] {
        let text = terminal(&result);
        assert!(text.lines().count() < 150);
        for line in text.lines() {
            assert!(line.width() <= 80 || !line.trim().contains(' '), "{line}");
        }
    }
}

#[test]
fn causes_are_worded_as_far_as_they_were_shown() {
    let other = || "overflow-checks".to_owned();
    let together = with_finding(|found| found.cause.settings.push(other()));
    assert_says(&together, "opt-level=3 and overflow-checks=false together (dev has 0 and true)");
    let either = with_finding(|found| found.cause.alternatives.push(vec![other()]));
    assert_says(&either, "either opt-level=3 or overflow-checks=false; changing one is enough");
    assert_says(&either, "The other setting that differs doesn't bring it about.");
    let unsure = with_finding(|found| found.cause.unsure = true);
    assert_says(&unsure, "other settings are not ruled out");
    assert!(!terminal(&unsure).contains("don't bring"));
    let package = with_finding(|found| {
        found.cause.package = Some("smoothing".into());
        found.cause.package_override = Some("[profile.release.package.smoothing]".into());
    });
    assert_says(&package, "in the package smoothing");
    assert_says(&package, "add to Cargo.toml: [profile.release.package.smoothing]");
}

#[test]
fn every_sort_of_finding_says_what_to_make_of_it() {
    assert_says(&with_finding(|found| found.hints.clear()), "no known pattern");
    assert_says(&with_finding(|found| found.kind = Kind::Vanished), "std::hint::black_box");
    assert_says(&with_finding(|found| found.kind = Kind::Layout), "only through code placement");
    let accepted = with_finding(|found| found.accepted = Some("known to upstream".into()));
    assert_says(&accepted, "accepted in flagmatrix.toml: known to upstream");
    let unchecked = Placement::NotChecked { reason: "no lld".into() };
    assert_says(&with_finding(|found| found.placement = Some(unchecked)), "not ruled out: no lld");
    let missing = Unavailable { reason: "No sampling.".into(), remedy: "Allow it.".into() };
    assert_says(&with_finding(|found| found.missing.push(missing)), "No sampling. Allow it.");
    let behaviour = with_finding(|found| *found = samples::behaviour());
    assert_says(&behaviour, "release,overflow-checks=true behaves differently from release");
    assert_says(&behaviour, "exit status differs release: 0 release,overflow-checks=true: 101");
}

#[test]
fn explain_says_that_a_pair_does_not_differ_only_when_that_was_shown() {
    let mut result = ScanResult { findings: Vec::new(), ..samples::pair() };
    result.measurements[1].verdict = Some(Verdict::Same);
    assert_says(&result, "the pair does not differ by more than 10%");
    result.measurements[1].verdict = Some(Verdict::Inconclusive);
    assert_says(&result, "it is undecided whether the pair differs");
    assert_says(&ScanResult::default(), "nothing was measured; this result is partial");
}

#[test]
fn cells_of_the_users_own_command_go_by_their_names() {
    let mut result = samples::edited(&samples::pair(), &|_, value| match value.as_str() {
        Some("release") => *value = "tuned:-O3 -DNDEBUG".into(),
        Some("dev") => *value = "plain:-O1".into(),
        _ => {}
    });
    for cell in &mut result.cells {
        cell.settings = [("flags".to_owned(), String::new())].into();
    }
    let only_slow = SettingChange { fast: None, ..change("-O3", "-O3", "") };
    let cause =
        Cause { settings: vec!["-O3".into()], differing: vec![only_slow], ..Cause::default() };
    result.findings[0].cause = cause;
    assert_says(&result, "tuned is 3.9x [3.7, 4.1] slower than plain (fails) cause -O3 where");
    assert_says(&result, "tuned:-O3 -DNDEBUG");
}

#[test]
fn hostile_text_commands_neither_a_terminal_nor_a_runner() {
    let result = samples::hostile();
    assert!(!report::terminal(&result).contains("\x1b[2J"));
    for text in [terminal(&result), markdown(&result, SUMMARY_LIMIT), report::json(&result)] {
        assert!(text.contains("Vec<T>"));
        assert!(!text.contains(['\x1b', '\u{202e}']) && !text.contains("##["));
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")));
    }
}

#[test]
fn markdown_drops_detail_before_headlines() {
    let mut result = samples::suite(100);
    result.findings = result.workloads.iter().map(|w| samples::inversion(&w.name)).collect();
    for limit in [SUMMARY_LIMIT, COMMENT_LIMIT, 13_000] {
        let text = markdown(&result, limit);
        assert!(text.len() <= limit);
        assert_eq!(text.matches("### inversion").count(), 100);
        assert_eq!(text.contains("Shortened to fit"), limit != SUMMARY_LIMIT);
    }
    assert!((0..400).step_by(57).all(|limit| markdown(&result, limit).len() <= limit));
}

#[test]
fn annotations_point_at_the_guilty_line() {
    let text = annotations(&samples::standard(), "./crates/a,b/");
    let lines: Vec<_> = text.lines().collect();
    let start = "::error file=crates/a%2Cb/src/main.rs,line=31,title=inversion%3A release is";
    assert!(lines[0].starts_with(start) && lines[0].contains("96%25 of its time"), "{text}");
    assert!(lines[1].starts_with("::notice title=opportunity"), "{text}");
    assert_eq!(annotations(&samples::hostile(), "").lines().count(), 3);
    assert_eq!(annotations(&samples::comparison(), "").lines().count(), 1, "only what is new");
}

#[test]
fn one_failure_in_many_cells_does_not_crowd_out_the_others() {
    let mut result = samples::product();
    result.findings.clear();
    for row in result.measurements.iter_mut().skip(1).step_by(2) {
        (row.status, row.detail) = (Status::RunFailed, Some("overflowed".into()));
    }
    let text = terminal(&result);
    let failed = text.matches("overflowed").count();
    assert!((1..=14).contains(&failed), "{text}");
}
