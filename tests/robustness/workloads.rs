//! Workloads that misbehave.

use crate::background::assert_no_survivors;
use crate::support::{Project, findings, row};
use crate::*;

/// Runs its first argument as a script in release, and its second in dev.
fn scripted() -> Project {
    Project::with_main(&format!(
        r#"use std::os::unix::process::CommandExt;
        {HEALTHY}
        let script = std::env::args().nth(1 + cfg!(debug_assertions) as usize).unwrap();
        std::process::Command::new("sh").args(["-c", &script]).exec();"#
    ))
}

#[test]
fn a_cell_that_never_ends_times_out_and_leaves_nothing_behind() {
    let project = scripted();
    let deaf = "trap '' TERM; sleep 600 & echo $$ $! >> pids; wait";
    for script in [deaf, "echo $$ >> pids; exec yes"] {
        project.run(&format!("{SCAN} --timeout 2s -- true \"{script}\"")).says("--timeout");
        assert_row(&project.result(), "dev", "timed-out", "still running");
        assert_row(&project.result(), "release", "ok", "");
        assert_no_survivors(&project);
    }
}

#[test]
fn a_crash_is_a_finding_in_a_cell_and_an_error_in_the_baseline() {
    let project = scripted();
    let crash = "'echo last words >&2; kill -s ABRT $$'";
    project.run(&format!("{SCAN} -- true {crash}")).exits(1);
    let result = project.result();
    assert_row(&result, "dev", "run-failed", "last words");
    assert_row(&result, "release", "ok", "");
    assert_eq!(findings(&result)[0]["kind"], "behaviour");
    let log = format!("target/flagmatrix/report/{}", row(&result, "dev")["log"].as_str().unwrap());
    assert!(read(&project, &log).contains("last words"));

    project.run(&format!("{SCAN} -- {crash} true")).exits(3).says("does not run in `release`");
}

#[test]
fn a_failure_in_one_run_of_ten_is_not_blamed_on_a_flag() {
    let project = scripted();
    let flaky = "'echo >> runs; test $(($(wc -l < runs) % 10)) != 0'";
    // The count decides whether the warm-up or a timed run meets the failure.
    for runs_so_far in [8, 6] {
        project.write("runs", "\n".repeat(runs_so_far));
        let run = project.run(&format!("{SCAN} --prepare true -- {flaky} {flaky}"));
        assert!([0, 3].contains(&run.code), "{}{}", run.stdout, run.stderr);
        assert!(findings(&project.result()).is_empty(), "{}", run.stdout);
    }
}

#[test]
fn children_are_ended_and_stdin_is_not_waited_for() {
    let project = scripted();
    let escapes = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let script =
        format!("'cat; sleep 600 & echo $! >> pids; {escapes} sleep 600 & echo $! >> pids'");
    let mut command = project.command(&format!("{SCAN} -- {script} {script}"));
    let (silent_stdin, _held_open) = std::io::pipe().unwrap();
    finish(command.stdin(silent_stdin)).exits(0);
    assert_healthy(&project.result());
    assert_no_survivors(&project);
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_in_its_own_session_ends_when_flagmatrix_is_killed() {
    let project = scripted();
    project.write("child.sh", "echo $$ $PPID >> pids; echo yes > began; exec sleep 600");
    let line = format!("{SCAN} -- 'setsid sh child.sh & wait' true");
    crate::background::Background::start(&project, &line, "log")
        .wait_for("began", "yes")
        .signal("KILL")
        .finish();
    assert_no_survivors(&project);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_instruction_that_the_cpu_lacks_is_no_behaviour_finding() {
    let project = Project::with_main(&format!(
        r#"if cfg!(target_feature = "avx512f") {{ unsafe {{ std::arch::asm!("ud2") }} }} {HEALTHY}"#
    ));
    scan_is_healthy(&project, "--cell target-cpu=x86-64-v4");
    assert_row(&project.result(), "release,target-cpu=x86-64-v4", "skipped", "can't run here");
}
