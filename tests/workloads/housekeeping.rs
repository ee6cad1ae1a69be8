//! `init`, `doctor`, `clean` and `completions`.

use crate::support::Project;

#[test]
fn init_writes_a_file_that_scan_reads_and_never_replaces_one() {
    let project = Project::with_main("");
    project.write("benches/speed.rs", "").write("examples/demo.rs", "fn main() {}");
    project.run("init").exits(0);
    project.run("scan --dry-run").exits(0).says("workloads: 2").says("speed:");
    project.run("init").exits(2).says("exists already");
}

#[test]
fn doctor_reports_each_check() {
    let run = Project::empty().run("doctor");
    run.exits(0).says("ok toolchain:").says("sampling:").says("disk:").says("noise:");
}

#[test]
#[cfg(unix)]
fn clean_leaves_what_others_made() {
    let project = Project::empty();
    project.write("target/release/app", "");
    project.run(r"scan --run 'echo took 5 ms' --cell a --self-timed '\d+'");
    assert!(project.path("target/flagmatrix/report/result.json").exists());
    project.run("clean").exits(0).says("removed");
    assert!(!project.path("target/flagmatrix").exists());
    assert!(project.path("target/release/app").exists());
    project.run("clean").exits(0).says("no builds");
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        Project::empty().run(&format!("completions {shell}")).exits(0).says("self-timed");
    }
}
