//! Finds callers from `.eh_frame`, so the program needs no frame pointers.

use super::{Elf, section_data, section_range};
use crate::inspect::decode::Architecture;
use crate::sys::perf::Stack;
use framehop::aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Module};
use std::cell::RefCell;

/// User addresses have 48 bits; pointer authentication signs return addresses above them.
const ADDRESS_MASK: PtrAuthMask = PtrAuthMask(u64::MAX >> 16);

/// Works in the file's own addresses, so one serves every process that maps the file.
pub enum Unwinder {
    X86_64(UnwinderX86_64<Vec<u8>>, RefCell<CacheX86_64>),
    Aarch64(UnwinderAarch64<Vec<u8>>, RefCell<CacheAarch64>),
}

/// A position on a sampled stack.
pub struct Cursor<'a> {
    stack: &'a Stack,
    x86_64: UnwindRegsX86_64,
    aarch64: UnwindRegsAarch64,
    in_caller: bool,
}

impl Cursor<'_> {
    pub fn new(address: u64, stack: &Stack) -> Cursor<'_> {
        let Stack { pointer, frame_pointer, link, .. } = *stack;
        Cursor {
            stack,
            x86_64: UnwindRegsX86_64::new(address, pointer, frame_pointer),
            aarch64: UnwindRegsAarch64::new_with_ptr_auth_mask(
                ADDRESS_MASK,
                link,
                pointer,
                frame_pointer,
            ),
            in_caller: false,
        }
    }
}

impl Unwinder {
    pub(super) fn read(elf: &Elf, architecture: Architecture) -> Unwinder {
        let data = |name| section_data(elf, name).map(|data| data.into_owned());
        let sections = ExplicitModuleSectionInfo {
            text_svma: section_range(elf, ".text"),
            got_svma: section_range(elf, ".got"),
            eh_frame_svma: section_range(elf, ".eh_frame"),
            eh_frame: data(".eh_frame"),
            eh_frame_hdr_svma: section_range(elf, ".eh_frame_hdr"),
            eh_frame_hdr: data(".eh_frame_hdr"),
            debug_frame: data(".debug_frame"),
            ..Default::default()
        };
        let module = Module::new(String::new(), 0..u32::MAX.into(), 0, sections);
        match architecture {
            Architecture::X86_64 => {
                let mut unwinder = UnwinderX86_64::new();
                unwinder.add_module(module);
                Unwinder::X86_64(unwinder, RefCell::default())
            }
            Architecture::Aarch64 => {
                let mut unwinder = UnwinderAarch64::new();
                unwinder.add_module(module);
                Unwinder::Aarch64(unwinder, RefCell::default())
            }
        }
    }

    /// Steps from `address` in this file to its caller. Gives an address within the call
    /// instruction, as the process sees it.
    pub fn step(&self, address: u64, cursor: &mut Cursor) -> Option<u64> {
        let frame = match std::mem::replace(&mut cursor.in_caller, true) {
            true => FrameAddress::from_return_address(address + 1)?,
            false => FrameAddress::from_instruction_pointer(address),
        };
        let stack = cursor.stack;
        let mut read = |address: u64| {
            let offset = address.checked_sub(stack.pointer).ok_or(())? as usize;
            let bytes = stack.bytes.get(offset..).and_then(<[u8]>::first_chunk).ok_or(())?;
            Ok(u64::from_le_bytes(*bytes))
        };
        let caller = match self {
            Unwinder::X86_64(unwinder, cache) => {
                unwinder.unwind_frame(frame, &mut cursor.x86_64, &mut cache.borrow_mut(), &mut read)
            }
            Unwinder::Aarch64(unwinder, cache) => unwinder.unwind_frame(
                frame,
                &mut cursor.aarch64,
                &mut cache.borrow_mut(),
                &mut read,
            ),
        };
        Some(caller.ok()??.address_for_lookup())
    }
}
