//! Standard output for results, standard error for everything else.

use super::args::Format;
use crate::model::ScanResult;
use crate::report::{self, ReportDir};
use anyhow::Result;
use std::io::Write;

/// A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) {
    let _ = writeln!(anstream::stdout(), "{}", text.trim_end());
}

/// A line on standard error. Any text is safe to pass.
pub fn say(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", report::plain(text));
}

/// The result is printed even if it can't be saved.
pub fn publish(
    result: &ScanResult,
    logs: &[(String, String)],
    out: &ReportDir,
    format: Format,
) -> Result<()> {
    let page = out.write(result, logs);
    print(&match format {
        Format::Human => report::terminal(result),
        Format::Json => report::json(result),
        Format::Markdown => report::markdown(result, report::SUMMARY_LIMIT),
    });
    result.errors.iter().for_each(|error| say(&format!("error: {error}")));
    let page = page?;
    let here = std::env::current_dir().unwrap_or_default();
    let line = format!("report: {}", page.strip_prefix(here).unwrap_or(&page).display());
    if format == Format::Human {
        print(&report::plain(&line))
    } else {
        say(&line)
    }
    Ok(())
}
