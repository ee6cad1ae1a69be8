//! What `compare` blames on a change, and what it does not.

use crate::repository::{Repository, digest, taking};
use crate::support::{Project, Run, findings, row};
use serde_json::json;

/// The planted effects are far larger, and a wide threshold is decided soon on a busy machine.
const COMPARE: &str = "compare --no-explain --threshold 50 --base";

#[test]
fn an_inversion_is_new_then_already_there_then_fixed() {
    let project = Project::with_main(&taking(15, 15));
    project.commit();
    let compare = format!("{COMPARE} HEAD --cell dev");

    project.main(&taking(90, 15)).run(&compare).exits(1);
    let result = project.result();
    assert_eq!(digest(&result), ["inversion release new fails", "regression release new fails"]);
    let inversion = findings(&result).iter().find(|found| found["kind"] == "inversion").unwrap();
    assert_eq!(inversion["cause"]["settings"], json!(["debug-assertions"]));

    project.commit();
    project.main(&taking(91, 15)).run(&compare).exits(0);
    assert_eq!(digest(&project.result()), ["inversion release old passes"]);

    project.main(&taking(15, 15)).run(&compare).exits(0).says("fixed");
    let result = project.result();
    assert_eq!(digest(&result), [""; 0]);
    assert_eq!(result["fixed"][0]["kind"], "inversion");
    assert_eq!(row(&result, "release")["versus_base"]["verdict"], "faster");
}

#[test]
fn a_regression_in_one_cell_fails_only_if_that_cell_matters() {
    let project = Project::with_main(&taking(15, 16));
    project.write("preset.toml", "cells = [\"dev\"]\n").commit();
    project.main(&taking(15, 90));

    project.run(&format!("{COMPARE} HEAD --cell dev")).exits(1);
    let result = project.result();
    assert_eq!(digest(&result), ["regression dev new fails"]);
    assert_eq!(findings(&result)[0]["fast"], "dev");
    assert_eq!(row(&result, "release")["versus_base"]["verdict"], "same");

    project.write("flagmatrix.toml", "matrix = \"quick\"\n");
    project.run(&format!("{COMPARE} HEAD")).exits(0);
    assert!(digest(&project.result()).contains(&"regression dev new passes".into()));
}

#[test]
fn each_comparison_gets_the_binary_of_its_own_base() {
    let project = Project::with_main("work(15);");
    let fast = project.commit();
    let slow = project.main("work(90);").commit();
    let against = |base: &str| project.run(&format!("{COMPARE} {base} --cell release"));

    against(&fast).exits(1);
    against(&slow).exits(0).says("so it was not timed");
    against(&fast).exits(1);
    assert_eq!(project.result()["base"]["commit"], fast);
}

#[test]
fn a_change_of_the_profile_is_a_change() {
    let project = Project::with_main(&taking(15, 90));
    project.commit();
    project.manifest("[profile.release]\ndebug-assertions = true");
    project.run(&format!("{COMPARE} HEAD --cell release")).exits(1);
    assert_eq!(digest(&project.result()), ["regression release new fails"]);
}

#[test]
fn cargo_configuration_belongs_to_its_revision_unless_it_lies_above_the_repository() {
    let project = Project::with_main("work(if cfg!(slow) || !cfg!(above) { 90 } else { 15 });");
    let flag = |name| format!("[build]\nrustflags = [\"--cfg\", \"{name}\"]\n");
    for file in ["Cargo.toml", "src/main.rs"] {
        project.write(format!("above/repo/{file}"), std::fs::read(project.path(file)).unwrap());
    }
    project.write("above/.cargo/config.toml", flag("above")).commit_in("above/repo");
    let compare = || {
        let mut command = project.command(&format!("{COMPARE} HEAD above/repo --cell release"));
        Run::from(command.env("XDG_CACHE_HOME", project.path("cache")).output().unwrap())
    };

    project.write("above/repo/.cargo/config.toml", flag("slow"));
    compare().exits(1);
    project.commit_in("above/repo");
    compare().exits(0).says("so it was not timed");
}

#[test]
fn other_output_is_only_noted() {
    let project = Project::with_main("work(15); println!(\"one\");");
    project.commit();
    project.main("work(15); println!(\"two\");");
    project.run(&format!("{COMPARE} HEAD --cell release")).exits(0);
    let result = project.result();
    assert_eq!(digest(&result), [""; 0]);
    assert!(result["notes"].to_string().contains("stdout"), "{}", result["notes"]);
}

#[test]
fn behaviour_that_depends_on_the_cell_fails_only_when_new() {
    let telling = |time| format!("work({time}); println!(\"{{}}\", cfg!(debug_assertions));");
    let project = Project::with_main("work(15);");
    project.commit();
    let compare = format!("{COMPARE} HEAD --cell dev");

    project.main(&telling(15)).run(&compare).exits(1);
    assert_eq!(digest(&project.result()), ["behaviour - new fails"]);
    project.commit();
    project.main(&telling(16)).run(&compare).exits(0);
    assert_eq!(digest(&project.result()), ["behaviour - old passes"]);
}

#[test]
fn a_base_without_the_workload_passes_and_a_broken_one_does_not() {
    let project = Project::with_main("not rust");
    project.commit();
    project.main("work(15);");
    let compare = format!("{COMPARE} HEAD --cell release");
    project.run(&compare).exits(3).says("the base does not build");

    let added = std::fs::read(project.path("src/main.rs")).unwrap();
    project.write("src/bin/added.rs", added);
    project.run(&format!("{compare} --bin added")).exits(0).says("The base has no `added`");

    project.write("Cargo.toml", "not toml").commit();
    project.manifest("").run(&format!("{compare} --bin app")).exits(3).says("base does not build");
}
