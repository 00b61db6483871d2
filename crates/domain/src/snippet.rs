//! One piece of context for a prompt.

use std::ops::Range;

use precedent_text::{abbreviate, one_line};
use serde::Serialize;

use crate::Thread;
use crate::excerpt::MAX_LINE_CHARS;
use crate::finding::sequel;

const MAX_PRECEDENT_CHARS: usize = 400;
const MAX_REPLIES: usize = 2;

/// The API's `review.proto` documents each field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Snippet {
    pub kind: String,
    pub title: String,
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    pub text: String,
}

/// In the order in which they deserve room in a prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SnippetKind {
    Precedent,
    Neighbouring,
    Semantic,
    Similar,
    Random,
}

impl SnippetKind {
    pub const ALL: [Self; 5] = [Self::Precedent, Self::Neighbouring, Self::Semantic, Self::Similar, Self::Random];

    pub fn name(self) -> &'static str {
        match self {
            Self::Precedent => "precedent",
            Self::Neighbouring => "neighbouring",
            Self::Semantic => "semantic",
            Self::Similar => "similar",
            Self::Random => "random",
        }
    }
}

impl Snippet {
    /// Each line of `text` starts as one in a unified diff does. An empty title stands for the kind's own.
    pub fn new(kind: SnippetKind, title: String, path: &str, lines: Range<u32>, text: String) -> Self {
        let title = match kind {
            _ if !title.is_empty() => title,
            SnippetKind::Precedent => "A past comment".to_owned(),
            SnippetKind::Neighbouring => "The code around the hunk".to_owned(),
            SnippetKind::Similar => "Similar code in this change's files".to_owned(),
            SnippetKind::Semantic | SnippetKind::Random => "Other code".to_owned(),
        };
        let (kind, path) = (kind.name().to_owned(), path.to_owned());
        Self { kind, title, path, line: lines.start, end_line: lines.end.saturating_sub(1), text }
    }

    /// The first comment, and below it the code, the last replies and what came of it.
    pub fn from_thread(Thread { first, replies }: &Thread) -> Self {
        let brief = |label: &str, text: &str| format!("  {label}: {}", short_line(text, MAX_PRECEDENT_CHARS / 2));
        let mut lines = vec![short_line(&first.body, MAX_PRECEDENT_CHARS)];
        lines.extend(first.topic().map(|topic| brief("It was about", &topic.code)));
        lines.extend(replies[replies.len().saturating_sub(MAX_REPLIES)..].iter().map(|it| brief("A reply", &it.body)));
        lines.extend(sequel(first.outcome).map(|it| brief("Outcome", it)));
        lines.extend(first.fix.iter().filter(|fix| !fix.new.is_empty()).map(|fix| brief("It became", &fix.new)));
        Self::new(SnippetKind::Precedent, String::new(), &first.path, 0..0, lines.join("\n"))
    }

    /// About what it adds to a prompt, in bytes.
    pub fn size(&self) -> usize {
        self.title.len() + self.path.len() + self.text.len() + 32
    }

    /// `path:line-end_line`, or the path alone.
    pub fn location(&self) -> String {
        let lines = if self.line > 0 { format!(":{}-{}", self.line, self.end_line) } else { String::new() };
        short_line(&self.path, MAX_LINE_CHARS) + &lines
    }
}

/// Joins `text` into one line, and cuts that to `limit` characters.
pub fn short_line(text: &str, limit: usize) -> String {
    abbreviate(&one_line(text), limit)
}
