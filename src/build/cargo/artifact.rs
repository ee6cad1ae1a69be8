//! Cargo's messages about a finished build, turned into an artifact.

use super::invocation::Invocation;
use super::sources;
use super::unit::Unit;
use crate::build::{Store, binary};
use crate::model::setting::stated_by;
use crate::model::{Artifact, Bytes, Fidelity, Key, PackageSource, Seconds};
use crate::sys::{LIBRARY_PATH, LINUX};
use anyhow::{Context, Result};
use cargo_metadata::{BuildScript, Message};
use std::collections::BTreeSet;
use std::env::consts::DLL_EXTENSION;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};
use xxhash_rust::xxh3::Xxh3;

pub struct Product {
    pub artifact: Artifact,
    /// The executable's first.
    pub units: Vec<Unit>,
    /// Packages whose build scripts link C or assembly in.
    pub native_packages: BTreeSet<String>,
    /// The user's files that went into it.
    pub sources: BTreeSet<PathBuf>,
}

pub fn collect(
    invocation: &Invocation,
    target_directory: &Path,
    messages: &[u8],
    fidelity: Fidelity,
    store: &Store,
) -> Result<Product> {
    let target = invocation.target;
    let (mut compiled, mut scripts) = (Vec::new(), Vec::new());
    for message in Message::parse_stream(messages) {
        match message? {
            Message::CompilerArtifact(artifact) => compiled.push(artifact),
            Message::BuildScriptExecuted(script) => scripts.push(script),
            _ => {}
        }
    }
    let is_wanted = |artifact: &&cargo_metadata::Artifact| {
        let is_sibling = artifact.target.is_bin() && target.kind.is_harnessed();
        artifact.target.name == target.name && artifact.executable.is_some() && !is_sibling
    };
    let own = compiled.iter().rfind(is_wanted).context("cargo built no executable")?;
    let executable = own.executable.as_deref().context("cargo built no executable")?.as_std_path();
    let bytes = fs::read(executable)?;
    let units = Unit::graph(target_directory, &target.name.replace('-', "_"), &bytes)?;

    let binary = store.slot()?.join(format!("{}{}", target.name, env::consts::EXE_SUFFIX));
    // A copy would be open for writing while other threads start children, and fail to run.
    fs::hard_link(executable, &binary).or_else(|_| fs::copy(executable, &binary).map(drop))?;

    let script_directories = script_directories(&scripts, target_directory);
    let mut digest = Xxh3::new();
    binary::add_to_digest(&mut digest, &bytes);
    for companion in companions(&compiled, &script_directories).iter().filter(|c| *c != executable)
    {
        binary::add_to_digest(&mut digest, &fs::read(companion)?);
    }

    let project = invocation.tree.project;
    let mut variables: Vec<(OsString, OsString)> = Vec::new();
    let own_scripts = scripts.iter().filter(|script| script.package_id == own.package_id);
    let from_cargo = units[0].env.iter().chain(own_scripts.flat_map(|script| &script.env));
    variables.extend(project.env.iter().map(|(name, value)| (name.into(), value.clone())));
    variables.extend(from_cargo.map(|(name, value)| (name.into(), value.into())));
    variables.extend([
        ("CARGO_MANIFEST_DIR".into(), target.directory.clone().into()),
        ("CARGO_MANIFEST_PATH".into(), target.directory.join("Cargo.toml").into()),
        (
            LIBRARY_PATH.into(),
            library_path(invocation, target_directory, &units, script_directories)?,
        ),
    ]);

    let is_exact = fidelity == Fidelity::Exact;
    let links_native = |script: &&BuildScript| !script.linked_libs.is_empty();
    let native_manifests: Vec<_> = (scripts.iter().filter(links_native))
        .flat_map(|script| compiled.iter().filter(|unit| unit.package_id == script.package_id))
        .filter_map(|unit| unit.manifest_path.parent())
        .collect();
    let is_native =
        |unit: &&Unit| native_manifests.iter().any(|dir| *dir == unit.manifest_directory);
    Ok(Product {
        artifact: Artifact {
            launch: project.runner.iter().cloned().chain([binary.clone().into()]).collect(),
            env: variables,
            digest: digest.digest(),
            flags: units[0].flags.iter().map(|flag| without_paths(flag)).collect(),
            size: shipped_size(&bytes, &units[0]).filter(|_| is_exact),
            build_time: is_exact.then(|| Seconds(units.iter().map(|unit| unit.cpu_time.0).sum())),
            packages: packages(invocation, &units),
            binary,
            fidelity,
        },
        native_packages: units.iter().filter(is_native).map(|unit| unit.package.clone()).collect(),
        sources: sources::of_build(project, target_directory, &units, &compiled, &scripts),
        units,
    })
}

