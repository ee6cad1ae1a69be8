//! The user's Cargo workspace, and the configuration that cargo would build it under.

use super::Toolchain;
use crate::model::setting::{UNSET, codegen_flags, stated_by};
use crate::model::{Cell, Key, Target, TargetKind};
use crate::plan::{Profiles, Space};
use anyhow::{Context, Result, anyhow, bail};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

pub struct Project {
    /// Where cargo is run, so that it finds the user's configuration and toolchain.
    pub directory: PathBuf,
    pub metadata: Metadata,
    pub space: Space,
    /// By the value of the `toolchain` setting.
    pub(super) toolchains: BTreeMap<String, Toolchain>,
    pub(super) triple: String,
    /// Without `build.target`, cargo gives the user's rustflags to build scripts too.
    pub(super) has_build_target: bool,
    pub(super) rustflags: Vec<String>,
    pub(super) wrapper: Option<PathBuf>,
    pub(super) runner: Vec<std::ffi::OsString>,
    /// The `[env]` table, less what the environment overrides.
    pub(super) env: Vec<(String, std::ffi::OsString)>,
    pub(super) jobs: usize,
    pub(super) cargo_home: Option<PathBuf>,
}

impl Project {
    pub fn load(directory: &Path) -> Result<Project> {
        if Project::manifest_directory(directory).is_none() {
            bail!(
                "there is no Cargo.toml in {}. Give the path of a crate, as in `flagmatrix scan \
                 ./mycrate`, or build other code with `--build 'cc {{flags}} main.c -o {{out}}'`.",
                directory.display()
            );
        }
        let config = cargo_config2::Config::load_with_cwd(directory)?;
        let build_target = config.build_target_for_cli(None::<&str>)?.into_iter().next();
        let rustc = config.build.rustc.clone().unwrap_or("rustc".into());
        let (metadata, toolchain) = std::thread::scope(|scope| {
            let toolchain =
                scope.spawn(|| Toolchain::of(&rustc, directory, build_target.as_deref()));
            (Project::metadata(directory), toolchain.join().expect("asking rustc does not panic"))
        });
        let (metadata, toolchain) = (metadata?, toolchain?);

        let triple = build_target.clone().unwrap_or(toolchain.host.clone());
        let rustflags = config.rustflags(triple.as_str())?.unwrap_or_default().flags;
        let mut profiles =
            Profiles::new(&toolchain.default_cpu, stated_by(&codegen_flags(&rustflags)));
        add_profiles(&mut profiles, metadata.workspace_root.join("Cargo.toml").as_std_path())?;
        for file in cargo_config2::Walk::new(directory).collect::<Vec<_>>().iter().rev() {
            add_profiles(&mut profiles, file)?;
        }
        for (name, value) in env::vars_os() {
            profiles.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }

        let runner = config.runner(triple.as_str())?;
        let runner = runner.into_iter().flat_map(|r| [r.path.into()].into_iter().chain(r.args));
        let applies = |name: &str, forced| forced || env::var_os(name).is_none();
        let cores = crate::sys::machine::cores() as i32;
        let jobs =
            config.build.jobs.map_or(cores, |jobs| if jobs < 0 { cores + jobs } else { jobs });
        Ok(Project {
            directory: directory.into(),
            space: Space {
                profiles,
                toolchains: BTreeMap::from([(UNSET.into(), toolchain.version)]),
                declared: Vec::new(),
            },
            toolchains: BTreeMap::from([(UNSET.into(), toolchain)]),
            has_build_target: build_target.is_some(),
            wrapper: config.build.rustc_wrapper.clone().filter(|path| !path.as_os_str().is_empty()),
            runner: runner.collect(),
            env: (config.env.iter().filter(|(name, entry)| applies(name, entry.force)))
                .map(|(name, entry)| (name.clone(), entry.value.clone()))
                .collect(),
            jobs: jobs.max(1) as usize,
            cargo_home: config.cargo_home().map(Path::to_owned),
            metadata,
            triple,
            rustflags,
        })
    }

