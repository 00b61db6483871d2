//! Comments travel both ways, so both ends share these conversions.

use precedent_domain::{Fix, Outcome, ReviewComment};

use crate::v1;

impl From<ReviewComment> for v1::ReviewComment {
    fn from(it: ReviewComment) -> Self {
        Self {
            outcome: v1::ThreadOutcome::from(it.outcome).into(),
            fix: it.fix.map(Into::into),
            id: it.id,
            in_reply_to: it.in_reply_to,
            path: it.path,
            diff_hunk: it.diff_hunk,
            body: it.body,
            author: it.author,
            url: it.url,
            created_at: it.created_at,
            updated_at: it.updated_at,
            pull_request: it.pull_request,
            by_bot: it.by_bot,
            by_pull_request_author: it.by_pull_request_author,
        }
    }
}

impl From<v1::ReviewComment> for ReviewComment {
    fn from(it: v1::ReviewComment) -> Self {
        Self {
            outcome: it.outcome().into(),
            fix: it.fix.map(Into::into),
            id: it.id,
            in_reply_to: it.in_reply_to,
            path: it.path,
            diff_hunk: it.diff_hunk,
            body: it.body,
            author: it.author,
            url: it.url,
            created_at: it.created_at,
            updated_at: it.updated_at,
            pull_request: it.pull_request,
            by_bot: it.by_bot,
            by_pull_request_author: it.by_pull_request_author,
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
