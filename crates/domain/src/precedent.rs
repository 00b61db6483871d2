//! A past review comment or a past bug fix, as a finding cites it.

use precedent_text::abbreviate;
use serde::Serialize;

use crate::{Fix, Outcome, ReviewComment, short_id};

/// The most characters of a past comment that a result quotes.
const MAX_COMMENT_CHARS: usize = 1000;

/// A past review comment that made a similar point on similar code, or a commit that fixed the same bug.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Precedent {
    /// The comment's address on its forge.
    pub url: String,
    /// The file that the comment was on.
    pub path: String,
    /// The text of the comment, cut short if it is long.
    pub comment: String,
    /// The similarity of its words and code to the finding's, from 0 for unrelated to 1 for the same.
    pub similarity: f64,
    /// The comment's repository, which differs from the reviewed one only if the two share their history.
    pub repo: String,
    /// The code that the comment was about.
    pub code: String,
    /// The fate of that code.
    pub outcome: Outcome,
    /// The change that followed the comment, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
    /// The id of the commit, if the precedent is a bug fix. `comment` is then its message.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub commit: String,
}

impl Precedent {
    /// Cites a thread of `repo` by its `first` comment. The similarity is rounded to three decimals.
    pub fn new(repo: String, first: ReviewComment, similarity: f32) -> Self {
        Self {
            code: first.topic().map(|topic| topic.code).unwrap_or_default(),
            comment: abbreviate(&first.body, MAX_COMMENT_CHARS),
            similarity: (f64::from(similarity) * 1000.0).round() / 1000.0,
            url: first.url,
            path: first.path,
            outcome: first.outcome,
            fix: first.fix,
            repo,
            commit: String::new(),
        }
    }

    pub fn is_commit(&self) -> bool {
        !self.commit.is_empty()
    }

    /// Returns a phrase for reports, such as "75% similar; the code was then changed".
    pub fn similarity_and_outcome(&self) -> String {
        if self.is_commit() {
            return format!("commit {}", short_id(&self.commit));
        }
        let percent = 100.0 * self.similarity;
        match self.outcome.description() {
            Some(outcome) => format!("{percent:.0}% similar; {outcome}"),
            None => format!("{percent:.0}% similar"),
        }
    }
}
