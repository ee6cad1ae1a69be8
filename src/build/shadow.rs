//! A stand-in for a directory, from which paths such as `../sibling` still resolve.

use crate::sys::symlink;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// Cargo looks no higher than a directory of this name for a workspace. Without it, a stand-in
/// would be taken for a stray member of any workspace that has the store inside it.
const FENCE: &str = "target/package";

/// Makes a place under `top` for a stand-in of `directory`, with links to the neighbours that
/// the path dependencies of `manifests` may reach.
pub fn place_for(directory: &Path, manifests: &[PathBuf], top: &Path) -> io::Result<PathBuf> {
    let reached = path_dependencies(manifests);
    let common = directory.ancestors().find(|dir| reached.iter().all(|path| path.starts_with(dir)));
    let mut real = common.unwrap_or(directory).to_owned();
    let steps = directory.strip_prefix(&real).unwrap_or(Path::new(""));
    // Each depth has its own tree, so that no old link stands where a directory must.
    let mut place = top.join(FENCE).join(steps.components().count().to_string());
    for step in steps {
        link_entries(&real, &place, &|entry| entry.file_name() == Some(step))?;
        real.push(step);
        place.push(step);
    }
    fs::create_dir_all(&place).map(|()| place)
}

/// Fills `place` with a link to each entry of `real`, but those that are `left_out`.
pub fn link_entries(real: &Path, place: &Path, left_out: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    fs::create_dir_all(place)?;
    for entry in fs::read_dir(place)? {
        let entry = entry?;
        if fs::read_link(entry.path()).is_ok_and(|to| !to.exists() || to.parent() != Some(real)) {
            fs::remove_file(entry.path())?;
        }
    }
    for entry in fs::read_dir(real)? {
        let entry = entry?;
        let link = place.join(entry.file_name());
        if !left_out(&entry.path()) && fs::symlink_metadata(&link).is_err() {
            symlink(entry.path(), link)?;
        }
    }
    Ok(())
}

/// The directories that relative `path` keys lead through, from manifest to manifest.
fn path_dependencies(manifests: &[PathBuf]) -> HashSet<PathBuf> {
    let mut reached = HashSet::new();
    let mut pending = manifests.to_vec();
    while let Some(manifest) = pending.pop() {
        let table = fs::read_to_string(&manifest).ok().and_then(|text| text.parse().ok());
        for path in table.iter().flat_map(paths_in).filter(|path| path.is_relative()) {
            let mut directory = manifest.parent().unwrap_or(&manifest).to_owned();
            for step in path.components() {
                if step == Component::ParentDir {
                    directory.pop();
                    reached.insert(directory.join("."));
                } else {
                    directory.push(step);
                }
            }
            if reached.insert(directory.join("Cargo.toml")) {
                pending.push(directory.join("Cargo.toml"));
            }
        }
    }
    reached
}

fn paths_in(table: &toml::Table) -> Vec<PathBuf> {
    let own = table.get("path").and_then(toml::Value::as_str).map(PathBuf::from);
    table.values().filter_map(toml::Value::as_table).flat_map(paths_in).chain(own).collect()
}
