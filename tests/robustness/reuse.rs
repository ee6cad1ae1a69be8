//! Builds are shared between cells and kept between scans, and none is ever stale.

use crate::support::{Project, findings, row};
use crate::*;
use std::collections::BTreeSet;

/// The last cell has the most checks on, so it is exact.
const CELLS: &str = "scan --no-explain --cell opt-level=2 --cell debug-assertions=true \
                     --cell overflow-checks=true,debug-assertions=true";
const SPIN: &str = "pub fn spin(steps: u64) -> u64 {
    (0..steps).fold(3, |state: u64, step| std::hint::black_box(state.wrapping_mul(state) ^ step)) }";

/// `app`, whose time goes to the library `hot`, and whose library `cold` takes a second to compile.
/// A wrapper of the user's own notes each compilation in `compiled`.
fn with_cold_library(body: &str) -> Project {
    let project = Project::with_main(body);
    project.manifest("[dependencies]\nhot.path = 'hot'\ncold.path = 'cold'\n[features]\nmore = []");
    for (name, source) in [("hot", SPIN), ("cold", "pub fn tag() -> u8 { 1 }")] {
        project.write(format!("{name}/src/lib.rs"), source).write(
            format!("{name}/Cargo.toml"),
            format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'"),
        );
    }
    let wrapper = format!(
        "#!/bin/sh
        test \"$2\" = --crate-name && echo \"$3\" >> {:?}
        test \"$3\" = cold && sh -c 'ulimit -c 0; ulimit -t 1; while :; do :; done' 2> /dev/null
        exec \"$@\"",
        project.path("compiled")
    );
    project
        .write("wrapper", wrapper)
        .write(".cargo/config.toml", "build.rustc-wrapper = './wrapper'");
    shell(&project, "chmod +x wrapper; cargo generate-lockfile");
    project
}

/// How often `app`, `hot` and `cold` were compiled since the last call.
fn compilations(project: &Project) -> [usize; 3] {
    let log = read(project, "compiled");
    project.write("compiled", "");
    ["app", "hot", "cold"].map(|name| log.lines().filter(|line| *line == name).count())
}

fn can_screen() -> bool {
    flagmatrix::inspect::sampling_allowed().is_ok()
}

#[test]
fn a_cold_library_is_compiled_only_for_the_exact_cells() {
    let project = with_cold_library("cold::tag(); hot::spin(10_000_000);");
    let scan = format!("{CELLS} --threshold 200");
    let exact_cells = if can_screen() { 2 } else { 4 };
    project.run(&scan).exits(0);
    assert_eq!(compilations(&project), [4, 4, exact_cells]);
    let result = project.result();
    let row = row(&result, "release,opt-level=2");
    assert_eq!(row["screened"] == true, can_screen(), "{row:#}");
    assert_eq!(row["size"].is_null() && row["build_time"].is_null(), can_screen(), "{row:#}");

    project.run(&scan).exits(0);
    assert_eq!(compilations(&project), [0, 0, 0]);

    project.main("cold::tag(); hot::spin(10_000_001);").run(&scan).exits(0);
    assert_eq!(compilations(&project), [4, 0, 0]);

    project.write("cold/src/lib.rs", "pub fn tag() -> u8 { 2 }").run(&scan).exits(0);
    assert_eq!(compilations(&project)[2], exact_cells);
}

#[test]
fn a_screened_scan_finds_what_an_exact_one_finds() {
    let project = with_cold_library("cold::tag(); hot::spin(hot::STEPS);");
    let steps = "pub const STEPS: u64 = if cfg!(debug_assertions) { 10 } else { 60 } * 1_000_000;";
    project.write("hot/src/lib.rs", format!("{SPIN}{steps}"));
    let causes = |options: &str| {
        project.run(&format!("{CELLS} --threshold 100 {options}")).exits(1);
        let result = project.result();
        let has_screened = row(&result, "release,opt-level=2")["screened"] == true;
        assert_eq!(has_screened, can_screen() && options.is_empty());
        let cause = |found: &Value| format!("{} {}", found["kind"], found["cause"]["settings"]);
        findings(&result).iter().map(cause).collect::<Vec<_>>()
    };
    assert_eq!(causes(""), [r#""inversion" ["debug-assertions"]"#]);
    assert_eq!(causes("--exact"), [r#""inversion" ["debug-assertions"]"#]);
}

#[test]
fn the_search_for_a_package_compiles_no_other_again() {
    let project = with_cold_library("cold::tag(); hot::spin(hot::STEPS);");
    let steps = "pub const STEPS: u64 = if cfg!(debug_assertions) { 60 } else { 10 } * 1_000_000;";
    project.write("hot/src/lib.rs", format!("{SPIN}{steps}"));
    project.run("explain --slow debug-assertions=true --fast release --threshold 100").exits(0);
    assert_eq!(findings(&project.result())[0]["cause"]["package"], "hot");
    assert!(compilations(&project)[2] == 2 || !can_screen());
}

#[test]
fn a_behaviour_bug_does_not_hide_in_a_cold_library() {
    let project = with_cold_library("cold::tag(); hot::spin(10_000_000);");
    project.write("cold/src/lib.rs", "pub fn tag() -> u8 { std::hint::black_box(255) + 1 }");
    project.run(&format!("{CELLS} --threshold 200")).exits(1).says("cause overflow-checks=true");
}

#[test]
fn whatever_changes_between_scans_reaches_every_cell() {
    let project = with_cold_library(
        r#"use std::io::Write;
        hot::spin(10_000_000);
        let mut ran = std::fs::File::options().append(true).open("ran").unwrap();
        let flags = [cfg!(feature = "more"), cfg!(configured), cfg!(other_compiler)];
        writeln!(ran, "{} {:?} {flags:?}", cold::tag(), option_env!("WORD"));"#,
    );
    let expect = |scan: &mut Command, line: &str| {
        project.write("ran", "");
        finish(scan).exits(0);
        let ran = read(&project, "ran");
        assert_eq!(ran.lines().collect::<BTreeSet<_>>(), BTreeSet::from([line]));
    };
    let scan = &mut project.command("scan --no-explain --threshold 200 --cell opt-level=2");
    expect(scan, "1 None [false, false, false]");

    project.write("cold/src/lib.rs", "pub fn tag() -> u8 { 2 }");
    expect(scan, "2 None [false, false, false]");
    expect(scan.env("WORD", "new"), r#"2 Some("new") [false, false, false]"#);
    expect(scan.args(["-F", "more"]), r#"2 Some("new") [true, false, false]"#);

    shell(&project, "printf '\\nbuild.rustflags = \"--cfg configured\"' >> .cargo/config.toml");
    expect(scan, r#"2 Some("new") [true, true, false]"#);

    let compiler = r#"#!/bin/sh
        test "$1" = -vV && rustc -vV | sed '/^commit-hash/s/: .../: 000/' && exit
        exec rustc "$@" --cfg other_compiler"#;
    shell(project.write("other-rustc", compiler), "chmod +x other-rustc");
    expect(scan.env("RUSTC", project.path("other-rustc")), r#"2 Some("new") [true, true, true]"#);
}
