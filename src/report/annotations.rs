//! GitHub workflow commands that mark each finding's guilty line.

use super::text::{one_line, plain};
use super::wording::finding;
use crate::model::{Finding, Kind, Location, ScanResult};

/// GitHub shows no more of each level for one step.
const PER_LEVEL: usize = 10;

/// One command for each line. `path_prefix` is the workspace root relative to the repository.
pub fn annotations(result: &ScanResult, path_prefix: &str) -> String {
    let mut commands = String::new();
    for wanted in ["error", "warning", "notice"] {
        let findings = result.findings.iter().filter(|found| level(found) == Some(wanted));
        for found in findings.take(PER_LEVEL) {
            let place = guilty_line(found).map(|location| {
                let file = property(&repository_path(path_prefix, &location.file));
                format!("file={file},line={},", location.line)
            });
            let title = property(&finding::headline(result, found));
            let text = message(&description(result, found));
            commands += &format!("::{wanted} {}title={title}::{text}\n", place.unwrap_or_default());
        }
    }
    commands
}

/// Findings that are accepted, or that the base had too, would nag on every pull request.
fn level(finding: &Finding) -> Option<&'static str> {
    match finding.kind {
        _ if finding.fails => Some("error"),
        _ if finding.accepted.is_some() || finding.new == Some(false) => None,
        Kind::Opportunity | Kind::Difference | Kind::Layout => Some("notice"),
        _ => Some("warning"),
    }
}

fn guilty_line(finding: &Finding) -> Option<&Location> {
    finding::culprit_function(finding)?.location.as_ref().filter(|location| location.in_project)
}

fn repository_path(prefix: &str, file: &str) -> String {
    let parts = [prefix, file].into_iter().flat_map(|path| path.split(['/', '\\']));
    parts.filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

fn description(result: &ScanResult, found: &Finding) -> String {
    let facts = finding::facts(result, found).into_iter().map(|fact| match fact.label {
        "" => fact.text,
        label => format!("{label}: {}", fact.text),
    });
    std::iter::once(finding::headline(result, found)).chain(facts).collect::<Vec<_>>().join("\n")
}

fn message(text: &str) -> String {
    plain(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(&one_line(text)).replace(':', "%3A").replace(',', "%2C")
}
