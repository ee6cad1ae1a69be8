//! The executables and libraries that a build's processes map, each read when first needed.

use super::image::{Image, ImageError};
use super::sources::resolve;
use crate::analysis::explain::EXECUTABLE;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

const JIT: &str = "JIT code";

/// An index into `Modules`.
pub type ModuleId = usize;

/// An address as one module's file has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub module: ModuleId,
    pub address: u64,
}

pub struct Module {
    pub name: String,
    /// `None` for memory that no file backs.
    path: Option<PathBuf>,
    image: OnceCell<Result<Image, ImageError>>,
}

impl Module {
    pub fn image(&self) -> Option<&Image> {
        let path = self.path.as_ref()?;
        self.image.get_or_init(|| Image::open(path)).as_ref().ok()
    }

    /// Why the file could not be read, if that was tried.
    pub fn error(&self) -> Option<&ImageError> {
        self.image.get()?.as_ref().err()
    }

    /// The image, if something has already needed it.
    pub fn loaded(&self) -> Option<&Image> {
        self.image.get()?.as_ref().ok()
    }

    pub fn is_jit(&self) -> bool {
        self.name == JIT
    }
}

pub struct Modules(Vec<Module>);

impl Modules {
    pub const MAIN: ModuleId = 0;

    pub fn new(binary: &Path) -> Modules {
        let path = Some(resolve(binary));
        Modules(vec![Module { name: EXECUTABLE.into(), path, image: OnceCell::new() }])
    }

    /// `mapped` is the kernel's name for a mapping.
    pub fn intern(&mut self, mapped: &Path) -> ModuleId {
        let text = mapped.to_string_lossy();
        let anonymous = ["//", "[", "/memfd:", "/dev/zero"].iter().any(|p| text.starts_with(p));
        let (name, path) = match mapped.file_name() {
            Some(name) if !anonymous => {
                let name = name.to_string_lossy();
                (name.split(".so").next().unwrap_or(&name).to_owned(), Some(mapped.to_owned()))
            }
            _ if text == "[vdso]" => ("vdso".to_owned(), None),
            _ => (JIT.to_owned(), None),
        };
        let same = |module: &Module| module.path == path && (path.is_some() || module.name == name);
        self.0.iter().position(same).unwrap_or_else(|| {
            self.0.push(Module { name, path, image: OnceCell::new() });
            self.0.len() - 1
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Module> {
        self.0.iter()
    }
}

impl std::ops::Index<ModuleId> for Modules {
    type Output = Module;

    fn index(&self, id: ModuleId) -> &Module {
        &self.0[id]
    }
}
