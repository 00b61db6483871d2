//! Rebuilding both versions of a file from one of them and the diff.

use precedent_diff::{Change, Content, FileChange, Hunk, trim_bom_and_cr};
use precedent_syntax::join_lines;

use crate::side::Side;

/// The size of the largest file that is analysed whole. A larger one is analysed from its hunks alone.
const MAX_FULL_TEXT_BYTES: usize = 1 << 20;

/// A file's content before and after the change. Either is enough, because the diff gives the other.
#[derive(Debug, Default)]
pub struct FileVersions {
    pub base: Option<Vec<u8>>,
    pub head: Option<Vec<u8>>,
}

/// The whole text of a file before and after the change. Each line ends in a line feed alone.
pub(crate) struct FullText {
    pub(crate) old: String,
    pub(crate) new: String,
}

/// Returns a file's text before and after `change`, if `head` is what the change leads to.
///
/// Each line of the result ends in a line feed alone.
pub fn both_versions(change: &FileChange, head: Vec<u8>) -> Option<(String, String)> {
    let head_line_count = String::from_utf8_lossy(&head).split_terminator('\n').count();
    let FullText { old, new } = FullText::rebuild(change, FileVersions { base: None, head: Some(head) })?;
    // An added file is rebuilt from its diff alone, so `head` has not been compared with it yet.
    (new.lines().count() == head_line_count).then_some((old, new))
}

impl FullText {
    /// Rebuilds both versions from one that agrees with the diff. An added or deleted file is whole in its diff.
    pub(crate) fn rebuild(change: &FileChange, versions: FileVersions) -> Option<Self> {
        let hunks = &change.hunks;
        if change.content != Content::Text || hunks.is_empty() || !is_numbered_consistently(hunks) {
            return None;
        }
        match change.change {
            Change::Added => Self::from_one_side(Side::Old, &[], hunks),
            Change::Deleted => Self::from_one_side(Side::New, &[], hunks),
            _ => {
                let from_head = versions.head.and_then(|head| Self::from_one_side(Side::New, &head, hunks));
                from_head.or_else(|| Self::from_one_side(Side::Old, &versions.base?, hunks))
            }
        }
    }

    fn from_one_side(side: Side, bytes: &[u8], hunks: &[Hunk]) -> Option<Self> {
        if bytes.len() > MAX_FULL_TEXT_BYTES {
            return None;
        }
        // The file is decoded as the diff's lines were, because the two must be equal.
        let text = String::from_utf8_lossy(bytes);
        let lines: Vec<_> = text.split_terminator('\n').map(trim_bom_and_cr).collect();
        let derived = opposite_side(&lines, side, hunks).filter(|derived| derived.len() <= MAX_FULL_TEXT_BYTES)?;
        let given = join_lines(lines);
        Some(match side {
            Side::Old => Self { old: given, new: derived },
            Side::New => Self { old: derived, new: given },
        })
    }

    pub(crate) fn side(&self, side: Side) -> &str {
        match side {
            Side::Old => &self.old,
            Side::New => &self.new,
        }
    }
}

/// Returns whether the line numbers of the two sides agree. A hunk that was edited by hand may number one side wrongly,
/// and then no line of that side can be trusted.
fn is_numbered_consistently(hunks: &[Hunk]) -> bool {
    let mut lines_gained = 0;
    for hunk in hunks {
        if i64::from(hunk.new_start().0) - i64::from(hunk.old_start().0) != lines_gained {
            return false;
        }
        lines_gained += Side::New.lines(hunk).count() as i64 - Side::Old.lines(hunk).count() as i64;
    }
    true
}

/// Applies the hunks to the `lines` of one side, and returns the text of the other. Returns `None` if they do not fit.
fn opposite_side(lines: &[&str], side: Side, hunks: &[Hunk]) -> Option<String> {
    let mut text = String::new();
    let mut next_row = 0;
    for hunk in hunks {
        let rows = side.rows(hunk);
        if !lines.get(rows.clone())?.iter().copied().eq(side.texts(hunk)) {
            return None;
        }
        let unchanged = lines.get(next_row..rows.start)?;
        text += &join_lines(unchanged.iter().copied().chain(side.opposite().texts(hunk)));
        next_row = rows.end;
    }
    Some(text + &join_lines(lines[next_row..].iter().copied()))
}
