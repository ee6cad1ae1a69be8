//! One ELF file: its functions, their code and their source lines.

mod calls;
mod debug_info;
mod symbols;
mod unwind;

pub use debug_info::DebugInfo;
pub use symbols::Symbol;
pub use unwind::Cursor;

use super::decode::{Architecture, decode};
use crate::analysis::explain::Instruction;
use object::{Object, ObjectSection, ObjectSegment};
use std::ops::Range;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("{0}")]
    Read(#[from] std::io::Error),
    #[error("it is not a whole 64-bit ELF file ({0})")]
    Format(#[from] object::Error),
    #[error("it is for neither x86-64 nor AArch64")]
    Foreign,
}

type Elf<'a> = object::read::elf::ElfFile64<'a, object::LittleEndian>;

/// Addresses are those of the file, whatever address a process loads it at.
pub struct Image {
    pub architecture: Architecture,
    pub symbols: symbols::Symbols,
    pub debug_info: DebugInfo,
    pub unwinder: unwind::Unwinder,
    calls: calls::Linkage,
    segments: Vec<Segment>,
    bytes: Vec<u8>,
}

struct Segment {
    address: u64,
    file_offset: u64,
    size: u64,
}

impl Image {
    pub fn open(path: &Path) -> Result<Image, ImageError> {
        Image::parse(std::fs::read(path)?)
    }

    fn parse(bytes: Vec<u8>) -> Result<Image, ImageError> {
        let elf = Elf::parse(bytes.as_slice())?;
        let architecture = match elf.architecture() {
            object::Architecture::X86_64 => Architecture::X86_64,
            object::Architecture::Aarch64 => Architecture::Aarch64,
            _ => return Err(ImageError::Foreign),
        };
        let segments = elf.segments().map(|segment| {
            let (file_offset, size) = segment.file_range();
            Segment { address: segment.address(), file_offset, size }
        });
        Ok(Image {
            architecture,
            symbols: symbols::Symbols::read(&elf),
            debug_info: DebugInfo::read(&elf),
            unwinder: unwind::Unwinder::read(&elf, architecture),
            calls: calls::Linkage::read(&elf),
            segments: segments.collect(),
            bytes,
        })
    }

    pub fn address_of(&self, file_offset: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let into = file_offset.checked_sub(segment.file_offset)?;
            segment.address.checked_add(into).filter(|_| into < segment.size)
        })
    }

    /// A function's instructions, with the names of what they call.
    pub fn instructions(&self, addresses: &Range<u64>) -> Vec<Instruction> {
        let mut code = self.decode(addresses);
        self.name_callees(&mut code, addresses);
        code
    }

    fn decode(&self, addresses: &Range<u64>) -> Vec<Instruction> {
        let bytes = self.segments.iter().find_map(|segment| {
            let into =
                addresses.start.checked_sub(segment.address).filter(|&n| n < segment.size)?;
            let rest = self.bytes.get(segment.file_offset.checked_add(into)? as usize..)?;
            rest.get(..addresses.end.checked_sub(addresses.start)? as usize)
        });
        decode(self.architecture, bytes.unwrap_or_default(), addresses.start)
    }
}

fn section_range(elf: &Elf, name: &str) -> Option<Range<u64>> {
    let section = elf.section_by_name(name)?;
    Some(section.address()..section.address().checked_add(section.size())?)
}

fn section_data<'a>(elf: &Elf<'a>, name: &str) -> Option<std::borrow::Cow<'a, [u8]>> {
    elf.section_by_name(name)?.uncompressed_data().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An ELF header with nothing after it.
    fn header(machine: u8) -> Vec<u8> {
        let mut bytes = b"\x7fELF\x02\x01\x01".to_vec();
        bytes.resize(64, 0);
        bytes[18] = machine;
        bytes
    }

    #[test]
    fn a_truncated_or_foreign_file_is_refused() {
        const X86_64: u8 = 62;
        const RISC_V: u8 = 243;
        assert!(Image::parse(header(X86_64)).is_ok());
        assert!(matches!(Image::parse(header(RISC_V)), Err(ImageError::Foreign)));
        assert!(matches!(Image::parse(header(X86_64)[..40].into()), Err(ImageError::Format(_))));
        assert!(matches!(Image::parse(b"#!/bin/sh\n".into()), Err(ImageError::Format(_))));
    }
}
