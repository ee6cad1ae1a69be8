//! Source lines and inlined functions, from DWARF.

use super::{Elf, section_data};
use crate::analysis::explain::Frame;
use crate::inspect::names::{demangle, stem};
use crate::inspect::sources::SourceMap;
use gimli::Reader as _;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

type Reader = gimli::EndianRcSlice<gimli::LittleEndian>;
/// A function's name, and its stem.
type Names = (Rc<str>, Rc<str>);

/// Debug info that is absent or damaged simply knows no address.
pub struct DebugInfo {
    context: Option<addr2line::Context<Reader>>,
    names: RefCell<HashMap<String, Names>>,
}

/// What the compiler was given when it made the code at some address.
pub struct CompileUnit {
    pub is_rust: bool,
    pub source: PathBuf,
}

impl DebugInfo {
    pub(super) fn read(elf: &Elf) -> DebugInfo {
        let load = |section: gimli::SectionId| {
            let data = section_data(elf, section.name()).unwrap_or_default();
            Ok(Reader::new(Rc::from(data), gimli::LittleEndian))
        };
        let context = gimli::Dwarf::load(load).and_then(addr2line::Context::from_dwarf);
        DebugInfo { context: context.ok(), names: RefCell::default() }
    }

    /// Innermost first.
    pub fn frames(&self, address: u64, sources: &SourceMap) -> Vec<Frame> {
        let lookup = self.context.as_ref().map(|c| c.find_frames(address).skip_all_loads());
        let Some(Ok(mut found)) = lookup else { return Vec::new() };
        let mut frames = Vec::new();
        while let Ok(Some(frame)) = found.next() {
            let Some(addr2line::Location { file: Some(file), line, .. }) = frame.location else {
                continue;
            };
            let raw = frame.function.as_ref().and_then(|function| function.raw_name().ok());
            let (name, stem) = self.names(&raw.unwrap_or_default());
            frames.push(Frame { name, stem, file: sources.file(file), line: line.unwrap_or(0) });
        }
        frames
    }

    pub fn compile_unit(&self, address: u64) -> Option<CompileUnit> {
        let unit = self.context.as_ref()?.find_dwarf_and_unit(address).skip_all_loads()?;
        let text = |reader: &Option<Reader>| Some(reader.as_ref()?.to_string().ok()?.into_owned());
        let name = text(&unit.name)?;
        // rustc names a unit `src/lib.rs/@/crate.hash-cgu.0`.
        let rust_root = name.split_once("/@/").map(|(root, _)| root);
        let directory = text(&unit.comp_dir).unwrap_or_default();
        let source = Path::new(&directory).join(rust_root.unwrap_or(&name));
        Some(CompileUnit { is_rust: rust_root.is_some() || name.ends_with(".rs"), source })
    }

    fn names(&self, raw: &str) -> Names {
        let mut names = self.names.borrow_mut();
        let entry = names.entry(raw.to_owned()).or_insert_with(|| {
            let name = demangle(raw);
            (name.as_str().into(), stem(&name).into())
        });
        entry.clone()
    }
}
