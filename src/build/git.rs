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

    /// Read from the commit itself, because a shallow clone hides them from other commands.
    pub fn parents_of_head(&self) -> Result<Vec<String>> {
        let commit = output_of(git(&self.root).args(["cat-file", "commit", "HEAD"]))?;
        let header = commit.lines().take_while(|line| !line.is_empty());
        Ok(header.filter_map(|line| line.strip_prefix("parent ")).map(Into::into).collect())
    }

    /// The last commit that the head shares with `other`.
    pub fn fork_point(&self, other: &str) -> Result<String> {
        let arguments = ["merge-base", "--end-of-options", "HEAD", other];
        Ok(output_of(git(&self.root).args(arguments))?.trim().into())
    }

    /// For a runner's throwaway clone. If it fails, `resolve` says what to do.
    pub fn fetch_if_missing(&self, commit: &str) {
        if self.resolve(commit).is_err() {
            let mut fetch = git(&self.root);
            fetch.env("GIT_TERMINAL_PROMPT", "0");
            fetch.args(["fetch", "--depth=1", "--no-tags", "--no-recurse-submodules"]);
            let _ = output_of(fetch.args(["--end-of-options", "origin", commit]));
        }
    }

    /// Whether cargo, run on a base in `store`, would find a configuration file of the head on its
    /// way up. One that git ignores is the user's own, and is meant for both sides.
    pub fn configures(&self, store: &Store) -> bool {
        let is_ignored = |file: &PathBuf| {
            output_of(git(&self.root).args(["check-ignore", "--quiet"]).arg(file)).is_ok()
        };
        let inside = store.root().ancestors().filter(|folder| folder.starts_with(&self.root));
        inside.filter_map(cargo_configuration).any(|file| !is_ignored(&file))
    }

    /// Checks `commit` out into the store, and gives the place of `directory` there.
    pub fn check_out(
        &self,
        commit: &str,
        directory: &Path,
        manifests: &[PathBuf],
        store: &Store,
    ) -> Result<PathBuf> {
        let indexes = store.root().join("base");
        // Configuration above the repository must reach the base too, wherever the store is.
        let apart = self.root.ancestors().filter(|folder| !store.root().starts_with(folder));
        let outermost = apart.filter(|folder| cargo_configuration(folder).is_some()).last();
        let mut real = outermost.unwrap_or(&self.root).to_owned();
        let steps = self.root.strip_prefix(&real)?;
        // Cargo's search for a workspace ends at `target/package`, short of the head's manifest.
        let top = indexes.join(steps.iter().count().to_string()).join("target/package");
        let mut place = shadow::place_for(&real, manifests, &top)?;
        for step in steps {
            shadow::link_entries(&real, &place, &|entry| entry.file_name() == Some(step))?;
            real.push(step);
            place.push(step);
        }
        export(&self.root, commit, &place, &indexes)?;
        Ok(place.join(fs::canonicalize(directory)?.strip_prefix(&self.root)?))
    }
}

fn cargo_configuration(folder: &Path) -> Option<PathBuf> {
    let files = ["config.toml", "config"].map(|name| folder.join(".cargo").join(name));
    files.into_iter().find(|file| file.is_file())
}

/// With an index of its own git rewrites only the files that differ from the last export, so
/// cargo rebuilds just what it must.
fn export(repository: &Path, commit: &str, place: &Path, indexes: &Path) -> Result<()> {
    fs::create_dir_all(place)?;
    let index = indexes.join(super::store::key_name(&place.to_string_lossy()));
    // We hold the store's lock, so this can only be left from a killed scan.
    let _ = fs::remove_file(index.with_extension("lock"));
    let in_place = |arguments: &[&str]| {
        let mut git = git(repository);
        git.env("GIT_INDEX_FILE", &index).arg("--work-tree").arg(place);
        for setting in ["sparseCheckout", "splitIndex", "fsmonitor"] {
            git.args(["-c", &format!("core.{setting}=false")]);
        }
        output_of(git.args(arguments))
    };
    in_place(&["read-tree", "-u", "--reset", "--no-recurse-submodules", commit])?;
    // What an earlier base left, such as a lock file or a submodule, is no part of this one.
    for stray in in_place(&["ls-files", "--others", "--directory", "-z"])?.split_terminator('\0') {
        let stray = place.join(stray.trim_end_matches('/'));
        fs::remove_file(&stray).or_else(|_| super::store::remove_tree(&stray))?;
    }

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
