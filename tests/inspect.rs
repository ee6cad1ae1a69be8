//! Sampling and explaining real programs. Each side's total time is given, so that the results do
//! not depend on how busy the machine is.

use flagmatrix::inspect::{CpuTime, Program, Sources, explain, running_code, sampling_allowed};
use flagmatrix::model::{CodeLine, Explanation, Seconds, Unavailable};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use tempfile::TempDir;

const RUSTC: &str = "rustc mixer.rs --edition=2021 -Cdebuginfo=line-tables-only";
const CC: &str = "cc waves.c -O1 -pthread -lm";

fn sources() -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/patterns/programs");
    Sources {
        packages: vec![("unused".into(), root.join("unused")), ("demo".into(), root.clone())],
        root,
    }
}

/// Where sampling is refused there is nothing to test but the refusal.
fn can_sample() -> bool {
    let Err(why) = sampling_allowed() else { return true };
    let explanation = with_program(Path::new("none"), 1.0, |p| explain(p, p, &sources()));
    assert_eq!(explanation, Explanation { missing: vec![why], ..Explanation::default() });
    false
}

fn build(directory: &TempDir, name: &str, compiler: &str, flags: &str) -> PathBuf {
    let binary = directory.path().join(name);
    let mut words = compiler.split(' ').chain(flags.split_whitespace());
    let mut command = Command::new(words.next().unwrap());
    command.args(words).arg("-o").arg(&binary).current_dir(sources().root);
    assert!(command.status().unwrap().success());
    binary
}

fn with_program<T>(binary: &Path, seconds: f64, use_it: impl FnOnce(&Program) -> T) -> T {
    let run = || {
        assert!(Command::new(binary).status().unwrap().success());
        Ok(CpuTime { user: Seconds(1.0), system: Seconds(0.0) })
    };
    use_it(&Program { binary, time: Some(Seconds(seconds)), prepare: &|| Ok(()), run: &run })
}

fn explain_flags(compiler: &str, slow: &str, fast: &str) -> Explanation {
    let directory = TempDir::new().unwrap();
    let (slow, fast) =
        (build(&directory, "slow", compiler, slow), build(&directory, "fast", compiler, fast));
    with_program(&slow, 1.0, |slow| {
        with_program(&fast, 0.1, |fast| explain(slow, fast, &sources()))
    })
}

#[test]
fn library_time_on_a_thread_of_a_child_is_charged_to_its_caller() {
    if !can_sample() {
        return;
    }
    let explanation = explain_flags(CC, "-g -DEXACT", "-g");
    let first = &explanation.functions[0];
    assert_eq!(first.name, "wave");
    assert_eq!((&*first.charged[0].name, &*first.charged[0].library), ("pow", "libm"));
    assert_eq!(first.location.as_ref().map(|at| (&*at.file, at.line)), Some(("waves.c", 12)));
    assert_eq!(explanation.modules[0].name, "libm");
    assert_eq!(explanation.hints[0].id, "library-calls");
    let total: f64 = explanation.functions.iter().map(|function| function.slow.0).sum();
    assert!((0.9..1.001).contains(&total), "{total}");
    let quotes_source = |line: &CodeLine| matches!(line, CodeLine::Source { text: Some(text), .. } if text == "sink = pow(i, 1.37);");
    assert!(explanation.code.as_ref().unwrap().slow.iter().any(quotes_source));
    assert!(!format!("{explanation:?}").contains(env!("CARGO_MANIFEST_DIR")));
}

#[test]
fn a_stripped_binary_still_has_code_and_says_what_is_missing() {
    if !can_sample() {
        return;
    }
    let explanation = explain_flags(CC, "-s -DEXACT", "-s");
    assert_eq!(explanation.functions[0].name, "[executable]");
    assert_eq!(explanation.functions[0].charged[0].name, "pow");
    assert!(explanation.code.is_some());
    assert!(explanation.missing[0].reason.contains("no symbols"));
}

#[test]
fn a_function_that_one_build_inlines_counts_towards_its_caller() {
    if !can_sample() {
        return;
    }
    let explanation = explain_flags(RUSTC, "-Copt-level=0 -Cdebug-assertions=no", "-O");
    assert_eq!(explanation.functions[0].name, "mixer::checksum");
    assert!(explanation.functions.iter().all(|function| function.name != "mixer::mix"));
    assert!(explanation.functions[0].fast.0 > 0.05);
}

#[test]
fn the_work_of_a_debug_assertion_is_named() {
    if !can_sample() {
        return;
    }
    let explanation = explain_flags(RUSTC, "-O -Cdebug-assertions=yes", "-O");
    assert_eq!(explanation.functions[0].name, "mixer::all_small");
    assert_eq!(explanation.hints[0].id, "one-build-only");
    assert!(explanation.hints[0].evidence[0].starts_with("mixer.rs:18: debug_assert!"));
}

#[test]
fn running_code_finds_the_package_and_tells_c_from_rust() {
    if !can_sample() {
        return;
    }
    let directory = TempDir::new().unwrap();
    let mut linked = sources();
    linked.packages[1].1 = directory.path().join("link");
    let mut link = Command::new("ln");
    assert!(link.arg("-s").args([&linked.root, &linked.packages[1].1]).status().unwrap().success());
    let running =
        |binary: PathBuf| with_program(&binary, 1.0, |p| running_code(p, &linked).unwrap());

    let rust = running(build(&directory, "rust", RUSTC, "-O -Cdebug-assertions=yes"));
    let (packages, _) = rust.stacks.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert_eq!(*packages, [1].into());
    assert!(rust.native < 0.05, "{rust:?}");
    assert!(running(build(&directory, "c", CC, "-O0")).native > 0.2);
}

#[test]
fn a_failed_run_stops_the_sampling_at_once() {
    if !can_sample() {
        return;
    }
    let interrupted = Unavailable { reason: "interrupted".into(), remedy: String::new() };
    let runs = AtomicU32::new(0);
    let run = || {
        runs.fetch_add(1, Ordering::Relaxed);
        Err(interrupted.clone())
    };
    let program = Program { binary: Path::new("none"), time: None, prepare: &|| Ok(()), run: &run };
    assert_eq!(explain(&program, &program, &sources()).missing, std::slice::from_ref(&interrupted));
    assert_eq!(runs.into_inner(), 1);
}

#[test]
fn assembly_with_only_a_label_is_a_function() {
    if !can_sample() {
        return;
    }
    let explanation = explain_flags("cc label.c -g", "-O0", "-O1");
    assert_eq!(explanation.functions[0].name, "count_down");
    assert_eq!(explanation.missing, []);
}

#[test]
fn a_function_is_in_one_package_though_only_one_build_has_its_lines() {
    if !can_sample() {
        return;
    }
    let modules = explain_flags(CC, "-g", "").modules;
    let own = modules.iter().find(|module| module.name == "demo").unwrap();
    assert!(own.fast.0 > 0.01, "{modules:?}");
}
