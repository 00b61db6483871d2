//! Reading the lines of a file, and listing a folder.

use std::ops::RangeInclusive;

use precedent_domain::{FilePassage, Revision, SnapshotAnswer, short_code};
use precedent_git::Error;
use precedent_text::count;

use crate::files::Node;
use crate::nearest;
use crate::visible::{VisibleFiles, join};

/// The most lines of one read.
const MAX_LINES: usize = 300;
/// The most bytes of text in one answer.
pub(crate) const MAX_ANSWER_BYTES: usize = 14_000;
const MAX_LISTED_NAMES: usize = 200;

/// Reads a file's lines. A folder is listed instead.
pub(crate) async fn read(
    files: &VisibleFiles,
    revision: Revision,
    path: &str,
    lines: RangeInclusive<u32>,
) -> Result<SnapshotAnswer, Error> {
    match files.node(revision, path).await? {
        Node::File(text) => Ok(slice(path, &text, lines)),
        other => describe(files, revision, path, other).await,
    }
}

pub(crate) async fn list(files: &VisibleFiles, path: &str) -> Result<SnapshotAnswer, Error> {
    let node = files.node(Revision::Head, path).await?;
    describe(files, Revision::Head, path, node).await
}

/// Says what is at `path`: the names in a folder, why there is nothing to read, or which paths are nearest.
pub(crate) async fn describe<T>(
    files: &VisibleFiles,
    revision: Revision,
    path: &str,
    node: Node<T>,
) -> Result<SnapshotAnswer, Error> {
    match node {
        Node::File(_) => Ok(SnapshotAnswer::remark("This is a file, not a folder.")),
        Node::Unreadable(reason) => Ok(SnapshotAnswer::remark(format!("This cannot be read: it is {reason}."))),
        Node::Missing => nearest::suggest(files, revision, path).await,
        Node::Folder(names) => {
            let mut answer = SnapshotAnswer::remark(format!("This folder has {}.", count(names.len(), "name")));
            if names.len() > MAX_LISTED_NAMES {
                answer.remarks.push(format!("The list was cut to the first {MAX_LISTED_NAMES}."));
            }
            let listed = names.iter().take(MAX_LISTED_NAMES);
            answer.passages = listed.map(|name| FilePassage::path_only(join(path, name))).collect();
            Ok(answer)
        }
    }
}

/// Returns the remark for a range that starts past the end of a file of `total` lines, or ends before it starts.
pub(crate) fn check_lines(lines: &RangeInclusive<u32>, total: usize) -> Option<SnapshotAnswer> {
    let is_wrong = lines.is_empty() || (*lines.start()).max(1) as usize > total;
    is_wrong.then(|| SnapshotAnswer::remark(format!("There are no such lines. The file has {}.", count(total, "line"))))
}

fn slice(path: &str, text: &str, lines: RangeInclusive<u32>) -> SnapshotAnswer {
    let total = text.lines().count();
    if let Some(refusal) = check_lines(&lines, total) {
        return refusal;
    }
    let first = (*lines.start()).max(1) as usize;
    let wanted = total.min(*lines.end() as usize).max(first) + 1 - first;
    let mut shown = Vec::new();
    let mut bytes = 0;
    for line in text.lines().skip(first - 1).take(wanted.min(MAX_LINES)).map(short_code) {
        bytes += line.len() + 1;
        if bytes > MAX_ANSWER_BYTES {
            break;
        }
        shown.push(line);
    }

    // The file's length is given only when it matters, so that an edit elsewhere leaves the answer as it was.
    let last = first + shown.len() - 1;
    let mut remarks = Vec::new();
    if shown.len() < wanted {
        remarks.push(format!("The text was cut after line {last} of {total}. Read on from line {}.", last + 1));
    } else if last == total {
        remarks.push(format!("The file ends at line {total}."));
    }
    let passage = FilePassage { line: first as u32, text: shown.join("\n"), ..FilePassage::path_only(path.to_owned()) };
    SnapshotAnswer { remarks, passages: vec![passage] }
}
