//! What the benchmarks share: the program under test, and ways to run things.
#![allow(dead_code, reason = "each benchmark uses a part")]

use flagmatrix::model::{Finding, ScanResult};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

/// The words after `cargo bench --bench NAME --`.
pub fn arguments() -> Vec<String> {
    env::args().skip(1).filter(|word| word != "--bench").collect()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// The crates of `fixtures/cases` that the arguments name, or all of them.
pub fn cases() -> Vec<PathBuf> {
    let (wanted, entries) = (arguments(), fs::read_dir(fixture("cases")).unwrap());
    let mut cases: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    cases.retain(|case| wanted.is_empty() || wanted.iter().any(|name| case.ends_with(name)));
    cases.sort();
    cases
}

/// The sets of settings of which each brings the finding about.
pub fn causes(finding: &Finding) -> impl Iterator<Item = &Vec<String>> {
    [&finding.cause.settings].into_iter().chain(&finding.cause.alternatives)
}

pub fn brief(finding: &Finding) -> String {
    let ratio = finding.ratio.map(|ratio| format!(" {ratio:.2}x")).unwrap_or_default();
    format!("{} {:?}{ratio}", finding.kind.name(), finding.cause.settings)
}

pub fn copy_sources(from: &Path, to: &Path) {
    let entries = walkdir::WalkDir::new(from).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != "target").flatten() {
        let copy = to.join(entry.path().strip_prefix(from).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(copy).unwrap(),
            false => fs::write(copy, fs::read(entry.path()).unwrap()).unwrap(),
        }
    }
}

/// A command that sees nothing of the cargo that started the benchmark.
pub fn command(program: &str, directory: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in
        env::vars().filter(|(name, _)| name.starts_with("CARGO_") && name != "CARGO_HOME")
    {
        command.env_remove(name);
    }
    command.current_dir(directory).stdin(Stdio::null());
    command
}

/// Runs flagmatrix, and gives its result and wall time in seconds.
pub fn flagmatrix(directory: &Path, arguments: &[&str]) -> (ScanResult, f64) {
    let mut command = command(env!("CARGO_BIN_EXE_flagmatrix"), directory);
    command.arg(arguments[0]).args(["--format", "json"]).args(&arguments[1..]);
    let began = Instant::now();
    let output = command.output().unwrap();
    let result = serde_json::from_slice(&output.stdout);
    (
        result.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr))),
        began.elapsed().as_secs_f64(),
    )
}

/// Runs `command`, which must succeed, and gives its wall time in seconds and its output.
pub fn timed(command: &mut Command) -> (f64, String) {
    let began = Instant::now();
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    (began.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn percent(part: usize, whole: usize) -> String {
    format!("{part}/{whole} ({:.0}%)", 100.0 * part as f64 / whole as f64)
}