/// Where build scripts put the libraries that they made.
fn script_directories(scripts: &[BuildScript], target_directory: &Path) -> BTreeSet<PathBuf> {
    let paths = scripts.iter().flat_map(|script| &script.linked_paths);
    (paths.map(|path| path.as_str().split_once('=').map_or(path.as_str(), |(_, path)| path)))
        .map(PathBuf::from)
        .filter(|path| path.starts_with(target_directory))
        .collect()
}

/// Shared libraries that the program may load, and binaries that a test may start.
fn companions(
    compiled: &[cargo_metadata::Artifact],
    directories: &BTreeSet<PathBuf>,
) -> BTreeSet<PathBuf> {
    let loadable = compiled.iter().filter(|artifact| !artifact.target.is_proc_macro());
    let made = loadable.flat_map(|artifact| &artifact.filenames).map(PathBuf::from);
    let entries = directories.iter().flat_map(fs::read_dir).flatten().flatten();
    (made.chain(entries.map(|entry| entry.path())))
        .filter(|file| file.extension().is_some_and(|extension| extension == DLL_EXTENSION))
        .chain(compiled.iter().filter_map(|artifact| artifact.executable.clone().map(Into::into)))
        .collect()
}

fn library_path(
    invocation: &Invocation,
    target_directory: &Path,
    units: &[Unit],
    script_directories: BTreeSet<PathBuf>,
) -> Result<OsString> {
    let own = units.iter().filter(|unit| unit.for_target);
    let mut directories = script_directories;
    directories.extend(own.map(|unit| target_directory.join(&unit.out_directory)));
    let triple = &invocation.tree.project.triple;
    let standard = invocation.toolchain.sysroot.join("lib/rustlib").join(triple).join("lib");
    let inherited = env::var_os(LIBRARY_PATH);
    let inherited = inherited.iter().flat_map(env::split_paths);
    Ok(env::join_paths(directories.into_iter().chain([standard]).chain(inherited))?)
}

/// Nothing where our line tables can't be told from debug info that would be shipped.
fn shipped_size(bytes: &[u8], unit: &Unit) -> Option<Bytes> {
    let stated = stated_by(&unit.flags);
    let level = stated.get(&Key::Strip).filter(|_| LINUX).map_or("none", String::as_str);
    let has_own_debug_info = stated.get(&Key::Debug).is_some_and(|level| level != "false");
    (level != "none" || has_own_debug_info || !LINUX).then(|| binary::stripped_size(bytes, level))
}

fn packages(invocation: &Invocation, units: &[Unit]) -> Vec<PackageSource> {
    let mut packages = Vec::new();
    for unit in units.iter().filter(|unit| unit.for_target) {
        let is_ambiguous =
            units.iter().any(|u| u.package == unit.package && u.version != unit.version);
        let version = if is_ambiguous { format!("@{}", unit.version) } else { String::new() };
        let directory = invocation.tree.real(&unit.manifest_directory);
        let package = PackageSource { name: format!("{}{version}", unit.package), directory };
        if !packages.contains(&package) {
            packages.push(package);
        }
    }
    packages
}

/// Reports get pasted into public places, so a path is cut down to its last part.
fn without_paths(flag: &str) -> String {
    match (flag.find(['/', '\\']), flag.rfind(['/', '\\'])) {
        (Some(first), Some(last)) => format!("{}…{}", &flag[..first], &flag[last..]),
        _ => flag.to_owned(),
    }
}
