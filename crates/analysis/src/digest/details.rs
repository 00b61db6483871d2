//! What the digest says under a file's title.
//!
//! Source code shows its declarations, and a configuration file its keys. Tests and skipped files show nothing.
//! Anything else shows its first changed lines, and so do Helm templates, JSON with comments, broken files and files
//! past a limit.

use precedent_diff::Hunk;
use precedent_domain::SkipReason;
use precedent_syntax::{MAX_PARSED_BYTES, MAX_TOTAL_PARSED_BYTES};

use super::{declarations, keys};
use crate::classify::FileKind;
use crate::file::ChangedFile;

/// The number of changed lines that are shown of a file that has no outline.
const FIRST_LINES: usize = 6;

/// The changes to one file.
#[derive(Default)]
pub(super) struct Details {
    pub(super) lines: Vec<String>,
    /// The number of changes beyond `lines`.
    pub(super) unlisted: usize,
}

/// Returns for each file whether it may be parsed. The budget goes to the first files that fit.
pub(super) fn within_parse_budget(files: &[&ChangedFile]) -> Vec<bool> {
    let mut bytes_left = MAX_TOTAL_PARSED_BYTES;
    let admit = |file: &&ChangedFile| {
        let bytes: usize = file.change.hunks.iter().map(Hunk::byte_len).sum();
        // The hunks of a file that can be parsed hold its old and its new version at most.
        let fits = bytes <= bytes_left.min(2 * MAX_PARSED_BYTES);
        if fits {
            bytes_left -= bytes;
        }
        fits
    };
    files.iter().map(admit).collect()
}

impl Details {
    pub(super) fn of(file: &ChangedFile, may_parse: bool) -> Self {
        if file.kind == FileKind::Tests || file.skip.is_some_and(|reason| reason != SkipReason::Deleted) {
            return Self::default();
        }
        if !may_parse {
            return Self::from_first_lines(file);
        }
        let Some(mut details) = Self::from_declarations(file).or_else(|| Self::from_keys(file)) else {
            return Self::from_first_lines(file);
        };
        if file.replaces_secret {
            details.lines.push("~ a redacted value".to_owned());
        }
        details
    }

    fn from_declarations(file: &ChangedFile) -> Option<Self> {
        let changes = declarations::compare(file).filter(|changes| !changes.lines.is_empty())?;
        let mut lines = changes.lines;
        if changes.has_unexplained_lines {
            lines.push("~ other lines".to_owned());
        }
        Some(Self { lines, unlisted: 0 })
    }

    fn from_keys(file: &ChangedFile) -> Option<Self> {
        let diff = keys::compare(file)?;
        if !diff.lines.is_empty() {
            return Some(Self { lines: diff.lines, unlisted: diff.unlisted });
        }
        let is_surely_equal = file.full_text.is_some() && !file.replaces_secret;
        is_surely_equal.then(|| Self { lines: vec!["no key or value changed".to_owned()], unlisted: 0 })
    }

    /// Quotes the first changed lines. Each starts with a bar, so that it is not taken for an outline.
    fn from_first_lines(file: &ChangedFile) -> Self {
        let all_lines = file.change.hunks.iter().flat_map(Hunk::lines);
        let mut changed = all_lines.filter(|line| line.place.is_changed() && !line.text.trim().is_empty());
        let first = changed.by_ref().take(FIRST_LINES);
        let lines = first.map(|line| format!("|{} {}", line.place.marker(), line.code())).collect();
        Self { lines, unlisted: changed.count() }
    }
}
