//! A scan against the script that it replaces: `cargo build` for each cell into one target
//! directory, then hyperfine, or `cargo bench` for a criterion crate.
//!
//! `cargo bench --bench speed -- [CRATE...]`. Needs hyperfine, and downloads the crates.

mod common;

use common::{command, timed};
use flagmatrix::model::*;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Anywhere else in the package, its files would make cargo run a build script again.
const SCRIPT_BUILDS: &str = "target/script";

struct Subject {
    name: &'static str,
    /// Empty for a fixture.
    version: &'static str,
    /// The file that gets a new first line.
    edited: &'static str,
    work: Work,
}

enum Work {
    Binary { arguments: &'static [&'static str], input: fn() -> Vec<u8> },
    Criterion { bench: &'static str, case: &'static str },
}

const fn binary(arguments: &'static [&'static str], input: fn() -> Vec<u8>) -> Work {
    Work::Binary { arguments, input }
}

const SUBJECTS: [Subject; 6] = [
    Subject {
        name: "calibrated",
        version: "",
        edited: "src/main.rs",
        work: binary(&["40000000"], Vec::new),
    },
    Subject {
        name: "pulldown-cmark",
        version: "0.13.6",
        edited: "src/lib.rs",
        work: binary(&["input"], markdown),
    },
    Subject {
        name: "b3sum",
        version: "1.8.7",
        edited: "src/main.rs",
        work: binary(&["--no-mmap", "--num-threads", "1", "--no-names", "input"], || {
            vec![0; 128 << 20]
        }),
    },
    Subject {
        name: "hexyl",
        version: "0.17.0",
        edited: "src/lib.rs",
        work: binary(&["--color=always", "--terminal-width=80", "input"], || random_bytes(1 << 20)),
    },
    Subject {
        name: "semver",
        version: "1.0.28",
        edited: "src/lib.rs",
        work: Work::Criterion { bench: "parse", case: "parse VersionReq" },
    },
    Subject {
        name: "mdbook",
        version: "0.4.52",
        edited: "src/main.rs",
        work: binary(&["build", "book"], markdown),
    },
];

fn main() {
    let wanted = common::arguments();
    println!(
        "| crate | scan | script: build + time | flagmatrix: all (build, time) | ratio | decided |"
    );
    println!("| --- | --- | --- | --- | --- | --- |");
    for subject in SUBJECTS
        .iter()
        .filter(|subject| wanted.is_empty() || wanted.iter().any(|name| name == subject.name))
    {
        compare(subject, tempfile::tempdir().unwrap().path());
    }
}

fn compare(subject: &Subject, directory: &Path) {
    fetch(subject, directory);
    let mut arguments = vec!["scan", "--no-explain"];
    match subject.work {
        Work::Binary { arguments: own, input } => {
            fs::write(directory.join("input"), input()).unwrap();
            fs::create_dir_all(directory.join("book/src")).unwrap();
            fs::write(directory.join("book/src/SUMMARY.md"), "- [One](one.md)").unwrap();
            fs::write(directory.join("book/src/one.md"), &markdown()[..300_000]).unwrap();
            arguments.extend(["--"].iter().chain(own));
        }
        Work::Criterion { bench, case } => arguments.extend(["--bench", bench, "--filter", case]),
    }

    // Its timing does not depend on what was cached, so it is measured once for all three scans.
    let mut script_timing = None;
    for scan in ["first", "edited", "unchanged"] {
        if scan == "edited" {
            let file = directory.join(subject.edited);
            fs::write(&file, format!("// An edit.\n{}", fs::read_to_string(&file).unwrap()))
                .unwrap();
        }
        let (result, ours) = common::flagmatrix(directory, &arguments);
        let cells: Vec<_> = result
            .cells
            .iter()
            .map(|cell| CargoCell::parse(&cell.id, "release").unwrap())
            .collect();
        let (mut building, mut timing, mut long_runs) = (0.0, 0.0, Vec::new());
        for cell in &cells {
            building += timed(&mut cargo(subject, directory, cell, false)).0;
            if script_timing.is_none() {
                let (seconds, output) = time_by_script(subject, directory, cell);
                timing += seconds;
                long_runs.extend(nanoseconds_per_iteration(directory, &output));
            }
        }
        let timing = *script_timing.get_or_insert(timing);
        let decided = result.measurements[1..]
            .iter()
            .filter(|row| row.verdict.is_some_and(|v| v != Verdict::Inconclusive));
        let (name, Spent { building: Seconds(our_building), timing: Seconds(our_timing), .. }) =
            (subject.name, result.spent);
        println!(
            "| {name} | {scan} | {building:.1} + {timing:.1} s | {ours:.1} s ({our_building:.1}, \
             {our_timing:.1}) | {:.1}x | {}/{} |",
            (building + timing) / ours,
            decided.count(),
            cells.len() - 1,
        );
        eprintln!("{}", anstream::adapter::strip_str(&flagmatrix::report::terminal(&result)));
        for (row, long) in result.measurements.iter().zip(&long_runs) {
            eprintln!(
                "{}: {:.3}, by criterion's long run {:.3}",
                row.cell,
                row.ratio.unwrap_or(f64::NAN),
                long / long_runs[0]
            );
        }
    }
    let [script, ours] =
        [SCRIPT_BUILDS, "target/flagmatrix"].map(|name| disk_use(&directory.join(name)));
    println!("| {} | disk | {script} | {ours} | | |", subject.name);
}

