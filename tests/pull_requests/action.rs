//! The Action's steps, from the checkout to the comment.

use crate::github::Github;
use crate::repository::Repository;
use crate::runner::{Job, run_action};
use crate::support::Project;
use flagmatrix::model::{Finding, FunctionTime, Seconds};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const ARGS: (&str, &str) = ("args", "--no-explain --threshold 50 --cell release");

fn event(base: &str, head: &str) -> Value {
    let pull = json!({ "number": 7, "base": { "sha": base }, "head": { "sha": head } });
    json!({ "pull_request": pull, "repository": { "full_name": "owner/project" } })
}

/// Reports a made-up shard with this many failing findings, so that nothing is built.
fn report(github: &Github, findings: usize) -> Job {
    let project = Project::with_main("");
    let planned = project.run("scan --dry-run --cell dev --format json");
    let mut result: Value = serde_json::from_str(&planned.exits(0).stdout).unwrap();
    let finding = |number| {
        let location = json!({ "file": "src/main.rs", "line": 3, "in_project": true });
        let function = FunctionTime {
            name: "app::guilty".into(),
            location: serde_json::from_value(location).ok(),
            slow: Seconds(1.0),
            ..Default::default()
        };
        Finding {
            workload: "app".into(),
            slow: Some("release".into()),
            fast: Some("dev".into()),
            fails: true,
            functions: vec![function],
            again: format!("flagmatrix explain {number} {}", "long ".repeat(8000)),
            ..Default::default()
        }
    };
    result["findings"] = json!((0..findings).map(finding).collect::<Vec<_>>());
    result["shard"] = json!({ "index": 1, "count": 1 });
    for file in ["Cargo.toml", "src/main.rs"] {
        project.write(format!("repo/app/{file}"), fs::read(project.path(file)).unwrap());
    }
    project.write("repo/shards/one/result.json", result.to_string()).commit_in("repo");
    let inputs = [("merge", "shards"), ("path", "app")];
    run_action(&project.path("repo"), ("pull_request", &event("", "")), github, &inputs)
}

#[test]
fn a_pull_request_fails_after_its_report_is_out_and_its_comment_follows_the_fix() {
    let (origin, github) = (Project::with_main("work(15);"), Github::start());
    let fork_point = origin.commit();
    let base = origin.write("README", "The base has moved on.").commit();
    let propose = |body: &str| {
        origin.git(&format!("checkout --detach {fork_point}"));
        let head = origin.main(body).commit();
        origin.git(&format!("checkout -B merge {base}"));
        origin.git(&format!("merge --no-ff --no-edit {head}"));
        // One commit deep, as actions/checkout leaves it by default.
        let clone = Project::empty();
        clone.git(&format!("clone --depth=1 'file://{}' .", origin.path(".").display()));
        run_action(&clone.path("."), ("pull_request", &event(&fork_point, &head)), &github, &[ARGS])
    };

    let job = propose("work(90);");
    job.run.exits(1).says("::error title=regression");
    assert!(job.summary.contains("regression") && job.summary.contains(&base[..8]));
    assert_eq!([&job.outputs["exit-code"], &job.outputs["failing"]], ["1", "1"]);
    assert!(Path::new(&job.used["Upload the report"]["path"]).join("index.html").is_file());
    assert!(job.used["Save builds"]["path"].ends_with("target/flagmatrix/cells"));
    assert!(github.bodies()[0].contains("regression"));

    propose("work(15); // Mended.").run.exits(0).says("updated the comment");
    let bodies = github.bodies();
    assert!(bodies.len() == 1 && !bodies[0].contains("regression"), "{bodies:?}");
}

#[test]
fn a_push_is_scanned_and_a_checkout_of_the_branch_is_compared_with_its_fork_point() {
    let (project, github) = (Project::with_main("work(15);"), Github::start());
    let fork_point = project.commit();
    let base = project.main("work(3);").commit();
    project.git(&format!("checkout --detach {fork_point}"));
    let head = project.commit();
    let result = |name, payload: &Value| {
        let job = run_action(&project.path("."), (name, payload), &github, &[ARGS]);
        job.run.exits(0);
        serde_json::from_slice::<Value>(&fs::read(&job.outputs["result"]).unwrap()).unwrap()
    };

    assert_eq!(result("push", &json!({}))["mode"], "scan");
    assert!(github.state().methods.is_empty());
    assert_eq!(result("pull_request", &event(&base, &head))["base"]["commit"], fork_point);
    assert_eq!(github.state().methods, ["GET"], "there was nothing to say");
}

#[test]
fn bad_inputs_are_reported_and_never_run() {
    let (project, github) = (Project::with_main(""), Github::start());
    let run = |inputs: &[_]| run_action(&project.path("."), ("push", &json!({})), &github, inputs);

    let job = run(&[("args", "--nonsense $(touch ran)"), ("name", "a/b `touch ran`")]);
    job.run.exits(2);
    assert!(job.summary.contains("nonsense") && !project.path("ran").exists());
    assert_eq!(job.used["Upload the report"]["name"], "a-b--touch-ran-");

    let job = run(&[("path", "nowhere"), ("fail", "false"), ("args", "--shard 2/3")]);
    job.run.exits(0);
    assert_eq!(job.outputs["exit-code"], "2");
    assert_eq!(job.used["Upload the report"]["name"], "flagmatrix-shard-2-of-3");
    let shards = Path::new(&job.outputs["report"]).parent().unwrap().to_str().unwrap();
    let merged =
        run_action(&project.path("."), ("push", &json!({})), &github, &[("merge", shards)]);
    merged.run.exits(3).says("a shard failed: there is nothing at nowhere");
}

#[test]
fn the_comment_is_found_on_a_later_page_and_a_copy_of_it_is_left_alone() {
    let github = Github::start();
    report(&github, 1).run.exits(1).says("::error file=app/src/main.rs,line=3,");
    let first = github.bodies().remove(0);
    github.state().comments.clear();
    github.state().add("User", &first);
    (0..150).for_each(|_| github.state().add("Bot", "Something else."));
    github.state().add("Bot", &first);

    report(&github, 0).run.exits(0).says("updated the comment");
    let bodies = github.bodies();
    assert_eq!((bodies.len(), &bodies[0]), (152, &first));
    assert!(!bodies[151].contains("inversion"));
}

#[test]
fn a_read_only_token_is_a_notice() {
    let github = Github::start();
    github.state().is_read_only = true;
    let job = report(&github, 1);
    job.run.exits(1).says("::notice::No comment was written");
    assert!(job.summary.contains("inversion"));
    assert_eq!(github.state().methods, ["GET", "POST"]);
}

#[test]
fn server_errors_neither_double_the_comment_nor_change_the_verdict() {
    let github = Github::start();
    github.state().lost_answers.push_back(502);
    report(&github, 1).run.exits(1);
    assert_eq!(github.state().methods, ["GET", "POST", "GET", "PATCH"]);
    assert_eq!(github.bodies().len(), 1);

    github.state().is_down = true;
    report(&github, 0).run.exits(0).says("::warning::The comment could not be written");
}

#[test]
fn an_oversized_report_is_shortened_to_what_github_takes() {
    let github = Github::start();
    let job = report(&github, 30);
    job.run.exits(1).says("wrote a comment");
    assert!(job.summary.len() <= 1 << 20);
    for text in [&job.summary, &github.bodies()[0]] {
        assert!(text.contains("Shortened to fit") && text.contains("actions/runs/42"));
    }
}
