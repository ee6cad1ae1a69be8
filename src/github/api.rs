//! GitHub's REST API by way of the runner's `curl`, which knows its proxies and certificates.

use super::variable;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::io::Write;
use std::process::{Command, Stdio};

pub struct Api {
    address: String,
    token: String,
}

/// An answer other than success.
#[derive(Debug, thiserror::Error)]
#[error("GitHub answered {status} {message}")]
pub struct Refusal {
    pub status: u16,
    message: String,
}

impl Api {
    pub fn of_job() -> Result<Api> {
        let token = variable("FLAGMATRIX_TOKEN").context("the `token` input is empty")?;
        let address = variable("GITHUB_API_URL").context("GITHUB_API_URL is not set")?;
        let token = token.trim().to_owned();
        ensure!(token.bytes().all(|byte| byte.is_ascii_graphic()), "the `token` input is no token");
        Ok(Api { address, token })
    }

    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value> {
        let mut curl = Command::new("curl");
        // `--disable` keeps a .curlrc from turning on a trace, which would hold the token.
        curl.args(["--disable", "--silent", "--show-error", "--max-time", "30"])
            .args(["--request", method, "--write-out", "\n%{http_code}", "--header", "@-"])
            .args(["--url", &format!("{}/{path}", self.address)]);
        let folder = tempfile::tempdir()?;
        if let Some(body) = body {
            let file = folder.path().join("body.json");
            std::fs::write(&file, body.to_string())?;
            curl.arg("--data-binary").arg(format!("@{}", file.display()));
        }
        curl.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = curl.spawn().context("could not run `curl`")?;
        // On standard input, because any process can read another's arguments.
        let headers = format!(
            "Authorization: Bearer {}\nAccept: application/vnd.github+json\n\
             Content-Type: application/json\nUser-Agent: flagmatrix\nExpect:\n",
            self.token
        );
        let sent = child.stdin.take().expect("it is piped").write_all(headers.as_bytes());
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        sent?;
        read_answer(&String::from_utf8_lossy(&output.stdout))
    }
}

/// `text` is the body, and the status on a line after it.
fn read_answer(text: &str) -> Result<Value> {
    let (body, status) = text.rsplit_once('\n').context("curl gave no status")?;
    let status = status.trim().parse().context("curl gave no status")?;
    let body = serde_json::from_str::<Value>(body);
    if (200..300).contains(&status) {
        return body.context("GitHub's answer is not JSON");
    }
    let message = body.unwrap_or_default()["message"].as_str().unwrap_or_default().to_owned();
    Err(Refusal { status, message }.into())
}
