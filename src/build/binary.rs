//! What a built file holds: its identity and its size as shipped.

use crate::model::Bytes;
use object::{BinaryFormat, Object, ObjectSection};
use xxhash_rust::xxh3::Xxh3;

/// Adds all that is loaded to run the program, and so no symbols, debug info or build id.
pub fn add_to_digest(digest: &mut Xxh3, bytes: &[u8]) {
    let Ok(file) = object::File::parse(bytes) else { return digest.update(bytes) };
    let loaded: Vec<_> = file.sections().filter(|section| section.address() != 0).collect();
    if loaded.is_empty() {
        return digest.update(bytes);
    }
    for section in loaded.iter().filter(|section| section.name() != Ok(".note.gnu.build-id")) {
        digest.update(&section.address().to_le_bytes());
        digest.update(&section.size().to_le_bytes());
        digest.update(section.data().unwrap_or(bytes));
    }
}

/// The size that an unstripped ELF file would have under `-Cstrip=LEVEL`, to within padding.
pub fn stripped_size(bytes: &[u8], level: &str) -> Bytes {
    const SECTION_HEADER: u64 = 64;
    let goes = |name: &str| match name {
        ".symtab" | ".strtab" => level == "symbols",
        _ => name.starts_with(".debug_") && level != "none",
    };
    let file = object::File::parse(bytes).ok().filter(|file| file.format() == BinaryFormat::Elf);
    let removed = file.iter().flat_map(|file| file.sections()).filter_map(|section| {
        let name = section.name().ok().filter(|name| goes(name))?;
        Some(section.file_range()?.1 + SECTION_HEADER + name.len() as u64 + 1)
    });
    let removed: u64 = removed.sum();
    Bytes((bytes.len() as u64).saturating_sub(removed))
}
