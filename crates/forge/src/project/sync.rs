//! The steps of a history sync that are the same on every forge: what to read again, and how to prepare it for storing.

use std::collections::{BTreeMap, BTreeSet};

use precedent_domain::ReviewComment;

use super::outcomes::{self, CommentedFile};
use super::{origins, own_threads};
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
    let left_out = own_threads::sort_out(pull.comments.iter_mut().flatten().map(|line| &mut line.comment).collect());
    pull.comments.retain(|line| !line.as_ref().is_ok_and(|line| left_out.contains(&line.comment.id)));
    let threads = pull.comments.iter_mut().flatten().filter(|line| starts_recalled_thread(line)).collect();
    origins::trace_back(forge, threads).await?;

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
