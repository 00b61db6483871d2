//! A review, from its excerpts to its result.

use std::sync::Arc;

use futures::StreamExt;
use precedent_context::semantic::Findings;
use precedent_context::{Kinds, Library, MAX_LINES};
use precedent_proto::milliseconds;
use precedent_review::{Description, Draft, Finding, Prompt, Review, SnippetKind, Status};
use precedent_text::count;

use crate::cache::Cache;
use crate::deadline::Deadline;
use crate::fairness::Tenant;
use crate::history::History;
use crate::hunk::Reviewer;
use crate::metrics::ReviewMeter;
use crate::peers::Calls;
use crate::request::{About, ValidRequest};
use crate::{Gateway, budget};

/// What a review tells its caller on the way.
pub(crate) enum Event<'a> {
    Progress { done: usize, total: usize },
    Finding(&'a Finding),
}

pub(crate) async fn review(
    gateway: &Gateway,
    tenant: &Tenant,
    request: ValidRequest,
    deadline: &Deadline,
    tell: impl Fn(Event<'_>),
) -> Review {
    let ValidRequest { mut draft, findings, excerpts, semantic, about } = request;
    let (method, about) = (about.method, Arc::new(about));
    let (calls, settings) = (Calls::of_review(&gateway.peers, deadline, about.repo.as_ref()), &gateway.settings.review);
    let mut meter = ReviewMeter::start(deadline.arrived, excerpts.len());
    let announce = |meter: &mut ReviewMeter, findings: &[Finding]| {
        for finding in findings {
            meter.found();
            tell(Event::Finding(finding));
        }
    };
    announce(&mut meter, &findings);

    let (tasks, budget) = budget::plan(&calls, &about, excerpts, settings.max_tokens.get(), &mut draft).await;
    let (mut done, total) = (0, tasks.len());
    meter.pending(total);
    tell(Event::Progress { done, total });
    let history = match about.repo.as_ref().filter(|_| total > 0 && method.precedents) {
        Some(repo) => History::new(gateway, repo, &calls).if_any().await,
        None => Ok(None),
    };
    let history = history.map_err(|fault| draft.problem(fault.problem)).unwrap_or_default();
    let library = if total > 0 { library(&calls, &about, semantic, &mut draft).await } else { None };
    let cache = Cache::new(gateway, &calls, about.repo.as_ref().filter(|_| method.cache));
    let reviewer = Reviewer {
        calls: &calls,
        cache: &cache,
        about: &about,
        library,
        history,
        budget: &budget,
        turns: &gateway.turns,
        tenant,
    };

    let mut outcomes = futures::stream::iter(tasks)
        .take_while(|_| std::future::ready(!deadline.has_passed()))
        .map(|task| reviewer.review(task))
        .buffer_unordered(settings.concurrency.get().into());
    while let Some((excerpt, outcome)) = outcomes.next().await {
        announce(&mut meter, &outcome.findings);
        draft.record(&excerpt, outcome);
        done += 1;
        meter.pending(total - done);
        tell(Event::Progress { done, total });
    }
    drop(outcomes);
    budget.note_cuts(&mut draft);
    if draft.is_owed() {
        draft.problem(deadline.fault().problem);
    }

    let mut review = draft.finish(about.policy.max_findings.unwrap_or(settings.max_findings.get().into()));
    if method.summary && total > 0 && review.status != Status::Failed && !deadline.has_passed() {
        summarise(&reviewer, &mut review).await;
    }
    review.notes.extend(cache.close().await);
    review.context = kinds_of_context(&reviewer, &review);
    review.repo = about.repo.as_ref().map(ToString::to_string).unwrap_or_default();
    review.head.clone_from(&about.head);
    calls.account(&mut review);
    review.timings.insert("total_ms".to_owned(), milliseconds(deadline.arrived.elapsed()));
    meter.finish(&review);
    review.explanation.retain(|_| method.explain);
    review
}

/// What gives the hunks their context, if any is wanted and there is time.
async fn library(calls: &Calls<'_>, about: &Arc<About>, semantic: Findings, draft: &mut Draft) -> Option<Arc<Library>> {
    if about.method.kinds == Kinds::default() && semantic.lookups.is_empty() {
        return None;
    }
    let about = about.clone();
    let library = calls.find_context(move || Library::new(&about.sources, semantic, about.method.kinds)).await.ok()?;
    if library.left_out > 0 {
        draft.note(format!(
            "Context comes from at most {MAX_LINES} lines, which left out {}.",
            count(library.left_out, "file")
        ));
    }
    Some(Arc::new(library))
}

/// The review stands without it, so a failure is only noted.
async fn summarise(reviewer: &Reviewer<'_>, review: &mut Review) {
    let _turn = reviewer.calls.deadline.bound(reviewer.turns.take(reviewer.tenant)).await;
    let prompt = Prompt::summary(review, &reviewer.about.commit_messages);
    match reviewer.cache.generate(prompt, 0, |answer, _| Description::read(answer)).await {
        Ok((description, _)) => review.describe(&description),
        Err(fault) => review.notes.push(format!("The model wrote no summary: {}.", fault.problem.message)),
    }
}

/// What came with the request, what the store has, and what some prompt showed.
fn kinds_of_context(reviewer: &Reviewer<'_>, review: &Review) -> Vec<String> {
    let shown = || review.explanation.iter().flat_map(|it| &it.passes).flat_map(|it| &it.context);
    let kinds = SnippetKind::ALL.into_iter().filter(|&kind| kind != SnippetKind::Precedent).map(SnippetKind::name);
    let known = reviewer.about.context.iter().copied().chain(reviewer.history.as_ref().map(|_| "history"));
    known.chain(kinds.filter(|name| shown().any(|it| it.kind == *name))).map(str::to_owned).collect()
}
