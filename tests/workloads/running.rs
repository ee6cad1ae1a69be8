//! The options that say how a workload runs. Shell scripts stand in for builds, to save time.

use crate::support::{Project, Run, findings, row};

/// The cell `release` passes 4 to the script, and `debug` passes 1.
fn scan(project: &Project, script: &str, options: &str) -> Run {
    project.write("work.sh", script).run(&format!(
        "scan --run 'sh {{src}}/work.sh {{flags}}' --cell release:4 --cell debug:1 --no-explain {options}"
    ))
}

const STEADY: &str = r"--self-timed 'took (\d+)'";

#[test]
fn the_programs_own_figure_is_compared() {
    let project = Project::empty();
    scan(&project, "echo took ${1}00 ticks", STEADY).exits(1).says("ticks");
    let ratio = findings(&project.result())[0]["ratio"].as_f64().unwrap();
    assert!((ratio - 4.0).abs() < 1e-6, "{ratio}");
    scan(&project, "echo done", STEADY).exits(3).says("no match");
}

#[test]
fn input_directory_variables_and_exit_codes_reach_each_run() {
    let project = Project::empty();
    project.write("input", "fed\n").write("sub dir/marker", "");
    let script = r#"read line; [ "$line $MODE $2" = "fed a b x y" -a -e marker ] || exit 9
        echo took 100 ms; exit 4"#;
    let options = format!("{STEADY} --stdin input --cwd 'sub dir' --env 'MODE=a b'");
    scan(&project, script, &format!("{options} -- 'x y'")).exits(3).says("--exit-code");
    scan(&project, script, &format!("{options} --exit-code 4 -- 'x y'")).exits(0);
    assert_eq!(row(&project.result(), "debug:1")["verdict"], "same");
    scan(&project, script, "--stdin absent").exits(2).says("absent");
    scan(&project, script, "--cwd absent").exits(2).says("absent");
}

#[test]
fn a_workload_that_uses_up_its_input_needs_prepare() {
    let project = Project::empty();
    let options = format!("{STEADY} -- input");
    let removes = "rm $2 && echo took 100 ms";
    project.write("input", "1");
    scan(&project, removes, &options).exits(3).says("removed").says("--prepare");
    scan(&project, removes, &format!("--prepare 'touch input' {options}")).exits(0);
    scan(&project, removes, &format!("--prepare false {options}"))
        .exits(3)
        .says("`--prepare` failed");
}

#[test]
#[cfg(target_os = "linux")]
fn editing_an_input_is_told_from_rewriting_an_output() {
    let project = Project::empty();
    let options = format!("{STEADY} -- file");
    project.write("file", "1\n");
    let edits = "read n < $2; echo 1$n > $2; echo took 100 ms";
    scan(&project, edits, &options).exits(3).says("changed").says("--prepare");
    scan(&project, "echo $$ > $2; echo took 100 ms", &options).exits(0);
}

#[test]
fn varying_output_is_no_finding() {
    let project = Project::empty();
    scan(&project, "echo pid $$; echo finished in ${1}0ms; echo took 100 ms", STEADY).exits(0);
    assert!(findings(&project.result()).is_empty());
}

#[test]
fn a_difference_is_found_deep_inside_output_too_large_to_keep() {
    let project = Project::empty();
    let script = "line=$(printf %04000d 0)
        yes $line | head -n 2200; echo $1; yes $line | head -n 100";
    scan(&project, script, "").exits(1).says("stdout after line");
}

#[test]
fn a_run_that_hangs_is_ended() {
    let project = Project::empty();
    scan(&project, "sleep 600", "--timeout 200ms").exits(3).says("`--timeout` raises the limit");
}

#[test]
fn an_accepted_finding_fails_nothing() {
    let project = Project::empty();
    let accept = |cell| format!("[[accept]]\ncell = '{cell}'\nreason = 'known since May'");
    project.write("flagmatrix.toml", accept("release"));
    scan(&project, "echo took ${1}00 ms", STEADY).exits(0).says("known since May");
    project.write("flagmatrix.toml", accept("other"));
    scan(&project, "echo took ${1}00 ms", STEADY).exits(1);
}
