//! How many of the findings of the `full` matrix the default one makes too, on `fixtures/cases`.
//!
//! `cargo bench --bench presets -- [NAME...]`

mod common;

use common::{brief, causes, percent};
use flagmatrix::model::Finding;

fn main() {
    // Each finding of `full`, and whether `standard` made it.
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
            tally.push((finding.clone(), is_made));
            show(if is_made { "both" } else { "only full" }, finding);
        }
        for finding in &standard.findings {
            if !full.findings.iter().any(|other| is_same(finding, other)) {
                show("only standard", finding);
            }
        }
    }
    let count = |name: &str, counts: fn(&Finding) -> bool| {
        let counted: Vec<_> = tally.iter().filter(|(finding, _)| counts(finding)).collect();
        let made = counted.iter().filter(|(_, is_made)| *is_made).count();
        println!("findings {name}: {}", percent(made, counted.len()));
    };
    count("that fail a scan", |finding| finding.fails);
    count("that name a setting", |finding| !finding.cause.settings.is_empty());
    count("of any kind", |_| true);
}

fn is_same(one: &Finding, other: &Finding) -> bool {
    one.kind == other.kind && causes(one).any(|cause| causes(other).any(|own| own == cause))
}

fn show(made_by: &str, finding: &Finding) {
    let cells: Vec<_> = finding.slow.iter().chain(&finding.fast).chain(&finding.cells).collect();
    let fails = if finding.fails { " (fails)" } else { "" };
    println!("  {made_by}: {}{fails} {cells:?}", brief(finding));
}
