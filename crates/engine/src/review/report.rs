//! Ranking, capping and summarising the findings, and saying what the review did and did not do.

use precedent_domain::{ChangeSummary, Effort, Repo, Review, ReviewBuilder, SnippetKind, Status};
use precedent_prompt::Prompt;

use super::effort::Choice;
use super::event::Event;
use super::gather::ContextSources;
use super::plan::Plan;
use super::run::ReviewRun;
use crate::tracker::UsageReport;

/// Settles the findings and the status. A hunk that still has no outcome has been lost to the deadline.
pub(super) fn rank_and_cap(
    run: &ReviewRun<'_>,
    plan: &Plan,
    sources: &ContextSources<'_>,
    effort: Effort,
    mut builder: ReviewBuilder,
) -> Review {
    plan.note_shortened_prompts(&mut builder, &run.change, effort);
    sources.note_lost_context(&mut builder);
    if builder.has_pending() {
        builder.add_problem(run.deadline().error().to_problem());
    }
    Review { effort, ..builder.finish(run.change.max_findings) }
}

/// Has the generator describe the change. The review stands without that, so a failure is only noted.
pub(super) async fn summarise(run: &ReviewRun<'_>, plan: &Plan, review: &mut Review) {
    let is_wanted = run.change.method.has_summary && plan.uses_models;
    if !is_wanted || review.status == Status::Failed || run.deadline().has_passed() {
        return;
    }
    run.model.uncached.identify_generator().await;
    let _permit = run.model_permit().await;
    let prompt = Prompt::summary(review, &run.change.commit_messages);
    match run.model.generate(prompt, ChangeSummary::parse).await {
        Ok(summary) => review.append_summary(&summary),
        Err(error) => review.add_failure_note("The model wrote no summary", &error.message),
    }
}

/// Fills in the repository, the head, the usage and the last notes.
pub(super) async fn finish(
    run: &ReviewRun<'_>,
    sources: &ContextSources<'_>,
    choice: &Choice,
    mut review: Review,
) -> Review {
    if let Some(note) = run.model.close().await {
        review.add_operator_note(note, "");
    }
    if let Some(note) = sources.history.as_ref().and_then(|history| history.note()) {
        review.add_operator_note(note, "Some history is not yet indexed, so precedents may be missing.");
    }
    review.notes.extend(run.model.uncached.caveat());
    review.context = kinds_of_context(run, sources, &review);
    match choice {
        Choice::Quick { advice } => review.effort_advice.clone_from(advice),
        Choice::Investigate(investigation)
            if investigation.toolbox.has_repository() && review.effort > Effort::Quick =>
        {
            review.context.push("repository".to_owned());
        }
        Choice::Investigate(_) => {}
    }
    review.repo = run.repo.map(Repo::to_string).unwrap_or_default();
    review.head.clone_from(&run.change.head);
    let UsageReport { usage, timings } = run.calls.report();
    review.usage = usage;
    review.timings = timings;

    for problem in review.problems.iter().filter(|problem| run.calls.was_outage(problem)) {
        run.announce(Event::Outage(problem));
    }
    run.announce(Event::Finished(&review));
    if !run.change.explains {
        review.explanation.clear();
    }
    review
}

/// Lists what came with the request, then the history if there is one, and then each kind of code that a prompt showed.
fn kinds_of_context(run: &ReviewRun<'_>, sources: &ContextSources<'_>, review: &Review) -> Vec<String> {
    let mut kinds = run.change.supplied_context.clone();
    if sources.history.as_ref().is_some_and(|history| history.has_threads()) {
        kinds.push("history");
    }
    let was_shown = |kind: SnippetKind| {
        let passes = review.explanation.iter().flat_map(|explanation| &explanation.passes);
        passes.flat_map(|pass| &pass.context).any(|snippet| snippet.kind == kind.name())
    };
    let all_kinds = SnippetKind::ALL.into_iter().chain([SnippetKind::Reported]);
    let shown = all_kinds.filter(|&kind| kind != SnippetKind::Precedent && was_shown(kind));
    kinds.extend(shown.map(SnippetKind::name));
    kinds.into_iter().map(str::to_owned).collect()
}
