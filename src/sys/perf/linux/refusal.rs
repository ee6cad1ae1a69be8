//! Why the kernel would not sample, and what to do about it.

use crate::model::Unavailable;
use std::io::{self, ErrorKind};

pub fn describe(error: io::Error) -> Unavailable {
    let paranoid = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
    with_paranoid_level(&error, paranoid.ok().and_then(|text| text.trim().parse().ok()))
}

fn with_paranoid_level(error: &io::Error, paranoid: Option<i32>) -> Unavailable {
    let (reason, remedy) = match (error.kind(), paranoid) {
        (ErrorKind::PermissionDenied, Some(level @ 3..)) => (
            format!("sampling is not allowed: kernel.perf_event_paranoid is {level}"),
            "run `sudo sysctl kernel.perf_event_paranoid=2` (on the host, if this is a container)",
        ),
        (ErrorKind::PermissionDenied, _) => (
            "sampling is not allowed: a seccomp filter or security policy blocks perf_event_open"
                .to_owned(),
            "in a container, start it with `--cap-add PERFMON`, or allow perf_event_open in its \
             seccomp profile",
        ),
        (ErrorKind::OutOfMemory, _) => (
            format!("the buffers for sampling could not be mapped: {error}"),
            "stop other profilers, or raise kernel.perf_event_mlock_kb or `ulimit -l`",
        ),
        _ => (
            format!("perf events could not be opened: {error}"),
            "use a kernel with CONFIG_PERF_EVENTS; sandboxes and emulators often have none",
        ),
    };
    Unavailable { reason, remedy: remedy.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remedy_follows_the_cause() {
        let remedy = |code, level| {
            with_paranoid_level(&io::Error::from_raw_os_error(code), Some(level)).remedy
        };
        assert!(remedy(libc::EACCES, 4).contains("perf_event_paranoid=2"));
        assert!(remedy(libc::EPERM, 2).contains("seccomp"));
        assert!(remedy(libc::ENOSYS, 2).contains("CONFIG_PERF_EVENTS"));
    }
}
