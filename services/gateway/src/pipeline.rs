//! A review, from its excerpts to its result.

use futures::StreamExt;
use precedent_proto::milliseconds;
use precedent_review::{
    Candidate, Context, Excerpt, Finding, HunkOutcome, IssueList, Precedent, Prompt, Review, Stage, prune,
    read_issue_list, revision_comment,
};

use crate::Gateway;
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
    let ValidRequest { mut draft, excerpts, about } = request;
    let (calls, settings, total) =
        (Calls::of_review(&gateway.peers, deadline), &gateway.settings.review, excerpts.len());
    let mut meter = ReviewMeter::start(deadline.arrived, total);
    tell(Event::Progress { done: 0, total });

    let history = match about.repo.as_ref().filter(|_| total > 0) {
        Some(repo) => History::new(gateway, repo, &calls).if_any().await,
        None => Ok(None),
    };
    let history = history.map_err(|fault| draft.problem(fault.problem)).unwrap_or_default();
    let reviewer = Reviewer { calls: &calls, about: &about, history, turns: &gateway.turns, tenant };

    let mut done = 0;
    let mut outcomes = futures::stream::iter(excerpts)
        .take_while(|_| std::future::ready(!deadline.has_passed()))
        .map(|excerpt| reviewer.review(excerpt))
        .buffer_unordered(settings.concurrency.get().into());
    while let Some((excerpt, outcome)) = outcomes.next().await {
        outcome.findings.iter().for_each(|finding| tell(Event::Finding(finding)));
        meter.hunk_done(outcome.findings.len());
        draft.record(&excerpt, outcome);
        done += 1;
        tell(Event::Progress { done, total });
    }
    drop(outcomes);
    if done < total {
        draft.problem(deadline.fault().problem);
    }

    let mut review = draft.finish(settings.max_findings.get().into());
    review.context = reviewer.kinds_of_context();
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
    #[tracing::instrument(name = "hunk", skip_all, fields(path = excerpt.path))]
    async fn review(&self, excerpt: Excerpt) -> (Excerpt, HunkOutcome) {
        // Without a turn the deadline has passed, and the steps below report that.
        let _turn = metrics::step(QUEUE, self.calls.deadline.bound(self.turns.take(self.tenant))).await;
        let mut outcome = HunkOutcome::default();
        let recalled = match &self.history {
            Some(history) => history.recall(&excerpt).await,
            None => Ok(Vec::new()),
        };
        let precedents = recalled.map_err(|fault| outcome.problems.push(fault.problem)).unwrap_or_default();

        match self.generate(&excerpt, &precedents).await {
            Ok(IssueList { candidates, off_diff }) => {
                (outcome.read, outcome.off_diff) = (true, off_diff);
                let revised = self.refine(&excerpt, candidates, &mut outcome).await;
                outcome.findings = prune(&excerpt, revised);
            }
            Err(fault) => lose(&mut outcome, fault),
        }
        if let Some(history) = &self.history
            && let Err(fault) = history.cite(&mut outcome.findings, &precedents).await
        {
            outcome.problems.push(fault.problem);
        }
        (excerpt, outcome)
    }

    /// An unusable answer gets one more try.
    async fn generate(&self, excerpt: &Excerpt, precedents: &[Precedent]) -> Result<IssueList, Fault> {
        let prompt = {
            let file_lines: Vec<_> =
                self.about.files.get(&excerpt.path).into_iter().flat_map(|it| it.lines()).collect();
            Prompt::new(
                excerpt,
                Context { commit_messages: &self.about.commit_messages, file_lines: &file_lines, precedents },
            )
        };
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

    fn kinds_of_context(&self) -> Vec<String> {
        let kinds = [
            ("commits", !self.about.commit_messages.is_empty()),
            ("files", !self.about.files.is_empty()),
            ("history", self.history.is_some()),
        ];
        kinds.into_iter().filter(|(_, is_there)| *is_there).map(|(kind, _)| kind.to_owned()).collect()
    }
}

fn lose(outcome: &mut HunkOutcome, fault: Fault) {
    outcome.loss.get_or_insert(fault.loss());
    outcome.problems.push(fault.problem);
}
