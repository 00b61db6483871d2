//! All the comments on a pull request at one moment, and what ours among them record.

use std::collections::HashMap;

use precedent_forge::{Account, Error, GeneralComment, LineComment};
use precedent_review::{CommentMarker, PostedFinding, PostedReply, ReplyKind};

use crate::pull_request::PullRequestHandle;

pub(super) struct PullComments {
    pub(super) account: Account,
    /// The comments on lines, oldest first.
    pub(super) on_lines: Vec<LineComment>,
    pub(super) general: Vec<GeneralComment>,
    /// The markers of our own comments of both kinds. Anyone can write a marker, so only our account's count.
    pub(super) markers: Vec<CommentMarker>,
    /// For each comment on lines, the index of its thread's subject: our finding, or else the first comment.
    subjects: Vec<usize>,
}

/// Our comment on a finding.
pub(super) struct FindingThread<'a> {
    pub(super) comment: &'a LineComment,
    pub(super) posted: PostedFinding,
    /// What our later replies about the finding have settled.
    outcomes: Vec<&'a ReplyKind>,
}

impl PullComments {
    pub(super) async fn read(pull: &PullRequestHandle) -> Result<Self, Error> {
        let forge = pull.project.comments();
        let (account, mut on_lines, general) =
            tokio::try_join!(forge.account(), pull.project.line_comments(pull.number), forge.remarks(pull.number))?;
        on_lines.sort_by_key(|line| line.comment.id.parse::<u64>().ok());
        let mut comments = Self { account, on_lines, general, markers: Vec::new(), subjects: Vec::new() };

        let line_markers: Vec<_> = comments.on_lines.iter().map(|line| comments.own_marker(line)).collect();
        comments.subjects = find_subjects(&comments.on_lines, &line_markers);
        let own_general =
            comments.general.iter().filter(|comment| comments.account.is_author(&comment.author, comment.by_bot));
        let general_markers = own_general.map(|comment| CommentMarker::parse(&comment.body));
        comments.markers = line_markers.into_iter().chain(general_markers).flatten().collect();
        Ok(comments)
    }

    pub(super) fn own_marker(&self, LineComment { comment, .. }: &LineComment) -> Option<CommentMarker> {
        CommentMarker::parse(&comment.body).filter(|_| self.account.is_author(&comment.author, comment.by_bot))
    }

    pub(super) fn is_finding(&self, comment: &LineComment) -> bool {
        matches!(self.own_marker(comment), Some(CommentMarker::Finding(_)))
    }

    /// Returns each comment on lines, with the subject of its thread.
    pub(super) fn with_subjects(&self) -> impl Iterator<Item = (&LineComment, &LineComment)> {
        self.on_lines.iter().zip(&self.subjects).map(|(comment, &subject)| (comment, &self.on_lines[subject]))
    }

    /// Returns the comments of the thread that has this `subject`, without that.
    pub(super) fn replies_to<'a>(&'a self, subject: &'a LineComment) -> impl Iterator<Item = &'a LineComment> {
        let id = &subject.comment.id;
        let in_thread = self.with_subjects().filter(move |(_, subject)| subject.comment.id == *id);
        in_thread.map(|(reply, _)| reply).filter(move |reply| reply.comment.id != *id)
    }

    pub(super) fn own_replies(&self) -> impl Iterator<Item = &PostedReply> {
        self.markers.iter().filter_map(|marker| match marker {
            CommentMarker::Reply(reply) => Some(reply),
            _ => None,
        })
    }

    /// Returns whether an earlier attempt at this job has posted its answer.
    pub(super) fn has_answer_of(&self, job: &str) -> bool {
        self.markers.contains(&CommentMarker::Answer(job.to_owned()))
            || self.own_replies().any(|reply| reply.job == job)
    }

    /// Returns the fingerprints that a command outside their threads has dismissed.
    pub(super) fn dismissed_fingerprints(&self) -> impl Iterator<Item = &String> {
        self.own_replies().filter(|reply| reply.kind == ReplyKind::Dismissed).flat_map(|reply| &reply.fingerprints)
    }

    pub(super) fn findings(&self) -> Vec<FindingThread<'_>> {
        let thread = |comment| {
            let CommentMarker::Finding(posted) = self.own_marker(comment)? else { return None };
            let is_about_it = |reply: &&PostedReply| {
                reply.thread.as_ref() == Some(&comment.comment.id) || reply.fingerprints.contains(&posted.fingerprint)
            };
            let outcomes = self.own_replies().filter(is_about_it).map(|reply| &reply.kind).collect();
            Some(FindingThread { comment, posted, outcomes })
        };
        self.on_lines.iter().filter_map(thread).collect()
    }
}

/// Gitea puts two findings on one line in one thread, and may start a new one for a reply of ours. Markers tell both.
fn find_subjects(comments: &[LineComment], markers: &[Option<CommentMarker>]) -> Vec<usize> {
    let indices: HashMap<_, _> = comments.iter().enumerate().map(|(index, line)| (&line.comment.id, index)).collect();
    let mut latest_by_first = HashMap::new();
    let mut subjects = Vec::new();
    for (index, (line, marker)) in comments.iter().zip(markers).enumerate() {
        let first = indices.get(&line.comment.in_reply_to).copied().unwrap_or(index);
        let latest = latest_by_first.entry(first).or_insert(first);
        match marker {
            Some(CommentMarker::Finding(_)) => *latest = index,
            Some(CommentMarker::Reply(PostedReply { thread: Some(id), .. })) => {
                *latest = indices.get(id).copied().unwrap_or(*latest);
            }
            _ => {}
        }
        subjects.push(*latest);
    }
    subjects
}

impl FindingThread<'_> {
    pub(super) fn id(&self) -> &String {
        &self.comment.comment.id
    }

    /// Returns the finding as it was posted, and then as each later review has placed it on an edited line.
    pub(super) fn places(&self) -> impl Iterator<Item = &PostedFinding> {
        let later = self.outcomes.iter().filter_map(|outcome| match outcome {
            ReplyKind::StillOpen(again) => Some(again),
            _ => None,
        });
        [&self.posted].into_iter().chain(later)
    }

    pub(super) fn latest(&self) -> &PostedFinding {
        self.places().last().unwrap_or(&self.posted)
    }

    /// Returns the id of the commit that has mended the finding, if we have named one.
    pub(super) fn mended_in(&self) -> Option<&String> {
        self.outcomes.iter().find_map(|outcome| match outcome {
            ReplyKind::Mended(commit) => Some(commit),
            _ => None,
        })
    }

    /// Returns whether we have withdrawn the finding, or a command has dismissed it.
    pub(super) fn is_retracted(&self) -> bool {
        self.outcomes.iter().any(|outcome| matches!(outcome, ReplyKind::Withdrawn | ReplyKind::Dismissed))
    }

    pub(super) fn has_recorded_objection(&self) -> bool {
        self.outcomes.iter().any(|outcome| outcome.counts_against())
    }
}

/// Returns one of our comments without its last line, which is its marker.
pub(super) fn without_marker(body: &str) -> &str {
    body.trim_end().rsplit_once('\n').map_or("", |(text, _)| text.trim_end())
}
