//! One review under its id: traced, measured, logged and stored, whoever has asked for it.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use parking_lot::Mutex;
use precedent_automation::Reviewer;
use precedent_domain::{Answer, Error, ErrorKind, Repo, Review, Stage, Status};
use precedent_engine::{
    AnalysedChange, CallTracker, Change, Deadline, DiscussedChange, EarlierFinding, Engine, Event, FileContent,
    OnEvent, Question, Recheck, RefineRequest, Refinement, RequestContext, ReviewOptions, timed_step,
};
use precedent_forge::Discussion;
use precedent_review::ReviewedHunk;
use precedent_store::{Feedback, Store};
use precedent_telemetry::traces;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use tracing::field::Empty;

use crate::byte_budget::ByteBudget;
use crate::daily_budget::Account;
use crate::history::{History, SyncedPullRequest};
use crate::metrics::{EngineMetrics, RepoMetrics, ReviewMeter};

const COMMENTS_PER_IMPORT: usize = 200;

/// The engine, with all that surrounds a review in a running gateway.
pub(crate) struct Reviews {
    engine: Arc<Engine>,
    store: Arc<Store>,
    history: Arc<History>,
    repo_metrics: Arc<RepoMetrics>,
    byte_budget: ByteBudget,
    /// The value of `review.daily_tokens`.
    daily_tokens: Option<NonZeroU64>,
}

impl Reviews {
    pub(crate) fn new(
        engine: Arc<Engine>,
        store: Arc<Store>,
        history: Arc<History>,
        repo_metrics: Arc<RepoMetrics>,
        byte_budget: ByteBudget,
        daily_tokens: Option<NonZeroU64>,
    ) -> Self {
        Self { engine, store, history, repo_metrics, byte_budget, daily_tokens }
    }

    /// Analyses a change on a blocking thread.
    ///
    /// Dropping the future stops that work, but not at once, so `holds` are kept until it has ended.
    pub(crate) async fn analyse_holding(
        &self,
        holds: impl Send + 'static,
        change: Change,
        options: ReviewOptions,
    ) -> Result<AnalysedChange, Error> {
        let engine = self.engine.clone();
        let cancellation = CancellationToken::new();
        let _cancel_on_drop = cancellation.clone().drop_guard();
        let analysing = tokio::task::spawn_blocking(move || {
            let _holds = holds;
            engine.analyse(change, options, &|| cancellation.is_cancelled())
        });
        let outcome = timed_step(&EngineMetrics, Stage::Analysis.name(), analysing).await;
        outcome.map_err(|_| Error::new(ErrorKind::Internal, "reading the diff failed"))?
    }

    /// Opens the account of a discussion, which gets no tools once the day's tokens are spent.
    async fn open_account(&self, context: &RequestContext, change: &mut DiscussedChange) -> Option<Account> {
        let account = Account::open(&self.store, self.daily_tokens, context).await?;
        if account.spent_note.is_some() {
            change.limit_to_quick();
        }
        Some(account)
    }
}

#[async_trait]
impl Reviewer for Reviews {
    fn reserve_bytes(&self, bytes: usize) -> Result<Box<dyn Send + Sync>, Error> {
        Ok(Box::new(self.byte_budget.reserve(bytes)?))
    }

    async fn analyse(&self, change: Change, options: ReviewOptions) -> Result<AnalysedChange, Error> {
        self.analyse_holding((), change, options).await
    }

    async fn carry_over(
        &self,
        context: &RequestContext,
        change: AnalysedChange,
        earlier: Vec<ReviewedHunk>,
    ) -> AnalysedChange {
        self.engine.carry_over(context, change, earlier).await
    }

    async fn review(
        &self,
        id: &str,
        context: &RequestContext,
        mut change: AnalysedChange,
        on_event: OnEvent<'_>,
    ) -> Review {
        let repo = context.repo.as_ref().map(Repo::as_str);
        let hunks = change.hunk_count();
        let repo_label = self.repo_metrics.label(context.repo.as_ref());
        let meter = Mutex::new(ReviewMeter::start(context.deadline.arrived(), hunks));
        let account = Account::open(&self.store, self.daily_tokens, context).await;
        if let Some(note) = account.as_ref().and_then(|account| account.spent_note.clone()) {
            change.limit_to_quick(note);
        }
        let measure_and_pass_on = |event: Event<'_>| {
            account.iter().for_each(|account| account.observe(event));
            meter.lock().observe(event);
            on_event(event);
        };

