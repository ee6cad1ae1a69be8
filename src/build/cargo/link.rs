//! Keeps the inputs of the final link, so that it can be repeated with the code in another order.
//!
//! flagmatrix stands in for the linker under the linker's own name. rustc chooses its arguments
//! by that name, so the first link is the one that the user would get.

use crate::build::output_of;
use crate::build::store::remove_tree;
use crate::sys::symlink;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The suffix of the directory, beside the executable, that holds what the link needs.
pub const SAVED: &str = ".link";
const DIRECTORY: &str = "FLAGMATRIX_LINK_DIRECTORY";
const LINKER: &str = "FLAGMATRIX_LINKER";

#[derive(Serialize, Deserialize)]
struct Link {
    linker: String,
    arguments: Vec<String>,
    directory: PathBuf,
}

/// Changes rustc's arguments or environment so that it calls us to link.
pub fn intercept(
    saved: &Path,
    flags: &[String],
    arguments: &mut Vec<OsString>,
    environment: &mut Vec<(&'static str, OsString)>,
) -> Result<()> {
    let linker = flags.iter().rev().find_map(|flag| flag.strip_prefix("-Clinker=")).unwrap_or("cc");
    let stand_ins = saved.join("bin");
    let stand_in = stand_ins.join(Path::new(linker).file_name().unwrap_or_default());
    remove_tree(saved)?;
    fs::create_dir_all(&stand_ins)?;
    symlink(env::current_exe()?, &stand_in)?;
    environment.extend([(DIRECTORY, saved.into()), (LINKER, linker.into())]);
    if linker.contains('/') {
        arguments.push(format!("-Clinker={}", stand_in.display()).into());
    } else if let Ok(path) = env::join_paths([stand_ins].into_iter().chain(search_path())) {
        environment.push(("PATH", path));
    }
    Ok(())
}

pub fn serve() -> Option<Result<i32>> {
    let saved = PathBuf::from(env::var_os(DIRECTORY)?);
    Some(save_and_link(&saved, env::var(LINKER).ok()?))
}

fn save_and_link(saved: &Path, linker: String) -> Result<i32> {
    let mut command = Command::new(&linker);
    command.args(env::args_os().skip(1)).env_remove(DIRECTORY);
    command.env("PATH", env::join_paths(search_path().filter(|dir| !dir.starts_with(saved)))?);

    let out_directory = saved.parent().unwrap_or(saved);
    let mut arguments: Vec<_> = env::args_os().skip(1).map(|a| a.display().to_string()).collect();
    for (number, argument) in arguments.iter_mut().enumerate() {
        let file = Path::new(argument);
        // rustc deletes its objects, and its temporary directory, when the link is done.
        let in_temporary = file
            .parent()
            .and_then(Path::file_name)
            .is_some_and(|name| name.to_string_lossy().starts_with("rustc"));
        let is_object = file.starts_with(out_directory) && argument.ends_with(".o");
        if (is_object || in_temporary) && file.is_file() {
            let name = file.file_name().unwrap_or_default().display();
            let kept = saved.join(format!("{number}-{name}"));
            fs::hard_link(file, &kept).or_else(|_| fs::copy(file, &kept).map(drop))?;
            *argument = kept.display().to_string();
        }
    }
    let link = Link { linker, arguments, directory: env::current_dir()? };
    fs::write(saved.join("link.json"), serde_json::to_vec(&link)?)?;
    let status = command.status().with_context(|| format!("linker `{}` not found", link.linker))?;
    Ok(status.code().unwrap_or(1))
}

/// Links the saved objects into `output`, with their functions shuffled by `seed`.
pub fn relink(saved: &Path, lld_directory: &Path, seed: u32, output: &Path) -> Result<()> {
    let link = fs::read(saved.join("link.json")).context("the link was not recorded here")?;
    let mut link: Link = serde_json::from_slice(&link)?;
    let at = link.arguments.iter().position(|argument| argument == "-o");
    let place = at.and_then(|at| link.arguments.get_mut(at + 1)).context("the link has no `-o`")?;
    *place = output.display().to_string();
    let mut command = Command::new(&link.linker);
    command.current_dir(&link.directory).args(&link.arguments).arg("-B").arg(lld_directory);
    // To lld, the seeds 0 and -1 mean something else.
    let shuffle = format!("-Wl,--shuffle-sections=.text*={}", 1 + seed % (1 << 30));
    command.args(["-fuse-ld=lld", "-Wl,--strip-debug", &shuffle]);
    output_of(&mut command).map(drop).map_err(|_| anyhow::anyhow!("lld could not link it again"))
}

fn search_path() -> impl Iterator<Item = PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>().into_iter()
}
