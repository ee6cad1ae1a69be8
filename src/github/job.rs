//! The variables and files through which a step talks to the runner.

use super::variable;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::Write;
use xxhash_rust::xxh3::xxh3_64;

pub fn set_outputs(outputs: &[(&str, String)]) -> Result<()> {
    let mut lines = String::new();
    for (name, value) in outputs {
        ensure!(!value.contains(['\n', '\r']), "the output `{name}` would hold a line break");
        lines += &format!("{name}={value}\n");
    }
    append("GITHUB_OUTPUT", &lines)
}

pub fn append_summary(markdown: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

fn append(name: &str, text: &str) -> Result<()> {
    let path = variable(name).with_context(|| format!("{name} is not set"))?;
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("could not write to {path}"))
}

/// The page of this run, which lists its artifacts.
pub fn run_address() -> Option<String> {
    let [server, repository, run] =
        ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(variable);
    Some(format!("{}/{}/actions/runs/{}", server?, repository?, run?))
}

/// The key of a cache of builds, and the prefix that finds those of other dependencies.
pub fn cache_keys(setup: &[&str], lock_file: &[u8]) -> [String; 2] {
    let machine = [std::env::consts::OS, std::env::consts::ARCH, env!("CARGO_PKG_VERSION")];
    let setup = xxh3_64([&machine, setup].concat().join("\0").as_bytes());
    let prefix = format!("flagmatrix-builds-{setup:016x}-");
    [format!("{prefix}{:016x}", xxh3_64(lock_file)), prefix]
}
