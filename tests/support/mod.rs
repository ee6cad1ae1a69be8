//! Scratch projects, and the real program run on them.
#![allow(dead_code, reason = "each test binary uses a part")]

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

/// Source for `work(units)`, which takes about a millisecond for each unit in any build. It sleeps,
/// so that tests which share two cores don't disturb each other.
pub const WORK: &str =
    "fn work(units: u64) { std::thread::sleep(std::time::Duration::from_millis(units)); }\n";

pub struct Project {
    directory: TempDir,
}

/// A finished run of flagmatrix.
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn empty() -> Project {
        Project { directory: tempfile::tempdir().unwrap() }
    }

    /// The package `app`, with `WORK` and a `main` of this body.
    pub fn with_main(body: &str) -> Project {
        let project = Project::empty();
        project.manifest("").main(body);
        project
    }

    /// A copy of `fixtures/NAME`.
    pub fn fixture(name: &str) -> Project {
        let (project, source) =
            (Project::empty(), Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name));
        let entries = walkdir::WalkDir::new(&source).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != "target").flatten() {
            if entry.file_type().is_file() {
                project.write(
                    entry.path().strip_prefix(&source).unwrap(),
                    fs::read(entry.path()).unwrap(),
                );
            }
        }
        project
    }

    /// The manifest of `app`, with `more` at its end.
    pub fn manifest(&self, more: &str) -> &Project {
        let package = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
        self.write("Cargo.toml", format!("[workspace]\n{package}{more}\n"))
    }

    pub fn main(&self, body: &str) -> &Project {
        self.write("src/main.rs", format!("#![allow(unused)]\n{WORK}fn main() {{\n{body}\n}}\n"))
    }

    pub fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Project {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.directory.path().join(file)
    }

    /// flagmatrix in the project's directory, with `line` split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flagmatrix"));
        command.args(shlex::split(line).unwrap()).current_dir(self.directory.path());
        for name in [
            "CARGO_TARGET_DIR",
            "CARGO_INCREMENTAL",
            "RUSTFLAGS",
            "CARGO_ENCODED_RUSTFLAGS",
            "RUSTC_WRAPPER",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.command(line).output().unwrap().into()
    }

    /// `result.json` in the default place.
    pub fn result(&self) -> Value {
        serde_json::from_slice(
            &fs::read(self.path("target/flagmatrix/report/result.json")).unwrap(),
        )
        .unwrap()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let [stdout, stderr] = [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Run { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Run {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream, wherever lines were wrapped.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Run {
        let all = format!("{}\n{}", self.stdout, self.stderr);
        let unwrapped = all.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(unwrapped.contains(words), "no `{words}` in:\n{all}");
        self
    }
}

/// The first measurement of `cell`.
#[track_caller]
pub fn row<'a>(result: &'a Value, cell: &str) -> &'a Value {
    let rows = result["measurements"].as_array().unwrap();
    rows.iter()
        .find(|row| row["cell"] == cell)
        .unwrap_or_else(|| panic!("no row for {cell} in {result:#}"))
}

pub fn findings(result: &Value) -> &[Value] {
    result["findings"].as_array().unwrap()
}
