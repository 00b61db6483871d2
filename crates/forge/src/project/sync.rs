//! The steps of a history sync that are the same on every forge: what to read again, and how to prepare it for storing.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use precedent_domain::{Exclusion, ReviewComment};

use super::outcomes::{self, CommentedFile};
use crate::changes::Changes;
use crate::comments::LineComment;
use crate::error::Error;
use crate::history::{ALWAYS_STALE, Discussion, GONE, PullRequestComments, SyncState};

/// Returns the pull requests whose recorded version is not the current one, or `all` of them, newest first.
pub(super) fn stale_numbers(recorded: &SyncState, current: &SyncState, all: bool) -> Vec<u32> {
    let is_stale = |number: &u32| match (recorded.versions.get(number), current.versions.get(number)) {
        // A pull request that has vanished is read once more, so that its comments are deleted.
        (Some(recorded), None) => recorded != GONE,
        (Some(recorded), Some(current)) => all || recorded != current || recorded == ALWAYS_STALE,
        (None, _) => true,
    };
    let numbers: BTreeSet<_> = current.versions.keys().chain(recorded.versions.keys()).copied().collect();
    numbers.into_iter().rev().filter(|number| *number > 0).filter(is_stale).collect()
}

pub(super) async fn build_discussion(
    forge: &dyn Changes,
    number: u32,
    mut pull: PullRequestComments,
) -> Result<Discussion, Error> {
    promote_replies_to_our_comments(pull.comments.iter_mut().flatten().map(|line| &mut line.comment).collect());

    let mut discussion = Discussion { version: pull.version, url_prefix: pull.url, ..Discussion::default() };
    let mut by_file_version = BTreeMap::<_, Vec<_>>::new();
    for line in pull.comments {
        match line {
            Ok(line) => by_file_version.entry((line.path.clone(), line.commit.clone())).or_default().push(line),
            Err(cause) => discussion.bad_rows.push(cause),
        }
    }

    for ((path, commit), mut lines) in by_file_version {
        if !commit.is_empty() {
            let file = CommentedFile { path: &path, commit: &commit, merged_head: pull.merged_head.as_deref() };
            let threads = lines.iter_mut().filter(|line| starts_recalled_thread(line)).collect();
            outcomes::add_code_and_outcomes(forge, file, threads).await?;
        }
        for LineComment { mut comment, .. } in lines {
            comment.pull_request = number;
            comment.by_pull_request_author = !pull.author.is_empty() && comment.author == pull.author;
            discussion.comments.push(comment);
        }
    }
    discussion.comments.sort_by_key(ReviewComment::is_reply);
    Ok(discussion)
}

/// Returns whether the comment starts a thread that the history keeps and that is on some line.
fn starts_recalled_thread(line: &LineComment) -> bool {
    !line.comment.is_reply() && line.comment.exclusion().is_none() && *line.lines.end() > 0
}

/// Makes the first substantial reply to one of our own comments the start of its thread, since ours are not stored.
fn promote_replies_to_our_comments(mut comments: Vec<&mut ReviewComment>) {
    comments.sort_by_key(|comment| (comment.is_reply(), comment.id.parse::<u64>().ok()));
    // This maps the id of each of our comments to the id of the reply that has taken its place, if one has.
    let mut replacements = HashMap::<String, Option<String>>::new();
    for comment in comments {
        match replacements.get_mut(&comment.in_reply_to) {
            Some(Some(replacement)) => comment.in_reply_to.clone_from(replacement),
            Some(replacement) if comment.exclusion().is_none() => {
                *replacement = Some(comment.id.clone());
                comment.in_reply_to.clear();
            }
            None if comment.exclusion() == Some(Exclusion::Own) => {
                replacements.insert(comment.id.clone(), None);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(versions: &[(u32, &str)]) -> SyncState {
        let versions = versions.iter().map(|&(number, version)| (number, version.to_owned())).collect();
        SyncState { versions, cursor: String::new() }
    }

    #[test]
    fn new_changed_open_and_vanished_pull_requests_are_stale() {
        let recorded = state(&[(1, "same"), (2, "old"), (3, ALWAYS_STALE), (4, "vanished"), (5, GONE)]);
        let current = state(&[(1, "same"), (2, "new"), (3, ALWAYS_STALE), (6, "unseen")]);
        assert_eq!(stale_numbers(&recorded, &current, false), [6, 4, 3, 2]);
        assert_eq!(stale_numbers(&recorded, &current, true), [6, 4, 3, 2, 1]);
    }
}
