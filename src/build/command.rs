//! Builds a cell with the user's own shell command.

use super::{Builder, Store, binary, build_failure, template, time_left};
use crate::model::*;
use crate::sys::{self, process};
use anyhow::{Context, Result, anyhow, bail};
use std::collections::HashMap;
use std::env::consts::{DLL_SUFFIX, EXE_SUFFIX};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Instant, SystemTime};
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

pub struct CommandBuilder<'a> {
    store: &'a Store,
    head: PathBuf,
    base: Option<PathBuf>,
    /// The recipe of each binary, for building it again in another layout.
    built: HashMap<PathBuf, (Target, Recipe)>,
}

impl<'a> CommandBuilder<'a> {
    pub fn new(store: &'a Store, head: PathBuf, base: Option<PathBuf>) -> Self {
        CommandBuilder { store, head, base, built: HashMap::new() }
    }

    fn build_one(
        &self,
        target: &Target,
        recipe: &Recipe,
        extra_flags: &[String],
        deadline: Option<Instant>,
    ) -> Result<Result<Artifact, Failure>> {
        let Cell::Command(cell) = &recipe.cell else { bail!("`{}` is a cargo cell", recipe.cell) };
        let directory = match (&self.base, recipe.revision) {
            (Some(base), Revision::Base) => base,
            _ => &self.head,
        };
        let slot = self.store.slot()?;
        let out = slot.join(format!("{}{EXE_SUFFIX}", target.name));
        let fill = |command| fill(command, cell, extra_flags, &out, directory);

        let mut build_time = None;
        if let Some(build) = &cell.build {
            let timeout = match time_left(deadline) {
                Ok(timeout) => timeout,
                Err(failure) => return Ok(Err(failure)),
            };
            let log_path = self.store.slot()?.join("log");
            let log = File::create(&log_path)?;
            let before = self.libraries_in(directory);
            let mut shell = Command::new("sh");
            shell.arg("-c").arg(fill(build)).current_dir(directory);
            shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
            let finished = process::run(&mut shell, timeout).context("could not start `sh`")?;
            match finished.exit {
                None => return Ok(Err(Failure::out_of_time())),
                Some(Exit::Code(0)) => {}
                Some(_) => return Ok(Err(build_failure(&log_path)?)),
            }
            // The next cell's build would replace these under this cell's feet.
            for (library, modified) in self.libraries_in(directory) {
                if before.get(&library) != Some(&modified) {
                    fs::copy(&library, slot.join(library.file_name().unwrap_or_default()))?;
                }
            }
            build_time = Some(finished.usage.cpu());
        }

        let launch = match &cell.run {
            Some(run) => shlex::split(&fill(run)).filter(|words| !words.is_empty()),
            None if out.is_file() => Some(vec![out.to_string_lossy().into_owned()]),
            None => {
                let detail = "the build command succeeded, but left no file at {out}";
                return Ok(Err(Failure::new(Status::BuildFailed, detail)));
            }
        };
        let launch = launch.with_context(|| format!("`{}` has no valid run command", cell.name))?;
        let mut digest = digest_of(&slot)?;
        digest.update(launch.join("\0").replace(&*slot.to_string_lossy(), "").as_bytes());
        let inherited = std::env::var_os(sys::LIBRARY_PATH);
        let libraries = [slot].into_iter().chain(inherited.iter().flat_map(std::env::split_paths));
        Ok(Ok(Artifact {
            launch: launch.into_iter().map(Into::into).collect(),
            env: vec![(sys::LIBRARY_PATH.into(), std::env::join_paths(libraries)?)],
            digest: digest.digest(),
            flags: cell.flags.iter().map(Flag::to_string).collect(),
            size: fs::metadata(&out).ok().map(|file| Bytes(file.len())),
            binary: out,
            build_time,
            ..Artifact::default()
        }))
    }

    fn libraries_in(&self, directory: &Path) -> HashMap<PathBuf, SystemTime> {
        let entries = WalkDir::new(directory).max_depth(4).into_iter();
        (entries.filter_entry(|entry| entry.path() != self.store.root()).flatten())
            .filter(|entry| {
                let name = entry.file_name().to_string_lossy();
                name.ends_with(DLL_SUFFIX) || name.contains(".so.")
            })
            .filter_map(|entry| {
                let modified = fs::metadata(entry.path()).ok().filter(|m| m.is_file())?.modified();
                Some((entry.into_path(), modified.ok()?))
            })
            .collect()
    }
}

impl Builder for CommandBuilder<'_> {
    /// One at a time, because the command may well write into its own directory.
    fn build(
        &mut self,
        target: &Target,
        recipes: &[Recipe],
        deadline: Option<Instant>,
        done: super::Done,
    ) -> Result<Vec<Built>> {
        let mut outcomes = Vec::new();
        for recipe in recipes {
            let outcome = self.build_one(target, recipe, &[], deadline)?;
            if let Ok(artifact) = &outcome {
                self.built.insert(artifact.binary.clone(), (target.clone(), recipe.clone()));
            }
            done(recipe, outcome.as_ref().err());
            outcomes.push(outcome.map(Arc::new));
        }
        Ok(outcomes)
    }

    /// The link line is out of reach, so the compiler is made to put padding before all code.
    fn relink(&mut self, artifact: &Artifact, seed: u32) -> Result<Artifact> {
        let (target, recipe) = self.built.get(&artifact.binary).context("an unknown build")?;
        let header = self.store.slot()?.join("padding.h");
        let bytes = 16 * (1 + seed % 256);
        let padding = [".text", ".text.startup"].map(|section| {
            format!(
                "__asm__(\".pushsection {section},\\\"ax\\\"\\n.skip {bytes}\\n.popsection\");\n"
            )
        });
        fs::write(&header, format!("#ifndef __ASSEMBLER__\n{}#endif\n", padding.concat()))?;
        let flags = ["-include".to_owned(), header.to_string_lossy().into_owned()];
        let moved = self.build_one(target, recipe, &flags, None)?.ok();
        (moved.filter(|moved| moved.digest != artifact.digest))
            .ok_or_else(|| anyhow!("the build command does not pass `-include` to a C compiler"))
    }
}

fn fill(command: &str, cell: &CommandCell, extra: &[String], out: &Path, sources: &Path) -> String {
    let [out, directory, sources] =
        [out, out.parent().unwrap_or(out), sources].map(Path::to_string_lossy);
    let mut words = vec![("out", &*out), ("dir", &*directory), ("src", &*sources)];
    let mut flags = Vec::new();
    for flag in &cell.flags {
        match cell.variable(flag) {
            Some(variable) => words.push(variable),
            None => flags.extend(flag.0.iter().cloned()),
        }
    }
    flags.extend_from_slice(extra);
    template::fill(command, &[("flags", &flags)], &words)
}

fn digest_of(slot: &Path) -> Result<Xxh3> {
    let mut digest = Xxh3::new();
    for entry in WalkDir::new(slot).sort_by_file_name() {
        let entry = entry?;
        if entry.path().is_file() {
            binary::add_to_digest(&mut digest, &fs::read(entry.path())?);
        }
    }
    Ok(digest)
}
