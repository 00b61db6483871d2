//! One hunk's review: gather context, generate twice, refine, prune, and weigh by the team's past.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::future::join_all;
use precedent_analysis::adds_syntax_error;
use precedent_context::Library;
use precedent_history::{Evidence, Topic};
use precedent_review::{
    Candidate, Excerpt, Finding, HunkOutcome, IssueList, Pass, PassReport, Problem, Prompt, Pruning, Snippet, Target,
    Verdict, read_issue_list, rerank, revision_comment,
};

use crate::budget::{Budget, Task};
use crate::cache::Cache;
use crate::calls::Calls;
use crate::deadline::Fault;
use crate::fairness::{Tenant, Turns};
use crate::history::{Decisions, Memory};
use crate::metrics::{self, METRICS, QUEUE};
use crate::request::About;

pub(crate) struct Reviewer<'a> {
    pub(crate) calls: &'a Calls<'a>,
    pub(crate) cache: &'a Cache<'a>,
    pub(crate) about: &'a Arc<About>,
    pub(crate) library: Option<Arc<Library>>,
    pub(crate) memory: Option<Memory<'a>>,
    pub(crate) decisions: Option<Decisions<'a>>,
    /// The setting.
    pub(crate) dismissals: u32,
    pub(crate) budget: &'a Budget,
    pub(crate) turns: &'a Turns,
    pub(crate) tenant: &'a Tenant,
}

