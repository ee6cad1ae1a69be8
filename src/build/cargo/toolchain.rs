//! A Rust toolchain, and what it says about itself.

use crate::build::output_of;
use anyhow::{Context, Result};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Debug, Clone)]
pub struct Toolchain {
    /// The directory of rustc and cargo, for a toolchain other than the project's own.
    pub(super) programs: Option<PathBuf>,
    /// All of `rustc -vV`.
    pub(super) identity: String,
    pub(super) host: String,
    pub(super) sysroot: PathBuf,
    pub(super) cpus: Vec<String>,
    pub default_cpu: String,
    pub version: [u32; 3],
}

impl Toolchain {
    /// The oldest release that knows `-Cdebuginfo=line-tables-only`.
    pub const OLDEST: [u32; 3] = [1, 71, 0];

    /// The one that `rustc` means in `directory`.
    pub fn in_use(directory: &Path) -> Result<Toolchain> {
        Toolchain::of(Path::new("rustc"), directory, None)
    }

    pub(super) fn of(rustc: &Path, directory: &Path, target: Option<&str>) -> Result<Toolchain> {
        let ask = |arguments: &[&str]| {
            output_of(Command::new(rustc).current_dir(directory).args(arguments))
        };
        let mut print = vec!["--print", "sysroot", "--print", "target-cpus"];
        print.extend(target.iter().flat_map(|target| ["--target", target]));
        let (identity, printed) = std::thread::scope(|scope| {
            let identity = scope.spawn(|| ask(&["-vV"]));
            let printed = ask(&print);
            (identity.join().expect("asking rustc does not panic"), printed)
        });
        let (identity, printed) = (identity?, printed?);

        let field = |name| identity.lines().find_map(|line| line.strip_prefix(name));
        let mut numbers = field("release: ").unwrap_or_default().split(['.', '-']);
        let version = [(); 3].map(|()| numbers.next().and_then(|n| n.parse().ok()).unwrap_or(0));
        anyhow::ensure!(
            version >= Toolchain::OLDEST,
            "flagmatrix needs Rust 1.71 or later, and found {}",
            identity.lines().next().unwrap_or("nothing")
        );
        let cpus = || printed.lines().filter(|line| line.starts_with(' '));
        let name = |line: &str| line.split_whitespace().next().unwrap_or_default().to_owned();
        let default_cpu = cpus().find(|line| line.contains("is the default target CPU"));
        Ok(Toolchain {
            programs: None,
            host: field("host: ").context("`rustc -vV` names no host")?.into(),
            sysroot: printed.lines().next().unwrap_or_default().into(),
            cpus: cpus().map(name).collect(),
            default_cpu: default_cpu.map_or("generic".into(), name),
            version,
            identity,
        })
    }

    /// `name` is one that rustup knows, or the path of a toolchain or of its `bin`.
    pub(super) fn named(name: &str, target: Option<&str>) -> Result<Toolchain> {
        let rustc = format!("rustc{EXE_SUFFIX}");
        let places = [Path::new(name).join("bin").join(&rustc), Path::new(name).join(&rustc)];
        let rustc = match places.into_iter().find(|place| place.is_file()) {
            Some(rustc) => std::path::absolute(rustc)?,
            None => output_of(Command::new("rustup").args(["which", "--toolchain", name, "rustc"]))
                .with_context(|| {
                    format!("`{name}` is no directory with rustc, nor known to rustup")
                })?
                .trim()
                .into(),
        };
        let programs = rustc.parent().map(Path::to_owned);
        Ok(Toolchain { programs, ..Toolchain::of(&rustc, Path::new("."), target)? })
    }

    pub fn description(&self) -> &str {
        self.identity.lines().next().unwrap_or_default()
    }

    /// The directory in which a C compiler finds this toolchain's `ld.lld`.
    pub fn lld_directory(&self) -> PathBuf {
        self.sysroot.join("lib/rustlib").join(&self.host).join("bin/gcc-ld")
    }
}
