//! Paths in debug info into files of the project, of its packages or of the standard library.

use crate::analysis::explain::{Origin, SourceFile};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

/// Where the code under study comes from.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// The workspace root. Relative paths in debug info start here.
    pub root: PathBuf,
    /// Each package's name, and the directory of its manifest.
    pub packages: Vec<(String, PathBuf)>,
}

/// What the paths of the standard libraries contain, each before the part worth showing.
const STANDARD: &[&str] = &["/rustlib/src/rust/", "/rust/deps/", "/usr/include/", "/include/c++/"];

/// `Sources` with symbolic links resolved, and the files met so far.
pub struct SourceMap {
    sources: Sources,
    files: RefCell<HashMap<String, Rc<SourceFile>>>,
    texts: RefCell<HashMap<PathBuf, Vec<String>>>,
}

impl SourceMap {
    pub fn new(sources: &Sources) -> SourceMap {
        let packages = sources.packages.iter().map(|(name, dir)| (name.clone(), resolve(dir)));
        let sources = Sources { root: resolve(&sources.root), packages: packages.collect() };
        SourceMap { sources, files: RefCell::default(), texts: RefCell::default() }
    }

    pub fn file(&self, recorded: &str) -> Rc<SourceFile> {
        if let Some(file) = self.files.borrow().get(recorded) {
            return file.clone();
        }
        let file = Rc::new(self.classify(resolve(&self.sources.root.join(recorded))));
        self.files.borrow_mut().insert(recorded.to_owned(), file.clone());
        file
    }

    /// The index of the package with the longest directory that holds the file.
    pub fn package_of(&self, file: &Path) -> Option<usize> {
        let packages = self.sources.packages.iter().enumerate();
        let holders = packages.filter(|(_, (_, directory))| file.starts_with(directory));
        holders.max_by_key(|(_, (_, directory))| directory.as_os_str().len()).map(|(at, _)| at)
    }

    /// The indexes of the packages whose crate a Rust path mentions.
    pub fn packages_named_in(&self, path: &str) -> impl Iterator<Item = usize> {
        let roots = path.split(['<', '>', ' ', ',', '&', '(']).filter_map(|p| p.split_once("::"));
        let crates: Vec<_> = roots.map(|(name, _)| name).collect();
        let packages = self.sources.packages.iter().enumerate();
        packages
            .filter(move |(_, (name, _))| crates.contains(&name.replace('-', "_").as_str()))
            .map(|(at, _)| at)
    }

    pub fn text(&self, file: &SourceFile, line: u32) -> Option<String> {
        let mut texts = self.texts.borrow_mut();
        let lines = texts.entry(file.path.clone()).or_insert_with(|| {
            let bytes = std::fs::read(&file.path).unwrap_or_default();
            String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect()
        });
        lines.get(line.checked_sub(1)? as usize).cloned()
    }

    fn classify(&self, path: PathBuf) -> SourceFile {
        let text = path.to_string_lossy();
        let package = self.package_of(&path).map(|index| &self.sources.packages[index]);
        let standard = match text.strip_prefix("/rustc/") {
            Some(rest) => rest.split_once('/'),
            None => STANDARD.iter().find_map(|marker| text.split_once(marker)),
        };
        let within = |directory| path.strip_prefix(directory).ok().map(Path::to_string_lossy);
        let (origin, short) = if let Some((_, rest)) = standard {
            (Origin::Standard, rest.to_owned())
        } else if let Some(rest) = within(&self.sources.root).filter(|_| path.exists()) {
            (Origin::Project, rest.into_owned())
        } else if let Some((name, directory)) = package {
            (Origin::Dependency, format!("{name}/{}", within(directory).unwrap_or_default()))
        } else {
            let name = path.file_name().unwrap_or_default();
            (Origin::Dependency, name.to_string_lossy().into_owned())
        };
        let package = package.filter(|_| origin != Origin::Standard).map(|(name, _)| name.clone());
        SourceFile { path, short: short.into(), origin, package }
    }
}

/// Resolves symbolic links. Debug info also names files that are not here; those only lose `..`.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut tidy = PathBuf::new();
        for component in path.components() {
            match component {
                Component::ParentDir => drop(tidy.pop()),
                _ => tidy.push(component),
            }
        }
        tidy
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_shown_from_their_project_package_or_library() {
        let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
        let packages =
            vec![("outer".into(), "/gone/a".into()), ("inner".into(), "/gone/a/b".into())];
        let map = SourceMap::new(&Sources { root, packages });
        let shown = |path| (map.file(path).short.replace('\\', "/"), map.file(path).origin);
        assert_eq!(shown("src/../src/lib.rs"), ("src/lib.rs".into(), Origin::Project));
        assert_eq!(shown("/gone/a/b/src/x.rs"), ("inner/src/x.rs".into(), Origin::Dependency));
        assert_eq!(shown("/elsewhere/y.c"), ("y.c".into(), Origin::Dependency));
        assert_eq!(
            shown("/rustc/0abc/library/core/src/cmp.rs"),
            ("library/core/src/cmp.rs".into(), Origin::Standard)
        );
        assert_eq!(
            map.packages_named_in("<inner::A as core::Clone>::clone").collect::<Vec<_>>(),
            [1]
        );
    }
}
