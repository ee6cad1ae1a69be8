//! Process groups and resource usage on Unix.

use super::process::Usage;
use crate::model::{Bytes, Exit, Seconds};
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::{fs, io, mem};

pub use std::os::unix::fs::symlink;

pub const LIBRARY_PATH: &str =
    if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };

pub struct Group(libc::pid_t);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Group)> {
        let child = command.process_group(0).spawn()?;
        let group = Group(child.id() as libc::pid_t);
        Ok((child, group))
    }

    /// Starts a process that a signal to our own group does not reach.
    pub fn detach(command: &mut Command) -> io::Result<()> {
        Group::spawn(command).map(drop)
    }

    pub fn terminate(&self) {
        self.signal(libc::SIGTERM);
    }

    pub fn kill(&self) {
        self.signal(libc::SIGKILL);
    }

    fn signal(&self, signal: i32) {
        // SAFETY: takes no pointers.
        unsafe { libc::killpg(self.0, signal) };
    }

    pub fn reap(&self, _child: &mut Child) -> io::Result<(Exit, Usage)> {
        let runnable = runnable_time(self.0);
        let mut status = 0;
        // SAFETY: all zeroes is a valid `rusage`, and both pointers outlive the call.
        let usage = unsafe {
            let mut usage: libc::rusage = mem::zeroed();
            retry(|| libc::wait4(self.0, &mut status, 0, &mut usage))?;
            usage
        };
        let exit = match libc::WTERMSIG(status) {
            _ if libc::WIFEXITED(status) => Exit::Code(libc::WEXITSTATUS(status)),
            libc::SIGILL => Exit::IllegalInstruction,
            signal => Exit::Signal(signal),
        };
        // Linux starts a child's peak at its parent's, so a figure below ours says nothing.
        let own_peak = if super::LINUX { usage_of(libc::RUSAGE_SELF).ru_maxrss } else { 0 };
        let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        let peak_memory =
            (usage.ru_maxrss > own_peak).then(|| Bytes(usage.ru_maxrss as u64 * unit));
        let (user, system) = (seconds(usage.ru_utime), seconds(usage.ru_stime));
        Ok((exit, Usage { user, system, runnable, peak_memory }))
    }
}

/// Blocks until `child` has ended, and leaves it to be reaped.
pub fn await_exit(child: &mut Child) -> io::Result<()> {
    // SAFETY: all zeroes is a valid `siginfo_t`, which outlives the call.
    retry(|| unsafe {
        libc::waitid(libc::P_PID, child.id(), &mut mem::zeroed(), libc::WEXITED | libc::WNOWAIT)
    })
}

/// Kills the group, and those of its leader's descendants that have left it.
pub fn kill_abandoned(group: u32) {
    let leader = group as libc::pid_t;
    let (mut family, mut next) = (vec![leader], 0);
    let parents = parents();
    while let Some(&member) = family.get(next) {
        family.extend(children_of(member, &parents));
        next += 1;
    }
    Group(leader).kill();
    for &descendant in &family[1..] {
        kill(descendant);
    }
}

pub fn adopt_orphans(_adopt: bool) {
    #[cfg(target_os = "linux")]
    // SAFETY: takes no pointers.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, libc::c_ulong::from(_adopt));
    }
}

pub fn kill_children() {
    // SAFETY: a null status pointer is allowed. The call fails once no child is left.
    let reap = |pid, flags| unsafe { libc::waitpid(pid, std::ptr::null_mut(), flags) >= 0 };
    while super::LINUX && reap(-1, libc::WNOHANG) {
        let children = children_of(std::process::id() as libc::pid_t, &parents());
        if children.is_empty() || !children.into_iter().all(|child| kill(child) && reap(child, 0)) {
            return;
        }
    }
}

fn kill(pid: libc::pid_t) -> bool {
    // SAFETY: takes no pointers.
    unsafe { libc::kill(pid, libc::SIGKILL) == 0 }
}

/// Each process with its parent. Empty where there is no `/proc`.
fn parents() -> Vec<[libc::pid_t; 2]> {
    let with_parent = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        // The name, which ends at the last bracket, need not be UTF-8.
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let rest = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        Some([pid, rest.split_whitespace().nth(1)?.parse().ok()?])
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect()
}

fn children_of(pid: libc::pid_t, parents: &[[libc::pid_t; 2]]) -> Vec<libc::pid_t> {
    parents.iter().filter(|[_, parent]| *parent == pid).map(|[child, _]| *child).collect()
}

pub fn children_cpu_time() -> Option<Seconds> {
    let usage = usage_of(libc::RUSAGE_CHILDREN);
    Some(Seconds(seconds(usage.ru_utime).0 + seconds(usage.ru_stime).0))
}

/// The peak resident memory of a process that is still running.
pub fn peak_memory_so_far(pid: u32) -> Option<Bytes> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(Bytes(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024))
}

pub fn free_space(path: &Path) -> Option<Bytes> {
    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    // SAFETY: all zeroes is a valid `statvfs`, and both pointers outlive the call.
    let stats = unsafe {
        let mut stats: libc::statvfs = mem::zeroed();
        (libc::statvfs(path.as_ptr(), &mut stats) == 0).then_some(stats)?
    };
    Some(Bytes((stats.f_bavail as f64 * stats.f_frsize as f64) as u64))
}

/// Time on a CPU plus time in its queue.
fn runnable_time(pid: libc::pid_t) -> Option<Seconds> {
    let stats = fs::read_to_string(format!("/proc/{pid}/schedstat")).ok()?;
    let nanoseconds = stats.split(' ').take(2).map(|field| field.parse::<f64>().ok());
    Some(Seconds(nanoseconds.sum::<Option<f64>>()? / 1e9))
}

fn usage_of(who: i32) -> libc::rusage {
    // SAFETY: all zeroes is a valid `rusage`, which outlives the call.
    unsafe {
        let mut usage = mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    }
}

fn seconds(time: libc::timeval) -> Seconds {
    Seconds(time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
}

fn retry(mut call: impl FnMut() -> i32) -> io::Result<()> {
    while call() < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}
