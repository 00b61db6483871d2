//! One piece of context that a prompt shows beside a hunk.

use std::ops::Range;

use serde::Serialize;

use crate::{MAX_LINE_CHARS, Thread, short_line};

/// The most characters of a past thread's first comment that a prompt shows. Each other part gets half as many.
const MAX_PRECEDENT_CHARS: usize = 400;
/// The most replies of a past thread that a prompt shows.
const MAX_REPLIES: usize = 2;
/// The approximate size of the fences and punctuation around a snippet in a prompt.
const FRAMING_BYTES: usize = 32;

/// Related code, or a past comment, that helps a model to judge a hunk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Snippet {
    /// The name of the [`SnippetKind`].
    pub kind: String,
    /// A phrase that says what the snippet has to do with the hunk.
    pub title: String,
    pub path: String,
    /// The first line in the new file, or 0 for a past comment.
    pub line: u32,
    /// The last line in the new file, or 0 for a past comment.
    pub end_line: u32,
    /// Code in the form of a unified diff, or the text of a past comment.
    pub text: String,
}

/// The way in which a snippet was found. An earlier variant has the better claim to room in a prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SnippetKind {
    /// A past comment on similar code.
    Precedent,
    /// The code around the hunk.
    Neighbouring,
    /// Code that a language server relates to the hunk, such as a definition.
    Semantic,
    /// Code in the change's files that resembles the hunk.
    Similar,
    /// Arbitrary code, which is the baseline for measuring the other kinds.
    Random,
    /// What a linter or a rule has already said about the hunk. It has the best claim of all.
    Reported,
}

impl SnippetKind {
    /// The kinds that a review looks for by itself.
    pub const ALL: [Self; 5] = [Self::Precedent, Self::Neighbouring, Self::Semantic, Self::Similar, Self::Random];

    /// Returns the name that results and metrics use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    fn default_title(self) -> &'static str {
        match self {
            Self::Precedent => "A past comment",
            Self::Reported => "Already reported",
            Self::Neighbouring => "The code around the hunk",
            Self::Similar => "Similar code in this change's files",
            Self::Semantic | Self::Random => "Other code",
        }
    }
}

impl Snippet {
    /// Makes a snippet of code. An empty `title` is replaced by the default for `kind`.
    ///
    /// Each line of `text` must start with a marker, as a line of a unified diff does.
    pub fn new(kind: SnippetKind, title: String, path: &str, lines: Range<u32>, text: String) -> Self {
        Self {
            kind: kind.name().to_owned(),
            title: if title.is_empty() { kind.default_title().to_owned() } else { title },
            path: path.to_owned(),
            line: lines.start,
            end_line: lines.end.saturating_sub(1),
            text,
        }
    }

    /// Makes a snippet of a past thread: its first comment, its code, its last replies, its outcome and its fix.
    pub fn from_thread(Thread { first, replies }: &Thread) -> Self {
        let detail = |label: &str, text: &str| format!("  {label}: {}", short_line(text, MAX_PRECEDENT_CHARS / 2));
        let last_replies = &replies[replies.len().saturating_sub(MAX_REPLIES)..];
        let fix = first.fix.as_ref().filter(|fix| !fix.new.is_empty());

        let mut lines = vec![short_line(&first.body, MAX_PRECEDENT_CHARS)];
        lines.extend(first.topic().map(|topic| detail("It was about", &topic.code)));
        lines.extend(last_replies.iter().map(|reply| detail("A reply", &reply.body)));
        lines.extend(first.outcome.description().map(|outcome| detail("Outcome", outcome)));
        lines.extend(fix.map(|fix| detail("It became", &fix.new)));
        Self::new(SnippetKind::Precedent, String::new(), &first.path, 0..0, lines.join("\n"))
    }

    pub fn is_of_kind(&self, kind: SnippetKind) -> bool {
        self.kind == kind.name()
    }

    /// Returns roughly how many bytes the snippet adds to a prompt.
    pub fn size(&self) -> usize {
        self.title.len() + self.path.len() + self.text.len() + FRAMING_BYTES
    }

    /// Returns `path:line-end_line`, or the path alone if the snippet has no lines.
    pub fn location(&self) -> String {
        let path = short_line(&self.path, MAX_LINE_CHARS);
        if self.line == 0 { path } else { format!("{path}:{}-{}", self.line, self.end_line) }
    }
}
