//! Job objects and resource usage on Windows.

use super::process::Usage;
use crate::model::{Bytes, Exit, Seconds};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::process::{Child, Command};
use std::{io, ptr};
use windows_sys::Win32::Foundation::STATUS_ILLEGAL_INSTRUCTION;
use windows_sys::Win32::System::JobObjects::*;

pub const LIBRARY_PATH: &str = "PATH";

pub struct Group(OwnedHandle);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Group)> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the handle is checked before it is owned, and `limits` outlives its call.
        unsafe {
            let job = CreateJobObjectW(ptr::null(), ptr::null());
            if job.is_null() {
                return Err(io::Error::last_os_error());
            }
            let group = Group(OwnedHandle::from_raw_handle(job));
            let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
            SetInformationJobObject(job, class, (&raw const limits).cast(), size);
            let child = command.spawn()?;
            AssignProcessToJobObject(job, child.as_raw_handle());
            Ok((child, group))
        }
    }

    /// Jobs end when their last handle closes, so no watchdog is needed.
    pub fn detach(_command: &mut Command) -> io::Result<()> {
        Ok(())
    }

    pub fn terminate(&self) {
        self.kill();
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    pub fn reap(&self, child: &mut Child) -> io::Result<(Exit, Usage)> {
        let exit = match child.wait()?.code().unwrap_or(1) {
            STATUS_ILLEGAL_INSTRUCTION => Exit::IllegalInstruction,
            code => Exit::Code(code),
        };
        let times: JOBOBJECT_BASIC_ACCOUNTING_INFORMATION =
            self.query(JobObjectBasicAccountingInformation);
        let limits: JOBOBJECT_EXTENDED_LIMIT_INFORMATION =
            self.query(JobObjectExtendedLimitInformation);
        let usage = Usage {
            user: Seconds(times.TotalUserTime as f64 / 1e7),
            system: Seconds(times.TotalKernelTime as f64 / 1e7),
            runnable: None,
            peak_memory: Some(Bytes(limits.PeakProcessMemoryUsed as u64)),
        };
        Ok((exit, usage))
    }

    fn query<T: Default>(&self, class: JOBOBJECTINFOCLASS) -> T {
        let mut answer = T::default();
        let (job, size) = (self.0.as_raw_handle(), size_of::<T>() as u32);
        // SAFETY: `answer` has the size given, and is the plain structure of its class.
        unsafe {
            QueryInformationJobObject(job, class, (&raw mut answer).cast(), size, ptr::null_mut())
        };
        answer
    }
}

pub fn await_exit(child: &mut Child) -> io::Result<()> {
    child.wait().map(drop)
}

// Nothing leaves a job, so there are no strays to deal with.
pub fn kill_abandoned(_group: u32) {}
pub fn adopt_orphans(_adopt: bool) {}
pub fn kill_children() {}

pub fn children_cpu_time() -> Option<Seconds> {
    None
}

pub fn peak_memory_so_far(_pid: u32) -> Option<Bytes> {
    None
}

pub fn free_space(_path: &Path) -> Option<Bytes> {
    None
}

pub fn symlink(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    match original.as_ref().is_dir() {
        true => std::os::windows::fs::symlink_dir(original, link),
        false => std::os::windows::fs::symlink_file(original, link),
    }
}
