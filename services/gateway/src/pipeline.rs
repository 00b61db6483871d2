//! A review, from its excerpts to its result.

use std::sync::Arc;

use futures::StreamExt;
use precedent_context::semantic::Findings;
use precedent_context::{Kinds, Library, MAX_LINES};
use precedent_proto::milliseconds;
use precedent_review::{Description, Draft, Excerpt, Finding, Problem, Prompt, Review, SnippetKind, Source, Status};
use precedent_text::count;

use crate::cache::Cache;
use crate::calls::Calls;
use crate::deadline::{Deadline, Fault};
use crate::fairness::Tenant;
use crate::history::{Decisions, History, Memory};
use crate::hunk::Reviewer;
use crate::metrics::ReviewMeter;
use crate::request::{About, ValidRequest};
use crate::{Gateway, budget};

/// More findings of the rules than this get no precedents.
const MAX_CITED_RULES: usize = 50;

/// What a review tells its caller on the way.
pub(crate) enum Event<'a> {
    Progress {
        done: usize,
        total: usize,
    },
    Finding(&'a Finding),
    /// An excerpt has been reviewed to the end.
    Read(&'a Excerpt, &'a [Finding]),
    /// One of the result's problems may be gone at a later try.
    Outage(&'a Problem),
}

pub(crate) async fn review(
    gateway: &Gateway,
    tenant: &Tenant,
    request: ValidRequest,
    deadline: &Deadline,
    tell: impl Fn(Event<'_>),
) -> Review {
    let ValidRequest { mut draft, findings, excerpts, is_continued, semantic, about } = request;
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
    let uses_models = total > 0 || is_continued;
    let history = about.repo.as_ref().filter(|_| uses_models).map(|repo| History { gateway, repo, calls: &calls });
    let (memory, decisions) =
        past(history, method.precedents).await.map_err(|it| draft.problem(it.problem)).unwrap_or_default();
    let library = if total > 0 { library(&calls, &about, semantic, &mut draft).await } else { None };
    let cache = Cache::new(gateway, &calls, about.repo.as_ref().filter(|_| method.cache));
    let reviewer = Reviewer {
        calls: &calls,
        cache: &cache,
        about: &about,
        library,
        memory,
        decisions,
        dismissals: gateway.settings.history.dismissals.get().into(),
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
        if outcome.read && outcome.loss.is_none() && outcome.problems.is_empty() {
            tell(Event::Read(&excerpt, &outcome.findings));
        }
        draft.record(&excerpt, outcome);
        done += 1;
        meter.pending(total - done);
        tell(Event::Progress { done, total });
    }
    drop(outcomes);
    cite_rules(&reviewer, &mut draft).await;
    budget.note_cuts(&mut draft);
    if draft.is_owed() {
        draft.problem(deadline.fault().problem);
    }

    let mut review = draft.finish(about.max_findings());
    if method.summary && uses_models && review.status != Status::Failed && !deadline.has_passed() {
        if total == 0 {
            // The cache needs the model's name, which comes with a count.
            calls.count_tokens(&[]).await;
        }
        summarise(&reviewer, &mut review).await;
    }
    review.notes.extend(cache.close().await.into_iter().chain(reviewer.memory.as_ref().and_then(Memory::note)));
    review.context = kinds_of_context(&reviewer, &review);
    review.repo = about.repo.as_ref().map(ToString::to_string).unwrap_or_default();
    review.head.clone_from(&about.head);
    calls.account(&mut review);
    review.timings.insert("total_ms".to_owned(), milliseconds(deadline.arrived.elapsed()));
    meter.finish(&review);
    review.problems.iter().filter(|it| calls.was_outage(it)).for_each(|it| tell(Event::Outage(it)));
    review.explanation.retain(|_| method.explain);
    review
}

/// The team's threads and its feedback, where it has any.
async fn past(
    history: Option<History<'_>>,
    recalls: bool,
) -> Result<(Option<Memory<'_>>, Option<Decisions<'_>>), Fault> {
    let Some(history) = history else { return Ok((None, None)) };
    tokio::try_join!(async { if recalls { history.memory().await } else { Ok(None) } }, history.decisions())
}

/// A rule's finding stands without precedents, so the deadline only ends this.
async fn cite_rules(reviewer: &Reviewer<'_>, draft: &mut Draft) {
    let of_rules = draft.findings_mut().iter_mut().filter(|it| it.source == Source::Rule && !it.code.is_empty());
    for finding in of_rules.take(MAX_CITED_RULES).collect::<Vec<_>>() {
        let code = finding.code.clone();
        match reviewer.cite(finding, &[&code]).await {
            Ok(()) => {}
            Err(_) if reviewer.calls.deadline.has_passed() => return,
            Err(fault) => return draft.problem(fault.problem),
        }
    }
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
    let known = reviewer.about.context.iter().copied().chain(reviewer.memory.as_ref().map(|_| "history"));
    known.chain(kinds.filter(|name| shown().any(|it| it.kind == *name))).map(str::to_owned).collect()
}
