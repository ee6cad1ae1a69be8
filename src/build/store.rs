//! The directory in which flagmatrix keeps its builds.

use crate::sys::process::interrupted;
use anyhow::{Context, Result, bail};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, io};
use xxhash_rust::xxh3::xxh3_64;

/// Marks the directory as ours, and keeps it out of `git status`.
const MARKER: (&str, &str) = (".gitignore", "# Made by flagmatrix.\n*\n");
const PARTS: [&str; 5] = ["cells", "run", "mirror", "base", "running"];
const LOCK: &str = "lock";
/// Builds that no scan has asked for in this long are removed.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// Held by one scan at a time: two would spoil each other's builds, and their timings too.
pub struct Store {
    root: PathBuf,
    slots: AtomicUsize,
    _lock: File,
}

impl Store {
    /// In `target_directory`, or in the user's cache where that can't be written.
    pub fn open(target_directory: &Path, on_wait: impl FnOnce()) -> Result<Store> {
        let [usual, fallback] = Store::places(target_directory);
        let (root, lock) = match claim(&usual) {
            Err(error) if is_read_only(&error) => (fallback.clone(), claim(&fallback)),
            lock => (usual, lock),
        };
        let lock = lock.with_context(|| format!("could not write to {}", root.display()))?;
        acquire(&lock, on_wait)?;
        remove_tree(&root.join("run"))?;
        let store = Store { root, slots: AtomicUsize::new(0), _lock: lock };
        store.prune()?;
        Ok(store)
    }

    pub fn places(target_directory: &Path) -> [PathBuf; 2] {
        let home = || env::home_dir().unwrap_or_else(env::temp_dir).join(".cache");
        let cache = env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from);
        let name = key_name(&target_directory.to_string_lossy());
        [target_directory.into(), cache.join("flagmatrix").join(name)].map(|d| d.join("flagmatrix"))
    }

    /// Removes the builds at `root`, and says whether there were any.
    pub fn remove(root: &Path, on_wait: impl FnOnce()) -> Result<bool> {
        if !fs::read_to_string(root.join(MARKER.0)).is_ok_and(|text| text == MARKER.1) {
            return Ok(false);
        }
        let lock = claim(root)?;
        acquire(&lock, on_wait)?;
        PARTS.iter().try_for_each(|part| remove_tree(&root.join(part)))?;
        fs::remove_file(root.join(LOCK))?;
        fs::remove_file(root.join(MARKER.0))?;
        // It stays if someone else has put a file there.
        let _ = fs::remove_dir(root);
        Ok(true)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn cell_directory(&self, key: &str) -> PathBuf {
        self.root.join("cells").join(key_name(key))
    }

    /// A new directory that lasts for this scan. All have paths of one length, because the length
    /// of a program's path moves its stack.
    pub fn slot(&self) -> io::Result<PathBuf> {
        let number = self.slots.fetch_add(1, Ordering::Relaxed);
        let slot = self.root.join("run").join(format!("{number:07}"));
        fs::create_dir_all(&slot).map(|()| slot)
    }

    fn prune(&self) -> io::Result<()> {
        for cell in fs::read_dir(self.root.join("cells")).into_iter().flatten() {
            let cell = cell?;
            if cell.metadata()?.modified()?.elapsed().is_ok_and(|unused| unused > KEPT_FOR) {
                remove_tree(&cell.path())?;
            }
        }
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // The next scan tries again.
        let _ = remove_tree(&self.root.join("run"));
    }
}

pub(super) fn key_name(key: &str) -> String {
    format!("{:016x}", xxh3_64(key.as_bytes()))
}

pub(super) fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

fn claim(root: &Path) -> io::Result<File> {
    fs::create_dir_all(root)?;
    let marker = root.join(MARKER.0);
    if fs::read(&marker).unwrap_or_default().is_empty() {
        fs::write(marker, MARKER.1)?;
    }
    File::options().create(true).append(true).open(root.join(LOCK))
}

fn acquire(lock: &File, on_wait: impl FnOnce()) -> Result<()> {
    let mut on_wait = Some(on_wait);
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error.into()),
            Err(TryLockError::WouldBlock) if interrupted() => bail!("interrupted"),
            Err(TryLockError::WouldBlock) => on_wait.take().into_iter().for_each(|tell| tell()),
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn is_read_only(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
}
