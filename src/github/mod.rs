//! What the GitHub Action knows of GitHub: events, the job's files, and the comment.

mod api;
mod comment;
mod event;
mod job;

pub use api::{Api, Refusal};
pub use comment::{Comment, has_news};
pub use event::Event;
pub use job::{append_summary, cache_keys, run_address, set_outputs};

/// The runner passes what is not set as an empty text.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
