//! What a review tells its caller on the way.

use precedent_domain::{Finding, Problem, Review};
use precedent_review::ReviewedHunk;

/// A listener for a review's events. It is called on the review's own task, so it must not block.
pub type OnEvent<'a> = &'a (dyn Fn(Event<'_>) + Sync);

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// The models have finished `done` of the `total` hunks that they are to read.
    Progress { done: usize, total: usize },
    /// A model is reading what this phrase names, such as some lines of a file. A model may have chosen its words.
    Reading(&'a str),
    /// A turn of a conversation has cost this many tokens.
    TokensUsed(u32),
    /// A finding has been made. It is provisional, because it may still be merged with another, or dropped by the cap.
    Finding(&'a Finding),
    /// A later review can carry this hunk over. The event comes only after [`Engine::carry_over`](crate::Engine::carry_over).
    HunkReviewed(&'a ReviewedHunk),
    /// A problem of the review lies with a service or the store, and may be gone at a later attempt.
    Outage(&'a Problem),
    /// The review is finished. Here it has its explanation, even if the request did not ask for that.
    Finished(&'a Review),
}
