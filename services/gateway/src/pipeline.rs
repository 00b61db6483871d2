//! A review, from its excerpts to its result.

use futures::StreamExt;
use precedent_proto::milliseconds;
use precedent_review::{
    Candidate, Excerpt, Finding, HunkOutcome, IssueList, Precedent, Prompt, Review, Stage, Status, prune,
    read_issue_list, revision_comment,
};

use crate::Gateway;
use crate::budget::{self, Task};
use crate::deadline::{Deadline, Fault, FaultKind};
use crate::fairness::{Tenant, Turns};
use crate::history::History;
use crate::metrics::{self, QUEUE, ReviewMeter};
use crate::peers::Calls;
use crate::request::{About, ValidRequest};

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
    let ValidRequest { mut draft, findings, excerpts, about } = request;
    let (calls, settings) = (Calls::of_review(&gateway.peers, deadline), &gateway.settings.review);
    let mut meter = ReviewMeter::start(deadline.arrived, excerpts.len());
    let announce = |meter: &mut ReviewMeter, findings: &[Finding]| {
        for finding in findings {
            meter.found();
            tell(Event::Finding(finding));
        }
    };
    announce(&mut meter, &findings);

    let tasks = budget::plan(&calls, &about, excerpts, settings.max_tokens.get(), &mut draft).await;
    let (mut done, total) = (0, tasks.len());
    meter.pending(total);
    tell(Event::Progress { done, total });
    let history = match about.repo.as_ref().filter(|_| total > 0) {
        Some(repo) => History::new(gateway, repo, &calls).if_any().await,
        None => Ok(None),
    };
    let history = history.map_err(|fault| draft.problem(fault.problem)).unwrap_or_default();
    let reviewer = Reviewer { calls: &calls, about: &about, history, turns: &gateway.turns, tenant };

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
    if draft.is_owed() {
        draft.problem(deadline.fault().problem);
    }

    let mut review = draft.finish(about.policy.max_findings.unwrap_or(settings.max_findings.get().into()));
    if settings.summary && total > 0 && review.status != Status::Failed && !deadline.has_passed() {
        reviewer.summarise(&mut review).await;
    }
    review.context =
        about.context.iter().chain(reviewer.history.as_ref().map(|_| &"history")).map(ToString::to_string).collect();
    review.repo = about.repo.as_ref().map(ToString::to_string).unwrap_or_default();
    review.head.clone_from(&about.head);
    calls.account(&mut review);
    review.timings.insert("total_ms".to_owned(), milliseconds(deadline.arrived.elapsed()));
    meter.finish(&review);
    review
}

struct Reviewer<'a> {
    calls: &'a Calls<'a>,
    about: &'a About,
    history: Option<History<'a>>,
    turns: &'a Turns,
    tenant: &'a Tenant,
}

impl Reviewer<'_> {
    /// Recall, generate, refine, prune, cite. Only a failed generation stops the steps after it.
    #[tracing::instrument(name = "hunk", skip_all, fields(path = task.excerpt.path))]
    async fn review(&self, task: Task) -> (Excerpt, HunkOutcome) {
        let excerpt = &task.excerpt;
        // Without a turn the deadline has passed, and the steps below report that.
        let _turn = metrics::step(QUEUE, self.calls.deadline.bound(self.turns.take(self.tenant))).await;
        let mut outcome = HunkOutcome::default();
        let recalled = match &self.history {
            Some(history) => history.recall(excerpt).await,
            None => Ok(Vec::new()),
        };
        let precedents = recalled.map_err(|fault| outcome.problems.push(fault.problem)).unwrap_or_default();

        match self.generate(&task, &precedents).await {
            Ok(IssueList { mut candidates, off_diff }) => {
                candidates.retain(|candidate| candidate.severity >= self.about.policy.min_severity);
                (outcome.read, outcome.off_diff) = (true, off_diff);
                let revised = self.refine(excerpt, candidates, &mut outcome).await;
                outcome.findings = prune(excerpt, revised);
            }
            Err(fault) => lose(&mut outcome, fault),
        }
        if let Some(history) = &self.history
            && let Err(fault) = history.cite(&mut outcome.findings, &precedents).await
        {
            outcome.problems.push(fault.problem);
        }
        (task.excerpt, outcome)
    }

    /// An unusable answer gets one more try.
    async fn generate(&self, task: &Task, precedents: &[Precedent]) -> Result<IssueList, Fault> {
        let (excerpt, prompt) = (&task.excerpt, task.prompt(self.about, precedents));
        match self.ask(excerpt, prompt.clone()).await {
            Err(Fault { kind: FaultKind::BadAnswer, .. }) => self.ask(excerpt, prompt.insist()).await,
            result => result,
        }
    }

    async fn ask(&self, excerpt: &Excerpt, prompt: Prompt) -> Result<IssueList, Fault> {
        let answer = self.calls.generate(prompt).await?;
        read_issue_list(excerpt, &answer).map_err(|cause| Fault::new(Stage::Generation, FaultKind::BadAnswer, cause))
    }

    /// One call per candidate, so that the deadline takes only the revisions that are unfinished.
    async fn refine(
        &self,
        excerpt: &Excerpt,
        candidates: Vec<Candidate>,
        outcome: &mut HunkOutcome,
    ) -> Vec<(Candidate, Option<String>)> {
        let revisions =
            futures::future::join_all(candidates.iter().map(|candidate| self.revise(excerpt, candidate))).await;
        let rewrites = revisions.into_iter().map(|revision| revision?.map_err(|fault| lose(outcome, fault)).ok());
        candidates.into_iter().zip(rewrites).collect()
    }

    async fn revise(&self, excerpt: &Excerpt, candidate: &Candidate) -> Option<Result<String, Fault>> {
        let code = excerpt.window(candidate.anchor)?.code();
        Some(self.calls.revise(excerpt.path.clone(), code, revision_comment(excerpt, candidate)).await)
    }

    /// The review stands without it, so a failure is only noted.
    async fn summarise(&self, review: &mut Review) {
        let _turn = self.calls.deadline.bound(self.turns.take(self.tenant)).await;
        let cause = match self.calls.generate(Prompt::summary(review, &self.about.commit_messages)).await {
            Ok(answer) if review.describe(&answer) => return,
            Ok(_) => "its answer could not be read".to_owned(),
            Err(fault) => fault.problem.message,
        };
        review.notes.push(format!("The model wrote no summary: {cause}."));
    }
}

fn lose(outcome: &mut HunkOutcome, fault: Fault) {
    outcome.loss.get_or_insert(fault.loss());
    outcome.problems.push(fault.problem);
}
