//! What started the job, and the commit that its checkout is to be compared with.

use super::variable;
use crate::build::git::Repository;
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::Path;

pub struct Event {
    name: String,
    payload: Value,
}

impl Event {
    pub fn of_job() -> Result<Event> {
        let file = variable("GITHUB_EVENT_PATH")
            .context("GITHUB_EVENT_PATH is not set. This command is a step of the GitHub Action")?;
        let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(&file)?)?);
        let payload = read().with_context(|| format!("could not read the event in {file}"))?;
        Ok(Event { name: variable("GITHUB_EVENT_NAME").unwrap_or_default(), payload })
    }

    /// The repository, as `owner/name`, and the number of the pull request.
    pub fn pull_request(&self) -> Option<(&str, u64)> {
        let number = self.payload["pull_request"]["number"].as_u64();
        let repository = self.payload["repository"]["full_name"].as_str();
        repository.zip(number).filter(|_| self.name == "pull_request")
    }

    /// Absent where the event proposes no change. A shallow clone is given the commit.
    pub fn base(&self, directory: &Path) -> Result<Option<String>> {
        let text = |pointer| {
            let value = self.payload.pointer(pointer).and_then(Value::as_str);
            value.with_context(|| format!("the event has no {pointer}"))
        };
        if !matches!(&*self.name, "pull_request" | "merge_group") {
            return Ok(None);
        }
        let repository = Repository::around(directory)?;
        let base = match &repository.parents_of_head()?[..] {
            _ if self.name == "merge_group" => text("/merge_group/base_sha")?.to_owned(),
            // The event's own base may be older than the one that GitHub merged into.
            [base, merged] if merged == text("/pull_request/head/sha")? => base.clone(),
            // Against the base's tip, a branch would be blamed for lacking later improvements.
            _ => repository.fork_point(text("/pull_request/base/sha")?).context(
                "the checkout is not the pull request's merge commit, and does not reach back to \
                 its base. Give actions/checkout no `ref`, or `fetch-depth: 0`",
            )?,
        };
        repository.fetch_if_missing(&base);
        Ok(Some(base))
    }
}
