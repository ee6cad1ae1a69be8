//! Joins the results of shards into one.

use super::text::{first_few, listed};
use crate::model::{ScanResult, Shard};
use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeSet, HashSet};

/// One result from the shards of a scan. A result that is no shard passes through alone.
pub fn merge(mut results: Vec<ScanResult>) -> Result<ScanResult> {
    if results.len() == 1 && results[0].shard.is_none() {
        return Ok(results.remove(0));
    }
    let missing = missing_shards(&results)?;
    // A shard without workloads may know nothing of the matrix, so it must not lead.
    results.sort_by_key(|result| (result.cells.is_empty(), result.shard.map(|shard| shard.index)));
    let machines = machines_note(&results);
    let mut shards = results.into_iter();
    let mut merged = shards.next().context("there is no result to merge")?;
    for shard in shards {
        check_same_scan(&merged, &shard)?;
        absorb(&mut merged, shard);
    }
    let mut names = HashSet::new();
    if let Some(twice) = merged.workloads.iter().find(|workload| !names.insert(&workload.name)) {
        bail!("two shards hold the workload {}, so they come from different scans", twice.name);
    }
    merged.shard = None;
    merged.complete &= missing.is_none();
    merged.errors.extend(missing);
    merged.notes.extend(machines);
    merged.findings.sort_by_key(|finding| !finding.fails);
    Ok(merged)
}

/// Checks the numbering, and words the error for the shards that are not there.
fn missing_shards(results: &[ScanResult]) -> Result<Option<String>> {
    let mut present = BTreeSet::new();
    let mut total = None;
    for result in results {
        let Shard { index, count } = result.shard.context(
            "only the results of one scan with --shard can be merged; report the others one by one",
        )?;
        let expected = *total.get_or_insert(count);
        ensure!(count == expected, "one result is a shard of {expected} and another of {count}");
        ensure!((1..=count).contains(&index), "there can be no shard {index}/{count}");
        ensure!(present.insert(index), "shard {index}/{count} is given twice");
    }
    let count = total.unwrap_or(0);
    let absent = count - present.len();
    let missing = (1..=count).filter(|index| !present.contains(index));
    let mut names: Vec<_> = missing.take(16).map(|index| format!("{index}/{count}")).collect();
    if absent > names.len() {
        names.push(format!("{} more", absent - names.len()));
    }
    let names = listed(&names, "and");
    Ok(match absent {
        0 => None,
        1 => Some(format!("Shard {names} is missing, so its workloads are not in this report.")),
        _ => {
            Some(format!("Shards {names} are missing, so their workloads are not in this report."))
        }
    })
}

fn check_same_scan(first: &ScanResult, other: &ScanResult) -> Result<()> {
    let commit = |result: &ScanResult| result.base.as_ref().map(|base| base.commit.clone());
    let idle = other.cells.is_empty();
    let agreements = [
        ("command", first.mode == other.mode),
        ("subject", idle || first.subject == other.subject),
        ("baseline", idle || first.baseline == other.baseline),
        ("threshold", first.threshold == other.threshold),
        ("base commit", idle || commit(first) == commit(other)),
    ];
    match agreements.iter().find(|(_, agrees)| !agrees) {
        Some((what, _)) => bail!("the results differ in their {what}, so they are not of one scan"),
        None => Ok(()),
    }
}

fn absorb(merged: &mut ScanResult, shard: ScanResult) {
    merged.complete &= shard.complete;
    for cell in shard.cells {
        if !merged.cells.iter().any(|known| known.id == cell.id) {
            merged.cells.push(cell);
        }
    }
    merged.workloads.extend(shard.workloads);
    merged.measurements.extend(shard.measurements);
    merged.findings.extend(shard.findings);
    merged.fixed.extend(shard.fixed);
    merged.advice.extend(shard.advice);
    add_new(&mut merged.notes, shard.notes);
    add_new(&mut merged.errors, shard.errors);
    merged.spent.building.0 += shard.spent.building.0;
    merged.spent.timing.0 += shard.spent.timing.0;
    merged.spent.explaining.0 += shard.spent.explaining.0;
    merged.spent.total.0 += shard.spent.total.0;
}

fn add_new(sentences: &mut Vec<String>, mut more: Vec<String>) {
    more.retain(|sentence| !sentences.contains(sentence));
    sentences.append(&mut more);
}

/// The merged result has room for one machine only.
fn machines_note(results: &[ScanResult]) -> Option<String> {
    let machines = results.iter().filter(|result| !result.workloads.is_empty());
    let machines: BTreeSet<_> =
        machines.map(|r| format!("{} with {}", r.machine.cpu, r.machine.toolchain)).collect();
    (machines.len() > 1).then(|| {
        let machines = first_few(machines, 4);
        format!("The shards ran on {machines}. Compare times only within a workload.")
    })
}
