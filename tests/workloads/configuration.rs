//! `flagmatrix.toml`.

use crate::support::{Project, Run};

fn dry_run(project: &Project, file: impl AsRef<[u8]>) -> Run {
    project.write("flagmatrix.toml", file).run("scan --dry-run")
}

#[test]
fn spellings_and_windows_files_mean_the_same() {
    let project = Project::with_main("");
    let plain = "[axes]\nopt-level = ['2']\nlto = ['fat']\noverflow-checks = [true]\n";
    let expected = dry_run(&project, plain);
    expected.exits(0).says("cells: 2").says("opt-level=2,overflow-checks=true,lto=fat");
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let respelled = "[axes]\nopt_level = 2\nlto = true\noverflow_checks = 'on'";
    for file in [windows.as_bytes(), &utf16, respelled.as_bytes()] {
        assert_eq!(dry_run(&project, file).exits(0).stdout, expected.stdout);
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let project = Project::with_main("");
    for (file, place, words) in [
        ("\ntreshold = 5", "line 2", "`threshold`"),
        ("[[workload]]\nname = 'a'\nstdn = 'x'", "line 3", "`stdin`"),
        ("[[workload]]\nname = 'a'\nthreshold = 5", "line 3", "above the first table"),
        ("opt-level = 3", "line 1", "[axes]"),
        ("\n\ntimeout = 'soon'", "line 3", "length of time"),
        ("\ncells = ['lto=fatt']", "line 2", "fat"),
        ("[[accept]]\nkind = 'inverson'", "line 2", "`inversion`"),
        ("[[workload]]\nname = ''", "flagmatrix.toml", "name is empty"),
        ("[[accept]]\nkind = 'Inversion'", "line 1", "reason"),
        ("\n[workload]\nname = 'a'", "line 2", "[[workload]]"),
    ] {
        dry_run(&project, file).exits(2).says(place).says(words);
    }
}

#[test]
fn an_expectation_must_name_cells_that_exist() {
    let file = "run = 'true {flags}'\ncells = ['tuned:1', 'plain:2']\n\
                expect = [{ fast = 'tunde', slow = 'plain' }]";
    dry_run(&Project::empty(), file).exits(2).says("`tunde`").says("`tuned`");
}

#[test]
fn several_workloads_find_their_files_from_anywhere() {
    let project = Project::with_main(
        r#"let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
        println!("took {text} ms");"#,
    );
    project.write("data/small", "100").write("data/large", "900").write(
        "flagmatrix.toml",
        r"cells = ['opt-level=1']
        self_timed = 'took (\d+)'
        workload = [{ name = 'small', args = ['data/small'] }, { name = 'large', args = 'data/large' }]",
    );
    let scan = project.command("scan").current_dir(project.path("src")).output();
    Run::from(scan.unwrap()).exits(0).says("100 ms").says("900 ms");
    project.run("scan --dry-run --workload large").exits(0).says("workloads: 1 large:");
    project.run("scan --dry-run --workload lage").exits(2).says("`large`");
    project.run("scan --dry-run -- x").exits(2).says("--workload NAME");
}
