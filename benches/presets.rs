//! How many of the findings of the `full` matrix the default one makes too, on `fixtures/cases`.
//!
//! `cargo bench --bench presets -- [NAME...]`

mod common;

use common::{brief, causes, percent};
use flagmatrix::model::Finding;

fn main() {
    // For each finding of `full`: whether it fails the scan, and whether `standard` made it.
    let mut tally = Vec::new();
    for case in common::cases() {
        let scratch = tempfile::tempdir().unwrap();
        common::copy_sources(&case, scratch.path());
        let [(standard, standard_time), (full, full_time)] = ["standard", "full"].map(|matrix| {
            common::flagmatrix(scratch.path(), &["scan", "--no-explain", "--matrix", matrix])
        });
        let name = case.file_name().unwrap().display();
        println!("{name}: standard {standard_time:.0} s, full {full_time:.0} s");
        for finding in &full.findings {
            let is_made = standard.findings.iter().any(|other| is_same(finding, other));
            tally.push((finding.fails, is_made));
            show(if is_made { "both" } else { "only full" }, finding);
        }
        for finding in &standard.findings {
            if !full.findings.iter().any(|other| is_same(finding, other)) {
                show("only standard", finding);
            }
        }
    }
    let failing = tally.iter().copied().filter(|(fails, _)| *fails).collect();
    for (name, tally) in [("that fail a scan", failing), ("of any kind", tally)] {
        let made = tally.iter().filter(|(_, is_made)| *is_made).count();
        println!("findings {name}: {}", percent(made, tally.len()));
    }
}

fn is_same(one: &Finding, other: &Finding) -> bool {
    one.kind == other.kind && causes(one).any(|cause| causes(other).any(|own| own == cause))
}

fn show(made_by: &str, finding: &Finding) {
    let cells: Vec<_> = finding.slow.iter().chain(&finding.fast).chain(&finding.cells).collect();
    let fails = if finding.fails { " (fails)" } else { "" };
    println!("  {made_by}: {}{fails} {cells:?}", brief(finding));
}
