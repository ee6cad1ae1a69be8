//! Scans the crates in `fixtures/cases` and scores the findings against their `truth.json`.
//!
//! `cargo bench --bench cases -- [NAME...]`

mod common;

use common::{command, percent, timed};
use flagmatrix::model::{Finding, Kind};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

#[derive(Deserialize)]
struct Truth {
    group: String,
    slow: BTreeMap<String, String>,
    fast: BTreeMap<String, String>,
    cause: Vec<String>,
    #[serde(default)]
    any_of: bool,
    function: Option<String>,
    package: Option<String>,
    /// The ids of the hints that state the mechanism.
    #[serde(default)]
    hints: Vec<String>,
}

/// Right, and out of how many.
#[derive(Default)]
struct Score(usize, usize);

impl Score {
    fn count(&mut self, is_right: bool) -> &'static str {
        *self = Score(self.0 + usize::from(is_right), self.1 + 1);
        if is_right { "right" } else { "WRONG" }
    }
}

fn main() {
    let [mut causes, mut functions, mut hints, mut quiet] = Default::default();
    let mut slowest_explanation: f64 = 0.0;
    for case in common::cases() {
        let truth: Truth =
            serde_json::from_slice(&fs::read(case.join("truth.json")).unwrap()).unwrap();
        let scratch = tempfile::tempdir().unwrap();
        common::copy_sources(&case, scratch.path());
        print!("{:14} {:12}", case.file_name().unwrap().display(), truth.group);

        let cpu = truth.slow.get("target-cpu").or(truth.fast.get("target-cpu"));
        let axis = cpu.map(|cpu| format!("--axis=target-cpu=default,{cpu}"));
        let (result, seconds) = common::flagmatrix(
            scratch.path(),
            &["scan"].into_iter().chain(axis.as_deref()).collect::<Vec<_>>(),
        );
        let explained =
            result.findings.iter().filter(|finding| !finding.functions.is_empty()).count();
        slowest_explanation =
            slowest_explanation.max(result.spent.explaining.0 / explained.max(1) as f64);
        let found = result
            .findings
            .iter()
            .find(|finding| finding.kind.name() == truth.group && has_cause(finding, &truth));
        let is_timing = ["inversion", "opportunity"].contains(&&*truth.group);
        match found {
            _ if truth.group == "healthy" => {
                print!(" no finding {}", Score::count(&mut quiet, result.findings.is_empty()))
            }
            _ if truth.group == "layout" => {
                let is_innocent =
                    result.findings.iter().all(|finding| finding.kind == Kind::Layout);
                print!(" no flag blamed {}", Score::count(&mut quiet, is_innocent));
            }
            None if is_timing && plain_ratio(scratch.path(), &truth) < 1.12 => {
                print!(" does not show on this CPU")
            }
            _ => {
                print!(" cause {}", Score::count(&mut causes, found.is_some()));
                if truth.group != "behaviour" {
                    print!(
                        ", function {}",
                        Score::count(
                            &mut functions,
                            found.is_some_and(|f| has_function(f, &truth))
                        )
                    );
                    let is_stated = found.is_some_and(|f| {
                        f.hints.iter().take(2).any(|hint| truth.hints.contains(&hint.id))
                    });
                    print!(", hint {}", Score::count(&mut hints, is_stated));
                }
            }
        }
        println!(
            "; {seconds:.0} s; {}",
            result.findings.iter().map(common::brief).collect::<Vec<_>>().join(", ")
        );
    }
    for (name, Score(right, all)) in
        [("cause", causes), ("function", functions), ("hint", hints), ("no false alarm", quiet)]
    {
        println!("{name}: {}", percent(right, all));
    }
    println!("slowest explanation: {slowest_explanation:.1} s");
}

fn has_cause(finding: &Finding, truth: &Truth) -> bool {
    let has = |keys: &[String]| {
        common::causes(finding)
            .any(|set| set.len() == keys.len() && keys.iter().all(|key| set.contains(key)))
    };
    let has_settings =
        if truth.any_of { truth.cause.chunks(1).all(has) } else { has(&truth.cause) };
    has_settings && finding.cause.package == truth.package
}

fn has_function(finding: &Finding, truth: &Truth) -> bool {
    let names = finding
        .functions
        .iter()
        .take(1)
        .flat_map(|first| first.inlined.iter().chain([&first.name]));
    names.into_iter().any(|name| name.rsplit("::").next() == truth.function.as_deref())
}

/// The case's ratio by plain cargo, so that a miss can be told from a case that is not there.
fn plain_ratio(directory: &Path, truth: &Truth) -> f64 {
    let [slow, fast] = [("slow", &truth.slow), ("fast", &truth.fast)].map(|(side, settings)| {
        let mut cargo = command("cargo", directory);
        cargo.args(["install", "--path", ".", "--root", side]);
        for (key, value) in settings {
            match &**key {
                "target-cpu" => cargo.env("RUSTFLAGS", format!("-Ctarget-cpu={value}")),
                _ => cargo.env(
                    format!("CARGO_PROFILE_RELEASE_{}", key.to_uppercase().replace('-', "_")),
                    value,
                ),
            };
        }
        timed(&mut cargo);
        fs::read_dir(directory.join(side).join("bin")).unwrap().next().unwrap().unwrap().path()
    });
    let time = |binary: &Path| timed(&mut command(binary.to_str().unwrap(), directory)).0;
    flagmatrix::stats::median(&(0..9).map(|_| time(&slow) / time(&fast)).collect::<Vec<_>>())
        .unwrap()
}
