//! Which target is timed, and how it is built.

use crate::support::{Project, row};

const EMPTY_MAIN: &str = "fn main() {}";

#[test]
fn the_obvious_target_is_taken_and_the_others_are_offered() {
    let project = Project::empty();
    project.manifest("").write("src/lib.rs", "");
    project.run("scan --dry-run").exits(2).says("there is no binary").says("scan . --lib");
    project.write("examples/demo.rs", EMPTY_MAIN);
    project.run("scan --dry-run").exits(0).says("workloads: 1 demo:");
    project.write("benches/speed.rs", "");
    project.run("scan --dry-run").exits(0).says("workloads: 1 speed:");
    project.write("src/bin/one.rs", EMPTY_MAIN);
    project.run("scan --dry-run").exits(0).says("workloads: 1 one:");
    project.run("scan --dry-run --filter x").exits(0).says("workloads: 1 speed:");
    project.run("scan --dry-run --bin one --filter x").exits(2).says("`one` has neither");
    project.write("src/bin/two.rs", EMPTY_MAIN);
    project.run("scan --dry-run").exits(2).says("several binaries").says("scan . --bin two");
    project.run("scan --dry-run --bin three").exits(2).says("`--bin three` matches nothing");
    project.run("scan --dry-run --bin one --example demo").exits(0).says("workloads: 2");
    project.manifest("default-run = 'two'");
    project.run("scan --dry-run").exits(0).says("workloads: 1 two:");
}

#[test]
fn a_workspace_is_narrowed_by_package_directory_or_default_members() {
    let project = Project::empty();
    let workspace = "[workspace]\nresolver = '2'\nmembers = ['left', 'right']\n";
    project.write("Cargo.toml", workspace);
    for name in ["left", "right"] {
        project
            .write(format!("{name}/Cargo.toml"), format!("[package]\nname = '{name}'"))
            .write(format!("{name}/src/main.rs"), EMPTY_MAIN)
            .write(format!("{name}/examples/demo.rs"), EMPTY_MAIN);
    }
    project.run("scan --dry-run").exits(2).says("scan . -p right --bin right");
    project.run("scan --dry-run -p right").exits(0).says("workloads: 1 right:");
    project.run("scan --dry-run -p rigth").exits(2).says("`right`");
    project.run("scan --dry-run left").exits(0).says("workloads: 1 left:");
    project.run("scan --dry-run --example demo").exits(2).says("in several packages");
    project.write("Cargo.toml", format!("{workspace}default-members = ['right']"));
    project.run("scan --dry-run").exits(0).says("workloads: 1 right:");
}

#[test]
fn features_and_the_shipped_profile_reach_the_build() {
    let project = Project::with_main(
        r#"assert!(cfg!(all(feature = "needed", feature = "extra", not(feature = "usual"))));
        assert!(cfg!(debug_assertions));
        work(30);"#,
    );
    project.manifest(
        "[features]\ndefault = ['usual']\nusual = []\nneeded = []\nextra = []\n\
         [[bin]]\nname = 'app'\npath = 'src/main.rs'\nrequired-features = ['needed']\n\
         [profile.dist]\ninherits = 'release'\ndebug-assertions = true",
    );
    project.run("scan --dry-run --profile dsit").exits(2).says("dist");
    project
        .run(
            "scan --profile dist --no-default-features -F extra --cell opt-level=1 --threshold 200",
        )
        .exits(0);
    assert_eq!(row(&project.result(), "dist,opt-level=1")["status"], "ok");
}

#[test]
fn a_test_runs_as_cargo_would_run_it() {
    let project = Project::with_main("");
    project.write(
        "tests/slow.rs",
        r#"#[test] fn wanted() {
            assert!(std::path::Path::new("Cargo.toml").exists());
            assert_eq!(std::env::var("CARGO_PKG_NAME").unwrap(), "app");
            std::thread::sleep(std::time::Duration::from_millis(150));
        }
        #[test] fn other() { panic!() }"#,
    );
    let mut scan = project.command("scan .. --test slow --cell opt-level=1 --threshold 200");
    let run = scan.args(["--filter", "wanted"]).current_dir(project.path("src")).output();
    crate::support::Run::from(run.unwrap()).exits(0);
    assert_eq!(row(&project.result(), "release")["workload"], "slow");
}

#[test]
fn a_package_may_depend_on_another_version_of_itself() {
    let project = Project::with_main("work(20);");
    project.write("old/Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.0.1\"\n");
    project.write("old/src/lib.rs", "");
    project.write(
        "Cargo.toml",
        "workspace.exclude = [\"old\"]\n[package]\nname = \"app\"\nversion = \"0.1.0\"\n\
         [dependencies]\nold = { package = \"app\", path = \"old\" }\n",
    );
    project.run("scan --cell release").exits(0);
}
