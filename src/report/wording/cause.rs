//! Says which settings are to blame for a finding, and which are cleared.

use super::{is_about_fast_side, sides};
use crate::model::{Cause, Finding, ScanResult};
use crate::report::text::listed;

/// The guilty settings, such as "either lto=fat or codegen-units=1".
pub fn culprit(finding: &Finding) -> Option<String> {
    let cause = &finding.cause;
    if cause.settings.is_empty() {
        return None;
    }
    let set = |keys: &Vec<String>| {
        let settings: Vec<_> = keys.iter().map(|key| setting(finding, key)).collect();
        let together = if keys.len() > 1 { " together" } else { "" };
        format!("{}{together}", listed(&settings, "and"))
    };
    let sets: Vec<_> = guilty_sets(cause).map(set).collect();
    let either = if sets.len() > 1 { "either " } else { "" };
    Some(format!("{either}{}", sets.join(" or ")))
}

pub fn sentences(result: &ScanResult, finding: &Finding) -> Option<String> {
    let cause = &finding.cause;
    let mut text = culprit(finding)?;
    let contrast: Option<Vec<_>> =
        cause.settings.iter().map(|key| values(finding, key)[1]).collect();
    if !cause.alternatives.is_empty() {
        text += "; changing one is enough";
    } else if let Some(contrast) = contrast {
        let other = sides(result, finding)[usize::from(!is_about_fast_side(finding.kind))];
        text += &format!(" ({other} has {})", listed(&contrast, "and"));
    }
    if let Some(package) = &cause.package {
        text += &format!(", in the package {package}");
    }
    let is_guilty = |key: &String| guilty_sets(cause).any(|set| set.contains(key));
    let others = cause.differing.iter().filter(|change| !is_guilty(&change.key)).count();
    text += &match others {
        _ if cause.unsure => ". Some experiments stayed undecided, so a part of this may be \
                              enough, and other settings are not ruled out."
            .to_owned(),
        0 => String::new(),
        1 => ". The other setting that differs doesn't bring it about.".to_owned(),
        n => format!(". The {n} other settings that differ don't bring it about."),
    };
    Some(text)
}

fn guilty_sets(cause: &Cause) -> impl Iterator<Item = &Vec<String>> {
    std::iter::once(&cause.settings).chain(&cause.alternatives)
}

/// A setting's value on the side that the finding is about, then on the other.
fn values<'a>(finding: &'a Finding, key: &str) -> [Option<&'a str>; 2] {
    let change = finding.cause.differing.iter().find(|change| change.key == key);
    let [slow, fast] = change.map_or([None; 2], |c| [c.slow.as_deref(), c.fast.as_deref()]);
    if is_about_fast_side(finding.kind) { [fast, slow] } else { [slow, fast] }
}

fn setting(finding: &Finding, key: &str) -> String {
    match values(finding, key) {
        // A flag of the user's own command is its own key.
        [Some(own), Some(other)] if other == key => own.to_owned(),
        [Some(value), _] if !value.is_empty() && !value.starts_with(key) => {
            format!("{key}={value}")
        }
        [None, Some(_)] => format!("the lack of {key}"),
        _ => key.to_owned(),
    }
}
