//! Starts a cell's target directory as a copy of another's, so that cargo finds work done.

use crate::build::store::remove_tree;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use walkdir::WalkDir;

/// Written last, so that a directory whose seeding was cut short is started again.
const STAMP: &str = "seeded";

pub fn is_seeded(directory: &Path) -> bool {
    directory.join(STAMP).exists()
}

/// Has `ensure` make `directory` anew.
pub fn give_up(directory: &Path) {
    let _ = fs::remove_file(directory.join(STAMP));
}

/// Keeps `directory` if it was made for the same `purpose`, and otherwise makes it anew from
/// `source`. Cargo rebuilds any unit whose files are `left_out`.
pub fn ensure(
    directory: &Path,
    purpose: &str,
    source: Option<&Path>,
    left_out: &dyn Fn(&Path) -> bool,
) -> io::Result<()> {
    if fs::read_to_string(directory.join(STAMP)).is_ok_and(|old| old == format!("{purpose}\n")) {
        return Ok(());
    }
    give_up(directory);
    remove_tree(directory)?;
    fs::create_dir_all(directory)?;
    if let Some(source) = source {
        copy_tree(source, directory, left_out)?;
    }
    fs::write(directory.join(STAMP), format!("{purpose}\n"))
}

fn copy_tree(source: &Path, directory: &Path, left_out: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    let relative = |path: &Path| path.strip_prefix(source).unwrap_or(path).to_owned();
    let wanted = |entry: &walkdir::DirEntry| {
        let path = relative(entry.path());
        let is_own = path == Path::new(STAMP)
            || path.ends_with("incremental") && path.components().count() <= 3
            || entry.file_type().is_dir() && path.to_string_lossy().ends_with(super::link::SAVED);
        !is_own && !left_out(&path)
    };
    for entry in WalkDir::new(source).min_depth(1).into_iter().filter_entry(wanted) {
        let entry = entry?;
        let path = relative(entry.path());
        let copy = directory.join(&path);
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else if entry.file_type().is_symlink() {
            crate::sys::symlink(fs::read_link(entry.path())?, copy)?;
        } else if !(is_never_rewritten(&path) && fs::hard_link(entry.path(), &copy).is_ok()) {
            fs::copy(entry.path(), &copy)?;
            // Cargo judges freshness by these times.
            let file = File::options().write(true).open(&copy).or_else(|_| File::open(&copy))?;
            file.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}

/// rustc replaces its outputs. Cargo and build scripts write into theirs, which would change
/// every hard link too.
fn is_never_rewritten(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_output = match path.extension() {
        Some(extension) => ["rlib", "rmeta", "so", "dylib"].iter().any(|own| extension == *own),
        None => name.starts_with("build-script-") || name.starts_with("build_script_"),
    };
    is_output && !path.iter().any(|part| part == "out" || part == ".fingerprint")
}
