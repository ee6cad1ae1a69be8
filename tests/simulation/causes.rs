//! What the engine concludes from programs whose truth is known.

use crate::lab::{Build, Simulated, request};
use crate::noise::Noise;
use flagmatrix::analysis::policy::{Accepted, ExitStatus, exit_status};
use flagmatrix::model::*;
use flagmatrix::pipeline::Request;

const BOTH_CHECKS: &str = "overflow-checks=true,debug-assertions=true";
const CHECKS: [&str; 3] = ["overflow-checks=true", "debug-assertions=true", BOTH_CHECKS];

fn scan(request: &Request, program: &dyn Fn(&Build) -> f64) -> ScanResult {
    Simulated::new(request, Noise::HeavyTailed, program).scan(request)
}

fn factor(applies: bool, factor: f64) -> f64 {
    if applies { factor } else { 1.0 }
}

#[track_caller]
fn only(result: &ScanResult) -> &Finding {
    assert_eq!(result.findings.len(), 1, "{:#?}", result.findings);
    &result.findings[0]
}

#[test]
fn two_settings_that_matter_only_together_are_one_cause() {
    let program = |b: &Build| factor(b.has(CHECKS[0]) && b.has(CHECKS[1]), 0.2);
    for cells in [&CHECKS[..], &["dev"]] {
        let result = scan(&request(cells, 1), &program);
        assert_eq!(only(&result).cause.settings, ["overflow-checks", "debug-assertions"]);
        assert!(only(&result).fails && only(&result).cause.alternatives.is_empty());
    }
}

#[test]
fn two_settings_of_which_either_will_do_are_alternatives() {
    let program = |b: &Build| factor(b.has(CHECKS[0]) || b.has(CHECKS[1]), 0.25);
    for cells in [&CHECKS[..], &["dev"]] {
        let result = scan(&request(cells, 2), &program);
        assert_eq!(only(&result).cause.settings, ["overflow-checks"]);
        assert_eq!(only(&result).cause.alternatives, [["debug-assertions"]]);
    }
}

#[test]
fn a_cause_is_found_among_settings_that_pull_the_other_way() {
    let program = |b: &Build| factor(b.has(CHECKS[1]), 0.05) * factor(b.has("opt-level=0"), 5.0);
    assert_eq!(only(&scan(&request(&["dev"], 3), &program)).cause.settings, ["debug-assertions"]);
}

#[test]
fn one_cause_is_one_finding_however_many_cells_show_it() {
    let cells = ["opt-level=2", "opt-level=s", "opt-level=2,lto=fat", "lto=fat", "dev"];
    let result = scan(&request(&cells, 4), &|b| factor(b.has("opt-level=3"), 4.0));
    assert_eq!(only(&result).cause.settings, ["opt-level"]);
    assert_eq!(result.advice[0].best.as_ref().unwrap().cell, "release,opt-level=2");
}

#[test]
fn another_way_out_of_an_inversion_is_not_an_opportunity_of_its_own() {
    let request = request(&["opt-level=1", "opt-level=s,lto=thin"], 14);
    let result = scan(&request, &|b| factor(b.has("opt-level=3"), 3.0));
    assert_eq!(only(&result).kind, Kind::Inversion);
    assert_eq!(only(&result).also[0].cells, ["release", "release,opt-level=s,lto=thin"]);
}

#[test]
fn one_setting_from_the_baseline_is_not_buried_under_a_remote_pair() {
    let native = "target-cpu=native";
    let cells =
        [native, "opt-level=z", "opt-level=2,target-cpu=native", "opt-level=z,target-cpu=native"];
    let request = request(&cells, 15);
    let result = scan(&request, &|b| factor(b.has(native) && !b.has("opt-level=z"), 3.0));
    let first = &result.findings[0];
    assert_eq!(first.slow.as_deref(), Some("release,target-cpu=native"));
    assert_eq!(first.fast.as_deref(), Some("release"));
    assert_eq!(first.cause.settings, ["target-cpu"]);
}

#[test]
fn a_cell_is_judged_for_itself_though_another_has_its_machine_code() {
    for (twin, matters) in [("target-cpu=native", false), ("opt-level=2,lto=fat", true)] {
        let mut request = request(&[twin, "target-cpu=native,lto=fat,codegen-units=1"], 16);
        request.cells[1].matters = matters;
        let program = |b: &Build| factor(b.has("target-cpu=native") || b.has("lto=fat"), 3.0);
        let mut lab = Simulated::new(&request, Noise::Quiet, &program);
        lab.equal_times_are_twins = true;
        let result = lab.scan(&request);
        assert!(result.measurements[2].same_as.is_some());
        assert_eq!(only(&result).slow, Some(request.cells[2].cell.to_string()));
        assert!(only(&result).fails);
    }
}

#[test]
fn a_slow_cell_that_nobody_ships_fails_nothing() {
    let mut request = request(&["lto=fat"], 5);
    request.cells[1].matters = false;
    let result = scan(&request, &|b| factor(b.has("lto=fat"), 3.0));
    assert_eq!((only(&result).kind, only(&result).fails), (Kind::Inversion, false));
}

