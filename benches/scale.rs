//! What flagmatrix itself costs: for each run, and as the matrix and the workloads grow.
//!
//! `cargo bench --bench scale`. Needs Linux and hyperfine.

mod common;

use common::{command, timed};
use flagmatrix::measure::{Purpose, Runner};
use flagmatrix::model::*;
use flagmatrix::stats::median;
use flagmatrix::sys::{process, watchdog};
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

const EMPTY_PROGRAM: &str = "/bin/true";
const RUNS: usize = 1000;
/// About 4 ms of work in any build.
const STEPS: &str = "3000000";
/// 12 cells, and the axes that make 144 of them. LTO would only add to the compiler's time.
const SMALL: &str = "opt-level = [1, 2, 3]\noverflow-checks = [false, true]\n\
                     debug-assertions = [false, true]";
const TIMES_TWELVE: &str = "codegen-units = ['default', 1, 2]\npanic = ['unwind', 'abort']\n\
                            target-cpu = ['default', 'native']";

fn main() {
    if let Some(outcome) = watchdog::serve() {
        return outcome.unwrap();
    }
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    common::copy_sources(&common::fixture("calibrated"), directory);
    cost_of_a_run(directory);

    println!(
        "\n| cells | workloads | runs | scan | not in runs | peak memory | report | --dry-run |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- | --- |");
    let large = format!("{SMALL}\n{TIMES_TWELVE}");
    for (axes, workloads) in [(SMALL, 1), (SMALL, 10), (&large, 1), (&large, 10), (&large, 100)] {
        configure(directory, axes, workloads);
        if workloads == 1 {
            // Builds the cells, so that all rows are without the compiler.
            watched(directory, "scan --no-explain");
        }
        let (scan, memory) = watched(directory, "scan --no-explain");
        let saved = "target/flagmatrix/report/result.json";
        let result: ScanResult =
            serde_json::from_slice(&fs::read(directory.join(saved)).unwrap()).unwrap();
        assert!(result.complete && result.errors.is_empty(), "{:?}", result.errors);
        let timed_rows = result.measurements.iter().filter(|row| row.same_as.is_none());
        println!(
            "| {} | {workloads} | {} | {scan} | {} | {memory} | {} | {} |",
            result.cells.len(),
            timed_rows.map(|row| row.samples.len()).sum::<usize>(),
            Seconds(scan.0 - result.spent.timing.0),
            watched(directory, &format!("report {saved} --out again")).0,
            watched(directory, "scan --dry-run").0,
        );
    }
}

/// The whole wall time for each run of an empty program, in turns with `hyperfine -N`.
fn cost_of_a_run(directory: &Path) {
    watchdog::start().unwrap();
    let runner = Runner { scratch: directory.join("scratch") };
    let target = Target {
        kind: TargetKind::Command,
        name: String::new(),
        package: String::new(),
        directory: directory.into(),
        required_features: Vec::new(),
    };
    let workload = Workload::plain(target, directory.into());
    let artifact = Artifact { launch: vec![EMPTY_PROGRAM.into()], ..Artifact::default() };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..9 {
        let began = Instant::now();
        for padding in 0..RUNS {
            runner
                .run(&workload, &artifact, Purpose::Time, Duration::from_secs(60), padding)
                .unwrap();
        }
        ours.push(began.elapsed().as_secs_f64());
        let options = ["-N", "--style=none", "--runs", &RUNS.to_string(), EMPTY_PROGRAM];
        theirs.push(timed(command("hyperfine", directory).args(options)).0);
    }
    let [ours, theirs] = [ours, theirs].map(|all| Seconds(median(&all).unwrap() / RUNS as f64));
    println!("one run of an empty program: {ours}, and {theirs} with hyperfine -N");
}

fn configure(directory: &Path, axes: &str, workloads: usize) {
    let workload = |number| format!("[[workload]]\nname = 'w{number}'\nargs = ['{STEPS}']\n");
    let workloads: String = (0..workloads).map(workload).collect();
    fs::write(directory.join("flagmatrix.toml"), format!("[axes]\n{axes}\n{workloads}")).unwrap();
}

/// Runs flagmatrix, and gives its wall time and its own peak memory, without its children's.
fn watched(directory: &Path, line: &str) -> (Seconds, Bytes) {
    let mut command = command(env!("CARGO_BIN_EXE_flagmatrix"), directory);
    command.args(line.split(' ')).stdout(Stdio::null()).stderr(Stdio::null());
    let (began, mut child, mut peak) = (Instant::now(), command.spawn().unwrap(), Bytes(0));
    while child.try_wait().unwrap().is_none() {
        peak = process::peak_memory_so_far(child.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success(), "`{line}` failed");
    (began.elapsed().into(), peak)
}
