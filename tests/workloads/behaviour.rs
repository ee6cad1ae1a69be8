//! Builds that compute something else, or nothing.

use crate::support::{Project, findings, row};
use serde_json::json;

#[test]
fn other_output_and_a_panic_are_traced_to_their_settings() {
    let project = Project::with_main(
        r#"work(25);
        println!("pid {}", std::process::id());
        let sum = std::hint::black_box(200u8) + 100;
        println!("checked {}", cfg!(debug_assertions));"#,
    );
    let cells = "--cell opt-level=1,overflow-checks=true --cell debug-assertions=true";
    project.run(&format!("scan {cells}")).exits(1).says("attempt to add with overflow");
    let result = project.result();
    let caused_by = |key| {
        let is_it = |finding: &&serde_json::Value| finding["cause"]["settings"] == json!([key]);
        findings(&result).iter().find(is_it).unwrap_or_else(|| panic!("{key}: {result:#}"))
    };
    assert_eq!(caused_by("overflow-checks")["kind"], "behaviour");
    assert_eq!(caused_by("debug-assertions")["difference"]["what"], "line 2 of stdout");
    assert!(row(&result, "release,debug-assertions=true")["ratio"].is_null());
}

#[test]
fn work_that_one_build_leaves_out_has_vanished() {
    let project = Project::with_main(
        r#"let nanoseconds = if cfg!(debug_assertions) { 90_000_000 } else { 20 };
        println!("took {nanoseconds} ns");"#,
    );
    project.run(r"scan --cell dev --self-timed 'took (\d+)'").says("black_box");
    let result = project.result();
    assert_eq!(findings(&result)[0]["kind"], "vanished");
    assert_eq!(findings(&result)[0]["cause"]["settings"], json!(["debug-assertions"]));
}

#[test]
fn start_up_alone_is_no_clean_bill() {
    Project::with_main("").run("scan --cell dev").exits(3).says("start-up");
}
