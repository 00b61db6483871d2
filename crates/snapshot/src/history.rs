//! Listing the commits that last touched some lines.
//!
//! Only their messages are shown. Their diffs could hold a secret that has since been removed, or an ignored file's code.

use std::ops::RangeInclusive;

use precedent_domain::{FilePassage, Revision, SnapshotAnswer};
use precedent_git::{Error, LineCommit};
use precedent_text::abbreviate;

use crate::files::Node;
use crate::read::{check_lines, describe};
use crate::visible::VisibleFiles;

const MAX_COMMITS: usize = 5;
const MAX_MESSAGE_CHARS: usize = 800;

pub(crate) async fn line_history(
    files: &VisibleFiles,
    revision: Revision,
    path: &str,
    lines: RangeInclusive<u32>,
) -> Result<SnapshotAnswer, Error> {
    let total = match files.node(revision, path).await? {
        Node::File(text) => text.lines().count(),
        other => return describe(files, revision, path, other).await,
    };
    if let Some(refusal) = check_lines(&lines, total) {
        return Ok(refusal);
    }
    let first = (*lines.start()).max(1);
    let last = (*lines.end()).clamp(first, total as u32);
    let (commits, caveat) = files.line_history(revision, path, first..=last, MAX_COMMITS).await?;

    let mut remarks = Vec::from_iter(caveat.map(str::to_owned));
    if commits.len() == MAX_COMMITS {
        remarks.push(format!("The list was cut to the latest {MAX_COMMITS} commits."));
    }
    let passages = commits.into_iter().map(|LineCommit { id_and_date, message }| FilePassage {
        path: path.to_owned(),
        title: format!("commit {id_and_date}"),
        line: 0,
        text: abbreviate(&message, MAX_MESSAGE_CHARS),
    });
    Ok(SnapshotAnswer { remarks, passages: passages.collect() })
}
