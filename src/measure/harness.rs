//! How to list the cases of a benchmark harness, run one briefly, and read its time per iteration.

use super::figure::quantity;
use crate::model::{Case, Clock, Harness};
use crate::stats::median;
use serde_json::Value;
use std::path::Path;
use std::process::Command;
use walkdir::WalkDir;

/// Each harness reads a variable of its own, so the name of that is in the binary.
pub fn detect(binary: &[u8]) -> Option<Harness> {
    let signs: [(&[u8], _); 4] = [
        (b"DIVAN_", Harness::Divan),
        (b"CRITERION_", Harness::Criterion),
        (b"Criterion.rs", Harness::Criterion),
        (b"RUST_TEST_THREADS", Harness::Libtest),
    ];
    signs.into_iter().find(|(sign, _)| memchr::memmem::find(binary, sign).is_some()).map(|(_, h)| h)
}

pub fn ask_for_list(command: &mut Command, harness: Harness, home: &Path) {
    match harness {
        Harness::Divan => command.env("NEXTEST", "1").args(["--list", "--format", "terse"]),
        Harness::Libtest => command.args(["--bench", "--list"]),
        // With the options of a real run, so that a criterion which refuses them does so now.
        _ => criterion(command, harness, home, false).arg("--list"),
    };
}

pub fn listed(stdout: &str) -> Vec<String> {
    let id = |line: &str| {
        Some(line.strip_suffix(": benchmark").or(line.strip_suffix(": bench"))?.into())
    };
    stdout.lines().filter_map(id).collect()
}

/// `longer` is for a profile, in which the harness's own work should be a small part.
pub fn ask_for_run(command: &mut Command, case: &Case, home: &Path, longer: bool) {
    match case.harness {
        Harness::Libtest => command.args(["--bench", "--exact", &case.id]),
        Harness::Divan => {
            // Not `--max-time`: divan's own calibration counts against it, and in an unoptimised
            // build would leave one cold iteration as the only sample.
            command.args(["--bench", "--color", "never", "--sample-count", "10"]);
            command.args(["--min-time", if longer { "0.5" } else { "0.03" }]);
            command.args(["--exact", "--", &case.id])
        }
        _ => criterion(command, case.harness, home, longer)
            .arg(format!("^{}$", regex::escape(&case.id))),
    };
}

fn criterion<'a>(
    command: &'a mut Command,
    harness: Harness,
    home: &Path,
    longer: bool,
) -> &'a mut Command {
    let (warm_up, measurement) = match harness {
        Harness::OldCriterion => ("1", "1"),
        _ if longer => ("0.02", "0.5"),
        _ => ("0.02", "0.05"),
    };
    // Either variable keeps the user's saved baselines out of reach; the version decides which.
    command.env("CRITERION_HOME", home).env("CARGO_TARGET_DIR", home);
    command.args(["--bench", "--noplot", "--sample-size", "10", "--nresamples", "1001"]);
    command.args(["--warm-up-time", warm_up, "--measurement-time", measurement])
}

/// Seconds per iteration.
pub fn read(case: &Case, stdout: &str, home: &Path) -> Option<f64> {
    let time =
        |text: &str| quantity(text).filter(|(_, clock)| *clock == Clock::SelfTimed).map(|q| q.0);
    match case.harness {
        Harness::Libtest => stdout.lines().find_map(|line| time(line.rsplit_once(" bench:")?.1)),
        // The columns are fastest, slowest, median and mean.
        Harness::Divan => stdout.lines().find_map(|line| time(line.rsplit('│').nth(3)?)),
        _ => criterion_samples(case, home),
    }
}

/// Criterion's printed times have too few digits for a case of a few nanoseconds.
fn criterion_samples(case: &Case, home: &Path) -> Option<f64> {
    let json = |path: &Path| serde_json::from_slice::<Value>(&std::fs::read(path).ok()?).ok();
    let mut files = WalkDir::new(home).into_iter().flatten().map(|entry| entry.into_path());
    let description = files.find(|file| {
        let is_named = |about: Value| about["full_id"] == *case.id || about["title"] == *case.id;
        file.ends_with("new/benchmark.json") && json(file).is_some_and(is_named)
    })?;
    let samples = json(&description.with_file_name("sample.json"))?;
    let column =
        |name: &str, position: usize| samples.get(name).or(samples.get(position))?.as_array();
    let each = |(time, count): (&Value, &Value)| Some(time.as_f64()? / count.as_f64()? / 1e9);
    median(
        &column("times", 1)?.iter().zip(column("iters", 0)?).filter_map(each).collect::<Vec<_>>(),
    )
}
