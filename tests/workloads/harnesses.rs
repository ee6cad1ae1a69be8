//! The real criterion and divan. Each fixture is eight times as slow without debug assertions.

use crate::support::Project;
use serde_json::Value;

/// Only the fixture's own package differs between the cells, so the harness is compiled once.
fn scan(name: &str, filter: &str) -> (Project, Vec<Value>) {
    let project = Project::fixture(name);
    project.write("target/criterion/saved", "mine");
    let cell = format!("package.{name}.debug-assertions=true");
    let options = "--locked --exact --no-explain --fail-on none";
    project.run(&format!("scan --cell {cell} --filter '{filter}' {options}")).exits(0);
    let mut rows = project.result()["measurements"].as_array().unwrap().clone();
    rows.retain(|row| row["cell"] != "release");
    for row in &rows {
        assert_eq!(row["verdict"], "faster", "{row:#}");
    }
    (project, rows.iter().map(|row| row["workload"].clone()).collect())
}

#[test]
fn criterion_cases_are_filtered_and_saved_baselines_stay() {
    let (project, cases) = scan("criterion_bench", "short (");
    assert_eq!(cases, ["pauses/pause/short (1)"]);
    assert_eq!(std::fs::read_dir(project.path("target/criterion")).unwrap().count(), 1);
}

#[test]
fn each_argument_of_a_divan_case_is_a_workload() {
    let (_, cases) = scan("divan_bench", "short");
    assert_eq!(cases, ["pauses/pauses::short::1", "pauses/pauses::short::2"]);
}
