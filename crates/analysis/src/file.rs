//! One changed file, with as much of its two versions as is known.

use std::collections::BTreeSet;

use precedent_diff::{Change, Content, FileChange, Hunk, Place};
use precedent_review::Skip;

use crate::policy::Policy;
use crate::priority::{self, Kind};
use crate::rules::Redactor;

/// A larger file is analysed from its hunks alone.
const MAX_WHOLE_BYTES: usize = 1 << 20;

/// A file's content before and after the change. Either is enough, because the diff gives the other.
#[derive(Debug, Default)]
pub struct Versions {
    pub base: Option<Vec<u8>>,
    pub head: Option<Vec<u8>>,
}

pub(crate) struct File {
    pub(crate) change: FileChange,
    pub(crate) whole: Option<Whole>,
    pub(crate) kind: Kind,
    /// Why no model reads it.
    pub(crate) skip: Option<Skip>,
    /// Whether one secret replaces another. They look the same once they are redacted.
    pub(crate) has_new_secret: bool,
}

/// Each line ends in a line feed alone.
pub(crate) struct Whole {
    pub(crate) old: String,
    pub(crate) new: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Old,
    New,
}

/// A line of one side of a hunk.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SideLine<'a> {
    pub(crate) number: u32,
    pub(crate) text: &'a str,
    pub(crate) is_changed: bool,
}

impl File {
    pub(crate) fn new(versions: Option<Versions>, change: FileChange, policy: &Policy) -> Self {
        let whole = whole(&change, versions.unwrap_or_default());
        let (kind, skip) = priority::classify(&change, whole.as_ref(), policy);
        Self { change, whole, kind, skip, has_new_secret: false }
    }

    pub(crate) fn redact(&mut self, redactor: &Redactor) {
        if redactor.count() > 0 {
            let secrets = |line: SideLine<'_>| {
                redactor.find(line.text).into_iter().map(|at| line.text[at].to_owned()).collect::<Vec<_>>()
            };
            let [old, new] = Side::BOTH.map(|side| self.changed(side).flat_map(secrets).collect::<BTreeSet<_>>());
            self.has_new_secret = !old.is_subset(&new) && !new.is_subset(&old);
            self.change.hunks.iter_mut().for_each(|hunk| hunk.rewrite(|text| redactor.apply(text)));
            self.whole.iter_mut().flat_map(|it| [&mut it.old, &mut it.new]).for_each(|text| redactor.apply(text));
        }
    }

    /// The added or the removed lines, in order.
    pub(crate) fn changed(&self, side: Side) -> impl Iterator<Item = SideLine<'_>> {
        self.change.hunks.iter().flat_map(move |hunk| side.of(hunk)).filter(|line| line.is_changed)
    }
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Old, Self::New];

    pub(crate) fn of(self, hunk: &Hunk) -> impl Iterator<Item = SideLine<'_>> {
        hunk.lines().filter_map(move |line| {
            let number = match (self, line.place) {
                (Self::Old, Place::Removed(old) | Place::Context(old, _)) => old.0,
                (Self::New, Place::Added(new) | Place::Context(_, new)) => new.0,
                _ => return None,
            };
            Some(SideLine { number, text: line.code(), is_changed: !matches!(line.place, Place::Context(..)) })
        })
    }

    pub(crate) fn start(self, hunk: &Hunk) -> u32 {
        if self == Self::Old { hunk.old_start().0 } else { hunk.new_start().0 }
    }

    pub(crate) fn other(self) -> Self {
        if self == Self::Old { Self::New } else { Self::Old }
    }
}

impl Whole {
    pub(crate) fn text(&self, side: Side) -> &str {
        if side == Side::Old { &self.old } else { &self.new }
    }
}

/// Joins lines, each with a line feed.
pub(crate) fn text_of<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}

/// A file's text before and after `change`, if `head` is what that leads to. Each line ends in a line feed alone.
pub fn both_versions(change: &FileChange, head: Vec<u8>) -> Option<(String, String)> {
    let lines = String::from_utf8_lossy(&head).split_terminator('\n').count();
    let Whole { old, new } = whole(change, Versions { base: None, head: Some(head) })?;
    // An added file is whole in its diff, so `head` has not been looked at.
    (new.lines().count() == lines).then_some((old, new))
}

/// Both versions, from one that agrees with the diff. A file that was added or deleted is whole in its diff.
fn whole(change: &FileChange, Versions { base, head }: Versions) -> Option<Whole> {
    // Hunks that were edited by hand may number one side wrongly, and then no line of it can be trusted.
    let mut shift = 0;
    for hunk in &change.hunks {
        (i64::from(hunk.new_start().0) - i64::from(hunk.old_start().0) == shift).then_some(())?;
        shift += Side::New.of(hunk).count() as i64 - Side::Old.of(hunk).count() as i64;
    }
    let known = match change.change {
        _ if change.content != Content::Text || change.hunks.is_empty() => return None,
        Change::Added => vec![(Side::Old, Some(Vec::new()))],
        Change::Deleted => vec![(Side::New, Some(Vec::new()))],
        _ => vec![(Side::New, head), (Side::Old, base)],
    };
    known.into_iter().find_map(|(side, bytes)| {
        let bytes = bytes.filter(|bytes| bytes.len() <= MAX_WHOLE_BYTES)?;
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.split_terminator('\n').map(precedent_diff::code_of).collect();
        let (given, other) = (text_of(lines.iter().copied()), other_side(&lines, side, &change.hunks)?);
        Some(if side == Side::Old { Whole { old: given, new: other } } else { Whole { old: other, new: given } })
    })
}

fn other_side(lines: &[&str], side: Side, hunks: &[Hunk]) -> Option<String> {
    let (mut text, mut copied) = (String::new(), 0);
    for hunk in hunks {
        let start = (side.start(hunk) as usize).saturating_sub(1);
        let end = start + side.of(hunk).count();
        lines.get(start..end)?.iter().copied().eq(side.of(hunk).map(|line| line.text)).then_some(())?;
        text += &text_of(lines.get(copied..start)?.iter().copied().chain(side.other().of(hunk).map(|line| line.text)));
        copied = end;
    }
    Some(text + &text_of(lines[copied..].iter().copied())).filter(|text| text.len() <= MAX_WHOLE_BYTES)
}
