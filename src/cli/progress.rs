//! Progress: a bar with the time left on a terminal, and plain lines anywhere else.

use super::output::say;
use crate::pipeline::Event;
use crate::report::plain;
use indicatif::{ProgressBar, ProgressStyle};

pub struct Progress {
    bar: ProgressBar,
}

impl Progress {
    pub fn new() -> Progress {
        let style =
            ProgressStyle::with_template("{bar:24} {pos:>3}/{len:<3} {eta:>3} left  {wide_msg}");
        Progress { bar: ProgressBar::new(1).with_style(style.expect("a valid template")) }
    }

    /// The bar is drawn only on events, so that nothing wakes up during a timed run.
    pub fn show(&self, event: Event) {
        match event {
            _ if crate::sys::process::interrupted() => {}
            Event::Began { step, .. } if self.bar.is_hidden() => say(&step),
            Event::PartDone(news) if self.bar.is_hidden() => say(&format!("  {news}")),
            Event::Began { step, parts } => {
                self.bar.reset();
                self.bar.set_length(parts.unwrap_or(1) as u64);
                self.bar.set_message(plain(&step));
                self.bar.force_draw();
            }
            Event::PartDone(_) => self.bar.inc(1),
            Event::Round { done, likely_left } => {
                self.bar.set_length((done + likely_left) as u64);
                self.bar.set_position(done as u64);
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
