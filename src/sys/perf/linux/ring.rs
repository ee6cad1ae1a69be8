//! The buffer through which the kernel hands over records.

use perf_event_open_sys::bindings::perf_event_mmap_page;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{io, ptr};

/// The default `perf_event_mlock_kb`: what any user may map for each CPU.
const ALLOWANCE: usize = 516 * 1024;
const WAIT_MS: i32 = 2;

pub struct Ring {
    /// The event that owns the buffer, then those that write into it.
    events: Vec<OwnedFd>,
    header: *mut perf_event_mmap_page,
    page: usize,
    capacity: usize,
}

// SAFETY: the mapping belongs to this value alone, and is tied to no thread.
unsafe impl Send for Ring {}

impl Ring {
    pub fn map(event: OwnedFd) -> io::Result<Ring> {
        // SAFETY: sysconf has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let capacity = 1 << (ALLOWANCE - page).ilog2();
        let (access, fd) = (libc::PROT_READ | libc::PROT_WRITE, event.as_raw_fd());
        // SAFETY: a new mapping, at an address that the kernel picks.
        let start = unsafe {
            libc::mmap(ptr::null_mut(), page + capacity, access, libc::MAP_SHARED, fd, 0)
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, io::Error::last_os_error()));
        }
        Ok(Ring { events: vec![event], header: start.cast(), page, capacity })
    }

    pub fn keep_open(&mut self, event: OwnedFd) {
        self.events.push(event);
    }

    /// Hands over each record that has arrived, header included, and frees its space.
    pub fn drain(&mut self, mut visit: impl FnMut(&[u8])) {
        // SAFETY: both fields are aligned and mapped for as long as `self` lives.
        let (head, tail) = unsafe {
            (
                AtomicU64::from_ptr(&raw mut (*self.header).data_head),
                AtomicU64::from_ptr(&raw mut (*self.header).data_tail),
            )
        };
        let (start, end) = (tail.load(Ordering::Relaxed), head.load(Ordering::Acquire));
        let length = ((end - start) as usize).min(self.capacity);
        let offset = start as usize % self.capacity;
        let before_wrap = length.min(self.capacity - offset);
        // SAFETY: both parts lie in the data pages, between tail and head, where the kernel does
        // not write until the tail has moved.
        let bytes = unsafe {
            let data = self.header.cast::<u8>().add(self.page);
            let first = std::slice::from_raw_parts(data.add(offset), before_wrap);
            [first, std::slice::from_raw_parts(data, length - before_wrap)].concat()
        };
        tail.store(end, Ordering::Release);

        let mut rest = bytes.as_slice();
        while let [_, _, _, _, _, _, low, high, ..] = *rest {
            let size = usize::from(u16::from_ne_bytes([low, high])).max(8);
            let Some((record, after)) = rest.split_at_checked(size) else { break };
            visit(record);
            rest = after;
        }
    }
}

impl AsRawFd for Ring {
    fn as_raw_fd(&self) -> RawFd {
        self.events[0].as_raw_fd()
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: the range is the one that `map` made, and no reference into it is left.
        unsafe { libc::munmap(self.header.cast(), self.page + self.capacity) };
    }
}

/// Sleeps until a buffer is filling up, or for a moment.
pub fn wait(rings: &[Ring]) {
    let mut fds: Vec<_> = rings
        .iter()
        .map(|ring| libc::pollfd { fd: ring.as_raw_fd(), events: libc::POLLIN, revents: 0 })
        .collect();
    // SAFETY: the pointer and the count describe `fds`. A failure only ends the wait early.
    unsafe { libc::poll(fds.as_mut_ptr(), fds.len() as libc::nfds_t, WAIT_MS) };
}
