//! The directory that receives a report.

use super::ownership::{LOGS, PAGE, RESULT, SUMMARY, is_foreign, is_log_name, is_ours, signature};
use super::{SUMMARY_LIMIT, html, json, markdown, plot};
use crate::model::ScanResult;
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

const LOCK: &str = ".flagmatrix.lock";
/// Only the holder of the lock writes, so one name is enough, and a crash leaves one file at most.
const UNFINISHED: &str = ".flagmatrix.tmp";

#[derive(Debug)]
pub struct ReportDir {
    dir: PathBuf,
}

impl ReportDir {
    /// Creates the directory, and proves that a report can be written there without harm.
    pub fn open(dir: &Path) -> Result<ReportDir> {
        let unwritable =
            || format!("cannot write a report to {}; choose another --out", dir.display());
        let report = ReportDir { dir: dir.to_owned() };
        fs::create_dir_all(dir).with_context(unwritable)?;
        for name in report.names().with_context(unwritable)? {
            if [RESULT, SUMMARY, PAGE].contains(&name.as_str()) || plot::is_plot_name(&name) {
                report.refuse_foreign(&name)?;
            }
        }
        let logs = dir.join(LOGS);
        ensure!(
            !logs.exists() || logs.is_dir(),
            "{} is in the way; choose another --out",
            logs.display()
        );
        let _lock = report.lock().with_context(unwritable)?;
        let probe = report.stage(b"probe").with_context(unwritable)?;
        fs::remove_file(probe).with_context(unwritable)?;
        Ok(report)
    }

    /// Replaces the report, and returns the path of its page. `logs` holds pairs of a name such as
    /// `logs/lto-fat.log` and a text.
    pub fn write(&self, result: &ScanResult, logs: &[(String, String)]) -> Result<PathBuf> {
        fs::create_dir_all(&self.dir)?;
        let _lock = self.lock().with_context(|| format!("cannot lock {}", self.dir.display()))?;
        self.replace(RESULT, json(result).as_bytes())?;
        // Should a later step fail, no view of an earlier result may be left beside this one.
        let referenced = result.measurements.iter().filter_map(|row| row.log.as_deref());
        self.remove_all_but(&referenced.chain([RESULT, SUMMARY, PAGE]).collect())?;
        let views = self.write_views(result);
        if views.is_err() {
            for name in [SUMMARY, PAGE].into_iter().filter(|name| is_ours(&self.dir, name)) {
                let _ = fs::remove_file(self.dir.join(name));
            }
        }
        views?;
        for (name, text) in logs {
            ensure!(is_log_name(name), "{name} is not the name of a file in {LOGS}/");
            fs::create_dir_all(self.dir.join(LOGS))?;
            self.replace(name, format!("# {}\n{text}", signature(name)).as_bytes())?;
        }
        Ok(self.dir.join(PAGE))
    }

    fn write_views(&self, result: &ScanResult) -> Result<()> {
        let summary = markdown(result, SUMMARY_LIMIT);
        self.replace(SUMMARY, format!("<!-- {} -->\n{summary}", signature(SUMMARY)).as_bytes())?;
        let plots = plot::plots(result)?;
        for plot in &plots {
            self.replace(&plot.name, &plot.png)?;
        }
        self.replace(PAGE, html::page(result, &plots)?.as_bytes())
    }

    /// Held until the file is dropped.
    fn lock(&self) -> io::Result<File> {
        let file =
            File::options().create(true).truncate(false).write(true).open(self.dir.join(LOCK))?;
        file.lock()?;
        Ok(file)
    }

    fn refuse_foreign(&self, name: &str) -> Result<()> {
        ensure!(
            !is_foreign(&self.dir, name),
            "{} was not written by flagmatrix; move it away, or choose another --out",
            self.dir.join(name).display()
        );
        Ok(())
    }

    fn replace(&self, name: &str, content: &[u8]) -> Result<()> {
        self.refuse_foreign(name)?;
        let path = self.dir.join(name);
        let replaced = self.stage(content).and_then(|staged| fs::rename(staged, &path));
        if replaced.is_err() {
            let _ = fs::remove_file(self.dir.join(UNFINISHED));
        }
        replaced.with_context(|| format!("cannot write {}", path.display()))
    }

    fn stage(&self, content: &[u8]) -> io::Result<PathBuf> {
        let path = self.dir.join(UNFINISHED);
        remove_if_present(&path)?;
        File::create_new(&path)?.write_all(content)?;
        Ok(path)
    }

    /// The entries of the directory and of its logs, relative to it.
    fn names(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for prefix in [String::new(), format!("{LOGS}/")] {
            let dir = self.dir.join(&prefix);
            if dir.is_dir() {
                for entry in fs::read_dir(dir)? {
                    names.extend(entry?.file_name().to_str().map(|name| format!("{prefix}{name}")));
                }
            }
        }
        Ok(names)
    }

    fn remove_all_but(&self, kept: &HashSet<&str>) -> Result<()> {
        let mut removed_log = false;
        for name in self.names()? {
            if !kept.contains(name.as_str()) && is_ours(&self.dir, &name) {
                let path = self.dir.join(&name);
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
                removed_log |= is_log_name(&name);
            }
        }
        if removed_log {
            // Fails, as it should, where something is left.
            let _ = fs::remove_dir(self.dir.join(LOGS));
        }
        Ok(())
    }
}

/// Removes what flagmatrix wrote in `dir`, and `dir` itself if that leaves it empty.
pub fn remove(dir: &Path) -> Result<()> {
    if !dir.is_dir() {
        return Ok(());
    }
    let report = ReportDir { dir: dir.to_owned() };
    let failed = || format!("cannot remove the report in {}", dir.display());
    let lock = report.lock().with_context(failed)?;
    report.remove_all_but(&HashSet::new())?;
    remove_if_present(&dir.join(UNFINISHED)).with_context(failed)?;
    drop(lock);
    remove_if_present(&dir.join(LOCK)).with_context(failed)?;
    // Fails, as it should, where something is left.
    let _ = fs::remove_dir(dir);
    Ok(())
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}