        let span = tracing::info_span!(
            "review",
            review.id = id,
            review.repo = repo,
            review.hunks = hunks as i64,
            review.effort = Empty
        );
        let review = self.engine.review(context, change, &measure_and_pass_on).instrument(span.clone()).await;
        let status = review.status.name();
        let effort = review.effort.name();
        span.record("review.effort", effort);
        if review.status != Status::Complete {
            traces::mark_failed(&span, status);
        }
        drop(span);
        RepoMetrics::count_tokens(repo_label, &review);
        if let Some(account) = account {
            account.settle(context, &review.usage).await;
        }

        let findings = review.findings.len();
        let total_ms = review.timings.get("total_ms");
        tracing::info!(
            review_id = id,
            caller = context.caller,
            repo,
            status,
            effort,
            hunks,
            findings,
            total_ms,
            "reviewed"
        );
        Review { id: id.to_owned(), ..review }
    }

    async fn save(&self, context: &RequestContext, mut review: Review) -> Review {
        // The explanation holds whole prompts, which are too large to keep.
        let explanation = std::mem::take(&mut review.explanation);
        let saving = self.store.save_review(&review, &context.caller, SystemTime::now());
        let saving = tokio::time::timeout_at(context.deadline.answer_due(), saving);
        let failure = match timed_step(&EngineMetrics, Stage::Store.name(), saving).await {
            Ok(Ok(())) => None,
            Ok(Err(error)) => Some(error.to_string()),
            Err(_) => Some("time ran out".to_owned()),
        };
        if let Some(cause) = failure {
            tracing::warn!(review_id = review.id, cause, "the result was not stored");
            review.add_operator_note(format!("This result was not stored: {cause}."), "");
        }
        Review { explanation, ..review }
    }

    async fn answer(
        &self,
        context: &RequestContext,
        mut change: DiscussedChange,
        question: Question,
        on_event: OnEvent<'_>,
    ) -> Result<Answer, Error> {
        let account = self.open_account(context, &mut change).await;
        let charge_and_pass_on = |event: Event<'_>| {
            account.iter().for_each(|account| account.observe(event));
            on_event(event);
        };
        let answering = self.engine.answer(context, &change, question, &charge_and_pass_on);
        let mut answer = answering.instrument(tracing::info_span!("answer")).await?;
        if let Some(account) = account {
            answer.notes.extend(account.spent_note.clone());
            account.settle(context, &answer.usage).await;
        }
        Ok(answer)
    }

    async fn recheck(
        &self,
        context: &RequestContext,
        mut change: DiscussedChange,
        findings: Vec<EarlierFinding>,
    ) -> Vec<Result<Recheck, Error>> {
        let account = self.open_account(context, &mut change).await;
        let charge = |event: Event<'_>| account.iter().for_each(|account| account.observe(event));
        let rechecks =
            self.engine.recheck(context, &change, findings, &charge).instrument(tracing::info_span!("recheck")).await;
        if let Some(account) = account {
            account.settle(context, &rechecks.usage).await;
        }
        rechecks.verdicts
    }

    async fn refine(&self, context: &RequestContext, request: RefineRequest) -> Result<Refinement, Error> {
        self.engine.refine(context, request).await
    }

    async fn record_feedback(&self, repo: &Repo, fingerprint: &str, feedback: Feedback) -> Result<bool, Error> {
        Ok(self.history.record_feedback(repo, fingerprint, feedback).await?.is_some())
    }

    async fn import_discussion(
        &self,
        repo: &Repo,
        number: u32,
        discussion: Discussion,
        base_files: Vec<FileContent>,
        deadline: &Deadline,
    ) -> Result<usize, Error> {
        let Discussion { version, url_prefix, comments, .. } = discussion;
        let calls = CallTracker::new(deadline, Some(repo));
        let history = self.history.for_repo(repo, &calls);
        let mut added = 0;
        for batch in comments.chunks(COMMENTS_PER_IMPORT) {
            added += history.import(batch.to_vec(), base_files.clone()).await?.added as usize;
        }
        let comment_ids = comments.into_iter().map(|comment| comment.id).collect();
        history.mark_synced(&[SyncedPullRequest { number, version, comment_ids, url_prefix }], None).await?;
        Ok(added)
    }
}
