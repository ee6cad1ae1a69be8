//! Children that are timed, and that end with all they started on a time-out or Ctrl-C.

use super::os::{self, Group};
use super::watchdog;
use crate::model::{Bytes, Exit, Seconds};
use std::io;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

/// How long a child has between being asked to end and being killed.
const GRACE: Duration = Duration::from_millis(500);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static ALIVE: Mutex<Vec<Supervised>> = Mutex::new(Vec::new());
static CHANGED: Condvar = Condvar::new();

struct Supervised {
    id: u32,
    group: Group,
    deadline: Option<Instant>,
    asked_to_end: bool,
}

pub struct Running {
    pub child: Child,
    started: Instant,
}

#[derive(Debug, Clone)]
pub struct Finished {
    /// Absent where a time-out or an interruption ended it.
    pub exit: Option<Exit>,
    pub wall: Seconds,
    pub usage: Usage,
}

#[derive(Debug, Clone, Default)]
pub struct Usage {
    pub user: Seconds,
    pub system: Seconds,
    pub runnable: Option<Seconds>,
    pub peak_memory: Option<Bytes>,
}

impl Usage {
    pub fn cpu(&self) -> Seconds {
        Seconds(self.user.0 + self.system.0)
    }
}

/// Makes Ctrl-C and SIGTERM end the children, after which `interrupted` holds.
pub fn catch_interruptions() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        INTERRUPTED.store(true, Ordering::SeqCst);
        let _alive = alive();
        CHANGED.notify_one();
    })
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// Starts `command` in a process group of its own.
pub fn spawn(command: &mut Command, timeout: Option<Duration>) -> io::Result<Running> {
    static SUPERVISOR: Once = Once::new();
    SUPERVISOR.call_once(|| drop(std::thread::spawn(supervise)));
    let started = Instant::now();
    let (child, group) = Group::spawn(command)?;
    watchdog::guard(child.id());
    let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
    alive().push(Supervised { id: child.id(), group, deadline, asked_to_end: false });
    CHANGED.notify_one();
    Ok(Running { child, started })
}

pub fn run(command: &mut Command, timeout: Option<Duration>) -> io::Result<Finished> {
    spawn(command, timeout)?.wait()
}

impl Running {
    pub fn wait(mut self) -> io::Result<Finished> {
        os::await_exit(&mut self.child)?;
        let wall = self.started.elapsed().into();
        // The child is not reaped yet, so its id can't have gone to another process.
        let supervised = {
            let mut alive = alive();
            let at = alive.iter().position(|other| other.id == self.child.id());
            alive.swap_remove(at.expect("a running child is supervised"))
        };
        supervised.group.kill();
        watchdog::release(supervised.id);
        let (exit, usage) = supervised.group.reap(&mut self.child)?;
        Ok(Finished { exit: (!supervised.asked_to_end).then_some(exit), wall, usage })
    }
}

/// Runs `work`, then kills whatever left its process group meanwhile. No other child may be alive.
pub fn without_strays<T>(work: impl FnOnce() -> T) -> T {
    os::adopt_orphans(true);
    let result = work();
    os::kill_children();
    os::adopt_orphans(false);
    result
}

pub use os::{children_cpu_time, peak_memory_so_far};

fn alive() -> MutexGuard<'static, Vec<Supervised>> {
    ALIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn supervise() {
    let mut alive = alive();
    loop {
        let now = Instant::now();
        for child in alive.iter_mut() {
            let overdue = child.deadline.is_some_and(|deadline| deadline <= now);
            if child.asked_to_end && overdue {
                child.group.kill();
                child.deadline = None;
            } else if !child.asked_to_end && (overdue || interrupted()) {
                child.group.terminate();
                child.asked_to_end = true;
                child.deadline = Some(now + GRACE);
            }
        }
        let next = alive.iter().filter_map(|child| child.deadline).min();
        let pause = next.map_or(Duration::from_secs(3600), |next| next - now);
        alive = CHANGED.wait_timeout(alive, pause).unwrap_or_else(PoisonError::into_inner).0;
    }
}
