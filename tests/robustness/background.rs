//! A scan that goes on while a test meddles with it.

use crate::support::{Project, Run};
use crate::{read, shell};
use std::fs::File;
use std::process::Child;
use std::time::{Duration, Instant};

/// Far more than a busy machine needs, and far less than a workload that hangs would take.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Background<'a> {
    project: &'a Project,
    child: Child,
    log: &'a str,
}

impl<'a> Background<'a> {
    /// Both streams go to the project's file `log`.
    pub fn start(project: &'a Project, line: &str, log: &'a str) -> Self {
        let file = File::create(project.path(log)).unwrap();
        let child = project.command(line).stdout(file.try_clone().unwrap()).stderr(file).spawn();
        Background { project, child: child.unwrap(), log }
    }

    #[track_caller]
    pub fn wait_for(&mut self, file: &str, words: &str) -> &mut Self {
        wait_until(file, || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let is_there = read(self.project, file).contains(words);
            assert!(is_there || !has_ended, "ended early:\n{}", read(self.project, self.log));
            is_there
        });
        self
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        shell(self.project, &format!("kill -s {name} {}", self.child.id()));
        self
    }

    #[track_caller]
    pub fn finish(&mut self) -> Run {
        wait_until("the scan to end", || self.child.try_wait().unwrap().is_some());
        let code = self.child.wait().unwrap().code().unwrap_or(-1);
        Run { code, stdout: read(self.project, self.log), stderr: String::new() }
    }
}

impl Drop for Background<'_> {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// Waits for the end of all processes whose ids are in the project's file `pids`.
#[track_caller]
pub fn assert_no_survivors(project: &Project) {
    let pids = read(project, "pids").split_whitespace().collect::<Vec<_>>().join(",");
    assert!(!pids.is_empty(), "no process was recorded");
    wait_until("the children to end", || {
        let states = shell(project, &format!("ps -o stat= -p {pids} || test $? = 1"));
        states.split_whitespace().all(|state| state.starts_with('Z'))
    });
}

#[track_caller]
fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(began.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
