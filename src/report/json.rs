//! Writes and reads `result.json`.

use super::text::steers;
use crate::model::{Bytes, FORMAT, ScanResult};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The largest result file that is read.
const SIZE_LIMIT: Bytes = Bytes(256 << 20);

/// The result as JSON that is also safe to print.
pub fn json(result: &ScanResult) -> String {
    let text = serde_json::to_string_pretty(result).expect("every key in a result is a string");
    // Both can occur only inside strings, where an escape means the same.
    let mut safe = String::with_capacity(text.len() + 1);
    for c in text.replace("##[", "##\\u005b").chars() {
        match c {
            c if c != '\n' && steers(c) => safe += &format!("\\u{:04x}", u32::from(c)),
            c => safe.push(c),
        }
    }
    safe + "\n"
}

/// Reads a saved result, or says why the file is not one.
pub fn load(path: &Path) -> Result<ScanResult> {
    let parsed = read(path).and_then(|bytes| parse(&bytes));
    parsed.with_context(|| format!("cannot use {} as a result", path.display()))
}

/// Whether some version of flagmatrix wrote this file.
pub fn is_result(path: &Path) -> bool {
    #[derive(Deserialize)]
    struct Stamp {
        machine: Maker,
    }
    #[derive(Deserialize)]
    struct Maker {
        flagmatrix: Option<String>,
    }
    let stamp = |bytes: Vec<u8>| serde_json::from_slice::<Stamp>(&bytes).ok();
    read(path).ok().and_then(stamp).is_some_and(|stamp| stamp.machine.flagmatrix.is_some())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    ensure!(!path.is_dir(), "it is a directory; name the result.json in it");
    let file = File::open(path)?;
    let too_large = || format!("it is larger than the limit of {SIZE_LIMIT}");
    ensure!(file.metadata()?.len() <= SIZE_LIMIT.0, too_large());
    // A pipe has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(SIZE_LIMIT.0 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= SIZE_LIMIT.0, too_large());
    // Editors on Windows add a byte order mark.
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Result<ScanResult> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }
    match serde_json::from_slice::<Version>(bytes) {
        Ok(Version { format }) if format > u64::from(FORMAT) => bail!(
            "it has format {format}, and this flagmatrix reads format {FORMAT}; \
             install a newer flagmatrix"
        ),
        Ok(_) => serde_json::from_slice(bytes)
            .context("it is damaged, or is not a result.json that flagmatrix wrote"),
        Err(error) if error.is_eof() => bail!("it is truncated; copy it again, or repeat the scan"),
        Err(error) => bail!("it is not a result.json that flagmatrix wrote ({error})"),
    }
}
