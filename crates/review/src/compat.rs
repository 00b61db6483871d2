//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use std::collections::BTreeSet;

pub use precedent_domain::{
    Anchor, BaseFile, Candidate, Category, Excerpt, Explanation, Fate, FileChange, FileOutcome, FileReport, Finding,
    HunkOutcome, MAX_EXCERPT_LINES, MAX_LINE_CHARS, Pass, PassReport, Precedent, Problem, REDACTED, Review, Severity,
    Side, Snippet, SnippetKind, Source, Stage, StageUsage, Status, Suggestion, UnreadableAnswer, Verdict, Window,
};
pub use precedent_patch::{Edit, reindent};
pub use precedent_prompt::{
    IssueList, Prompt, PromptStyle, closed_object, read_issue_list, render, rerank, revision_comment,
};

use crate::{CommentMarker, HunkSplit, PostedFinding, ReviewedHunk, not_yet_posted, split_reviewed};

#[deprecated(note = "renamed to `CommentMarker`")]
pub use crate::CommentMarker as Mark;

#[deprecated(note = "renamed to `FailureReason`")]
pub use precedent_domain::FailureReason as Loss;

#[deprecated(note = "renamed to `SkipReason`")]
pub use precedent_domain::SkipReason as Skip;

#[deprecated(note = "renamed to `WithheldReason`")]
pub use precedent_patch::WithheldReason as Damage;

#[deprecated(note = "renamed to `PromptOptions`")]
pub type Brief<'a> = precedent_prompt::PromptOptions<'a>;

#[deprecated(note = "renamed to `ChangeSummary`")]
pub type Description = precedent_domain::ChangeSummary;

#[deprecated(note = "renamed to `ReviewBuilder`")]
pub type Draft = precedent_domain::ReviewBuilder;

#[deprecated(note = "renamed to `ReviewedHunk`")]
pub type Piece = crate::ReviewedHunk;

#[deprecated(note = "renamed to `Pruner`")]
pub type Pruning<'a> = crate::Pruner<'a>;

#[deprecated(note = "renamed to `PostedFinding`")]
pub type Said = crate::PostedFinding;

#[deprecated(note = "renamed to `HunkSplit`")]
pub type Sifted = crate::HunkSplit;

#[deprecated(note = "renamed to `PatchTarget`")]
pub type Target<'a> = precedent_patch::PatchTarget<'a>;

#[deprecated(note = "renamed to `precedent_domain::json_objects`")]
pub fn objects(answer: &str) -> Result<Vec<serde_json::Value>, UnreadableAnswer> {
    precedent_domain::json_objects(answer)
}

#[deprecated(note = "renamed to `split_reviewed`")]
pub fn sift(seen: &[ReviewedHunk], excerpts: Vec<Excerpt>) -> HunkSplit {
    split_reviewed(seen, excerpts, |_| String::new())
}

#[deprecated(note = "renamed to `not_yet_posted`")]
pub fn unsaid<'a>(review: &'a Review, said: &BTreeSet<PostedFinding>) -> Vec<&'a Finding> {
    not_yet_posted(review, said)
}

impl CommentMarker {
    #[deprecated(note = "renamed to `parse`")]
    pub fn read(body: &str) -> Option<Self> {
        Self::parse(body)
    }
}

pub(crate) mod report {
    use precedent_diff::FileChange;
    use precedent_domain::{Finding, Review, Suggestion};
    use precedent_text::markdown::text;

    use crate::report::{
        Dialect, InlineComment, ListedFinding, Summary, heading_comment, inline_comment, progress_comment,
        refinement_comment, stopped_comment, summary_comment,
    };

    #[deprecated(note = "renamed to `InlineComment`")]
    pub type Placed = InlineComment;

    #[deprecated(note = "renamed to `heading_comment`")]
    pub fn heading(review: &Review, comments: usize) -> String {
        heading_comment(review, comments)
    }

    #[deprecated(note = "renamed to `inline_comment`")]
    pub fn inline(review: &Review, finding: &Finding, file: &FileChange, dialect: Dialect) -> Option<InlineComment> {
        inline_comment(review, finding, file, dialect)
    }

    #[deprecated(note = "renamed to `progress_comment`")]
    pub fn progress(head: &str, state: &str, ci_status: &str, findings: &[Finding]) -> String {
        progress_comment(head, &format!("{state}. {}", text(ci_status.trim_end_matches('.'))), findings)
    }

    #[deprecated(note = "renamed to `refinement_comment`")]
    pub fn refinement(job: &str, outcome: Result<&Suggestion, &str>, dialect: Dialect) -> String {
        refinement_comment(job, outcome, dialect)
    }

    #[deprecated(note = "renamed to `stopped_comment`")]
    pub fn stopped(head: &str, reason: &str) -> String {
        stopped_comment(head, reason)
    }

    #[deprecated(note = "renamed to `summary_comment`")]
    pub fn summary(review: &Review, ci_status: &str, in_full: &[&Finding]) -> String {
        let others = review.findings.iter().filter(|finding| !in_full.contains(finding));
        let listed: Vec<_> = others.map(ListedFinding::new).collect();
        let review = Review { summary: format!("{} {ci_status}", review.summary), ..review.clone() };
        summary_comment(Summary { review: &review, listed: &listed, in_full, will_retry: false })
    }
}
