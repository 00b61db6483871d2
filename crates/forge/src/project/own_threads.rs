//! Which of people's words to Precedent join the history.
//!
//! A reply to a finding is recalled beside the same code, where it would speak for that finding whatever it says. So it
//! is kept only if our answer records that it agrees, and nobody in the thread has objected. A question is no review.

use std::collections::{HashMap, HashSet};

use precedent_domain::{Exclusion, ReviewComment, mentions, objects};
use precedent_review::{CommentMarker, PostedReply, ReplyKind};

/// Returns the ids of the comments that must not be stored. Of those in one of our threads that remain, the first
/// becomes the thread's start, since our own comments are not stored.
pub(super) fn sort_out(mut comments: Vec<&mut ReviewComment>) -> HashSet<String> {
    comments.sort_by_key(|comment| (comment.is_reply(), comment.id.parse::<u64>().ok()));
    let left_out = left_out(&Vec::from_iter(comments.iter().map(|comment| &**comment)));

    // This maps the id of each thread that has lost its start to the id of the reply that takes its place, if one does.
    let mut replacements = HashMap::<String, Option<String>>::new();
    for comment in comments {
        let is_left_out = left_out.contains(&comment.id);
        match replacements.get_mut(&comment.in_reply_to) {
            Some(Some(replacement)) => comment.in_reply_to.clone_from(replacement),
            Some(replacement) if !is_left_out && comment.exclusion().is_none() => {
                *replacement = Some(comment.id.clone());
                comment.in_reply_to.clear();
            }
            None if is_left_out || comment.exclusion() == Some(Exclusion::Own) => {
                replacements.insert(comment.id.clone(), None);
            }
            _ => {}
        }
    }
    left_out
}

fn left_out(comments: &[&ReviewComment]) -> HashSet<String> {
    let by_id: HashMap<_, _> = comments.iter().map(|&comment| (&comment.id, comment)).collect();
    let mut our_threads = HashSet::new();
    let mut disputed_threads = HashSet::new();
    let mut supporting = HashSet::new();
    let mut left_out = HashSet::new();
    for comment in comments {
        match CommentMarker::parse(&comment.body) {
            Some(CommentMarker::Finding(_)) => our_threads.extend([&comment.id]),
            Some(CommentMarker::Reply(PostedReply { kind, thread, to, .. })) => {
                // On Gitea, a reply of ours can start a thread of its own.
                our_threads.insert(&comment.id);
                // Anyone can write a marker. It counts if its author has started the thread, or was asked by name.
                let start = thread.and_then(|id| by_id.get(&id)).filter(|start| start.author == comment.author);
                let question = to.and_then(|id| by_id.get(&id));
                match (start, question) {
                    (Some(start), _) if kind.counts_against() => disputed_threads.extend([&start.id]),
                    (Some(_), Some(question)) if kind == ReplyKind::Supported => supporting.extend([&question.id]),
                    (None, Some(question)) if mentions(&question.body, &comment.author) => {
                        left_out.insert(question.id.clone());
                    }
                    _ => {}
                }
            }
            _ if comment.exclusion().is_none() && objects(&comment.body) => {
                disputed_threads.extend([&comment.in_reply_to])
            }
            _ => {}
        }
    }

    // The history drops the other replies by itself, and counts why.
    let replies =
        comments.iter().filter(|reply| our_threads.contains(&reply.in_reply_to) && reply.exclusion().is_none());
    let unproven =
        replies.filter(|reply| !supporting.contains(&reply.id) || disputed_threads.contains(&reply.in_reply_to));
    left_out.extend(unproven.map(|reply| reply.id.clone()));
    left_out
}

#[cfg(test)]
mod tests {
    use precedent_domain::{Finding, Review, Severity};
    use precedent_review::PostedFinding;

    use super::*;

    const ADVICE: &str = "Wrap it with the name of the file.";

    fn answer(kind: ReplyKind, to: &str) -> String {
        let reply = PostedReply { thread: Some("1".into()), to: Some(to.into()), ..PostedReply::new(kind, "job") };
        CommentMarker::Reply(reply).to_string()
    }

    /// Returns the comments that start a stored thread, if these authors and words follow a finding.
    fn recalled(replies: &[(&str, &str)]) -> Vec<String> {
        let finding = Finding::from_rule("r", Severity::Info, "Hm.".into(), "a", 1, "code");
        let first = CommentMarker::Finding(PostedFinding::new(&Review::default(), &finding)).to_string();
        let comment = |(id, (author, body)): (u32, &(&str, &str))| ReviewComment {
            id: id.to_string(),
            in_reply_to: if id == 1 { String::new() } else { "1".into() },
            author: (*author).to_owned(),
            body: (*body).to_owned(),
            ..ReviewComment::default()
        };
        let mut comments: Vec<_> =
            (1..).zip([&("precedent", first.as_str())].into_iter().chain(replies)).map(comment).collect();
        let left_out = sort_out(comments.iter_mut().collect());
        comments
            .retain(|comment| !left_out.contains(&comment.id) && comment.exclusion().is_none() && !comment.is_reply());
        comments.into_iter().map(|comment| comment.body).collect()
    }

    #[test]
    fn a_reply_that_is_known_to_agree_becomes_a_precedent() {
        assert_eq!(recalled(&[("ann", ADVICE), ("precedent", &answer(ReplyKind::Supported, "2"))]), [ADVICE]);
    }

    #[test]
    fn no_other_reply_does() {
        let supported = answer(ReplyKind::Supported, "2");
        for replies in [
            &[("ann", "this is a false positive")][..],
            &[("ann", "The caller has checked that already.")],
            &[("ann", "Why does that matter?"), ("precedent", &answer(ReplyKind::Answered, "2"))],
            &[("ann", ADVICE), ("stranger", &supported)],
            &[("ann", ADVICE), ("precedent", &supported), ("bob", "No, that is by design.")],
            &[("ann", ADVICE), ("precedent", &supported), ("precedent", &answer(ReplyKind::Withdrawn, "9"))],
        ] {
            assert_eq!(recalled(replies), [""; 0], "{replies:?}");
        }
    }
}
