//! The cargo command for one cell, and the checks that its settings take effect.

use super::Toolchain;
use super::tree::Tree;
use super::unit::Unit;
use crate::model::setting::stated_by;
use crate::model::{CargoCell, Failure, Key, Target, TargetKind, did_you_mean};
use std::env::consts::EXE_SUFFIX;
use std::path::Path;
use std::process::Command;

/// Cargo's own options, passed to every build.
#[derive(Debug, Clone, Default)]
pub struct CargoOptions {
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub locked: bool,
    pub offline: bool,
}

pub struct Invocation<'a> {
    pub tree: &'a Tree<'a>,
    pub toolchain: &'a Toolchain,
    pub options: &'a CargoOptions,
    pub target: &'a Target,
    pub cell: &'a CargoCell,
}

impl Invocation<'_> {
    pub fn command(&self, target_directory: &Path) -> Command {
        let (project, target, options) = (self.tree.project, self.target, self.options);
        let mut build = match target.kind {
            TargetKind::Lib => {
                escargot::Cargo::new().build_with("test").args(["--no-run", "--lib"])
            }
            kind => {
                escargot::CargoBuild::new().arg(format!("--{}", kind.option())).arg(&target.name)
            }
        };
        // With `--target`, no flag of a cell reaches proc macros and build scripts.
        build = (build
            .manifest_path(self.tree.root.join("Cargo.toml"))
            .package(member_pattern(&target.package)))
        .target(&project.triple)
        .profile(&self.cell.profile)
        .target_dir(target_directory)
        .env("CARGO_BUILD_BUILD_DIR", target_directory)
        .arg("--color=never");
        for feature in options.features.iter().chain(&target.required_features) {
            build = build.features(feature);
        }
        let switches = [
            (options.all_features, "--all-features"),
            (options.no_default_features, "--no-default-features"),
            (options.locked || self.tree.is_users, "--locked"),
            (options.offline, "--offline"),
        ];
        build = build.args(switches.into_iter().filter_map(|(on, switch)| on.then_some(switch)));
        for line in self.profile_lines() {
            build = build.arg("--config").arg(format!("profile.{}.{line}", self.cell.profile));
        }
        if let Some(cpu) = self.cell.settings.get(&Key::TargetCpu) {
            let flags = [&project.rustflags[..], &[format!("-Ctarget-cpu={cpu}")]].concat();
            build = build.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        }
        let mut command = self.in_toolchain(build.into_command());
        command.current_dir(&project.directory);
        command
    }

    /// The same command, with the diagnostics in the log and the cell's own cargo and rustc.
    fn in_toolchain(&self, escargot: Command) -> Command {
        let program =
            |name| Some(self.toolchain.programs.as_ref()?.join(format!("{name}{EXE_SUFFIX}")));
        let cargo = program("cargo").filter(|cargo| cargo.exists());
        let mut command = Command::new(cargo.unwrap_or(escargot.get_program().into()));
        command.args(escargot.get_args().map(|argument| match argument.to_str() {
            Some("--message-format=json") => "--message-format=json-render-diagnostics".as_ref(),
            _ => argument,
        }));
        command.envs(escargot.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.envs(program("rustc").map(|rustc| ("RUSTC", rustc)));
        command
    }

    fn profile_lines(&self) -> Vec<String> {
        let own = self.tree.project.space.profiles.effective(&CargoCell::bare(&self.cell.profile));
        let mut lines = Vec::new();
        for (key, value) in &self.cell.settings {
            if !matches!(key, Key::TargetCpu | Key::Toolchain) {
                lines.push(key.toml(value));
            }
            // Build scripts and proc macros stay as they are, so that all cells share them.
            let pin = Key::BuildOverride(Box::new(key.clone()));
            let is_set = own.contains_key(&pin) || self.cell.settings.contains_key(&pin);
            if matches!(key, Key::OverflowChecks | Key::DebugAssertions) && !is_set {
                lines.push(pin.toml(&own[key]));
            }
        }
        lines
    }

    /// Refuses a cell that is known beforehand not to be what its name says.
    pub fn check_possible(&self) -> Result<(), Failure> {
        let forced = &self.tree.project.space.profiles.forced;
        for (key, value) in &self.cell.settings {
            let cpus = || self.toolchain.cpus.iter().map(String::as_str);
            let reason = match (key, forced.get(key.unscoped())) {
                (Key::TargetCpu, _) if value == "native" || cpus().any(|cpu| cpu == value) => {
                    continue;
                }
                (Key::TargetCpu, _) => {
                    format!("rustc knows no CPU of that name.{}", did_you_mean(value, cpus()))
                }
                (Key::Panic, _) if value == "abort" && self.target.kind.is_harnessed() => {
                    "cargo builds tests and benchmarks to unwind".into()
                }
                (_, Some(own)) if own != value => {
                    format!("your rustflags set {}={own}, which overrides it", key.unscoped())
                }
                _ => continue,
            };
            return Err(no_effect(key, value, &reason));
        }
        Ok(())
    }
}

/// A plain name is ambiguous where a dependency has it too, but a pattern matches only members.
fn member_pattern(package: &str) -> String {
    let (first, rest) = package.split_at(package.chars().next().map_or(0, char::len_utf8));
    format!("[{first}]{rest}")
}

/// Refuses a cell with a setting that no crate was compiled with.
pub fn check_effect(cell: &CargoCell, units: &[Unit]) -> Result<(), Failure> {
    for (key, value) in &cell.settings {
        let in_scope = |unit: &&Unit| match key {
            Key::Package(spec, _) if spec != "*" => {
                spec.split(['@', ':']).next() == Some(&unit.package)
            }
            _ => true,
        };
        let mut real = units.iter().filter(|unit| unit.for_target).filter(in_scope).map(|unit| {
            let stated = stated_by(&unit.flags);
            let level = stated.get(&Key::OptLevel).map_or("0", String::as_str);
            let assertions = stated.get(&Key::DebugAssertions).cloned();
            let assertions = assertions.unwrap_or((level == "0").to_string());
            stated.get(key.unscoped()).cloned().or(match key.unscoped() {
                Key::OptLevel => Some(level.into()),
                Key::DebugAssertions | Key::OverflowChecks => Some(assertions),
                Key::Lto => Some("false".into()),
                Key::Panic => Some("unwind".into()),
                _ => None,
            })
        });
        let is_visible = !matches!(key, Key::BuildOverride(_) | Key::Toolchain);
        if is_visible && !real.any(|real| real.is_none_or(|real| real == *value)) {
            let reason =
                "no crate got it. A package override may beat it, or the package is not used";
            return Err(no_effect(key, value, reason));
        }
    }
    Ok(())
}

fn no_effect(key: &Key, value: &str, reason: &str) -> Failure {
    Failure::skipped(format!("{key}={value} did not take effect: {reason}"))
}