#[test]
fn what_only_a_screened_build_shows_is_no_finding() {
    let request = Request { screen: true, ..request(&["lto=fat"], 6) };
    let result = scan(&request, &|b| factor(b.fidelity == Fidelity::Screened, 3.0));
    assert_eq!(result.findings, []);
    assert_eq!(
        (result.measurements[1].verdict, result.measurements[1].screened),
        (Some(Verdict::Same), false)
    );
}

#[test]
fn a_cell_that_is_plainly_slow_as_expected_runs_once() {
    let result = scan(&request(&["dev"], 7), &|b| factor(b.has("opt-level=0"), 100.0));
    let dev = &result.measurements[1];
    assert_eq!((dev.verdict, dev.samples.len()), (Some(Verdict::Slower), 1));
}

#[test]
fn a_budget_bounds_the_scan_and_the_first_cells_come_first() {
    let cells = ["dev", "opt-level=2", "opt-level=s", "lto=thin", "lto=fat", "panic=abort"];
    let request = Request { budget: Some(Seconds(14.0)), ..request(&cells, 8) };
    let result = scan(&request, &|_| 1.0);
    assert!(!result.complete && result.spent.total <= Seconds(14.2));
    assert_eq!(
        (result.measurements[1].status, result.measurements[6].status),
        (Status::Ok, Status::Skipped)
    );
}

#[test]
fn an_inversion_that_hovers_at_the_threshold_fails_no_innocent_change() {
    for seed in 0..40 {
        let request = Request { mode: Mode::Compare, ..request(&["lto=fat"], seed) };
        let program = |b: &Build| {
            factor(b.has("lto=fat"), if b.revision == Revision::Head { 1.125 } else { 1.095 })
        };
        let result = Simulated::new(&request, Noise::Quiet, &program).scan(&request);
        assert!(result.findings.iter().all(|finding| !finding.fails), "seed {seed}");
    }
}

#[test]
fn advice_leaves_out_the_settings_that_do_nothing() {
    let result = scan(&request(&["dev"], 9), &|b| factor(b.has("opt-level=0"), 0.2));
    assert_eq!(result.advice[0].best.as_ref().unwrap().cell, "release,opt-level=0");
}

#[test]
fn a_debug_build_that_takes_no_time_is_an_inversion() {
    let result = scan(&request(&["dev"], 10), &|b| factor(b.has("opt-level=0"), 0.005));
    assert_eq!((only(&result).kind, only(&result).fails), (Kind::Inversion, true));
}

#[test]
fn an_opportunity_does_not_hide_an_inversion_of_a_cell_that_matters() {
    let request = request(&["lto=thin", "lto=thin,codegen-units=1"], 11);
    let result = scan(&request, &|b| factor(b.has("lto=thin") && !b.has("codegen-units=1"), 0.5));
    assert!(result.findings[0].fails);
    assert_eq!(result.findings[0].cause.settings, ["codegen-units"]);
}

#[test]
fn accepting_one_cell_does_not_accept_another_with_the_same_cause() {
    let mut request = request(&["lto=thin", "lto=fat"], 12);
    request.policy.accepted =
        vec![Accepted { cell: Some("release,lto=thin".into()), ..Accepted::default() }];
    let result = scan(&request, &|b| factor(!b.has("lto=false"), 3.0));
    assert_eq!(
        (result.findings[0].fails, result.findings[0].slow.as_deref()),
        (true, Some("release,lto=fat"))
    );
}

#[test]
fn no_budget_lets_a_threefold_inversion_pass() {
    for tenths in 30..150 {
        let budget = Some(Seconds(f64::from(tenths) / 10.0));
        let request = Request { budget, ..request(&["opt-level=2"], 13) };
        let result = scan(&request, &|b| factor(b.has("opt-level=3"), 3.0));
        assert_ne!(exit_status(&result), ExitStatus::Clean, "{budget:?}");
    }
}

#[test]
fn after_one_layout_finding_only_differences_that_may_fail_are_examined() {
    let cells = ["lto=fat", "codegen-units=1", "panic=abort"];
    let odds = |build: &Build| if cells.iter().any(|cell| build.has(cell)) { 0.7 } else { 0.3 };
    let passes_over = |matters: bool, seed: u64| {
        let mut request = request(&cells, seed);
        request.cells[1..].iter_mut().for_each(|planned| planned.matters = matters);
        let mut lab = Simulated::new(&request, Noise::Quiet, &|_| 1.0);
        (lab.placement, lab.odds) = (1.5, &odds);
        let result = lab.scan(&request);
        let has_slower_cell =
            result.measurements.iter().any(|row| row.verdict == Some(Verdict::Slower));
        has_slower_cell && result.notes.iter().any(|note| note.contains("not examined"))
    };
    assert!((0..20).any(|seed| passes_over(false, seed)));
    assert!(!(0..20).any(|seed| passes_over(true, seed)));
}