    /// Where the manifest lies that cargo would take in `directory`.
    pub fn manifest_directory(directory: &Path) -> Option<&Path> {
        directory.ancestors().find(|directory| directory.join("Cargo.toml").is_file())
    }

    /// Leaves the dependencies out, so that no lock file is written and nothing is downloaded.
    pub fn metadata(directory: &Path) -> Result<Metadata> {
        MetadataCommand::new().current_dir(directory).no_deps().exec().map_err(
            |error| match error {
                cargo_metadata::Error::CargoMetadata { stderr } => {
                    anyhow!("cargo can't read this crate:\n{}", stderr.trim())
                }
                error => anyhow!(error).context("could not run cargo. Is Rust installed?"),
            },
        )
    }

    /// Finds the toolchains that `cells` name.
    pub fn add_toolchains<'a>(&mut self, cells: impl Iterator<Item = &'a Cell>) -> Result<()> {
        for cell in cells {
            if let Cell::Cargo(cell) = cell
                && let Some(name) = cell.settings.get(&Key::Toolchain)
                && !self.toolchains.contains_key(name)
            {
                let target = self.has_build_target.then_some(self.triple.as_str());
                let toolchain = Toolchain::named(name, target)?;
                self.space.toolchains.insert(name.clone(), toolchain.version);
                self.toolchains.insert(name.clone(), toolchain);
            }
        }
        Ok(())
    }

    pub fn toolchain(&self) -> &Toolchain {
        &self.toolchains[UNSET]
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    pub fn manifests(&self) -> Vec<PathBuf> {
        let members = self.metadata.packages.iter().map(|p| p.manifest_path.clone().into());
        members.chain([self.root().join("Cargo.toml")]).collect()
    }

    /// Every file in which cargo or rustup would look for settings, whether it exists or not.
    pub(super) fn configuration_files(&self) -> impl Iterator<Item = PathBuf> {
        let names =
            [".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"];
        let above = self.directory.ancestors().flat_map(move |at| names.map(|name| at.join(name)));
        above.chain(self.cargo_home.iter().map(|home| home.join("config.toml")))
    }

    /// The packages that cargo would build here when given none.
    pub fn default_packages(&self) -> Vec<&Package> {
        self.metadata.workspace_default_packages()
    }

    /// Whatever of `package` can be built into something that runs.
    pub fn targets_of(package: &Package) -> Vec<Target> {
        let target = |target: &cargo_metadata::Target| {
            let kind = match target {
                _ if target.is_bin() => TargetKind::Bin,
                _ if target.is_example() => TargetKind::Example,
                _ if target.is_bench() => TargetKind::Bench,
                _ if target.is_test() => TargetKind::Test,
                _ if target.is_custom_build() || target.is_proc_macro() => return None,
                _ => TargetKind::Lib,
            };
            let runs = target.crate_types.contains(&cargo_metadata::CrateType::Bin);
            (runs || kind == TargetKind::Lib).then(|| Target {
                kind,
                name: target.name.clone(),
                package: package.name.to_string(),
                directory: package.manifest_path.parent().map(Into::into).unwrap_or_default(),
                required_features: target.required_features.clone(),
            })
        };
        package.targets.iter().filter_map(target).collect()
    }
}

/// Takes in the profiles of `file`, after those of the files that it includes.
fn add_profiles(profiles: &mut Profiles, file: &Path) -> Result<()> {
    let text =
        fs::read_to_string(file).with_context(|| format!("could not read {}", file.display()))?;
    let table: toml::Table = text.parse().with_context(|| format!("in {}", file.display()))?;
    for entry in table.get("include").and_then(toml::Value::as_array).into_iter().flatten() {
        let path =
            entry.get("path").unwrap_or(entry).as_str().map(|path| file.with_file_name(path));
        if let Some(included) = path.filter(|path| path.is_file()) {
            add_profiles(profiles, &included)?;
        }
    }
    profiles.add_file(&table);
    Ok(())
}
