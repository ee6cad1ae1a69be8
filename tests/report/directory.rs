//! The files of a report.

use crate::samples;
use flagmatrix::model::ScanResult;
use flagmatrix::report::{self, ReportDir, load, remove};
use std::fs;
use std::path::Path;
use tempfile::tempdir;

const LOG: &str = "logs/panic-abort.log";

fn write(dir: &Path, result: &ScanResult) {
    ReportDir::open(dir).unwrap().write(result, &[]).unwrap();
}

fn write_with_log(dir: &Path) {
    let logs = [(LOG.to_owned(), "linker said no".to_owned())];
    ReportDir::open(dir).unwrap().write(&samples::standard(), &logs).unwrap();
}

fn files(dir: &Path) -> Vec<String> {
    let names = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.retain(|name| name != ".flagmatrix.lock");
    names.sort();
    names
}

#[test]
fn each_shape_of_result_gets_the_plots_that_say_something() {
    let evidence = "finding-1-experiments finding-1-functions finding-1-modules finding-1-samples";
    for (result, expected) in [
        (samples::pair(), format!("{evidence} overview")),
        (samples::standard(), format!("{evidence} finding-2-samples overview tradeoff")),
        (samples::product(), "axes finding-1-samples overview tradeoff".to_owned()),
        (samples::suite(100), format!("{evidence} matrix overview tradeoff")),
        (ScanResult::default(), String::new()),
    ] {
        let dir = tempdir().unwrap();
        write(dir.path(), &result);
        let files = files(dir.path());
        let plots: Vec<_> = files.iter().filter_map(|name| name.strip_suffix(".png")).collect();
        assert_eq!(plots.join(" "), expected);
        assert_eq!(files.len(), plots.len() + 3);
    }
}

#[test]
fn nothing_is_drawn_into_the_margins() {
    for result in [samples::hostile(), samples::product(), samples::suite(20)] {
        let dir = tempdir().unwrap();
        write(dir.path(), &result);
        for name in files(dir.path()).iter().filter(|name| name.ends_with(".png")) {
            let bytes = std::io::Cursor::new(fs::read(dir.path().join(name)).unwrap());
            let mut reader = png::Decoder::new(bytes).read_info().unwrap();
            while let Some(row) = reader.next_row().unwrap() {
                let (left, right) = (&row.data()[..12], &row.data()[row.data().len() - 12..]);
                assert!(left == [255; 12] && right == [255; 12], "{name} is clipped");
            }
        }
    }
}

#[test]
fn absurd_numbers_panic_no_view() {
    let dir = tempdir().unwrap();
    for number in [0.0, -1.0, 1e308, 1e-300] {
        for result in [samples::pair(), samples::standard(), samples::comparison()] {
            let result = samples::edited(&result, &|_, value| {
                if value.is_f64() {
                    *value = number.into();
                }
            });
            assert!(report::terminal(&result).contains("inversion"));
            write(dir.path(), &result);
        }
    }
}

#[test]
fn parts_that_refer_to_nothing_panic_no_view() {
    let dir = tempdir().unwrap();
    let edits: [fn(&mut ScanResult); 5] = [
        |result| result.cells.clear(),
        |result| result.workloads.clear(),
        |result| result.measurements.clear(),
        |result| {
            result.measurements.iter_mut().for_each(|row| (row.time, row.ratio) = (None, None))
        },
        |result| result.findings = vec![Default::default()],
    ];
    for edit in edits {
        let mut result = samples::suite(2);
        edit(&mut result);
        assert!(report::terminal(&result).contains("1 finding"));
        write(dir.path(), &result);
    }
}

#[test]
fn a_new_report_removes_the_old_one_and_nothing_else() {
    let dir = tempdir().unwrap();
    let path = |name: &str| dir.path().join(name);
    write_with_log(dir.path());
    fs::copy(path("overview.png"), path("before.png")).unwrap();
    fs::write(path("logs/mine.log"), "mine").unwrap();
    write(dir.path(), &ScanResult::default());
    assert_eq!(
        files(dir.path()),
        ["before.png", "index.html", "logs", "result.json", "summary.md"]
    );
    assert_eq!(files(&path("logs")), ["mine.log"]);
    remove(dir.path()).unwrap();
    assert_eq!(files(dir.path()), ["before.png", "logs"]);
}

#[test]
fn a_downloaded_report_can_be_redrawn_in_place_and_removed() {
    let parent = tempdir().unwrap();
    let dir = parent.path().join("report");
    write_with_log(&dir);
    // Uploads leave hidden files out.
    fs::remove_file(dir.join(".flagmatrix.lock")).unwrap();
    write(&dir, &load(&dir.join("result.json")).unwrap());
    assert!(fs::read_to_string(dir.join(LOG)).unwrap().ends_with("linker said no"));
    remove(&dir).unwrap();
    assert!(!dir.exists());
}

#[test]
fn a_foreign_file_in_the_way_is_refused_before_any_work() {
    for name in ["result.json", "index.html", "summary.md", "overview.png", "logs"] {
        let dir = tempdir().unwrap();
        fs::write(dir.path().join(name), "{}").unwrap();
        assert!(ReportDir::open(dir.path()).unwrap_err().to_string().contains(name));
        remove(dir.path()).unwrap();
        assert_eq!(fs::read_to_string(dir.path().join(name)).unwrap(), "{}");
    }
}

#[test]
fn a_log_stays_in_its_directory() {
    let dir = tempdir().unwrap();
    let logs = [("logs/../escaped.log".to_owned(), String::new())];
    assert!(ReportDir::open(dir.path()).unwrap().write(&ScanResult::default(), &logs).is_err());
    assert!(!dir.path().join("escaped.log").exists());
}

#[test]
fn two_writers_leave_one_whole_report() {
    let (shared, alone) = (tempdir().unwrap(), tempdir().unwrap());
    std::thread::scope(|scope| {
        for result in [samples::pair(), samples::comparison()] {
            let dir = shared.path();
            scope.spawn(move || write(dir, &result));
        }
    });
    write(alone.path(), &load(&shared.path().join("result.json")).unwrap());
    assert_eq!(files(shared.path()), files(alone.path()));
    for name in files(alone.path()) {
        let [ours, theirs] = [&shared, &alone].map(|dir| fs::read(dir.path().join(&name)).unwrap());
        assert!(ours == theirs, "{name} belongs to the other report");
    }
}
