//! Git for scratch projects, and ways into the result of a comparison.

use crate::support::{Project, findings};
use serde_json::Value;
use std::process::Command;

pub trait Repository {
    /// Runs git in the project, apart from the settings of whoever runs the tests.
    fn git(&self, line: &str) -> String;
    /// Commits everything in `folder`, which becomes a repository if it is none.
    fn commit_in(&self, folder: &str) -> String;
    fn commit(&self) -> String {
        self.commit_in(".")
    }
}

impl Repository for Project {
    #[track_caller]
    fn git(&self, line: &str) -> String {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        for setting in
            ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
        {
            git.args(["-c", setting]);
        }
        git.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.path("."));
        let output = git.args(shlex::split(line).unwrap()).output().unwrap();
        assert!(output.status.success(), "git {line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit_in(&self, folder: &str) -> String {
        if !self.path(folder).join(".git").exists() {
            self.write(format!("{folder}/.gitignore"), "target\n");
            self.git(&format!("-C {folder} init --initial-branch=main"));
        }
        self.git(&format!("-C {folder} add --all"));
        self.git(&format!("-C {folder} commit --allow-empty --message=change"));
        self.git(&format!("-C {folder} rev-parse HEAD"))
    }
}

/// A `main` that takes this many milliseconds in each of the two profiles.
pub fn taking(release: u32, dev: u32) -> String {
    format!("work(if cfg!(debug_assertions) {{ {dev} }} else {{ {release} }});")
}

/// Each finding as `kind slow-cell new|old fails|passes`, sorted.
pub fn digest(result: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        let [kind, slow] = ["kind", "slow"].map(|key| finding[key].as_str().unwrap_or("-"));
        let age = if finding["new"] == true { "new" } else { "old" };
        let effect = if finding["fails"] == true { "fails" } else { "passes" };
        format!("{kind} {slow} {age} {effect}")
    };
    let mut lines: Vec<_> = findings(result).iter().map(line).collect();
    lines.sort();
    lines
}
