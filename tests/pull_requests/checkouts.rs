//! How `compare` gets at the base, in repositories of many shapes.

use crate::repository::Repository;
use crate::support::{Project, WORK, row};
use std::fs;

const OPTIONS: &str = "--no-explain --threshold 50 --cell release";

fn package(name: &str, more: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{more}\n")
}

fn library(project: &Project, folder: &str, units: u32) {
    let name = folder.rsplit('/').next().unwrap();
    project.write(format!("{folder}/Cargo.toml"), package(name, ""));
    project.write(format!("{folder}/src/lib.rs"), format!("pub fn units() -> u64 {{ {units} }}\n"));
}

#[test]
fn unchanged_code_is_not_timed_and_the_repository_is_left_alone() {
    let body = "work(15);";
    let project = Project::with_main(body);
    project.commit();
    project.write("staged", "1").git("add staged");
    project.write("staged", "2").write("untracked", "3").main(&format!("{body} // A remark."));
    let state = || {
        let queries = ["status --porcelain", "diff", "for-each-ref", "worktree list", "reflog"];
        let answers = queries.map(|query| project.git(&format!("--no-optional-locks {query}")));
        (answers, fs::read(project.path(".git/index")).unwrap())
    };
    let before = state();

    project.run("compare --base main --cell dev").exits(0).says("so it was not timed");
    assert_eq!(row(&project.result(), "release")["samples"], serde_json::json!([]));
    assert_eq!(row(&project.result(), "dev")["versus_base"]["identical"], true);
    assert_eq!(state(), before);
}

#[test]
fn a_crate_in_a_subfolder_takes_path_dependencies_from_its_own_revision() {
    let project = Project::empty();
    library(&project, "outside", 5);
    library(&project, "repo/inside", 10);
    let dependencies = "[dependencies]\ninside.path = \"../../inside\"\n\
                        outside.path = \"../../../outside\"";
    project.write("repo/crates/app/Cargo.toml", package("app", dependencies));
    let main = format!("{WORK}fn main() {{ work(inside::units() + outside::units()) }}");
    project.write("repo/crates/app/src/main.rs", main).commit_in("repo");
    let compare = format!("compare repo/crates/app --base HEAD {OPTIONS}");

    project.run(&compare).exits(0).says("so it was not timed");
    library(&project, "repo/inside", 90);
    project.run(&compare).exits(1).says("regression");
}

#[test]
fn a_submodule_is_taken_at_the_commit_that_the_base_names() {
    let (project, upstream) = (Project::with_main("work(part::units());"), Project::empty());
    library(&upstream, "part", 15);
    upstream.commit_in("part");
    project.manifest("[dependencies]\npart.path = \"part\"").commit();
    project.git(&format!("submodule add '{}' part", upstream.path("part").display()));
    project.commit();
    library(&project, "part", 90);
    let newer = project.commit_in("part");

    project.run(&format!("compare --base HEAD {OPTIONS}")).exits(1).says("regression");
    assert_eq!(project.git("-C part rev-parse HEAD"), newer);
    assert_eq!(project.git("-C part status --porcelain"), "");
}

#[test]
fn a_dependency_is_built_once_for_both_sides() {
    let (project, upstream) = (Project::with_main("work(part::units());"), Project::empty());
    library(&upstream, "part", 15);
    let tally = upstream.path("tally");
    let script = format!(
        "fn main() {{ let old = std::fs::read_to_string({tally:?}).unwrap_or_default(); \
         std::fs::write({tally:?}, old + \"built \").unwrap(); }}"
    );
    upstream.write("part/build.rs", script).commit_in("part");
    let address = format!("file://{}", upstream.path("part").display());
    project.manifest(&format!("[dependencies]\npart.git = \"{address}\"")).commit();

    let mut compare = project.command(&format!("compare --base HEAD {OPTIONS}"));
    compare.env("CARGO_HOME", upstream.path("home")).env_remove("CARGO_NET_OFFLINE");
    crate::support::Run::from(compare.output().unwrap()).exits(0).says("so it was not timed");
    assert_eq!(fs::read_to_string(tally).unwrap(), "built ");
}

#[test]
fn the_base_is_apart_from_a_new_workspace_and_from_what_an_earlier_base_left() {
    let project = Project::with_main("work(15);");
    project.write("Cargo.toml", package("app", "")).commit();
    project.manifest("");
    let compare = format!("compare --base HEAD {OPTIONS}");
    project.run(&compare).exits(0);
    let entries = walkdir::WalkDir::new(project.path("target/flagmatrix/base")).into_iter();
    let manifest = entries.flatten().find(|entry| entry.file_name() == "Cargo.toml").unwrap();
    fs::write(manifest.path().with_file_name("Cargo.lock"), "stale").unwrap();
    project.run(&compare).exits(0).says("so it was not timed");
}

#[test]
fn a_base_that_is_not_there_says_what_to_fetch() {
    let project = Project::with_main("work(15);");
    project.run("compare --base HEAD").exits(2).says("not in a git repository");
    project.commit();
    project.commit();
    project.run("compare --base nowhere").exits(2).says("git knows no commit `nowhere`");
    project.git(&format!("clone --depth=1 'file://{}' shallow", project.path(".").display()));
    project.run("compare shallow --base HEAD^").exits(2).says("git fetch --deepen=1");
}
