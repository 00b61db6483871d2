//! A review, step by step. Each step has a module of its own.
//!
//! [`Engine::analyse`] comes first, as a call of its own, so that a bad diff is refused before a review starts.
//! [`Engine::review`] does the rest.
//!
//! No step ends a review by failing. A step that leaves a hunk unreviewed calls [`run::fail_hunk`], which fails the
//! hunk's file. A step that only leaves it poorer, such as without its precedents, adds to the outcome's problems.
//! Either makes the review partial.

mod analyse;
mod carry;
mod event;
mod find;
mod gather;
mod method;
mod patch;
mod plan;
mod report;
mod run;
mod weigh;

pub use analyse::{AnalysedChange, Change, ReviewOptions};
pub use event::{Event, OnEvent};
use futures::{StreamExt, future, stream};
use gather::ContextSources;
pub use method::MethodOverrides;
use plan::HunkTask;
use precedent_domain::{HunkOutcome, Review, ReviewBuilder};
use run::ReviewRun;

use crate::engine::Engine;
use crate::request_context::RequestContext;
use crate::tracker::CallTracker;

impl Engine {
    /// Reviews a change that [`Engine::analyse`] has prepared. The review's status says how far it got.
    pub async fn review(&self, context: &RequestContext, change: AnalysedChange, on_event: OnEvent<'_>) -> Review {
        let AnalysedChange { mut builder, early_findings, excerpts, carried, lsp_results, details } = change;
        let calls = CallTracker::for_review(context, self.ports.metrics.clone());
        let run = ReviewRun::new(self, context, &calls, details, on_event);
        run.announce_findings(&early_findings);

        let plan = plan::plan(&run, excerpts, !carried.is_empty(), &mut builder).await;
        let sources = ContextSources::open(&run, &plan, lsp_results, &mut builder).await;
        carry::record_carried_hunks(&run, &sources, carried, &mut builder).await;
        review_hunks(&run, &sources, &plan.tasks, &mut builder).await;
        weigh::cite_rule_findings(&run, &sources, &mut builder).await;

        let mut review = report::rank_and_cap(&run, &sources, builder);
        report::summarise(&run, &plan, &mut review).await;
        report::finish(&run, &sources, review).await
    }
}

/// Takes one excerpt through the steps that look at nothing else.
#[tracing::instrument(name = "hunk", skip_all, fields(path = task.excerpt.path))]
async fn review_hunk(run: &ReviewRun<'_>, sources: &ContextSources<'_>, task: &HunkTask) -> HunkOutcome {
    // The wait fails only at the deadline, which the steps below then report.
    let _permit = run.wait_in_queue().await;
    let mut outcome = HunkOutcome::default();

    let snippets = sources.gather(run, task, &mut outcome).await;
    let candidates = find::find_candidates(run, task, snippets, &mut outcome).await;
    patch::revise_and_prune(run, &task.excerpt, candidates, &mut outcome).await;
    run.announce_reviewed(&task.excerpt, &outcome);
    weigh::weigh_findings(run, sources, &task.excerpt, &mut outcome).await;
    outcome
}

/// Reviews `review.concurrency` hunks at a time, and records each outcome as it comes.
async fn review_hunks(
    run: &ReviewRun<'_>,
    sources: &ContextSources<'_>,
    tasks: &[HunkTask],
    builder: &mut ReviewBuilder,
) {
    let total = tasks.len();
    let mut outcomes = stream::iter(0..total)
        .take_while(|_| future::ready(!run.deadline().has_passed()))
        .map(async |index| (&tasks[index].excerpt, review_hunk(run, sources, &tasks[index]).await))
        .buffer_unordered(run.settings().review.concurrency.get().into());
    let mut done = 0;
    while let Some((excerpt, outcome)) = outcomes.next().await {
        run.announce_findings(&outcome.findings);
        builder.record(excerpt, outcome);
        done += 1;
        run.announce(Event::Progress { done, total });
    }
}
