//! Error rates on real processes, beside those of hyperfine with Welch's test on the same binaries.
//!
//! `cargo bench --bench verdicts -- [SCANS_PER_ROW]`. Needs hyperfine.

mod common;

use common::{command, percent, timed};
use flagmatrix::model::{Kind, Verdict};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// About 15 ms.
const STEPS: &str = "12000000";
const HYPERFINE_RUNS: &str = "20";
const FAST_CELL: &str = "release,debug-assertions=true";

#[derive(Default)]
struct Tally {
    found: usize,
    rows: usize,
    decided: usize,
    covered: usize,
    rounds: usize,
    welch_found: usize,
}

fn main() {
    let scans = common::arguments().first().map_or(30, |count| count.parse().unwrap());
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    common::copy_sources(&common::fixture("calibrated"), directory);
    scan(directory, 0, 10);
    let binaries = timed_binaries(directory);
    let [start_up, whole] =
        ["0", STEPS].map(|steps| hyperfine(directory, &binaries[1], steps, 0).min());

    println!(
        "| machine | true difference | threshold | scans with a finding | cells decided | \
         intervals that hold | mean rounds | hyperfine + Welch finds |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- | --- |");
    let rows = [(0, 10), (6, 10), (20, 10), (6, 3)];
    for (machine, rows) in [("quiet", &rows[..]), ("bursty", &rows[..3])] {
        let stop = AtomicBool::new(machine == "quiet");
        thread::scope(|scope| {
            for seed in 0..thread::available_parallelism().unwrap().get() {
                let stop = &stop;
                scope.spawn(move || load(seed as u64, stop));
            }
            for &(extra, threshold) in rows {
                // Start-up is the same on both sides, so it dilutes the planted difference.
                let truth = 1.0 + f64::from(extra) / 100.0 * (1.0 - start_up / whole);
                let mut tally = Tally::default();
                (0..scans).for_each(|_| {
                    trial(&mut tally, directory, &binaries, (extra, threshold), truth)
                });
                let Tally { found, rows, decided, covered, rounds, welch_found } = tally;
                let shares =
                    [percent(found, scans), percent(decided, rows), percent(covered, rows)]
                        .join(" | ");
                println!(
                    "| {machine} | {extra}% | {threshold}% | {shares} | {} | {} |",
                    rounds / rows,
                    percent(welch_found, scans)
                );
            }
            stop.store(true, Ordering::Relaxed);
        });
    }
}

/// With no difference planted, a third cell adds a chance of a false alarm.
fn scan(directory: &Path, extra: u32, threshold: u32) -> flagmatrix::model::ScanResult {
    let (percent, threshold) = (extra.to_string(), threshold.to_string());
    let mut arguments =
        vec!["scan", "--no-explain", "--threshold", &threshold, "--cell", FAST_CELL];
    arguments.extend(["--cell", "lto=fat"].iter().filter(|_| extra == 0));
    common::flagmatrix(directory, &[&arguments[..], &["--", STEPS, &percent]].concat()).0
}

fn trial(
    tally: &mut Tally,
    directory: &Path,
    binaries: &[PathBuf; 2],
    (extra, threshold): (u32, u32),
    truth: f64,
) {
    let result = scan(directory, extra, threshold);
    let is_wanted = extra > threshold;
    tally.found += usize::from(
        result.findings.iter().any(|finding| !is_wanted || finding.kind == Kind::Inversion),
    );
    for row in &result.measurements[1..] {
        assert!(row.same_as.is_none(), "the cells must be different binaries");
        tally.rows += 1;
        tally.rounds += row.samples.len();
        tally.decided +=
            usize::from(row.verdict.is_some_and(|verdict| verdict != Verdict::Inconclusive));
        tally.covered += usize::from(
            row.interval.is_some_and(|[low, high]| (low..=high).contains(&truth.recip())),
        );
    }
    let [slow, fast] = binaries.each_ref().map(|binary| hyperfine(directory, binary, STEPS, extra));
    let (ratio, limit) =
        (slow.as_slice().mean() / fast.as_slice().mean(), 1.0 + f64::from(threshold) / 100.0);
    let is_beyond = ratio > limit || (!is_wanted && ratio < limit.recip());
    tally.welch_found += usize::from(is_beyond && welch(&slow, &fast) < 0.05);
}

/// The very files that flagmatrix built: the baseline, and the cell with debug assertions.
fn timed_binaries(directory: &Path) -> [PathBuf; 2] {
    let entries =
        walkdir::WalkDir::new(directory.join("target/flagmatrix/cells")).into_iter().flatten();
    let records: Vec<_> = entries
        .map(|entry| entry.into_path())
        .filter(|file| file.parent().unwrap().ends_with("records"))
        .collect();
    [false, true].map(|has_assertions| {
        let is_wanted = |record: &&PathBuf| {
            let text = std::fs::read_to_string(record).unwrap();
            text.contains("-Cdebug-assertions") == has_assertions && !text.contains("-Clto")
        };
        let cell = records.iter().find(is_wanted).unwrap().ancestors().nth(2).unwrap();
        walkdir::WalkDir::new(cell)
            .into_iter()
            .flatten()
            .find(|entry| entry.file_name() == "calibrated")
            .unwrap()
            .into_path()
    })
}

fn hyperfine(directory: &Path, binary: &Path, steps: &str, extra: u32) -> Vec<f64> {
    let mut hyperfine = command("hyperfine", directory);
    hyperfine.args([
        "-N",
        "--warmup",
        "1",
        "--runs",
        HYPERFINE_RUNS,
        "--export-json",
        "times.json",
    ]);
    timed(hyperfine.arg(format!("'{}' {steps} {extra}", binary.display())));
    let export: serde_json::Value =
        serde_json::from_slice(&std::fs::read(directory.join("times.json")).unwrap()).unwrap();
    serde_json::from_value(export["results"][0]["times"].clone()).unwrap()
}

/// The two-sided p-value.
fn welch(a: &[f64], b: &[f64]) -> f64 {
    let [(error_a, count_a), (error_b, count_b)] =
        [a, b].map(|times| (times.variance() / times.len() as f64, times.len() as f64));
    let freedom = (error_a + error_b).powi(2)
        / (error_a.powi(2) / (count_a - 1.0) + error_b.powi(2) / (count_b - 1.0));
    let t = (a.mean() - b.mean()).abs() / (error_a + error_b).sqrt();
    2.0 * StudentsT::new(0.0, 1.0, freedom).unwrap().sf(t)
}

/// Churns through memory and rests, by turns of 20 to 400 ms.
fn load(seed: u64, stop: &AtomicBool) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut memory = vec![0u8; 32 << 20];
    while !stop.load(Ordering::Relaxed) {
        let until = Instant::now() + Duration::from_millis(random.u64(20..400));
        while Instant::now() < until {
            black_box(&mut memory).rotate_left(4097);
        }
        thread::sleep(Duration::from_millis(random.u64(20..400)));
    }
}
