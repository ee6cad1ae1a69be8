//! The base revision as files, with the user's work tree, index and branches left alone.

use super::{Store, output_of, shadow};
use crate::model::BaseRevision;
use anyhow::{Context, Result, bail};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Repository {
    root: PathBuf,
}

impl Repository {
    pub fn around(directory: &Path) -> Result<Repository> {
        let root = output_of(git(directory).args(["rev-parse", "--show-toplevel"]))
            .with_context(|| format!("{} is not in a git repository", directory.display()))?;
        Ok(Repository { root: fs::canonicalize(root.trim_end_matches('\n'))? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn resolve(&self, name: &str) -> Result<BaseRevision> {
        let query =
            |arguments: &[&str]| output_of(git(&self.root).arg("rev-parse").args(arguments));
        if let Ok(commit) = query(&["--verify", "--end-of-options", &format!("{name}^{{commit}}")])
        {
            return Ok(BaseRevision { name: name.into(), commit: commit.trim().into() });
        }
        if query(&["--is-shallow-repository"])?.trim() == "true" {
            bail!(
                "this shallow clone does not have `{name}`. Fetch it with `git fetch --deepen=1` \
                 for a parent, or `git fetch --depth=1 origin BRANCH`. On GitHub, give \
                 actions/checkout `fetch-depth: 2`."
            );
        }
        bail!("git knows no commit `{name}`. Check the name, or get it with `git fetch`.")
    }

    /// Checks `commit` out into the store, and gives the place of `directory` there.
    pub fn check_out(
        &self,
        commit: &str,
        directory: &Path,
        manifests: &[PathBuf],
        store: &Store,
    ) -> Result<PathBuf> {
        let top = store.root().join("base");
        let place = shadow::place_for(&self.root, manifests, &top)?;
        export(&self.root, commit, &place, &top)?;
        Ok(place.join(fs::canonicalize(directory)?.strip_prefix(&self.root)?))
    }
}

/// With an index of its own git rewrites only the files that differ from the last export, so
/// cargo rebuilds just what it must.
fn export(repository: &Path, commit: &str, place: &Path, indexes: &Path) -> Result<()> {
    fs::create_dir_all(place)?;
    let index = indexes.join(super::store::key_name(&place.to_string_lossy()));
    // We hold the store's lock, so this can only be left from a killed scan.
    let _ = fs::remove_file(index.with_extension("lock"));
    let mut read_tree = git(repository);
    read_tree.env("GIT_INDEX_FILE", index).arg("--work-tree").arg(place);
    for setting in ["core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false"] {
        read_tree.args(["-c", setting]);
    }
    output_of(read_tree.args(["read-tree", "-u", "--reset", "--no-recurse-submodules", commit]))?;

    let listing = output_of(git(repository).args(["ls-tree", "-r", "-z", commit]))?;
    let submodules = listing.split('\0').filter_map(|entry| entry.strip_prefix("160000 commit "));
    for (commit, path) in submodules.filter_map(|entry| entry.split_once('\t')) {
        // One that the user has not checked out is not needed for the head either.
        if repository.join(path).join(".git").exists() {
            export(&repository.join(path), commit, &place.join(path), indexes).with_context(
                || format!("the submodule `{path}` lacks commit {commit}. Run `git fetch` in it"),
            )?;
        }
    }
    Ok(())
}

fn git(directory: &Path) -> Command {
    let mut git = Command::new("git");
    // A hook that runs flagmatrix passes these on, and they would point at the wrong repository.
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    git.current_dir(directory);
    git
}
