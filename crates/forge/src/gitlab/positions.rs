//! Where a thread on GitLab is now, and where it was written.
//!
//! At each push, GitLab moves a thread to the new head unless its line has changed. Its API gives only that position.

use std::ops::RangeInclusive;
use std::time::SystemTime;

use chrono::DateTime;
use precedent_review::CommentMarker;

use super::payloads::{DiffVersion, Note, Position, RangeEnd};
use crate::comments::{Origin, line_range};

/// Some lines of one version of a file. The fields are those of [`LineComment`](crate::LineComment).
pub(super) struct Location {
    pub(super) commit: String,
    pub(super) path: String,
    pub(super) lines: RangeInclusive<u32>,
    pub(super) marker: char,
}

/// The commits that a merge request has had as its head.
pub(super) struct Heads {
    pub(super) current: Option<String>,
    pub(super) versions: Vec<DiffVersion>,
}

/// Places a comment on a removed line in the old file, and any other in the new one.
pub(super) fn locate(position: &Position) -> Result<Location, String> {
    let old_line = position.old_line.number();
    let new_line = position.new_line.number();
    let is_on_removed_line = old_line > 0 && new_line == 0;
    Ok(if is_on_removed_line {
        Location {
            commit: position.base_sha.clone().unwrap_or_default(),
            path: required("old_path", position.old_path.as_deref())?,
            lines: lines_ending_at(old_line, position, |end| end.old_line.number()),
            marker: '-',
        }
    } else {
        Location {
            commit: position.head_sha.clone().unwrap_or_default(),
            path: required("new_path", position.new_path.as_deref())?,
            lines: lines_ending_at(new_line, position, |end| end.new_line.number()),
            marker: if old_line == 0 { '+' } else { ' ' },
        }
    })
}

/// Takes only the length from the position's range, whose numbers are those from before any move.
fn lines_ending_at(last: u32, position: &Position, number: fn(&RangeEnd) -> u32) -> RangeInclusive<u32> {
    let range = position.line_range.as_ref();
    let start = range.and_then(|range| range.start.as_ref()).map_or(0, number);
    let end = range.and_then(|range| range.end.as_ref()).map_or(last, number);
    let further_lines = if start == 0 { 0 } else { end.saturating_sub(start) };
    line_range(last.saturating_sub(further_lines), last)
}

fn required(name: &str, field: Option<&str>) -> Result<String, String> {
    field.filter(|text| !text.is_empty()).map(str::to_owned).ok_or_else(|| format!("it has no `{name}`"))
}

impl Heads {
    /// Returns where a thread's `first` note was written, given the `commit` that it is on now.
    pub(super) fn origin(&self, first: &Note, commit: &str) -> Origin {
        let marker = first.body.as_deref().and_then(CommentMarker::parse);
        let (written_on, line) = match &marker {
            Some(CommentMarker::Finding(finding)) if let Some((commit, line)) = finding.origin() => {
                (Some(commit), Some(line))
            }
            _ => (self.head_at(&first.created_at), None),
        };
        match written_on {
            Some(written_on) if written_on == commit => Origin::Here,
            Some(written_on) => Origin::Earlier { commit: written_on.to_owned(), line },
            None if self.current.as_deref() == Some(commit) => Origin::Unknown,
            // The thread was left behind when its line changed, so it is at least as old as that change.
            None => Origin::Here,
        }
    }

    fn head_at(&self, time: &str) -> Option<&str> {
        let time = SystemTime::from(DateTime::parse_from_rfc3339(time).ok()?);
        // GitLab lists the newest version first, and of equal times the last is taken.
        let earlier = self.versions.iter().rev().filter(|version| version.created_at <= time);
        earlier.max_by_key(|version| version.created_at)?.head_commit_sha.as_deref()
    }
}
