//! Collects what is known of a review before its result comes, so that a lost result does not lose it all.

use precedent_domain::{Finding, Problem, Review, Stage};
use precedent_proto::v1::BaseFile;

use crate::exit::{Exit, Failure};

#[derive(Default)]
pub(crate) struct ReviewProgress {
    pub(crate) id: String,
    pub(crate) repo: String,
    pub(crate) head: String,
    /// The settings and guidance that the request had, which `--prove` sends again.
    pub(crate) base_files: Vec<BaseFile>,
    /// The provisional findings that the gateway has streamed.
    pub(crate) findings: Vec<Finding>,
    /// The client's own notes, such as those on untracked files.
    pub(crate) notes: Vec<String>,
    /// The time that the language servers took, before the gateway's clock started.
    pub(crate) semantic_ms: Option<u32>,
}

impl ReviewProgress {
    /// Adds the client's notes and timings to the gateway's result.
    ///
    /// If a valid request got no result, the provisional findings make a partial or failed one in its place.
    pub(crate) fn into_review(self, outcome: Result<Review, Failure>) -> Result<Review, Failure> {
        let mut review = match outcome {
            Ok(review) => review,
            Err(Failure { exit: Exit::Incomplete, message }) => {
                let interrupted = Review::interrupted(Problem::new(Stage::Gateway, message), self.findings);
                Review { id: self.id, repo: self.repo, head: self.head, ..interrupted }
            }
            Err(failure) => return Err(failure),
        };
        review.notes.extend(self.notes);
        if let Some(semantic_ms) = self.semantic_ms {
            review.timings.insert("semantic_ms".to_owned(), semantic_ms);
            review.timings.entry("total_ms".to_owned()).and_modify(|total| *total += semantic_ms);
        }
        Ok(review)
    }
}