impl Reviewer<'_> {
    /// A step that fails costs only what it would have added.
    #[tracing::instrument(name = "hunk", skip_all, fields(path = task.excerpt.path))]
    pub(crate) async fn review(&self, task: Task) -> (Excerpt, HunkOutcome) {
        // Without a turn the deadline has passed, and the steps below report that.
        let _turn = metrics::step(QUEUE, self.calls.deadline.bound(self.turns.take(self.tenant))).await;
        let (excerpt, mut outcome) = (&task.excerpt, HunkOutcome::default());

        let snippets = self.gather(&task, &mut outcome).await;
        let mut candidates = self.generate(&task, snippets, &mut outcome).await;
        if self.about.method.rerank && candidates.len() > 1 {
            let ranked = self
                .cache
                .generate(Prompt::rerank(excerpt, &candidates), 0, |answer, _| rerank(&candidates, answer))
                .await;
            candidates = ranked.map_err(|fault| lose(&mut outcome, fault)).map_or(candidates, |(ranked, _)| ranked);
        }
        let revised = self.refine(excerpt, candidates, &mut outcome).await;
        if !revised.is_empty() {
            let (about, excerpt) = (self.about.clone(), excerpt.clone());
            let (findings, verdicts) = crate::off_thread(move || prune(&about, &excerpt, revised)).await;
            outcome.findings = findings;
            outcome.explanation.candidates.splice(..0, verdicts);
        }
        let mut evidence = Vec::new();
        for finding in &mut outcome.findings {
            evidence.push(self.evidence(finding, &excerpt.lines_up_to(finding), &mut outcome.problems).await);
        }
        outcome.weigh(evidence, self.dismissals);
        (task.excerpt, outcome)
    }

    /// Gives a finding on the last of `lines` its precedents.
    pub(crate) async fn cite(&self, finding: &mut Finding, lines: &[&str]) -> Result<(), Fault> {
        if let Some(memory) = &self.memory {
            finding.precedents = memory.cite(&Topic::of_remark(&finding.message, lines.iter().copied())).await?;
        }
        Ok(())
    }

    async fn evidence(&self, finding: &mut Finding, lines: &[&str], problems: &mut Vec<Problem>) -> Evidence {
        problems.extend(self.cite(finding, lines).await.err().map(|fault| fault.problem));
        let mut evidence =
            Evidence { outcomes: finding.precedents.iter().map(|it| it.outcome).collect(), ..Evidence::default() };
        if let Some(decisions) = &self.decisions {
            problems.extend(decisions.count(finding, &mut evidence).await.err().map(|fault| fault.problem));
        }
        evidence
    }

    /// All the context that fits.
    async fn gather(&self, task: &Task, outcome: &mut HunkOutcome) -> Vec<Snippet> {
        let recalled = match &self.memory {
            Some(memory) => memory.recall(task.excerpt.changed_lines()).await,
            None => Ok(Vec::new()),
        };
        let threads = recalled.map_err(|fault| outcome.problems.push(fault.problem)).unwrap_or_default();
        let mut snippets: Vec<_> = threads.iter().map(Snippet::of_thread).collect();
        if let Some((library, excerpt)) = self.library.clone().map(|it| (it, task.excerpt.clone())) {
            snippets.extend(self.calls.find_context(move || library.gather(&excerpt)).await.unwrap_or_default());
        }
        let snippets = self.budget.fit(self.calls, self.about, task, snippets).await;
        snippets.iter().for_each(|it| METRICS.snippets.with_label_values(&[&it.kind]).inc());
        snippets
    }

    /// The candidates that context brings, and then those of the hunk alone. Without context, one pass is both.
    async fn generate(&self, task: &Task, snippets: Vec<Snippet>, outcome: &mut HunkOutcome) -> Vec<Candidate> {
        let plain = (snippets.is_empty() || self.about.method.two_passes).then_some((Pass::Plain, Vec::new()));
        let passes = (!snippets.is_empty()).then_some((Pass::Context, snippets)).into_iter().chain(plain);
        let answers = passes.map(async |(pass, context)| {
            let (excerpt, prompt) = (&task.excerpt, task.prompt(self.about, &context));
            let shown = if self.about.method.explain { prompt.input.clone() } else { String::new() };
            let read = |answer: &str, moved| read_issue_list(excerpt, pass, answer, moved);
            let answer = self.cache.generate(prompt, excerpt.first_anchor(), read).await;
            let cached = answer.as_ref().is_ok_and(|(_, cached)| *cached);
            (pass, PassReport { name: pass.name().to_owned(), cached, context, prompt: shown }, answer)
        });
        let mut pool = Vec::new();
        for (pass, report, answer) in join_all(answers).await {
            outcome.explanation.passes.push(report);
            match answer {
                Ok((IssueList { candidates, off_diff }, _)) => {
                    outcome.read = true;
                    pool.extend(candidates);
                    let misplaced = off_diff.into_iter().map(|(line, message)| Verdict::off_diff(pass, line, message));
                    outcome.explanation.candidates.extend(misplaced);
                }
                Err(fault) => lose(outcome, fault),
            }
        }
        pool
    }

    /// One call for each distinct comment, so that the deadline takes only the revisions that are unfinished.
    async fn refine(
        &self,
        excerpt: &Excerpt,
        candidates: Vec<Candidate>,
        outcome: &mut HunkOutcome,
    ) -> Vec<(Candidate, Option<String>)> {
        let request = |candidate: &Candidate| {
            let window =
                excerpt.window(candidate.anchor).filter(|_| candidate.severity >= self.about.policy.min_severity)?;
            Some((window.code(), revision_comment(excerpt, candidate)))
        };
        let requests: Vec<_> = candidates.iter().map(request).collect();
        let distinct: BTreeSet<_> = requests.iter().flatten().collect();
        let calls =
            distinct.iter().map(|(code, comment)| self.cache.revise(&excerpt.path, code.clone(), comment.clone()));
        let answers = join_all(calls).await.into_iter().map(|answer| answer.map_err(|fault| lose(outcome, fault)).ok());
        let answers: HashMap<_, _> = distinct.into_iter().zip(answers).collect();
        candidates.into_iter().zip(requests.iter().map(|request| answers[request.as_ref()?].clone())).collect()
    }
}

/// Patches are checked against the whole file if it is known, and else against the hunk.
fn prune(about: &About, excerpt: &Excerpt, revised: Vec<(Candidate, Option<String>)>) -> (Vec<Finding>, Vec<Verdict>) {
    let text = about.sources.iter().find(|it| it.path == excerpt.path).and_then(|it| it.text.as_deref());
    let (start, lines) = text
        .map_or_else(|| (excerpt.span().start, excerpt.new_lines()), |text| (1, text.split_terminator('\n').collect()));
    let check = |before: &[&str], after: &[&str]| adds_syntax_error(&excerpt.path, before, after, text.is_some());
    let pruning = Pruning {
        target: Target::new(&excerpt.path, start, lines, &check),
        min_severity: about.policy.min_severity,
        max_findings: about.method.max_hunk_findings,
        is_strict: about.method.strict_pruning,
    };
    pruning.prune(excerpt, revised)
}

fn lose(outcome: &mut HunkOutcome, fault: Fault) {
    outcome.loss.get_or_insert(fault.loss());
    outcome.problems.push(fault.problem);
}
