//! Converts past comments to and from the API's messages. Comments travel both ways, so both ends share this code.

use precedent_domain::{Fix, Outcome, ReviewComment, Standing};

use crate::v1;

impl From<ReviewComment> for v1::ReviewComment {
    fn from(comment: ReviewComment) -> Self {
        Self {
            outcome: v1::ThreadOutcome::from(comment.outcome).into(),
            standing: v1::AuthorStanding::from(comment.standing).into(),
            fix: comment.fix.map(Into::into),
            id: comment.id,
            in_reply_to: comment.in_reply_to,
            path: comment.path,
            diff_hunk: comment.diff_hunk,
            body: comment.body,
            author: comment.author,
            url: comment.url,
            created_at: comment.created_at,
            updated_at: comment.updated_at,
            pull_request: comment.pull_request,
            by_bot: comment.by_bot,
            by_pull_request_author: comment.by_pull_request_author,
        }
    }
}

impl From<v1::ReviewComment> for ReviewComment {
    fn from(comment: v1::ReviewComment) -> Self {
        Self {
            outcome: comment.outcome().into(),
            standing: comment.standing().into(),
            fix: comment.fix.map(Into::into),
            id: comment.id,
            in_reply_to: comment.in_reply_to,
            path: comment.path,
            diff_hunk: comment.diff_hunk,
            body: comment.body,
            author: comment.author,
            url: comment.url,
            created_at: comment.created_at,
            updated_at: comment.updated_at,
            pull_request: comment.pull_request,
            by_bot: comment.by_bot,
            by_pull_request_author: comment.by_pull_request_author,
        }
    }
}

impl From<Outcome> for v1::ThreadOutcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Unknown => Self::Unspecified,
            Outcome::Unchanged => Self::Unchanged,
            Outcome::ReportedFixed => Self::ReportedFixed,
            Outcome::Changed => Self::Changed,
        }
    }
}

impl From<v1::ThreadOutcome> for Outcome {
    fn from(outcome: v1::ThreadOutcome) -> Self {
        match outcome {
            v1::ThreadOutcome::Unspecified => Self::Unknown,
            v1::ThreadOutcome::Unchanged => Self::Unchanged,
            v1::ThreadOutcome::ReportedFixed => Self::ReportedFixed,
            v1::ThreadOutcome::Changed => Self::Changed,
        }
    }
}

impl From<Fix> for v1::ThreadFix {
    fn from(Fix { old, new }: Fix) -> Self {
        Self { old, new }
    }
}

impl From<v1::ThreadFix> for Fix {
    fn from(v1::ThreadFix { old, new }: v1::ThreadFix) -> Self {
        Self { old, new }
    }
}

impl From<Standing> for v1::AuthorStanding {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Trusted => Self::Unspecified,
            Standing::Uncertain => Self::Uncertain,
            Standing::Outsider => Self::Outsider,
        }
    }
}

impl From<v1::AuthorStanding> for Standing {
    fn from(standing: v1::AuthorStanding) -> Self {
        match standing {
            v1::AuthorStanding::Unspecified => Self::Trusted,
            v1::AuthorStanding::Uncertain => Self::Uncertain,
            v1::AuthorStanding::Outsider => Self::Outsider,
        }
    }
}
