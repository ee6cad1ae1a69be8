//! Signals, rival scans, edits and full disks.

use crate::background::{Background, assert_no_survivors};
use crate::support::Project;
use crate::*;
use std::fs;

/// While the file `hold-STEP` exists, that step stops there and is deaf to SIGTERM. The steps are
/// `build-release`, `build-debug` and `timing`.
fn holdable() -> Project {
    let project = Project::empty();
    let hold = |step| {
        format!(r#"std::process::Command::new("sh").args(["hold.sh", {step}]).status().unwrap();"#)
    };
    let build = hold(r#"&format!("build-{}", std::env::var("PROFILE").unwrap())"#);
    let script = r#"trap '' TERM
        echo "$1" >> steps
        # The first runs are the warm-up.
        test "$1" = timing && test "$(grep -c timing steps)" -lt 6 && exit
        test -e "hold-$1" || exit 0
        echo $$ $PPID >> pids
        echo "$1" >> held
        while test -e "hold-$1"; do sleep 0.05; done"#;
    project.manifest("").main(&format!("{HEALTHY}{}", hold(r#""timing""#)));
    // With a lock file the build script runs in the project itself, not in a mirror.
    shell(&project, "cargo generate-lockfile");
    project.write("hold.sh", script).write(
        "build.rs",
        format!(r#"fn main() {{ println!("cargo:rerun-if-changed=build.rs"); {build} }}"#),
    );
    project
}

fn held_at<'a>(project: &'a Project, step: &str) -> Background<'a> {
    project.write("steps", "").write("held", "").write(format!("hold-{step}"), "");
    let mut scan = Background::start(project, &format!("{SCAN} --timeout 10m"), "log");
    scan.wait_for("held", step);
    scan
}

fn release(project: &Project, step: &str) {
    fs::remove_file(project.path(format!("hold-{step}"))).unwrap();
}

#[test]
fn a_signal_in_any_step_leaves_a_partial_result() {
    let project = holdable();
    let cases =
        [("build-release", "INT"), ("build-debug", "TERM"), ("timing", "INT"), ("timing", "TERM")];
    for (step, signal) in cases {
        let _ = fs::remove_dir_all(project.path("target/flagmatrix/report"));
        held_at(&project, step).signal(signal).finish().exits(130);
        assert_no_survivors(&project);
        release(&project, step);
        let result = project.result();
        assert_eq!(result["complete"], false, "{step}");
        assert!(support::findings(&result).is_empty(), "{result:#}");
        project.run("report target/flagmatrix/report/result.json --out again").says("partial");
    }
}

#[test]
fn after_a_kill_the_next_scan_is_right_and_reuses_the_builds() {
    let project = holdable();
    for step in ["build-debug", "timing"] {
        held_at(&project, step).wait_for("log", "finished release").signal("KILL").finish();
        assert_no_survivors(&project);
        release(&project, step);
        assert!(step != "timing" || !read(&project, "steps").contains("build-release"));
    }
    project.write("steps", "");
    scan_is_healthy(&project, "");
    assert!(!read(&project, "steps").contains("build"));
}

#[test]
fn a_second_scan_waits_for_the_first() {
    let project = holdable();
    let mut first = held_at(&project, "timing");
    let mut impatient = Background::start(&project, SCAN, "impatient");
    impatient.wait_for("impatient", "waiting for another scan").signal("INT").finish().exits(130);
    let mut second = Background::start(&project, SCAN, "second");
    second.wait_for("second", "waiting for another scan");
    release(&project, "timing");
    first.finish().exits(0);
    second.finish().exits(0);
    assert_healthy(&project.result());
}

#[test]
fn an_edit_during_the_builds_never_sets_two_programs_side_by_side() {
    let project = holdable();
    let mut scan = held_at(&project, "build-debug");
    scan.wait_for("log", "finished release");
    project.main(&format!("{HEALTHY} println!(\"edited\");"));
    release(&project, "build-debug");
    // Which of the two it is depends on whether both cells were built in one wave.
    let run = scan.finish();
    if run.code == 0 {
        assert_healthy(&project.result());
    } else {
        run.exits(3).says("main.rs changed during the scan");
    }
}

#[test]
fn an_edit_to_any_input_of_the_build_ends_the_scan_before_the_search_for_a_cause() {
    let project = holdable();
    let inverted = read(&project, "src/main.rs").replace("if cfg!", "if !cfg!");
    let script = r#"mod part; fn main() { println!("cargo:rerun-if-changed=native"); }"#;
    project.write("app/Cargo.toml", read(&project, "Cargo.toml").replace("[workspace]", ""));
    project.write("app/src/main.rs", inverted).write("app/native/code.c", "");
    project.write("app/build.rs", script).write("app/part.rs", "");
    project.write("Cargo.toml", "[workspace]\nmembers = ['app']\nresolver = '2'");

    let inputs =
        "Cargo.toml app/Cargo.toml app/part.rs app/native/code.c .cargo/config.toml Cargo.lock";
    for file in inputs.split(' ') {
        let mut scan = held_at(&project, "timing");
        project.write(file, read(&project, file) + "\n");
        release(&project, "timing");
        scan.finish().exits(3).says(&format!("./{file} changed during the scan"));
        assert_eq!(project.result()["complete"], false);
    }
}

#[test]
fn a_build_that_the_budget_cuts_short_is_not_called_finished() {
    let project = holdable();
    let run = project.write("hold-build-release", "").run(&format!("{SCAN} --budget 1s"));
    run.exits(3).says("no time left for release").says("the budget ran out");
}

#[test]
fn an_unwritable_out_is_found_before_the_builds() {
    let project = Project::with_main(HEALTHY);
    project.run(&format!("{SCAN} --out Cargo.toml/out")).exits(2).says("--out");
    assert!(!project.path("target/flagmatrix/cells").exists());
}

#[test]
fn a_full_disk_is_not_taken_for_a_cell_that_does_not_build() {
    let project = Project::with_main(HEALTHY);
    let full = "fn main() { if std::env::var(\"PROFILE\").unwrap() == \"debug\" {
        panic!(\"{}\", std::io::Error::from_raw_os_error(28)) } }";
    project.write("build.rs", full).run(SCAN).exits(3).says("the disk is full");
}
