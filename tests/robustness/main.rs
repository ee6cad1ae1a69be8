//! The real program on bad workloads, bad days and odd projects.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod background;
mod configuration;
mod interruption;
mod layouts;
mod reuse;
mod workloads;

use serde_json::Value;
use std::process::Command;
use support::{Project, Run, row};

const SCAN: &str = "scan --no-explain --cell dev";
/// A `main` that is as much slower in dev as one expects.
const HEALTHY: &str = "work(if cfg!(debug_assertions) { 120 } else { 40 });";

#[track_caller]
fn assert_healthy(result: &Value) {
    assert_eq!(result["complete"], true, "{result:#}");
    assert_row(result, "release", "ok", "");
    assert_row(result, "dev", "ok", "");
    assert_eq!(support::findings(result), [] as [Value; 0]);
}

#[track_caller]
fn assert_row(result: &Value, cell: &str, status: &str, detail: &str) {
    let row = row(result, cell);
    assert_eq!(row["status"], status, "{row:#}");
    assert!(row["detail"].as_str().unwrap_or_default().contains(detail), "{row:#}");
}

#[track_caller]
fn scan_is_healthy(project: &Project, options: &str) {
    project.run(&format!("{SCAN} {options}")).exits(0);
    assert_healthy(&project.result());
}

fn finish(command: &mut Command) -> Run {
    command.output().unwrap().into()
}

/// What `script` prints in the project's directory, in the environment that flagmatrix gets.
#[track_caller]
fn shell(project: &Project, script: &str) -> String {
    let mut shell = Command::new("sh");
    for (name, _) in project.command("").get_envs().filter(|(_, value)| value.is_none()) {
        shell.env_remove(name);
    }
    finish(shell.args(["-ec", script]).current_dir(project.path(""))).exits(0).stdout.clone()
}

fn read(project: &Project, file: &str) -> String {
    std::fs::read_to_string(project.path(file)).unwrap_or_default()
}
