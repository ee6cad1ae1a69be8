//! Builds by the user's own command.

use crate::support::{Project, Run, findings, row};
use serde_json::json;
use std::process::Command;

/// It prints a made-up time, so that verdicts don't depend on the machine.
const PROGRAM: &str = r#"#include <stdio.h>
#ifndef COST
#define COST 100
#endif
#if defined(NEEDS) && !defined(GIVES)
#error this mix does not build
#endif
int main(void) { printf("took %d ms\n", COST); }
"#;
const TIMED: &str = r"--self-timed 'took (\d+)'";

#[test]
fn one_culprit_among_many_flags_is_found_in_few_builds_and_again() {
    let project = Project::empty();
    project.write("my dir/main file.c", PROGRAM);
    let harmless: String = (0..13).map(|n| format!("-DIDLE{n} ")).collect();
    let build = r#"--build 'echo >> builds; cc {flags} "main file.c" -o {out}'"#;
    let slow = format!("release:-DNEEDS {harmless} -D COST=400 -DGIVES");
    let line = format!("explain 'my dir' {build} {TIMED} --slow '{slow}' --fast debug: --out out");
    project.run(&format!("{line} --no-explain")).exits(1);
    let result = std::fs::read(project.path("out/result.json")).unwrap();
    let result = serde_json::from_slice(&result).unwrap();
    assert_eq!(findings(&result)[0]["cause"]["settings"], json!(["-D COST=400"]));
    let builds = std::fs::read(project.path("my dir/builds")).unwrap().len();
    assert!(builds < 16, "{builds} builds for 16 flags");

    let again = findings(&result)[0]["again"].as_str().unwrap();
    let again = again.replacen("flagmatrix", "\"$0\"", 1);
    let mut shell = Command::new("sh");
    shell.args(["-c", &again, env!("CARGO_BIN_EXE_flagmatrix")]).current_dir(project.path(""));
    Run::from(shell.output().unwrap()).exits(1).says("cause -D COST=400");
}

#[test]
fn make_passes_flags_whole_and_each_cell_keeps_its_own_library() {
    let project = Project::empty();
    project
        .write("cost.c", "#include <string.h>\nint cost(void) { return 100 * strlen(TEXT); }")
        .write("main.c", format!("int cost(void);\n#define COST cost()\n{PROGRAM}"))
        .write(
            "Makefile",
            "app:\n\tcc $(CFLAGS) -fPIC -shared cost.c -o libcost.so\n\tcc main.c -L. -lcost -o app",
        )
        .write(
            "flagmatrix.toml",
            r#"build = 'make -B CFLAGS="{flags}" && mv app {out}'
            cells = [{ name = "a", flags = ['-DTEXT="a"'] }, { name = "b", flags = ['-DTEXT="a  b"'] }]
            expect = [{ fast = "b", slow = "a" }]"#,
        );
    project.run(&format!("scan {TIMED} --no-explain")).exits(1);
    let ratio = findings(&project.result())[0]["ratio"].as_f64().unwrap();
    assert!((ratio - 4.0).abs() < 1e-6, "{ratio}");
}

#[test]
fn an_axis_fills_its_placeholder_wherever_the_cells_are_written() {
    let project = Project::empty();
    let dry_run = |options: &str| {
        project.run(&format!("scan --dry-run --build '{{cc}} {{flags}} a.c -o {{out}}' {options}"))
    };
    let cells = "cells: 2 r:-O2 cc=gcc (baseline) r+clang:-O2 cc=clang";
    dry_run("--cell r:-O2 --axis cc=gcc,clang").exits(0).says(cells);
    dry_run("--axis cc=gcc,clang").exits(0).says("cells: 2 base:cc=gcc (baseline)");
    project.write("flagmatrix.toml", "cells = ['r:-O2']");
    dry_run("--axis cc=gcc,clang").exits(0).says(cells);
    project.write("flagmatrix.toml", "cells = ['r:-O2']\naxes.cc = ['gcc', 'clang']");
    dry_run("").exits(0).says(cells);
    dry_run("--cell s:-Os").exits(0).says("s:-Os cc=gcc");
}

#[test]
fn cells_with_their_own_commands_share_a_table() {
    let project = Project::empty();
    project.write("main.c", PROGRAM).write(
        "flagmatrix.toml",
        "build = 'cc {flags} main.c -o {out}'\n\
         [[cells]]\nname = 'c'\n\
         [[cells]]\nname = 'shell'\nrun = 'echo took 700 ms'\n\
         [[cells]]\nname = 'broken'\nflags = '-DNEEDS'",
    );
    project.run(&format!("scan {TIMED}")).exits(0);
    let result = project.result();
    assert_eq!(row(&result, "shell")["verdict"], "slower");
    assert_eq!(row(&result, "broken:-DNEEDS")["status"], "build-failed");
}

#[test]
fn commands_that_could_not_work_are_refused() {
    let project = Project::empty();
    for (options, words) in [
        ("--build 'cc {flags} a.c' --cell a:-O2", "{out}"),
        ("--build 'cc a.c -o {out}' --cell a:-O2", "has no {flags}"),
        ("--build 'cc a.c -o {out}' --cell a --axis level=-O1,-O2", "has no {flags}"),
        ("--build 'cc {flags} a.c -o {out}'", "name the cells"),
        ("--build 'cc {flags} a.c -o {out}' --matrix quick", "is for cargo"),
        ("--run './a | wc' --cell a", "sh -c"),
    ] {
        project.run(&format!("scan --dry-run {options}")).exits(2).says(words);
    }
}
