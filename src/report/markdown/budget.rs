//! Fits a document into a size by leaving out its least important parts.

/// What is kept first when not everything fits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Headline,
    Error,
    Facts,
    Remark,
    Table,
    Depth,
}

const SHORTENED: &str = "_Shortened to fit. The HTML report has everything._\n";

#[derive(Default)]
pub struct Document {
    parts: Vec<(Priority, String)>,
}

impl Document {
    pub fn add(&mut self, priority: Priority, text: String) {
        self.parts.push((priority, text));
    }

    pub fn fit(self, max_bytes: usize) -> String {
        if self.parts.iter().map(|(_, text)| text.len()).sum::<usize>() <= max_bytes {
            return self.parts.into_iter().map(|(_, text)| text).collect();
        }
        let Some(mut room) = max_bytes.checked_sub(SHORTENED.len()) else { return String::new() };
        let mut parts: Vec<_> = self.parts.into_iter().enumerate().collect();
        parts.sort_by_key(|(_, (priority, _))| *priority);
        let mut kept = Vec::new();
        for (position, (priority, text)) in parts {
            if text.len() <= room {
                room -= text.len();
                kept.push((position, text));
            } else if priority == Priority::Headline {
                // Facts without their headline would seem to belong to the finding above.
                break;
            }
        }
        kept.sort();
        kept.into_iter().map(|(_, text)| text).chain([SHORTENED.to_owned()]).collect()
    }
}
