//! What holds for a whole scan: its outcome, caveats and method.

use super::{Fact, cell_name, has_named_cells};
use crate::model::{Measurement, Mode, ScanResult, Status, Verdict};
use crate::report::text::{counted, listed};

pub fn title(result: &ScanResult) -> String {
    let mut title = result.subject.clone();
    if let Some(base) = &result.base {
        let commit: String = base.commit.chars().take(8).collect();
        title += &format!(" against {} ({commit})", base.name);
    }
    if let Some(shard) = result.shard {
        title += &format!(", shard {} of {}", shard.index, shard.count);
    }
    title
}

/// Whether the scan ends with an exit code other than 0.
pub fn went_wrong(result: &ScanResult) -> bool {
    !result.errors.is_empty() || result.findings.iter().any(|finding| finding.fails)
}

/// The whole result in one sentence.
pub fn outcome(result: &ScanResult) -> String {
    let found = counted(result.findings.len(), "finding");
    let failing = result.findings.iter().filter(|finding| finding.fails).count();
    let measured = result.measurements.iter().any(|row| row.status == Status::Ok);
    let mut text = match (result.findings.len(), failing) {
        (0, _) if !measured => "nothing was measured".to_owned(),
        (0, _) if result.mode == Mode::Explain => without_difference(result),
        (0, _) => "no findings".to_owned(),
        (_, 0) => format!("{found}, none failing"),
        _ => format!("{found}, {failing} failing"),
    };
    let counts = [
        (result.measurements.iter().filter(|row| is_undecided(row)).count(), "inconclusive"),
        (result.measurements.iter().filter(|row| has_failed(row)).count(), "failed"),
    ];
    for (count, word) in counts.into_iter().filter(|(count, _)| *count > 0) {
        text += &format!("; {} {word}", counted(count, "measurement"));
    }
    if !result.fixed.is_empty() {
        text += &format!("; {} fixed", result.fixed.len());
    }
    if !result.errors.is_empty() {
        text += &format!("; {}", counted(result.errors.len(), "error"));
    }
    if !result.complete {
        text += "; this result is partial";
    }
    text
}

fn is_undecided(row: &Measurement) -> bool {
    row.versus_base.map(|change| change.verdict).or(row.verdict) == Some(Verdict::Inconclusive)
}

pub fn has_failed(row: &Measurement) -> bool {
    !matches!(row.status, Status::Ok | Status::Skipped)
}

fn without_difference(result: &ScanResult) -> String {
    let rows = || result.measurements.iter();
    let decided = |row: &Measurement| row.status == Status::Ok && !is_undecided(row);
    if !result.complete || !result.errors.is_empty() || !rows().all(decided) {
        "it is undecided whether the pair differs".to_owned()
    } else if rows().any(|row| row.same_as.is_some()) {
        "the pair does not differ: both cells have the same machine code".to_owned()
    } else {
        format!("the pair does not differ by more than {}%", result.threshold)
    }
}

/// The flags behind each name, where the user's own command builds.
pub fn cell_legend(result: &ScanResult) -> Vec<&str> {
    result.cells.iter().filter(|_| has_named_cells(result)).map(|cell| cell.id.as_str()).collect()
}

/// The result's notes, and the meaning of marks that its tables use.
pub fn notes(result: &ScanResult) -> Vec<String> {
    let mut notes = result.notes.clone();
    if result.measurements.iter().any(|row| row.screened) {
        notes.push(
            "A screened cell has its settings only in the packages where the workload spends \
             time, so it has no size. --exact builds every cell in full."
                .to_owned(),
        );
    }
    notes
}

pub fn method(result: &ScanResult) -> Vec<Fact> {
    let (machine, spent) = (&result.machine, result.spent);
    let phases =
        [(spent.building, "building"), (spent.timing, "timing"), (spent.explaining, "explaining")];
    let phases = phases.map(|(time, phase)| format!("{time} {phase}"));
    let method = format!(
        "Builds run in rounds of random order (seed {}). A ratio is a cell's time over that of \
         {}, with its 95% interval. Differences within {}% count as none.",
        result.seed,
        cell_name(result, &result.baseline),
        result.threshold,
    );
    let cores = counted(machine.cores, "core");
    let mut facts = vec![
        Fact::prose("machine", format!("{}, {cores}, {}", machine.cpu, machine.os)),
        Fact::prose("toolchain", &machine.toolchain),
        Fact::prose("method", method),
        Fact::prose("took", format!("{}, with {}", spent.total, listed(&phases, "and"))),
        Fact::prose("made by", format!("flagmatrix {}", machine.flagmatrix)),
    ];
    facts.retain(|fact| !fact.text.is_empty());
    facts
}
