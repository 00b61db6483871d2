//! Reviewing a change at `quick`: each hunk alone, as the issue-list paper does.

use futures::{StreamExt, future, stream};
use precedent_domain::{HunkOutcome, ReviewBuilder};

use super::event::Event;
use super::gather::ContextSources;
use super::plan::HunkTask;
use super::run::ReviewRun;
use super::{find, patch, weigh};

/// Takes one excerpt through the steps that look at nothing else.
#[tracing::instrument(name = "hunk", skip_all, fields(path = task.excerpt.path))]
pub(super) async fn review_hunk(run: &ReviewRun<'_>, sources: &ContextSources<'_>, task: &HunkTask) -> HunkOutcome {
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
pub(super) async fn review_hunks(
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
