//! Notices a workload that edits or removes its own input, and so does other work on each run.

use crate::model::Workload;
use crate::sys::access::AccessLog;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

/// For each named directory, and for the working directory.
const MAX_FILES: usize = 500;
/// A larger file counts as changed if it was written at all.
const MAX_HASHED: u64 = 32 << 20;

/// The files that a workload might read, as they were before its first run.
pub struct Inputs {
    files: Vec<Input>,
    log: Option<AccessLog>,
}

struct Input {
    path: PathBuf,
    state: Option<String>,
    role: Role,
}

#[derive(PartialEq)]
enum Role {
    Stdin,
    Named,
    Nearby,
}

impl Inputs {
    pub fn before_run(workload: &Workload) -> Inputs {
        let within = |directory: &Path, depth| {
            let entries = WalkDir::new(directory).max_depth(depth).into_iter().flatten();
            let files = entries.take(MAX_FILES).map(|entry| entry.into_path());
            files.filter(|path| path.is_file()).collect::<Vec<_>>()
        };
        let values = workload.env.iter().map(|(_, value)| value.as_str());
        let words = workload
            .args
            .iter()
            .flat_map(|word| [&**word, word.split_once('=').map_or("", |w| w.1)]);
        let named = words
            .filter(|word| !word.is_empty())
            .flat_map(|word| within(&workload.cwd.join(word), 4));
        let nearby = values.map(|value| workload.cwd.join(value)).filter(|path| path.is_file());
        let candidates = (workload.stdin.clone().into_iter().map(|path| (path, Role::Stdin)))
            .chain(named.map(|path| (path, Role::Named)))
            .chain(nearby.chain(within(&workload.cwd, 1)).map(|path| (path, Role::Nearby)));

        let mut files: Vec<Input> = Vec::new();
        for (path, role) in candidates {
            let Ok(path) = fs::canonicalize(path) else { continue };
            if files.iter().all(|known| known.path != path) {
                files.push(Input { state: state(&path, &role), path, role });
            }
        }
        Inputs { log: AccessLog::watch(files.iter().map(|input| &*input.path)), files }
    }

    /// What the run did to which input. A file that it only wrote is output.
    pub fn spoiled(self) -> Option<String> {
        let read = self.log.map(AccessLog::read_first).unwrap_or_default();
        self.files.iter().find_map(|Input { path, state: before, role }| {
            let was_read = *role == Role::Stdin || read.contains(path);
            match path.exists() {
                false if was_read || *role == Role::Named => {
                    Some(format!("removed {}", path.display()))
                }
                true if was_read && state(path, role) != *before => {
                    Some(format!("changed {}", path.display()))
                }
                _ => None,
            }
        })
    }
}

fn state(path: &Path, role: &Role) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    let limit = if *role == Role::Nearby { MAX_HASHED / 32 } else { MAX_HASHED };
    if metadata.len() > limit {
        return Some(format!("{:?}", (metadata.len(), metadata.modified().ok())));
    }
    let mut hash = Xxh3::new();
    io::copy(&mut File::open(path).ok()?, &mut hash).ok()?;
    Some(hash.digest().to_string())
}
