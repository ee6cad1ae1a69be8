//! Projects whose files lie in unusual ways.

use crate::support::Project;
use crate::*;

const COMMIT: &str = "git init -q; git add -A; git -c user.name=t -c user.email=t@t commit -qm all";

fn package(name: &str, more: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2021\"\n{more}\n")
}

fn library(project: &Project, directory: &str, name: &str, more: &str) {
    project.write(format!("{directory}/Cargo.toml"), package(name, more));
    project.write(format!("{directory}/src/lib.rs"), "pub fn one() -> u8 { 1 }");
}

#[test]
fn a_missing_or_stale_lock_file_stays_as_it_is() {
    let project = Project::with_main(HEALTHY);
    shell(&project, COMMIT);
    scan_is_healthy(&project, "");
    assert_eq!(shell(&project, "git status --porcelain"), "");

    shell(&project, "cargo generate-lockfile");
    library(&project, "new", "new", "");
    project.manifest("[dependencies]\nnew.path = \"new\"").main(&format!("new::one();{HEALTHY}"));
    shell(&project, COMMIT);
    scan_is_healthy(&project, "");
    project.run(&format!("{SCAN} --locked")).exits(3).says("--locked");
    assert_eq!(shell(&project, "git status --porcelain"), "");
}

#[test]
fn odd_names_links_and_a_patch_from_next_door() {
    let project = Project::with_main(&format!("sibling::one(); patched::one(); {HEALTHY}"));
    library(&project, "größe 1/sibling", "sibling", "");
    library(&project, "größe 1/patched", "patched", "");
    let dependencies = "[dependencies]\nsibling.path = \"../sibling\"\npatched = \"1\"\n\
                        [patch.crates-io]\npatched.path = \"../patched\"";
    project.write("größe 1/my 程序/Cargo.toml", package("app", dependencies));
    shell(&project, "rm Cargo.toml; ln -s 'größe 1/my 程序' link; ln -s ../../src link/src");
    project.run(&format!("{SCAN} link --offline --out target/flagmatrix/report")).exits(0);
    assert_healthy(&project.result());
    assert_eq!(shell(&project, "find . -name Cargo.lock -not -path '*/target/*'"), "");
}

#[test]
fn the_target_directory_may_be_inside_another_workspace() {
    let (project, other) = (Project::with_main(HEALTHY), Project::with_main(""));
    project.write("Cargo.toml", package("app", ""));
    finish(project.command(SCAN).env("CARGO_TARGET_DIR", other.path("target"))).exits(0);
    assert_healthy(&other.result());
    assert!(!project.path("target").exists());
}

#[test]
fn the_configured_target_and_directories_are_respected() {
    let project = Project::with_main(&format!("include_str!(\"../build/data\"); {HEALTHY}"));
    let host = shell(&project, "rustc --print host-tuple");
    let config = "[build]\ntarget-dir = \"build/out\"\nbuild-dir = \"own-cache\"";
    project.write(".cargo/config.toml", format!("{config}\ntarget = {:?}", host.trim()));
    project
        .write("Cargo.toml", package("app", "[[bin]]\nname = \"app\"\npath = \"build/main.rs\""));
    project.write("build/data", "").write("build/main.rs", read(&project, "src/main.rs"));
    project.run(SCAN).exits(0);
    assert_healthy(&read(&project, "build/out/flagmatrix/report/result.json").parse().unwrap());
    assert!(!project.path("own-cache").exists() && !project.path("target").exists());
}

#[test]
fn vendored_c_code_and_shared_libraries_build_offline() {
    let body = "extern \"C\" { fn in_c() -> i32; }
        assert_eq!(unsafe { in_c() } as u8 + vendored::one() + shared::one(), 3);";
    let project = Project::with_main(&format!("{body}{HEALTHY}"));
    project.manifest("[dependencies]\nvendored = \"1\"\nshared.path = \"shared\"");
    library(&project, "shared", "shared", "[lib]\ncrate-type = [\"dylib\"]");
    library(&project, "vendor/vendored", "vendored", "");
    project.write("vendor/vendored/.cargo-checksum.json", r#"{"files":{}}"#).write(
        ".cargo/config.toml",
        "source.crates-io.replace-with = \"here\"\nsource.here.directory = \"vendor\"",
    );
    let compile = "cc -O$OPT_LEVEL -fPIC -c c.c -o $OUT_DIR/c.o; cd $OUT_DIR; ar rcs libown.a c.o
        echo cargo:rustc-link-search=$OUT_DIR; echo cargo:rustc-link-lib=static=own";
    project.write("c.c", "int in_c(void) { return 1; }").write(
        "build.rs",
        format!("fn main() {{ std::process::Command::new(\"sh\").args([\"-ec\", {compile:?}]).status().unwrap(); }}"),
    );
    scan_is_healthy(&project, "--offline");
}

#[test]
fn a_read_only_tree_is_built_in_the_cache() {
    let (project, cache) = (Project::with_main(HEALTHY), Project::empty());
    let mut scan = project.command(SCAN);
    if shell(&project, "id -u").trim() == "0" {
        // Root ignores permissions until it gives up the right to.
        let program = scan.get_program().to_owned();
        scan = Command::new("setpriv");
        scan.arg("--bounding-set=-dac_override").arg(program).args(SCAN.split(' '));
        scan.current_dir(project.path("")).env_remove("CARGO_TARGET_DIR");
    }
    shell(&project, "chmod -R a-w .");
    let run = finish(scan.args(["--format", "json"]).env("XDG_CACHE_HOME", cache.path("")));
    shell(&project, "chmod -R u+w .");
    assert_healthy(&run.exits(0).stdout.parse().unwrap());
    assert_eq!(shell(&project, "ls"), "Cargo.toml\nsrc\n");
}