fn cargo(subject: &Subject, directory: &Path, cell: &CargoCell, runs_bench: bool) -> Command {
    let mut cargo = command("cargo", directory);
    match subject.work {
        Work::Binary { .. } => cargo.args(["build", "--bin", subject.name]),
        Work::Criterion { bench, .. } => {
            cargo.args(["bench", "--bench", bench]).args((!runs_bench).then_some("--no-run"))
        }
    };
    cargo.args(["--profile", &cell.profile]).env("CARGO_TARGET_DIR", directory.join(SCRIPT_BUILDS));
    for (key, value) in &cell.settings {
        match key {
            Key::TargetCpu => cargo.env("RUSTFLAGS", format!("-Ctarget-cpu={value}")),
            _ => cargo.arg("--config").arg(format!("profile.{}.{}", cell.profile, key.toml(value))),
        };
    }
    cargo
}

fn time_by_script(subject: &Subject, directory: &Path, cell: &CargoCell) -> (f64, String) {
    match subject.work {
        Work::Criterion { case, .. } => {
            timed(cargo(subject, directory, cell, true).args(["--", "--exact", case]))
        }
        Work::Binary { arguments, .. } => {
            let binary = format!(
                "{SCRIPT_BUILDS}/{}/{}",
                if cell.profile == "dev" { "debug" } else { "release" },
                subject.name
            );
            let line = shell_words([&*binary].iter().chain(arguments));
            timed(command("hyperfine", directory).args(["-N", "--warmup", "1", &line]))
        }
    }
}

/// Criterion's own estimate from the run that just ended.
fn nanoseconds_per_iteration(directory: &Path, output: &str) -> Option<f64> {
    let mut files = walkdir::WalkDir::new(directory.join(SCRIPT_BUILDS).join("criterion"))
        .into_iter()
        .flatten();
    let file = files
        .find(|entry| output.contains("time:") && entry.path().ends_with("new/estimates.json"))?;
    serde_json::from_slice::<serde_json::Value>(&fs::read(file.path()).ok()?).ok()?["median"]["point_estimate"].as_f64()
}

/// Downloads are done here, so that neither side pays for them.
fn fetch(subject: &Subject, directory: &Path) {
    let source = match subject.version {
        "" => common::fixture(subject.name),
        version => {
            timed(
                command("cargo", directory).args(["info", &format!("{}@{version}", subject.name)]),
            );
            let config = cargo_config2::Config::load().unwrap();
            let registries =
                fs::read_dir(config.cargo_home().unwrap().join("registry/src")).unwrap();
            let mut places = registries
                .map(|entry| entry.unwrap().path().join(format!("{}-{version}", subject.name)));
            places.find(|place| place.exists()).unwrap()
        }
    };
    common::copy_sources(&source, directory);
    timed(command("cargo", directory).arg("fetch"));
}

fn disk_use(directory: &Path) -> Bytes {
    let (_, output) = timed(command("du", directory).args(["-sk", "."]));
    Bytes(output.split_whitespace().next().unwrap().parse::<u64>().unwrap() << 10)
}

fn random_bytes(count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| random.u8(..)).collect()
}

/// About 3 MB of headings, prose, lists and code.
fn markdown() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let words = [
        "harbour",
        "*lamp*",
        "of",
        "**winter**",
        "`gravel`",
        "the",
        "[orchard](trees.html)",
        "signal",
        "and",
        "&amp;",
    ];
    let mut sentence = |length| {
        (0..length).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>().join(" ")
    };
    let section = |_| {
        format!(
            "## {}\n\n{}\n\n- {}\n- {}\n\n```\n{}\n```\n\n",
            sentence(3),
            sentence(60),
            sentence(8),
            sentence(8),
            sentence(10)
        )
    };
    (0..4000).map(section).collect::<String>().into_bytes()
}
