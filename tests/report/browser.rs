//! The page in a real browser.

use crate::samples;
use flagmatrix::report::ReportDir;
use serde_json::{Value, json};
use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    "--dump-dom",
];

fn chromium() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let names = names.map(|name| format!("{name}{}", env::consts::EXE_SUFFIX));
    let mut candidates =
        names.iter().flat_map(|name| env::split_paths(&path).map(move |dir| dir.join(name)));
    candidates.find(|candidate| candidate.is_file())
}

fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout.trim_ascii() == b"0")
}

#[test]
fn the_page_sorts_fits_a_phone_and_keeps_text_as_text() {
    let Some(chromium) = chromium() else {
        assert!(env::var_os("CI").is_none(), "CI needs chromium on PATH");
        eprintln!("skipped: chromium is not on PATH");
        return;
    };
    let dir = tempfile::tempdir().unwrap();
    for (name, result) in [("standard", samples::standard()), ("hostile", samples::hostile())] {
        ReportDir::open(&dir.path().join(name)).unwrap().write(&result, &[]).unwrap();
    }
    let driver = dir.path().join("driver.html");
    std::fs::write(&driver, include_str!("driver.html")).unwrap();
    let output = assert_cmd::Command::new(chromium)
        .args(FLAGS)
        .args(is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", dir.path().join("profile").display()))
        .arg(&driver)
        .timeout(Duration::from_secs(120))
        .unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom.split("@@@").nth(1).and_then(|seen| serde_json::from_str(seen).ok());
    let [standard, hostile]: [Value; 2] =
        seen.unwrap_or_else(|| panic!("the driver failed: {dom}"));

    // The cell that did not build has no time, and stays last.
    assert_eq!(standard["ascending"], json!(["dev", "release,panic=abort"]));
    assert_eq!(standard["descending"], json!(["release,opt-level=s", "release,panic=abort"]));
    assert_eq!(hostile["dark"], true);
    for page in [standard, hostile] {
        assert_eq!(
            (&page["overflows"], &page["injected"]),
            (&json!(false), &json!(false)),
            "{page}"
        );
        assert_eq!((&page["pictures"], &page["scripts"]), (&json!(7), &json!(1)), "{page}");
    }
}
