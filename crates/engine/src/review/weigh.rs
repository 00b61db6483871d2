//! Weighing each finding by the team's past.
//!
//! A finding cites the past threads that make its point. Their outcomes, and the team's feedback on similar findings,
//! move its confidence. It is held back, unless it is critical, once similar findings have `history.dismissals` more
//! dismissals than acceptances.

use precedent_domain::{Error, Evidence, Excerpt, Finding, HunkOutcome, ReviewBuilder, Source, Topic};

use super::gather::ContextSources;
use super::run::ReviewRun;
use crate::ports::TeamHistory;

/// The most findings of the rules that get precedents. Each must be embedded.
const MAX_CITED_RULE_FINDINGS: usize = 50;

/// Weighs the findings that the models have made in one hunk.
pub(super) async fn weigh_findings(
    run: &ReviewRun<'_>,
    sources: &ContextSources<'_>,
    excerpt: &Excerpt,
    outcome: &mut HunkOutcome,
) {
    sources.reported.drop_repeats(excerpt, outcome);
    let all_evidence = match &sources.history {
        Some(history) => collect_evidence(run, &**history, excerpt, outcome).await,
        None => outcome.findings.iter().map(|_| Evidence::default()).collect(),
    };
    outcome.weigh(all_evidence, run.settings().history.dismissals.get().into());
}

/// Gives the rules' findings their precedents. They stand without any, so a timeout here is not recorded.
pub(super) async fn cite_rule_findings(run: &ReviewRun<'_>, sources: &ContextSources<'_>, builder: &mut ReviewBuilder) {
    let Some(history) = &sources.history else { return };
    let is_citable = |finding: &&mut Finding| {
        finding.source == Source::Rule && !finding.code.is_empty() && finding.precedents.is_empty()
    };
    let findings: Vec<_> = builder.findings_mut().iter_mut().filter(is_citable).take(MAX_CITED_RULE_FINDINGS).collect();
    let topic = |finding: &Finding| Topic::from_comment(&finding.message, [finding.code.as_str()].into_iter());
    if let Err(error) = cite(run, &**history, findings, topic).await
        && !run.deadline().has_passed()
    {
        builder.add_problem(error.to_problem());
    }
}

/// Gives a hunk's findings their precedents, and returns the evidence on each.
async fn collect_evidence(
    run: &ReviewRun<'_>,
    history: &dyn TeamHistory,
    excerpt: &Excerpt,
    outcome: &mut HunkOutcome,
) -> Vec<Evidence> {
    let topic = |finding: &Finding| Topic::from_comment(&finding.message, excerpt.lines_up_to(finding).into_iter());
    if let Err(error) = cite(run, history, outcome.findings.iter_mut().collect(), topic).await {
        outcome.problems.push(error.to_problem());
    }
    let mut all_evidence = Vec::new();
    for finding in &outcome.findings {
        let outcomes = finding.precedents.iter().map(|precedent| precedent.outcome).collect();
        let mut evidence = Evidence { outcomes, ..Evidence::default() };
        if let Err(error) = history.count_feedback(finding, &mut evidence).await {
            outcome.problems.push(error.to_problem());
        }
        all_evidence.push(evidence);
    }
    all_evidence
}

/// Gives precedents to `findings`, in one search.
async fn cite(
    run: &ReviewRun<'_>,
    history: &dyn TeamHistory,
    findings: Vec<&mut Finding>,
    topic: impl Fn(&Finding) -> Topic,
) -> Result<(), Error> {
    let topics: Vec<_> = findings.iter().map(|finding| topic(finding)).collect();
    for (finding, precedents) in findings.into_iter().zip(history.cite(&topics).await?) {
        finding.precedents = precedents;
        finding.precedents.retain(|precedent| !run.change.policy.ignores(&precedent.path));
    }
    Ok(())
}
