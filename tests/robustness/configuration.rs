//! The user's own settings stay in force, and a cell that can't be had says so.

use crate::support::{Project, row};
use crate::*;

#[test]
fn wrapper_linker_rustflags_and_overrides_stay_in_force() {
    let project = Project::with_main(&format!("assert!(cfg!(mine) && part::checks()); {HEALTHY}"));
    project.manifest(
        "[dependencies]\npart.path = \"part\"\n[profile.release.package.part]\ndebug-assertions = true",
    );
    project.write("part/Cargo.toml", "[package]\nname = \"part\"\nversion = \"1.0.0\"");
    project.write("part/src/lib.rs", "pub fn checks() -> bool { cfg!(debug_assertions) }");
    project.write("build.rs", "fn main() { assert!(cfg!(mine)); }");
    for (name, next) in [("wrapper", ""), ("my-cc", "cc")] {
        let log = project.path(format!("{name}.log"));
        project.write(name, format!("#!/bin/sh\necho \"$@\" >> {log:?}\nexec {next} \"$@\"\n"));
    }
    shell(&project, "chmod +x wrapper my-cc");
    let linker = "target.'cfg(unix)'.linker = \"./my-cc\"";
    project.write(".cargo/config.toml", format!("build.rustflags = \"--cfg mine\"\n{linker}"));
    let mut scan = project.command(&format!("{SCAN} --cell target-cpu=native"));
    finish(scan.env("RUSTC_WRAPPER", project.path("wrapper"))).exits(0);
    assert_healthy(&project.result());
    assert_row(&project.result(), "release,target-cpu=native", "ok", "");
    assert!(read(&project, "wrapper.log").contains("--crate-name app"));
    assert!(read(&project, "my-cc.log").contains("/release/deps/app-"));
}

#[test]
fn cells_that_cannot_be_had_cost_only_their_own_rows() {
    let project = Project::with_main(&format!(
        "#[cfg(panic = \"abort\")] compile_error!(\"needs to unwind\");
        assert!(cfg!(mine)); {HEALTHY}"
    ));
    let cells = "--cell codegen-units=1 --cell target-cpu=no-such --cell panic=abort";
    let mut scan = project.command(&format!("{SCAN} {cells}"));
    finish(scan.env("RUSTFLAGS", "--cfg mine -C codegen-units=3")).says("needs to unwind");
    let result = project.result();
    assert_row(&result, "dev", "ok", "");
    assert_row(&result, "release,codegen-units=1", "skipped", "your rustflags set codegen-units=3");
    assert_row(&result, "release,target-cpu=no-such", "skipped", "knows no CPU");
    assert_row(&result, "release,panic=abort", "build-failed", "needs to unwind");
    let log = row(&result, "release,panic=abort")["log"].as_str().unwrap();
    let log = read(&project, &format!("target/flagmatrix/report/{log}"));
    let folder = project.path("").file_name().unwrap().display().to_string();
    assert!(log.contains("src/main.rs") && !log.contains(&folder), "{log}");
}

#[test]
fn the_toolchain_file_chooses_the_compiler() {
    let project = Project::with_main(&format!(
        "assert!(env!(\"RUSTUP_TOOLCHAIN\").ends_with(\"pinned\")); {HEALTHY}"
    ));
    if std::env::var_os("RUSTUP_TOOLCHAIN").is_none() {
        return eprintln!("skipped: only rustup reads rust-toolchain.toml");
    }
    shell(&project, "mkdir pinned; ln -s \"$(rustc --print sysroot)\"/* pinned");
    project.write("rust-toolchain.toml", format!("toolchain.path = {:?}", project.path("pinned")));
    finish(project.command(SCAN).env_remove("RUSTUP_TOOLCHAIN").env_remove("CARGO")).exits(0);
    assert_healthy(&project.result());
}

#[test]
fn the_size_is_that_of_a_plain_build() {
    for profile in ["", "[profile.release]\nstrip = true"] {
        let project = Project::with_main(HEALTHY);
        project.manifest(profile);
        shell(&project, "cargo build --release");
        scan_is_healthy(&project, "");
        let plain = project.path("target/release/app").metadata().unwrap().len() as f64;
        let reported = row(&project.result(), "release")["size"].as_f64().unwrap();
        assert!((reported / plain - 1.0).abs() < 0.01, "{reported} against {plain}");
    }
}
