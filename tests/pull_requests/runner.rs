//! Runs the `run:` steps of the real `action.yml` as a runner would, and records its `uses:` steps.

use crate::github::{Github, TOKEN};
use crate::support::{Project, Run};
use regex::{Captures, Regex};
use serde_json::Value;
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use yaml_rust2::{Yaml, YamlLoader};

const SOURCES: &str = env!("CARGO_MANIFEST_DIR");

pub struct Job {
    /// The exit code of the last step, and the output of all.
    pub run: Run,
    pub summary: String,
    pub outputs: HashMap<String, String>,
    /// The `with:` of each `uses:` step that was reached, by the step's name.
    pub used: HashMap<String, HashMap<String, String>>,
    _temp: Project,
}

/// The values that expressions can name.
struct Contexts(HashMap<String, String>);

impl Contexts {
    fn value(&self, term: &str) -> String {
        match term.trim().strip_prefix('\'') {
            Some(literal) => literal.trim_end_matches('\'').into(),
            None => self.0.get(term.trim()).cloned().unwrap_or_else(|| {
                assert!(term.trim().starts_with("steps."), "`{term}` is not defined");
                String::new()
            }),
        }
    }

    fn holds(&self, condition: &str) -> bool {
        condition.split("&&").all(|test| match test.split_once("!=") {
            Some((left, right)) => self.value(left) != self.value(right),
            None => test.split_once("==").map(|(l, r)| self.value(l) == self.value(r)).unwrap(),
        })
    }

    /// The entries of a mapping, each expanded by way of `field` if there is one.
    fn expand(&self, mapping: &Yaml, field: Option<&str>) -> HashMap<String, String> {
        let expression = Regex::new(r"\$\{\{(.*?)\}\}").unwrap();
        let entry = |(key, value): (&Yaml, &Yaml)| {
            let text = field.map_or(value, |field| &value[field]).as_str().unwrap_or_default();
            let text = expression.replace_all(text, |found: &Captures| self.value(&found[1]));
            (key.as_str().unwrap().into(), text.into())
        };
        mapping.as_hash().into_iter().flatten().map(entry).collect()
    }

    fn add(&mut self, prefix: &str, name: &str, value: &str) {
        self.0.insert(format!("{prefix}.{name}"), value.into());
    }
}

pub fn run_action(
    workspace: &Path,
    (event, payload): (&str, &Value),
    github: &Github,
    inputs: &[(&str, &str)],
) -> Job {
    let text = fs::read_to_string(Path::new(SOURCES).join("action.yml")).unwrap();
    let action = &YamlLoader::load_from_str(&text).unwrap()[0];
    let temp = Project::empty();
    temp.write("event.json", payload.to_string()).write("summary", "");

    let mut contexts = Contexts(HashMap::new());
    contexts.add("github", "token", TOKEN);
    contexts.add("runner", "os", "Linux");
    // This keeps the step that calls sudo from running.
    contexts.add("runner", "environment", "self-hosted");
    contexts.add("runner", "temp", temp.path("temp").to_str().unwrap());
    for (name, value) in contexts.expand(&action["inputs"], Some("default")) {
        contexts.add("inputs", &name, &value);
    }
    contexts.add("inputs", "binary", env!("CARGO_BIN_EXE_flagmatrix"));
    inputs.iter().for_each(|(name, value)| contexts.add("inputs", name, value));

    let mut run = Run { code: 0, stdout: String::new(), stderr: String::new() };
    let mut used = HashMap::new();
    for step in action["runs"]["steps"].as_vec().unwrap() {
        if run.code != 0 || step["if"].as_str().is_some_and(|test| !contexts.holds(test)) {
            continue;
        }
        let prefix = format!("steps.{}.outputs", step["id"].as_str().unwrap_or_default());
        let Some(script) = step["run"].as_str() else {
            let with = contexts.expand(&step["with"], None);
            // Each cache is found under an older key.
            contexts.add(&prefix, "cache-matched-key", "older");
            used.insert(step["name"].as_str().unwrap().into(), with);
            continue;
        };
        assert!(!script.contains("${{"), "an expression in a script could run a user's text");
        temp.write("outputs", "");
        let mut bash = Command::new("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
        for (name, _) in temp.command("").get_envs() {
            bash.env_remove(name);
        }
        bash.current_dir(workspace).envs(contexts.expand(&step["env"], None));
        bash.envs([
            ("GITHUB_ACTION_PATH", SOURCES),
            ("GITHUB_API_URL", &github.address()),
            ("GITHUB_EVENT_NAME", event),
            ("GITHUB_SERVER_URL", "https://example.com"),
            ("GITHUB_REPOSITORY", "owner/project"),
            ("GITHUB_RUN_ID", "42"),
            ("no_proxy", "127.0.0.1"),
        ]);
        bash.envs([
            ("GITHUB_EVENT_PATH", temp.path("event.json")),
            ("GITHUB_OUTPUT", temp.path("outputs")),
            ("GITHUB_STEP_SUMMARY", temp.path("summary")),
            ("RUNNER_TEMP", temp.path("temp")),
        ]);
        let ended = Run::from(bash.output().unwrap());
        run.code = ended.code;
        run.stdout += &ended.stdout;
        run.stderr += &ended.stderr;
        for line in fs::read_to_string(temp.path("outputs")).unwrap().lines() {
            let (name, value) = line.split_once('=').unwrap();
            contexts.add(&prefix, name, value);
        }
    }
    assert!(!run.stdout.contains(TOKEN) && !run.stderr.contains(TOKEN));
    Job {
        summary: fs::read_to_string(temp.path("summary")).unwrap(),
        outputs: contexts.expand(&action["outputs"], Some("value")),
        run,
        used,
        _temp: temp,
    }
}
