//! A second process that kills our children if we are killed outright and can't.
//!
//! It reads the ids of process groups from a pipe, and acts when the pipe closes.

use super::os;
use std::collections::HashSet;
use std::io::{self, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::OnceLock;

const ROLE: &str = "FLAGMATRIX_WATCHDOG";

static PIPE: OnceLock<ChildStdin> = OnceLock::new();

pub fn start() -> io::Result<()> {
    let mut launcher = copy_as("launcher")?.stdin(Stdio::piped()).spawn()?;
    if let Some(pipe) = launcher.stdin.take() {
        PIPE.get_or_init(|| pipe);
    }
    launcher.wait().map(drop)
}

/// Does the watchdog's work if this process is one.
pub fn serve() -> Option<io::Result<()>> {
    Some(match std::env::var(ROLE).ok()?.as_str() {
        // The launcher exits at once, so that the watchdog is no child of the scan.
        "launcher" => copy_as("watchdog").and_then(|mut copy| os::Group::detach(&mut copy)),
        _ => watch(),
    })
}

fn copy_as(role: &str) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.env(ROLE, role).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}

fn watch() -> io::Result<()> {
    let mut groups = HashSet::new();
    for line in io::stdin().lines() {
        match line?.parse::<i64>() {
            Ok(id) if id > 0 => groups.insert(id),
            Ok(id) => groups.remove(&-id),
            Err(_) => false,
        };
    }
    groups.into_iter().for_each(|id| os::kill_abandoned(id as u32));
    Ok(())
}

pub(super) fn guard(group: u32) {
    tell(i64::from(group));
}

pub(super) fn release(group: u32) {
    tell(-i64::from(group));
}

fn tell(message: i64) {
    if let Some(mut pipe) = PIPE.get() {
        // A scan does not depend on its watchdog.
        let _ = pipe.write_all(format!("{message}\n").as_bytes());
    }
}
