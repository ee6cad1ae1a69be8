//! `flagmatrix doctor`: what this machine lacks, and how to get it.

use super::output::print;
use super::setup::directory_of;
use crate::analysis::policy::ExitStatus;
use crate::build::cargo::Toolchain;
use crate::model::{Bytes, Unavailable};
use crate::{inspect, report, stats, sys};
use anyhow::Result;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

const ENOUGH_SPACE: Bytes = Bytes(2 << 30);
/// In percent from run to run. Above this, verdicts near the default threshold take many rounds.
const QUIET: f64 = 5.0;

type Check = Result<String, Unavailable>;

/// Only a missing toolchain stops a scan, so only that is an error.
pub fn run(path: &Path) -> Result<ExitStatus> {
    let directory = directory_of(path)?;
    let toolchain = Toolchain::in_use(&directory).map_err(|error| {
        gap(format!("{error:#}"), "install or update Rust with rustup, or build with `--build`")
    });
    let checks = [
        (
            "toolchain",
            toolchain.as_ref().map(|found| found.description().to_owned()).map_err(Clone::clone),
        ),
        ("sampling", inspect::sampling_allowed().map(|()| "allowed".into())),
        ("relinking", relinking(toolchain.as_ref().ok())),
        ("disk", disk(&directory)),
        ("noise", noise()),
    ];
    let line = |(name, check): &(&str, Check)| match check {
        Ok(state) => format!("ok       {name}: {state}"),
        Err(Unavailable { reason, remedy }) => {
            format!("problem  {name}: {reason}\n         remedy: {remedy}")
        }
    };
    print(&report::plain(&checks.iter().map(line).collect::<Vec<_>>().join("\n")));
    Ok(if toolchain.is_ok() { ExitStatus::Clean } else { ExitStatus::CouldNotMeasure })
}

fn gap(reason: impl Into<String>, remedy: &str) -> Unavailable {
    Unavailable { reason: reason.into(), remedy: remedy.into() }
}

fn relinking(toolchain: Option<&Toolchain>) -> Check {
    let on_path =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let mut places = toolchain.map(Toolchain::lld_directory).into_iter().chain(on_path);
    match places.any(|place| place.join("ld.lld").exists()) {
        _ if !sys::LINUX => Err(gap(
            "code placement is checked only on Linux",
            "confirm findings under 2x on Linux",
        )),
        true => Ok("lld is there to check code placement".into()),
        false => Err(gap(
            "there is no lld, so code placement can't be checked",
            "install lld, or use a toolchain from rustup",
        )),
    }
}

fn disk(directory: &Path) -> Check {
    match sys::free_space(directory) {
        Some(free) if free < ENOUGH_SPACE => Err(gap(
            format!("only {free} are free"),
            "run `flagmatrix clean` in other projects, or point CARGO_TARGET_DIR at another disk",
        )),
        Some(free) => Ok(format!("{free} free")),
        None => Ok("not checked on this system".into()),
    }
}

fn noise() -> Check {
    let spin = |_| {
        let began = Instant::now();
        black_box((0..2_000_000u64).fold(1u64, |state, n| black_box(state.wrapping_mul(31) ^ n)));
        began.elapsed().as_secs_f64().ln()
    };
    let percent =
        stats::run_to_run_noise(&[(0..60).map(spin).collect()]).unwrap_or(0.0).exp_m1() * 100.0;
    let state = format!("a fixed loop varies by {percent:.1}% from run to run");
    match percent <= QUIET {
        true => Ok(state),
        false => Err(gap(
            state,
            "verdicts stay sound but take longer: close busy programs, or raise `--threshold`",
        )),
    }
}
