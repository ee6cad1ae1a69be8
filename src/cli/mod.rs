//! Options, configuration and progress: the only place that prints.

mod args;
mod cells;
mod clean;
mod config;
mod doctor;
mod github;
mod init;
mod output;
mod progress;
mod scan;
mod setup;
mod values;
mod workloads;

use crate::analysis::policy::{ExitStatus, exit_status};
use crate::{build, measure, report, sys};
use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use output::{print, say};
use setup::Task;
use std::process::ExitCode;

/// An error, and the exit code that it earns.
struct Fault {
    status: ExitStatus,
    error: anyhow::Error,
}

/// Whatever goes wrong before anything is built is the user's to correct.
impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Fault {
        Fault { status: ExitStatus::Usage, error }
    }
}

pub fn main() -> ExitCode {
    if measure::is_start_up_probe() || sys::watchdog::serve().is_some() {
        return ExitCode::SUCCESS;
    }
    let outcome = match build::cargo::serve() {
        Some(served) => served.map(|code| code as u8).map_err(Fault::from),
        None => dispatch(parse()).map(|status| status as u8),
    };
    match outcome {
        _ if sys::process::interrupted() => ExitCode::from(ExitStatus::Interrupted as u8),
        Ok(code) => ExitCode::from(code),
        Err(Fault { status, error }) => {
            say(&format!("error: {error:#}"));
            ExitCode::from(status as u8)
        }
    }
}

fn parse() -> Cli {
    let mut words: Vec<_> = std::env::args_os().collect();
    // Cargo passes the name of its subcommand on.
    if words.get(1).is_some_and(|word| word == "flagmatrix") {
        words.remove(1);
    }
    Cli::parse_from(words)
}

fn dispatch(cli: Cli) -> Result<ExitStatus, Fault> {
    match cli.command {
        Command::Scan { options } => scan::run(options, Task::Scan),
        Command::Explain { slow, fast, options } => {
            scan::run(options, Task::Explain { slow, fast })
        }
        Command::Compare { base, options } => scan::run(options, Task::Compare { base }),
        Command::Report { results, out, format } => {
            let loaded = results.iter().map(|path| report::load(path)).collect::<Result<_, _>>()?;
            let result = report::merge(loaded)?;
            let beside = || {
                results[0]
                    .parent()
                    .filter(|_| results.len() == 1 && results[0].ends_with("result.json"))
            };
            let out = out
                .or(beside().map(|parent| parent.join(".")))
                .unwrap_or("flagmatrix-report".into());
            output::publish(&result, &[], &report::ReportDir::open(&out)?, format)?;
            Ok(exit_status(&result))
        }
        Command::Init { path, github: false, .. } => Ok(init::run(&path)?),
        Command::Init { path, action, .. } => Ok(init::workflow(&path, action.as_deref())?),
        Command::Github { step } => Ok(github::run(step)?),
        Command::Doctor { path } => Ok(doctor::run(&path)?),
        Command::Clean { path, out } => Ok(clean::run(&path, out.as_deref())?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "flagmatrix", &mut script);
            print(&String::from_utf8_lossy(&script));
            Ok(ExitStatus::Clean)
        }
    }
}
