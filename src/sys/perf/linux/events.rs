//! Opens one inherited event, with its buffer, for each CPU.

use super::ring::Ring;
use crate::sys::perf::Detail;
use perf_event_open_sys::{bindings as abi, ioctls, perf_event_open};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

/// About 5 kHz. Both periods are prime, so as not to fall in step with the program.
const CLOCK_PERIOD_NS: u64 = 199_999;
pub const FAULTS_PER_SAMPLE: u64 = 127;
const STACK_BYTES: u32 = 8192;
const WAKE_AT_BYTES: u32 = 64 * 1024;

/// The frame pointer, the link register where there is one, and the stack pointer.
pub const REGISTERS: u64 = if cfg!(target_arch = "x86_64") { 0b11 << 6 } else { 0b111 << 29 };

pub fn open(detail: Detail) -> io::Result<Vec<Ring>> {
    // SAFETY: sysconf has no preconditions.
    let cpus = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_CONF) } as i32;
    let mut rings = Vec::new();
    for cpu in 0..cpus {
        let mut clock = attributes(abi::PERF_COUNT_SW_CPU_CLOCK, CLOCK_PERIOD_NS, detail);
        clock.set_mmap(1);
        clock.set_comm(1);
        clock.set_task(1);
        let mut ring = match open_event(clock, cpu) {
            // The CPU is offline.
            Err(error) if error.raw_os_error() == Some(libc::ENODEV) => continue,
            event => Ring::map(event?)?,
        };
        if detail == Detail::Stack {
            let faults = attributes(abi::PERF_COUNT_SW_PAGE_FAULTS, FAULTS_PER_SAMPLE, detail);
            let faults = open_event(faults, cpu)?;
            // SAFETY: both descriptors are open perf events.
            if unsafe { ioctls::SET_OUTPUT(faults.as_raw_fd(), ring.as_raw_fd()) } < 0 {
                return Err(io::Error::last_os_error());
            }
            ring.keep_open(faults);
        }
        rings.push(ring);
    }
    Ok(rings)
}

/// `parse` relies on the fields that are asked for here.
fn attributes(counter: u32, period: u64, detail: Detail) -> abi::perf_event_attr {
    let mut attr = abi::perf_event_attr {
        type_: abi::PERF_TYPE_SOFTWARE,
        size: size_of::<abi::perf_event_attr>() as u32,
        config: counter.into(),
        sample_type: abi::PERF_SAMPLE_IP as u64
            | abi::PERF_SAMPLE_TID as u64
            | abi::PERF_SAMPLE_TIME as u64
            | abi::PERF_SAMPLE_ADDR as u64,
        ..Default::default()
    };
    if detail == Detail::Stack {
        attr.sample_type |= abi::PERF_SAMPLE_REGS_USER as u64 | abi::PERF_SAMPLE_STACK_USER as u64;
        attr.sample_regs_user = REGISTERS;
        attr.sample_stack_user = STACK_BYTES;
    }
    attr.sample_period = period;
    attr.wakeup_watermark = WAKE_AT_BYTES;
    attr.set_watermark(1);
    attr.set_disabled(1);
    attr.set_inherit(1);
    attr.set_enable_on_exec(1);
    attr.set_exclude_kernel(1);
    attr.set_exclude_hv(1);
    attr.set_sample_id_all(1);
    attr
}

fn open_event(mut attr: abi::perf_event_attr, cpu: i32) -> io::Result<OwnedFd> {
    // SAFETY: `attr` is initialised and states its own size.
    let fd = unsafe { perf_event_open(&mut attr, 0, cpu, -1, abi::PERF_FLAG_FD_CLOEXEC.into()) };
    if fd < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(fd) })
}
