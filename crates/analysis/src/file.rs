//! One changed file, with all that the analysis knows about it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use precedent_diff::FileChange;
use precedent_domain::SkipReason;
use precedent_text::count;

use crate::classify::{FileKind, classify};
use crate::policy::Policy;
use crate::redaction::Redactor;
use crate::side::{Side, SideLine};
use crate::versions::{FileVersions, FullText};

/// The most files that a note or a problem names.
const MAX_LISTED_PATHS: usize = 3;

pub(crate) struct ChangedFile {
    pub(crate) change: FileChange,
    /// Both versions of the file, if they are known.
    pub(crate) full_text: Option<FullText>,
    pub(crate) kind: FileKind,
    /// The reason why no model reads the file.
    pub(crate) skip: Option<SkipReason>,
    /// Whether one secret replaces another. The two look the same once they are redacted.
    pub(crate) replaces_secret: bool,
}

impl ChangedFile {
    pub(crate) fn new(change: FileChange, versions: FileVersions, policy: &Policy) -> Self {
        let full_text = FullText::rebuild(&change, versions);
        let (kind, skip) = classify(&change, full_text.as_ref(), policy);
        Self { change, full_text, kind, skip, replaces_secret: false }
    }

    /// Replaces the secrets in the hunks and in both versions.
    pub(crate) fn redact(&mut self, redactor: &Redactor) {
        if redactor.secret_count() == 0 && !redactor.hides_everything() {
            return;
        }
        let removed = self.changed_secrets(Side::Old, redactor);
        let added = self.changed_secrets(Side::New, redactor);
        self.replaces_secret = !removed.is_subset(&added) && !added.is_subset(&removed);
        for hunk in &mut self.change.hunks {
            hunk.rewrite(|text| redactor.redact(text));
        }
        if let Some(FullText { old, new }) = &mut self.full_text {
            redactor.redact(old);
            redactor.redact(new);
        }
    }

    /// Returns the removed lines of the old side, or the added lines of the new one, in order.
    pub(crate) fn changed_lines(&self, side: Side) -> impl Iterator<Item = SideLine<'_>> {
        self.change.hunks.iter().flat_map(move |hunk| side.lines(hunk)).filter(|line| line.is_changed)
    }

    fn changed_secrets(&self, side: Side, redactor: &Redactor) -> BTreeSet<&str> {
        let mut secrets = BTreeSet::new();
        for SideLine { text, .. } in self.changed_lines(side) {
            secrets.extend(redactor.find(text).into_iter().map(|range| &text[range]));
        }
        secrets
    }
}

/// Returns the files' indices in the order in which they deserve attention: by kind, and then the most changed first.
pub(crate) fn priority_order(files: &[ChangedFile]) -> Vec<usize> {
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_by_cached_key(|&index| {
        let ChangedFile { kind, change, .. } = &files[index];
        (*kind, Reverse(change.added() + change.removed()), change.path.as_str())
    });
    order
}

/// Names the first few of `paths`, and counts the rest.
pub(crate) fn list_paths(paths: &[&str]) -> String {
    let (named, others) = paths.split_at(paths.len().min(MAX_LISTED_PATHS));
    let mut list = named.join(", ");
    if !others.is_empty() {
        list += &format!(" and {}", count(others.len(), "more file"));
    }
    list
}
