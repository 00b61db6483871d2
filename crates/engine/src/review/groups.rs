//! Reviewing a change at `standard` or `deep`: each group of related files, in its repository.
//!
//! The plan has already paid for reading every hunk alone. So a group that the budget, the time or the window cannot
//! afford is finished at `quick`, and so is one whose finder fails, unless the effort was asked for by name.

use std::sync::atomic::{AtomicU32, Ordering};

use futures::future::join_all;
use futures::{StreamExt, future, stream};
use precedent_domain::{Effort, HunkOutcome, ReviewBuilder};
use precedent_prompt::Suspicion;
use precedent_review::group_excerpts;

use super::event::Event;
use super::gather::ContextSources;
use super::group::Group;
use super::hunks::review_hunk;
use super::investigation::{Investigation, Limit};
use super::plan::HunkTask;
use super::run::{ReviewRun, fail_hunk};
use super::suspect::{Finders, read_hunks};
use super::{merge, patch, verify, weigh};

/// `auto` starts a group only if its share of the budget is this many times its first prompt: a few turns for the finder,
/// and some for a verifier.
const MIN_PROMPTS_PER_GROUP: u32 = 8;

/// Takes one group through the steps. Returns an outcome for each task, or the reason to finish the group at `quick`.
///
/// The group gets an equal part of what is left of the budget. `sharers` is the number that are yet to take theirs.
#[tracing::instrument(name = "group", skip_all, fields(path = tasks[0].excerpt.path, hunks = tasks.len() as i64))]
async fn review_group(
    run: &ReviewRun<'_>,
    investigation: &Investigation,
    sources: &ContextSources<'_>,
    tasks: &[&HunkTask],
    sharers: &AtomicU32,
) -> Result<Vec<HunkOutcome>, String> {
    if investigation.finders_end.has_passed() {
        return Err("time was short; allow more with --timeout, the call's deadline or `review.timeout`".to_owned());
    }
    let (group, mut outcomes) = Group::open(run, investigation, sources, tasks).await;
    let finders = Finders::new(&group).await;
    if !finders.fit(investigation.window) {
        return Err("a first prompt did not fit the model's window".to_owned());
    }
    let least = finders.first_tokens().saturating_mul(if investigation.is_named { 1 } else { MIN_PROMPTS_PER_GROUP });
    let budget = sources.budget.share(sources.budget.left() / sharers.fetch_sub(1, Ordering::Relaxed), least);
    let budget = budget.ok_or("`review.max_tokens` had no room for more")?;
    run.announce(Event::Reading(&group.paths()));

    let finding = finders.run(&group, &budget, &mut outcomes);
    let (mut suspicions, errors) = if investigation.is_named {
        finding.await
    } else {
        investigation.finders_are_given_up.run(finding).await.map_err(|_| "the model took too long")?
    };
    for error in errors {
        if !investigation.is_named {
            return Err(error.message);
        }
        outcomes.iter_mut().for_each(|outcome| fail_hunk(outcome, &error));
    }
    if investigation.effort == Effort::Deep {
        suspicions.extend(read_hunks(&group, sources, &mut outcomes).await);
        suspicions = merge::merge_suspicions(&group, suspicions, &mut outcomes).await;
    } else {
        sources.budget.refund(tasks.iter().map(|task| task.prompt_tokens).sum());
    }
    let suspicions = verify::verify(&group, suspicions, &budget, &sources.budget, &mut outcomes).await;
    patch_and_weigh(&group, sources, suspicions, &mut outcomes).await;
    Ok(outcomes)
}

async fn patch_and_weigh(
    group: &Group<'_>,
    sources: &ContextSources<'_>,
    suspicions: Vec<Suspicion>,
    outcomes: &mut [HunkOutcome],
) {
    let mut candidates = vec![Vec::new(); outcomes.len()];
    for Suspicion { excerpt, candidate } in suspicions {
        candidates[excerpt].push(candidate);
    }
    let work =
        group.excerpts.iter().zip(candidates).zip(outcomes).filter(|((_, candidates), _)| !candidates.is_empty());
    let finishing = work.map(async |((excerpt, candidates), outcome)| {
        let _slot = group.investigation.slot().await;
        let _permit = group.run.wait_in_queue().await;
        patch::revise_and_prune(group.run, excerpt, candidates, outcome).await;
        weigh::weigh_findings(group.run, sources, excerpt, outcome).await;
    });
    join_all(finishing).await;
}

/// Reviews `review.concurrency` groups at a time, and records their outcomes. Returns the highest effort that ran.
pub(super) async fn review_groups(
    run: &ReviewRun<'_>,
    investigation: &Investigation,
    sources: &ContextSources<'_>,
    tasks: &[HunkTask],
    builder: &mut ReviewBuilder,
) -> Effort {
    let excerpts: Vec<_> = tasks.iter().map(|task| &task.excerpt).collect();
    let groups = group_excerpts(&excerpts, investigation.max_group_bytes());
    // At `deep`, the context of the hunks that are read alone takes a share too.
    let sharers = AtomicU32::new(groups.len() as u32 + u32::from(investigation.effort == Effort::Deep));
    let review_at_best_effort = async |number: usize| {
        let tasks: Vec<_> = groups[number].iter().map(|&index| &tasks[index]).collect();
        match review_group(run, investigation, sources, &tasks, &sharers).await {
            Ok(outcomes) => (number, investigation.effort, outcomes),
            Err(reason) => {
                investigation.note(Limit::GroupAtQuick(reason));
                (number, Effort::Quick, finish_at_quick(run, investigation, sources, &tasks).await)
            }
        }
    };
    let mut finished = stream::iter(0..groups.len())
        .take_while(|_| future::ready(!run.deadline().has_passed()))
        .map(review_at_best_effort)
        .buffer_unordered(run.settings().review.concurrency.get().into());

    let mut highest_effort = Effort::Quick;
    let mut done = 0;
    while let Some((number, effort, outcomes)) = finished.next().await {
        highest_effort = highest_effort.max(effort);
        for (&index, outcome) in groups[number].iter().zip(outcomes) {
            run.announce_findings(&outcome.findings);
            builder.record(excerpts[index], outcome);
            done += 1;
            run.announce(Event::Progress { done, total: tasks.len() });
        }
    }
    investigation.write_notes(builder);
    highest_effort
}

async fn finish_at_quick(
    run: &ReviewRun<'_>,
    investigation: &Investigation,
    sources: &ContextSources<'_>,
    tasks: &[&HunkTask],
) -> Vec<HunkOutcome> {
    let mut reviews = Vec::new();
    for &task in tasks {
        reviews.push(async move {
            let _slot = investigation.slot().await;
            review_hunk(run, sources, task).await
        });
    }
    join_all(reviews).await
}
