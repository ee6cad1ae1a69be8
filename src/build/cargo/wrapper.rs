//! flagmatrix as cargo's `RUSTC_WRAPPER`: records each unit, and adds flags that cargo can't.
//!
//! Flags added here change no symbol hash, so line tables leave the program as it was.

use super::link;
use super::unit::Unit;
use crate::model::Key;
use crate::model::setting::{codegen_flags, stated_by};
use crate::sys::{LINUX, process};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const INSTRUCTIONS: &str = "FLAGMATRIX_WRAPPER";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Instructions {
    pub target_directory: PathBuf,
    /// The user's own wrapper, such as sccache.
    pub next: Option<PathBuf>,
    /// For proc macros, build scripts and what they use.
    pub host_flags: Vec<String>,
    /// For all other crates.
    pub flags: Vec<String>,
    /// For the executable alone.
    pub final_flags: Vec<String>,
    /// Lets other cells run LTO over these libraries.
    pub keep_bitcode: bool,
    pub lines: Lines,
}

/// Which crates are given line tables. They cost a tenth of the compiler's time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lines {
    #[default]
    Nowhere,
    /// They add one instruction to it, without which it could never be the baseline's twin.
    InExecutable,
    /// For a build that may be sampled, which keeps its symbols too.
    Everywhere,
}

impl Instructions {
    pub fn pass_to(&self, cargo: &mut Command) -> Result<()> {
        cargo
            .env("RUSTC_WRAPPER", env::current_exe()?)
            .env(INSTRUCTIONS, serde_json::to_string(self)?);
        Ok(())
    }
}

pub fn serve() -> Option<Result<i32>> {
    let instructions = env::var(INSTRUCTIONS).ok()?;
    Some(serde_json::from_str(&instructions).map_err(Into::into).and_then(|own| wrap(&own)))
}

fn wrap(instructions: &Instructions) -> Result<i32> {
    let mut words: Vec<OsString> = env::args_os().skip(1).collect();
    let arguments: Vec<String> = words.iter().map(|w| w.to_string_lossy().into_owned()).collect();
    let mut environment = Vec::new();
    let mut unit = describe(&arguments, instructions);
    if let Some(unit) = &mut unit {
        let is_executable = is_executable(&arguments);
        let own = match unit.for_target {
            true if is_executable => [&instructions.flags[..], &instructions.final_flags].concat(),
            true => instructions.flags.clone(),
            false => instructions.host_flags.clone(),
        };
        unit.flags.extend(codegen_flags(&own));
        words.extend(own.into_iter().map(Into::into));
        if unit.for_target {
            words.extend(watching_flags(&unit.flags, instructions, is_executable).map(Into::into));
        }
        if unit.for_target && is_executable && LINUX {
            let saved = unit.file(&instructions.target_directory, link::SAVED);
            link::intercept(&saved, &unit.flags, &mut words, &mut environment)?;
        }
    }
    unit.iter_mut().for_each(|unit| unit.flags.retain(|flag| !is_bookkeeping(flag)));

    let mut words = instructions.next.iter().map(OsString::from).chain(words);
    let program = words.next().context("no compiler was named")?;
    let started = Instant::now();
    let status = (Command::new(&program).args(words).envs(environment).status())
        .with_context(|| format!("could not run {}", program.display()))?;
    if let Some(mut unit) = unit.filter(|_| status.success()) {
        unit.cpu_time = process::children_cpu_time().unwrap_or(started.elapsed().into());
        unit.save(&instructions.target_directory)?;
    }
    Ok(status.code().unwrap_or(101))
}

fn watching_flags(
    flags: &[String],
    instructions: &Instructions,
    is_executable: bool,
) -> impl Iterator<Item = &'static str> {
    let may_be_sampled = instructions.lines == Lines::Everywhere;
    let lines = may_be_sampled || (is_executable && instructions.lines == Lines::InExecutable);
    let has_lines = stated_by(flags).get(&Key::Debug).is_some_and(|level| level != "false");
    let wanted = [
        (LINUX && lines && !has_lines, "-Cdebuginfo=line-tables-only"),
        (LINUX && may_be_sampled, "-Cstrip=none"),
        (instructions.keep_bitcode && !is_executable, "-Cembed-bitcode=yes"),
    ];
    wanted.into_iter().filter_map(|(wanted, flag)| wanted.then_some(flag))
}

/// Nothing for cargo's questions to rustc, or for a build script's own trials.
fn describe(arguments: &[String], instructions: &Instructions) -> Option<Unit> {
    if env::var_os("CARGO_CFG_TARGET_OS").is_some() {
        return None;
    }
    let out_directory = Path::new(values(arguments, "--out-dir").next()?);
    let flags = codegen_flags(arguments);
    let hash = flags.iter().find_map(|flag| flag.strip_prefix("-Cextra-filename="));
    let extern_stem = |argument: &str| {
        let stem = Path::new(argument.split_once('=')?.1).file_stem()?.to_str()?;
        Some(stem.strip_prefix("lib").unwrap_or(stem).to_owned())
    };
    let is_for_runs = |name: &str| {
        ["CARGO_PKG_", "CARGO_BIN_EXE_"].iter().any(|prefix| name.starts_with(prefix))
            || ["CARGO", "OUT_DIR"].contains(&name)
    };
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Some(Unit {
        stem: format!("{}{}", values(arguments, "--crate-name").next()?, hash.unwrap_or_default()),
        package: env::var("CARGO_PKG_NAME").ok()?,
        version: env::var("CARGO_PKG_VERSION").ok()?,
        manifest_directory: env::var_os("CARGO_MANIFEST_DIR")?.into(),
        out_directory: out_directory.strip_prefix(&instructions.target_directory).ok()?.into(),
        working_directory: env::current_dir().ok()?,
        for_target: values(arguments, "--target").next().is_some(),
        externs: values(arguments, "--extern").filter_map(extern_stem).collect(),
        env: variables.filter(|(name, _)| is_executable(arguments) && is_for_runs(name)).collect(),
        flags,
        ..Unit::default()
    })
}

fn is_executable(arguments: &[String]) -> bool {
    values(arguments, "--crate-type").all(|kind| kind == "bin")
}

fn values<'a>(arguments: &'a [String], option: &'a str) -> impl Iterator<Item = &'a str> {
    arguments.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
}

/// Flags that say nothing about the code, or that hold local paths.
fn is_bookkeeping(flag: &str) -> bool {
    let names = ["metadata", "extra-filename", "incremental", "embed-bitcode"];
    names.iter().any(|name| flag[2..].starts_with(name))
}
