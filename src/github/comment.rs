//! The one comment that a job keeps on a pull request.

use super::{Api, Refusal};
use crate::model::{Finding, Kind, Measurement, ScanResult, Verdict};
use crate::report;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 100;
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];

/// Whether the change did anything that is worth a notification.
pub fn has_news(result: &ScanResult) -> bool {
    let is_news = |found: &Finding| {
        found.new != Some(false) && found.accepted.is_none() && found.kind != Kind::Layout
    };
    let is_gain =
        |row: &Measurement| row.versus_base.is_some_and(|change| change.verdict == Verdict::Faster);
    result.findings.iter().any(is_news)
        || result.measurements.iter().any(is_gain)
        || !result.fixed.is_empty()
        || !result.errors.is_empty()
}

pub struct Comment {
    marker: String,
    body: String,
    is_news: bool,
}

impl Comment {
    /// Jobs with another `name` keep another comment. `footer` is Markdown.
    pub fn new(name: &str, result: &ScanResult, footer: &str) -> Comment {
        // A hash, so that no name can end the HTML comment.
        let marker = format!("<!-- flagmatrix {:016x} -->", xxh3_64(name.as_bytes()));
        let text = report::markdown(result, report::COMMENT_LIMIT.saturating_sub(footer.len()));
        Comment { body: format!("{marker}\n{text}{footer}"), marker, is_news: has_news(result) }
    }

    /// Updates the earlier comment, or writes the first if there is news. Says what it did.
    pub fn deliver(&self, api: &Api, repository: &str, pull: u64) -> Result<&'static str> {
        let issues = format!("repos/{repository}/issues");
        // Each attempt looks first, because a request that failed may have been carried out.
        for pause in PAUSES {
            match self.attempt(api, &issues, pull) {
                Err(error) if may_pass(&error) => std::thread::sleep(pause),
                outcome => return outcome,
            }
        }
        self.attempt(api, &issues, pull)
    }

    fn attempt(&self, api: &Api, issues: &str, pull: u64) -> Result<&'static str> {
        let (comments, body) = (format!("{issues}/{pull}/comments"), json!({ "body": self.body }));
        match self.earlier(api, &comments)? {
            Some(id) => api
                .call("PATCH", &format!("{issues}/comments/{id}"), Some(&body))
                .map(|_| "updated the comment"),
            None if self.is_news => {
                api.call("POST", &comments, Some(&body)).map(|_| "wrote a comment")
            }
            None => Ok("there is nothing to comment on"),
        }
    }

    fn earlier(&self, api: &Api, comments: &str) -> Result<Option<u64>> {
        // A person may have pasted our text. Only a personal token has a user to ask for.
        let is_own = |user: &Value| {
            user["type"] == "Bot"
                || api.call("GET", "user", None).is_ok_and(|me| me["login"] == user["login"])
        };
        let is_ours = |comment: &&Value| {
            comment["body"].as_str().is_some_and(|body| body.starts_with(&self.marker))
                && is_own(&comment["user"])
        };
        for page in 1..=MAX_PAGES {
            let path = format!("{comments}?per_page={PAGE_SIZE}&page={page}");
            let listed = api.call("GET", &path, None)?;
            let listed = listed.as_array().context("GitHub's answer is no list of comments")?;
            let found = listed.iter().find(is_ours);
            if found.is_some() || listed.len() < PAGE_SIZE {
                return Ok(found.and_then(|comment| comment["id"].as_u64()));
            }
        }
        Ok(None)
    }
}

fn may_pass(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Refusal>().is_none_or(|refusal| refusal.status >= 500)
}
