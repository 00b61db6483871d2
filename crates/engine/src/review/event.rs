//! What a review tells its caller on the way.

use precedent_domain::{Excerpt, Finding, Problem, Review};

/// A listener for a review's events. It is called on the review's own task, so it must not block.
pub type OnEvent<'a> = &'a (dyn Fn(Event<'_>) + Sync);

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// The models have finished `done` of the `total` hunks that they are to read.
    Progress { done: usize, total: usize },
    /// A finding has been made. It is provisional, because the cap on findings may still drop it.
    Finding(&'a Finding),
    /// A hunk has been reviewed without any problem, so a later review of the same hunk can reuse its findings.
    HunkReviewed { excerpt: &'a Excerpt, findings: &'a [Finding] },
    /// A problem of the review lies with a service or the store, and may be gone at a later attempt.
    Outage(&'a Problem),
    /// The review is finished. Here it has its explanation, even if the request did not ask for that.
    Finished(&'a Review),
}
