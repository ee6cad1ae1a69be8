//! The kernel's records, as perf_event_open(2) lays them out.

use super::events::REGISTERS;
use crate::sys::perf::{Detail, Event, Mapping, Sample, Stack, Trigger};
use perf_event_open_sys::bindings as abi;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

/// Nanoseconds on the kernel's clock; only the order matters.
pub type Timestamp = u64;

/// `None` for a record of no interest.
pub fn record(bytes: &[u8], detail: Detail) -> Option<(Timestamp, Event)> {
    let mut fields = Fields(bytes);
    let kind = fields.u32()?;
    let misc = u16::from_ne_bytes(fields.array()?);
    let _size: [u8; 2] = fields.array()?;
    if kind == abi::PERF_RECORD_SAMPLE {
        return sample(fields, detail);
    }
    let (pid, other) = (fields.u32()?, fields.u32()?);
    let event = match kind {
        abi::PERF_RECORD_MMAP => {
            let (start, length, file_offset) = (fields.u64()?, fields.u64()?, fields.u64()?);
            let path = OsStr::from_bytes(CStr::from_bytes_until_nul(fields.0).ok()?.to_bytes());
            let addresses = start..start.checked_add(length)?;
            Event::Map { pid, mapping: Mapping { addresses, file_offset, path: path.into() } }
        }
        abi::PERF_RECORD_FORK if pid != other => Event::Fork { parent: other, child: pid },
        abi::PERF_RECORD_COMM if u32::from(misc) & abi::PERF_RECORD_MISC_COMM_EXEC != 0 => {
            Event::Exec { pid }
        }
        _ => return None,
    };
    Some((u64::from_ne_bytes(*bytes.last_chunk()?), event))
}

fn sample(mut fields: Fields, detail: Detail) -> Option<(Timestamp, Event)> {
    let (address, pid, _thread) = (fields.u64()?, fields.u32()?, fields.u32()?);
    let (time, data_address) = (fields.u64()?, fields.u64()?);
    // Only a fault has a data address.
    let trigger = if data_address == 0 { Trigger::Clock } else { Trigger::PageFault };
    let stack = if detail == Detail::Stack { stack(fields) } else { None };
    Some((time, Event::Sample(Sample { pid, trigger, address, stack })))
}

fn stack(mut fields: Fields) -> Option<Stack> {
    if fields.u64()? != u64::from(abi::PERF_SAMPLE_REGS_ABI_64) {
        return None;
    }
    let frame_pointer = fields.u64()?;
    let link = if REGISTERS.count_ones() == 3 { fields.u64()? } else { 0 };
    let pointer = fields.u64()?;
    let reserved = fields.u64()? as usize;
    let (bytes, rest) = fields.0.split_at_checked(reserved)?;
    let filled = Fields(rest).u64()? as usize;
    Some(Stack { pointer, frame_pointer, link, bytes: bytes.get(..filled)?.to_vec() })
}

struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*first)
    }

    fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_ne_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_ne_bytes)
    }
}
