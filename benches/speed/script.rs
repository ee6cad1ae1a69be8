//! The script that a scan replaces: `cargo build` for each cell into one target directory, then
//! hyperfine, or `cargo bench` for a criterion crate.

use crate::common::{command, timed};
use crate::subjects::{Subject, Work};
use flagmatrix::model::{CargoCell, Key, shell_words};
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Anywhere else in the package, its files would make cargo run a build script again.
pub const BUILDS: &str = "target/script";

pub struct Script<'a> {
    pub subject: &'a Subject,
    pub directory: &'a Path,
}

impl Script<'_> {
    /// The seconds that it took.
    pub fn build(&self, cell: &CargoCell) -> f64 {
        let is_bench = matches!(self.subject.work, Work::Criterion { .. });
        timed(self.cargo(cell).args(is_bench.then_some("--no-run"))).0
    }

    /// For the cell that was built last: the seconds that timing took, and the median that it gave.
    pub fn time(&self, cell: &CargoCell) -> (f64, f64) {
        let figures = self.directory.join(BUILDS).join("figures");
        let _ = fs::remove_dir_all(&figures);
        fs::create_dir_all(&figures).unwrap();
        let (mut command, median) = match self.subject.work {
            Work::Criterion { case, .. } => {
                let mut cargo = self.cargo(cell);
                cargo.args(["--", "--exact", case]).env("CRITERION_HOME", &figures);
                (cargo, "/median/point_estimate")
            }
            Work::Binary { arguments, .. } => {
                let profile = if cell.profile == "dev" { "debug" } else { "release" };
                let binary = format!("{BUILDS}/{profile}/{}", self.subject.name);
                let mut hyperfine = command("hyperfine", self.directory);
                hyperfine.args(["-N", "--warmup", "1", "--export-json"]);
                hyperfine.arg(figures.join("estimates.json"));
                hyperfine.arg(shell_words([&*binary].iter().chain(arguments)));
                (hyperfine, "/results/0/median")
            }
        };
        let seconds = timed(&mut command).0;
        let mut files = walkdir::WalkDir::new(&figures).into_iter().flatten();
        let file = files.find(|file| file.file_name() == "estimates.json").unwrap();
        let estimates: Value = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
        (seconds, estimates.pointer(median).and_then(Value::as_f64).unwrap())
    }

    fn cargo(&self, cell: &CargoCell) -> Command {
        let mut cargo = command("cargo", self.directory);
        match self.subject.work {
            Work::Binary { .. } => cargo.args(["build", "--bin", self.subject.name]),
            Work::Criterion { bench, .. } => cargo.args(["bench", "--bench", bench]),
        };
        cargo.args(["--profile", &cell.profile]).args(self.subject.features);
        cargo.env("CARGO_TARGET_DIR", self.directory.join(BUILDS));
        for (key, value) in &cell.settings {
            match key {
                Key::TargetCpu => cargo.env("RUSTFLAGS", format!("-Ctarget-cpu={value}")),
                _ => cargo.arg("--config").arg(format!(
                    "profile.{}.{}",
                    cell.profile,
                    key.toml(value)
                )),
            };
        }
        cargo
    }
}
