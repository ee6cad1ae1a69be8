//! A scan against the script that it replaces, and the time of the other commands.
//!
//! `cargo bench --bench speed -- [CRATE...]`. Needs hyperfine, and downloads the crates.

#[path = "../common/mod.rs"]
mod common;
mod script;
mod subjects;

use common::{command, timed};
use flagmatrix::model::*;
use script::Script;
use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;
use subjects::{SUBJECTS, Subject};

const OUR_BUILDS: &str = "target/flagmatrix";
const RESULT: &str = "target/flagmatrix/report/result.json";

/// One run of flagmatrix.
struct Run {
    seconds: f64,
    /// Each line of progress, with the second at which it came.
    progress: Vec<(f64, String)>,
}

fn main() {
    let wanted = common::arguments();
    let is_wanted = |name| wanted.is_empty() || wanted.iter().any(|own| own == name);
    for subject in SUBJECTS.iter().filter(|subject| is_wanted(subject.name)) {
        let scratch = tempfile::tempdir().unwrap();
        subject.set_up(scratch.path());
        println!("\n{}", subject.name);
        against_the_script(subject, scratch.path());
        other_commands(subject, scratch.path());
    }
}

fn against_the_script(subject: &Subject, directory: &Path) {
    let script = Script { subject, directory };
    // The script's timing does not depend on what was cached, so it serves for all three scans.
    let (mut timing, mut medians) = (0.0, Vec::new());
    for scan in ["first", "edited", "unchanged"] {
        if scan == "edited" {
            subject.edit(directory);
        }
        let known = compilations(directory);
        let ours = run(directory, "scan --no-explain", &subject.options());
        let compiled: Vec<f64> =
            compilations(directory).difference(&known).map(|new| f64::from_bits(new.1)).collect();
        let result: ScanResult =
            serde_json::from_slice(&fs::read(directory.join(RESULT)).unwrap()).unwrap();

        let mut building = 0.0;
        for cell in &result.cells {
            let cell = CargoCell::parse(&cell.id, "release").unwrap();
            building += script.build(&cell);
            if scan == "first" {
                let (seconds, median) = script.time(&cell);
                timing += seconds;
                medians.push(median);
            }
        }
        let rows = &result.measurements[1..];
        let is_decided =
            |row: &&Measurement| row.verdict.is_some_and(|v| v != Verdict::Inconclusive);
        println!(
            "  {scan}: script {building:.1} + {timing:.1} s, flagmatrix {:.1} s ({:.1} + {:.1}): {:.2}x; \
             {}/{} decided, {} findings",
            ours.seconds,
            result.spent.building.0,
            result.spent.timing.0,
            (building + timing) / ours.seconds,
            rows.iter().filter(is_decided).count(),
            rows.len(),
            result.findings.len(),
        );
        println!(
            "    {} compiler runs, {:.1} s of CPU time; warm-up from {:.1} s, rounds from {:.1} s",
            compiled.len(),
            compiled.iter().sum::<f64>().abs(),
            ours.first("warming up"),
            ours.first("timing"),
        );
        if scan == "first" {
            agreement(&result, &medians);
        }
    }
    let [script, ours] = [script::BUILDS, OUR_BUILDS].map(|name| disk_use(&directory.join(name)));
    println!("  disk: script {script}, flagmatrix {ours}");
}

/// The script builds every cell exactly, so its ratios check the screened ones.
fn agreement(result: &ScanResult, medians: &[f64]) {
    for (row, median) in result.measurements.iter().zip(medians).skip(1) {
        let (ratio, mark) =
            (row.ratio.unwrap_or(f64::NAN), if row.screened { "screened" } else { "" });
        println!("    {ratio:6.3}, script {:6.3}  {mark:8} {}", median / medians[0], row.cell);
    }
    result.findings.iter().for_each(|finding| println!("    {}", common::brief(finding)));
}

fn other_commands(subject: &Subject, directory: &Path) {
    let options = subject.options();
    let lines = [
        (&*format!("report {RESULT} --out target/again"), &[][..]),
        ("scan --dry-run", &options),
        ("explain --slow dev --fast release", &options),
        ("compare --base HEAD --cell dev", &options),
    ];
    for (line, options) in lines {
        println!("  {line}: {}", Seconds(run(directory, line, options).seconds));
    }
}

fn run(directory: &Path, line: &str, options: &[&str]) -> Run {
    let mut command = command(env!("CARGO_BIN_EXE_flagmatrix"), directory);
    command.args(line.split(' ')).args(options).stdout(Stdio::null()).stderr(Stdio::piped());
    let (began, mut child) = (Instant::now(), command.spawn().unwrap());
    let lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let progress = lines.map(|line| (began.elapsed().as_secs_f64(), line.unwrap())).collect();
    let code = child.wait().unwrap().code();
    assert!(matches!(code, Some(0 | 1)), "`{line}` failed: {progress:#?}");
    Run { seconds: began.elapsed().as_secs_f64(), progress }
}

impl Run {
    fn first(&self, step: &str) -> f64 {
        self.progress.iter().find(|(_, line)| line.starts_with(step)).unwrap().0
    }
}

/// The name and the bits of the CPU time of each compiler run on record. Cells share records.
fn compilations(directory: &Path) -> HashSet<(String, u64)> {
    let cells = fs::read_dir(directory.join(OUR_BUILDS).join("cells")).into_iter().flatten();
    let records =
        cells.flat_map(|cell| fs::read_dir(cell.unwrap().path().join("records")).unwrap());
    let read = |record: std::io::Result<fs::DirEntry>| {
        let unit: serde_json::Value =
            serde_json::from_slice(&fs::read(record.unwrap().path()).unwrap()).unwrap();
        (unit["stem"].to_string(), unit["cpu_time"].as_f64().unwrap().to_bits())
    };
    records.map(read).collect()
}

fn disk_use(directory: &Path) -> Bytes {
    let (_, output) = timed(command("du", directory).args(["-sk", "."]));
    Bytes(output.split_whitespace().next().unwrap().parse::<u64>().unwrap() << 10)
}
