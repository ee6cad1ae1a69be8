//! The sources that cargo is pointed at: the user's own, a mirror of them, or the base revision.

use super::Project;
use crate::build::store::key_name;
use crate::build::{Store, shadow};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{fs, io};

const LOCK_FILE: &str = "Cargo.lock";

pub struct Tree<'a> {
    pub project: &'a Project,
    /// The workspace root as cargo sees it.
    pub root: PathBuf,
    /// Whether the lock file is the user's own, which cargo must not touch.
    pub is_users: bool,
}

impl<'a> Tree<'a> {
    pub fn of_user(project: &'a Project) -> Tree<'a> {
        Tree { project, root: project.root().into(), is_users: true }
    }

    /// A checkout in the store. Without a lock file it takes the head's, so that both sides get
    /// the same dependencies.
    pub fn of_base(project: &'a Project) -> Tree<'a> {
        Tree { is_users: false, ..Tree::of_user(project) }
    }

    /// Links to the user's files, around a lock file that cargo may write.
    pub fn mirror(project: &'a Project, store: &Store) -> Result<Tree<'a>> {
        let real = project.root();
        let mirror = || {
            let top = store.root().join("mirror").join(key_name(&real.to_string_lossy()));
            let root = shadow::place_for(real, &project.manifests(), &top)?;
            link_around(store.root(), real, &root)?;
            if real.join(LOCK_FILE).exists() {
                fs::write(root.join(LOCK_FILE), fs::read(real.join(LOCK_FILE))?)?;
            }
            io::Result::Ok(root)
        };
        let root = mirror().context(
            "Cargo.lock is missing or out of date, and no mirror of the sources could be made. \
             Run `cargo update --workspace`",
        )?;
        Ok(Tree { project, root, is_users: false })
    }

    pub fn lock_file(&self) -> PathBuf {
        self.root.join(LOCK_FILE)
    }

    /// The directory that `path` in a mirror stands for.
    pub fn real(&self, path: &Path) -> PathBuf {
        let path = path
            .strip_prefix(&self.root)
            .map_or(path.into(), |rest| self.project.root().join(rest));
        fs::canonicalize(&path).unwrap_or(path)
    }
}

/// Links all of `real` but the lock file and the target directory around `store`, whose changes
/// would make cargo run build scripts again. The directories on the way there may hold sources.
fn link_around(store: &Path, real: &Path, place: &Path) -> io::Result<()> {
    let left_out = |entry: &Path| {
        store.starts_with(entry) || [LOCK_FILE, "target"].iter().any(|name| entry.ends_with(name))
    };
    shadow::link_entries(real, place, &left_out)?;
    let holder_of_target = store.ancestors().nth(2);
    match holder_of_target.and_then(|holder| holder.strip_prefix(real).ok()?.iter().next()) {
        Some(step) => link_around(store, &real.join(step), &place.join(step)),
        None => Ok(()),
    }
}
