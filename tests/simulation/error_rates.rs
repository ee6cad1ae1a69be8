//! The targets of `docs/method.md`. `--nocapture` prints the rates.

use crate::lab::{Build, Simulated, request};
use crate::noise::{NOISY, Noise, OVERLOADED};
use flagmatrix::model::{Kind, ScanResult, Verdict};

const SCANS: u64 = 250;
const SLOW: &str = "release,lto=fat";

#[derive(Default)]
struct Tally {
    scans: f64,
    with_finding: f64,
    inversions: f64,
    rows: f64,
    decided: f64,
    covered: f64,
}

impl Tally {
    fn add(&mut self, result: &ScanResult, truth: f64) {
        self.scans += 1.0;
        self.with_finding += f64::from(!result.findings.is_empty());
        self.inversions +=
            f64::from(result.findings.iter().any(|f| f.kind == Kind::Inversion && f.fails));
        for row in &result.measurements[1..] {
            let (truth, [low, high]) =
                (if row.cell == SLOW { truth } else { 1.0 }, row.interval.unwrap());
            self.rows += 1.0;
            self.decided += f64::from(row.verdict != Some(Verdict::Inconclusive));
            self.covered += f64::from(low <= truth && truth <= high);
        }
    }
}

/// Scans in which fat LTO takes `truth` times as long as the other cells.
fn scans(name: &str, noise: Noise, truth: f64, threshold: f64) -> Tally {
    let mut tally = Tally::default();
    // Every scan of an overloaded machine runs to the cap.
    for seed in 0..if name == "overloaded" { SCANS / 10 } else { SCANS } {
        let mut request = request(&["lto=fat", "opt-level=2", "panic=abort"], seed);
        request.threshold = threshold;
        let program = |build: &Build| if build.has("lto=fat") { truth } else { 1.0 };
        tally.add(&Simulated::new(&request, noise, &program).scan(&request), truth);
    }
    let (found, decided, covered) =
        (tally.with_finding / tally.scans, tally.decided / tally.rows, tally.covered / tally.rows);
    println!(
        "true {truth:.2} threshold {threshold:2} {name:17} found {found:.3} decided {decided:.3} covered {covered:.3}"
    );
    assert!(covered >= 0.93);
    tally
}

fn on_every_machine(truth: f64) -> Vec<Tally> {
    let machines = [("quiet", Noise::Quiet)].into_iter().chain(NOISY);
    let tallies: Vec<_> = machines.map(|(name, noise)| scans(name, noise, truth, 10.0)).collect();
    assert!(tallies.iter().all(|tally| tally.decided >= 0.9 * tally.rows));
    tallies
}

#[test]
fn on_an_overloaded_machine_verdicts_stay_open_rather_than_go_wrong() {
    let tally = scans("overloaded", OVERLOADED, 1.06, 10.0);
    assert!(tally.with_finding <= 0.01 * tally.scans);
}

#[test]
fn equal_cells_give_no_finding() {
    assert!(on_every_machine(1.0).iter().all(|tally| tally.with_finding <= 0.01 * tally.scans));
}

#[test]
fn a_difference_below_the_threshold_gives_no_finding() {
    assert!(on_every_machine(1.06).iter().all(|tally| tally.with_finding <= 0.01 * tally.scans));
}

#[test]
fn an_inversion_of_twenty_percent_is_found() {
    assert!(on_every_machine(1.2).iter().all(|tally| tally.inversions >= 0.95 * tally.scans));
}

#[test]
fn six_percent_is_found_with_a_threshold_of_three() {
    let tally = scans("quiet", Noise::Quiet, 1.06, 3.0);
    assert!(tally.inversions >= 0.9 * tally.scans);
}

#[test]
fn the_error_budget_holds_over_many_workloads_just_under_the_threshold() {
    let has_finding = |seed: &u64| {
        let mut request = request(&["lto=fat"], *seed);
        request.workloads = vec![request.workloads[0].clone(); 20];
        let program = |build: &Build| if build.has("lto=fat") { 1.099 } else { 1.0 };
        !Simulated::new(&request, Noise::Quiet, &program).scan(&request).findings.is_empty()
    };
    assert!((0..100).filter(has_finding).count() <= 1);
}

#[test]
fn placement_is_never_blamed_on_a_flag() {
    let mut layouts = 0;
    for seed in 0..SCANS {
        let request = request(&["lto=fat", "opt-level=2"], seed);
        let mut lab = Simulated::new(&request, Noise::HeavyTailed, &|_| 1.0);
        lab.placement = 1.6;
        let result = lab.scan(&request);
        assert!(result.findings.iter().all(|f| f.kind == Kind::Layout && !f.fails), "seed {seed}");
        assert_eq!(result.advice[0].best, None);
        layouts += result.findings.len();
    }
    assert!(layouts > SCANS as usize / 3, "{layouts}");
}

#[test]
fn a_flag_that_only_improves_the_odds_of_a_good_placement_is_not_blamed() {
    let is_blamed = |seed: &u64| {
        let request = request(&["opt-level=2"], *seed);
        let mut lab = Simulated::new(&request, Noise::Quiet, &|_| 1.0);
        (lab.placement, lab.odds) =
            (1.5, &|build: &Build| if build.has("opt-level=2") { 0.0 } else { 0.75 });
        lab.scan(&request).findings.iter().any(|finding| finding.kind != Kind::Layout)
    };
    assert!((0..SCANS).filter(is_blamed).count() <= 2);
}

#[test]
fn placement_is_not_blamed_for_a_difference_that_is_mostly_in_the_code() {
    let (mut blamed, mut noted) = (0, 0);
    for seed in 0..100 {
        let request = request(&["lto=fat"], seed);
        let program = |build: &Build| if build.has("lto=fat") { 1.085 } else { 1.0 };
        let mut lab = Simulated::new(&request, Noise::Quiet, &program);
        lab.placement = 1.05;
        let result = lab.scan(&request);
        blamed += result.findings.iter().filter(|finding| finding.kind == Kind::Layout).count();
        noted += result.notes.len();
    }
    println!("{blamed} blamed, {noted} left open");
    assert!(blamed <= 2 && noted > 10);
}

#[test]
fn slower_code_is_found_where_placement_matters_too() {
    let is_found = |seed: &u64| {
        let request = request(&["lto=fat"], *seed);
        let program = |build: &Build| if build.has("lto=fat") { 1.5 } else { 1.0 };
        let mut lab = Simulated::new(&request, Noise::Quiet, &program);
        lab.placement = 1.25;
        lab.scan(&request).findings.iter().any(|finding| finding.kind == Kind::Inversion)
    };
    assert!((0..100).filter(is_found).count() >= 95);
}
