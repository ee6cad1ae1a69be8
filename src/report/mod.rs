//! Views of a result: terminal, Markdown, HTML, PNG and annotations.
