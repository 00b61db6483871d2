//! The one trait through which the automation has reviews made, and teaches the reviewer.

use async_trait::async_trait;
use precedent_domain::{Answer, Error, Repo, Review};
use precedent_engine::{
    AnalysedChange, Change, Deadline, DiscussedChange, EarlierFinding, FileContent, OnEvent, Question, Recheck,
    RefineRequest, Refinement, RequestContext, ReviewOptions,
};
use precedent_forge::Discussion;
use precedent_review::ReviewedHunk;
use precedent_store::Feedback;

/// The maker of reviews. The gateway implements it with the engine and the history.
#[async_trait]
pub trait Reviewer: Send + Sync {
    /// Counts a fetched diff towards `gateway.max_bytes` until the result is dropped, or refuses it for now.
    fn reserve_bytes(&self, bytes: usize) -> Result<Box<dyn Send + Sync>, Error>;

    /// Prepares a change for [`Self::review`], or refuses it.
    async fn analyse(&self, change: Change, options: ReviewOptions) -> Result<AnalysedChange, Error>;

    /// Sets aside the hunks that the `earlier` ones cover. See [`precedent_engine::Engine::carry_over`].
    async fn carry_over(
        &self,
        context: &RequestContext,
        change: AnalysedChange,
        earlier: Vec<ReviewedHunk>,
    ) -> AnalysedChange;

    /// Reviews a change, and gives the result this `id`.
    async fn review(&self, id: &str, context: &RequestContext, change: AnalysedChange, on_event: OnEvent<'_>)
    -> Review;

    /// Stores a review. It stands even if it cannot be stored, and then comes back with a note that says so.
    async fn save(&self, context: &RequestContext, review: Review) -> Review;

    /// Answers a person's question about a change.
    async fn answer(
        &self,
        context: &RequestContext,
        change: DiscussedChange,
        question: Question,
        on_event: OnEvent<'_>,
    ) -> Result<Answer, Error>;

    /// Returns for each of the `findings`, in their order, whether the change has mended it.
    async fn recheck(
        &self,
        context: &RequestContext,
        change: DiscussedChange,
        findings: Vec<EarlierFinding>,
    ) -> Vec<Result<Recheck, Error>>;

    /// Turns a person's comment into a patch.
    async fn refine(&self, context: &RequestContext, request: RefineRequest) -> Result<Refinement, Error>;

    /// Records feedback on a finding. Returns false if no stored review has a finding with this fingerprint.
    async fn record_feedback(&self, repo: &Repo, fingerprint: &str, feedback: Feedback) -> Result<bool, Error>;

    /// Brings the history up to date with one pull request's comments. Returns the number that were added.
    async fn import_discussion(
        &self,
        repo: &Repo,
        number: u32,
        discussion: Discussion,
        base_files: Vec<FileContent>,
        deadline: &Deadline,
    ) -> Result<usize, Error>;
}
