//! A finding in words: its headline, and the facts below it.

pub use super::cause::culprit;
use super::{Fact, Form, cause, cell_name, evidence, pair, sides, times};
use crate::model::{Finding, FunctionTime, Kind, Placement, ScanResult, Sighting};
use crate::report::text::{counted, elide, first_few};

/// The kind and the conclusion, such as "inversion: release is 3.9x [3.7, 4.1] slower than dev".
pub fn headline(result: &ScanResult, finding: &Finding) -> String {
    format!("{}: {}", finding.kind.name(), conclusion(result, finding))
}

pub fn conclusion(result: &ScanResult, finding: &Finding) -> String {
    let [slow, fast] = sides(result, finding);
    let by = finding.estimate().map(|estimate| format!("{estimate} ")).unwrap_or_default();
    let cell = cell_name(result, pair(finding)[0]);
    let mut text = match finding.kind {
        Kind::Behaviour => format!("{slow} behaves differently from {fast}"),
        Kind::Opportunity => format!("{fast} is {by}faster than {slow}"),
        Kind::Vanished => format!("the work is optimised away in {fast}"),
        _ if cell != slow => format!("{cell} is {by}slower than on the base"),
        _ => format!("{slow} is {by}slower than {fast}"),
    };
    if result.workloads.len() > 1 {
        text += &format!(" on {}", elide(&finding.workload, 64));
    }
    if finding.kind == Kind::Layout {
        text += ", only through code placement";
    }
    text
}

/// Whether a finding is new, accepted or failing, such as "new, fails". May be empty.
pub fn standing(finding: &Finding) -> String {
    let age = finding.new.map(|new| if new { "new" } else { "already there" });
    let accepted = finding.accepted.as_ref().map(|_| "accepted");
    let words = [age, accepted, finding.fails.then_some("fails")];
    words.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The headline with the finding's standing.
pub fn title(result: &ScanResult, finding: &Finding) -> String {
    match standing(finding) {
        standing if standing.is_empty() => headline(result, finding),
        standing => format!("{} ({standing})", headline(result, finding)),
    }
}

pub fn facts(result: &ScanResult, finding: &Finding) -> Vec<Fact> {
    let mut facts = behaviour(result, finding);
    facts.extend(cause::sentences(result, finding).map(|text| Fact::prose("cause", text)));
    facts.extend(culprit_function(finding).map(|function| Fact::prose("where", place(function))));
    facts.extend(mechanism(finding));
    if let Some(lines) = &finding.cause.package_override {
        facts.push(Fact::prose("set", "to change that package alone, add to Cargo.toml:"));
        facts.push(Fact::verbatim("", lines));
    }
    facts.extend(placement(finding).map(|text| Fact::prose("check", text)));
    if !finding.also.is_empty() {
        let sightings = finding.also.iter().map(|seen| sighting(result, finding, seen));
        facts.push(Fact::prose("also", first_few(sightings, 3)));
    }
    for missing in &finding.missing {
        facts.push(Fact::prose("lacks", &missing.reason));
        facts.push(Fact::prose("", &missing.remedy));
    }
    if let Some(reason) = &finding.accepted {
        facts.push(Fact::prose("known", format!("accepted in flagmatrix.toml: {reason}")));
    }
    facts.push(Fact { label: "again", text: finding.again.clone(), form: Form::Command });
    facts.retain(|fact| !fact.text.is_empty());
    facts
}

/// The function that gained the most time.
pub fn culprit_function(finding: &Finding) -> Option<&FunctionTime> {
    finding.functions.first().filter(|function| function.gain().0 > 0.0)
}

fn behaviour(result: &ScanResult, finding: &Finding) -> Vec<Fact> {
    let Some(difference) = &finding.difference else { return Vec::new() };
    let [second, first] = sides(result, finding);
    let [expected, found] = difference.values.each_ref().map(|value| elide(value, 400));
    let mut facts = vec![
        Fact::prose("what", format!("{} differs", difference.what)),
        Fact::verbatim("", &format!("{first}: {expected}\n{second}: {found}")),
    ];
    let message = difference.message.as_deref();
    facts.extend(message.map(|message| Fact::verbatim("says", &elide(message, 2000))));
    facts
}

fn place(function: &FunctionTime) -> String {
    let mut text = function.name.clone();
    if !function.inlined.is_empty() {
        text += &format!(" (with {} inlined)", first_few(function.inlined.iter().cloned(), 2));
    }
    if let Some(location) = &function.location {
        text += &format!(", {}", evidence::position(location));
    }
    text += &format!(", {}", evidence::signed(function.gain()));
    if let Some(charged) = evidence::charged(function) {
        text += &format!(", {charged}");
    }
    text
}

/// Why it happens, and what to try.
fn mechanism(finding: &Finding) -> Vec<Fact> {
    let why_and_try =
        |why: &str, remedy: &str| vec![Fact::prose("why", why), Fact::prose("try", remedy)];
    match (finding.kind, finding.hints.first()) {
        (Kind::Vanished, _) => why_and_try(
            "the compiler removed the work, so only process start-up was timed",
            "pass the inputs and the result through std::hint::black_box",
        ),
        (Kind::Layout, _) => why_and_try(
            "the difference goes away when the same code is linked at other addresses",
            "keep your settings: any edit may move the code and turn this around",
        ),
        (_, Some(hint)) => why_and_try(&hint.text, &hint.remedy),
        (_, None) if finding.code.is_some() => {
            vec![Fact::prose("why", "no known pattern; compare the hot code of the two builds")]
        }
        (_, None) => Vec::new(),
    }
}

fn placement(finding: &Finding) -> Option<String> {
    Some(match finding.placement.as_ref()? {
        Placement::Checked { layouts, at_best, estimate } => {
            let lead = match finding.kind {
                Kind::Layout => "the ratio is",
                _ => "not code placement: still",
            };
            let scope = if *at_best { "at each side's best of" } else { "over" };
            format!("{lead} {estimate} {scope} {}", counted(*layouts, "random layout"))
        }
        Placement::NotChecked { reason } => format!("code placement is not ruled out: {reason}"),
    })
}

fn sighting(result: &ScanResult, finding: &Finding, seen: &Sighting) -> String {
    let [first, second] = seen.cells.each_ref().map(|id| cell_name(result, id));
    let cells = if first == second { first.into() } else { format!("{first} against {second}") };
    let same_pair = seen.cells == pair(finding) || seen.cells[..] == finding.cells;
    let text = match (seen.workload == finding.workload, same_pair) {
        (true, _) => cells,
        (false, true) => seen.workload.clone(),
        (false, false) => format!("{cells} on {}", seen.workload),
    };
    match seen.ratio {
        Some(ratio) => format!("{text} ({})", times(ratio)),
        None => text,
    }
}
