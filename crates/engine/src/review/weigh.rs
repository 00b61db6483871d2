//! Weighing each finding by the team's past.
//!
//! A finding cites the past threads that make its point. Their outcomes, and the team's feedback on similar findings,
//! move its confidence. It is held back, unless it is critical, once similar findings have `history.dismissals` more
//! dismissals than acceptances.

use precedent_domain::{Error, Evidence, Excerpt, Finding, HunkOutcome, Problem, ReviewBuilder, Source, Topic};

use super::gather::ContextSources;
use super::run::ReviewRun;
use crate::ports::TeamHistory;

/// The most findings of the rules that get precedents. Each costs a search.
const MAX_CITED_RULE_FINDINGS: usize = 50;

/// Weighs the findings that the models have made in one hunk.
pub(super) async fn weigh_findings(
    run: &ReviewRun<'_>,
    sources: &ContextSources<'_>,
    excerpt: &Excerpt,
    outcome: &mut HunkOutcome,
) {
    sources.reported.drop_repeats(excerpt, outcome);
    let mut all_evidence = Vec::new();
    for finding in &mut outcome.findings {
        let evidence = match &sources.history {
            Some(history) => collect_evidence(run, &**history, excerpt, finding, &mut outcome.problems).await,
            None => Evidence::default(),
        };
        all_evidence.push(evidence);
    }
    outcome.weigh(all_evidence, run.settings().history.dismissals.get().into());
}

/// Gives the rules' findings their precedents. They stand without any, so a timeout here is not recorded.
pub(super) async fn cite_rule_findings(run: &ReviewRun<'_>, sources: &ContextSources<'_>, builder: &mut ReviewBuilder) {
    let Some(history) = &sources.history else { return };
    let is_citable = |finding: &&mut Finding| {
        finding.source == Source::Rule && !finding.code.is_empty() && finding.precedents.is_empty()
    };
    let findings: Vec<_> = builder.findings_mut().iter_mut().filter(is_citable).take(MAX_CITED_RULE_FINDINGS).collect();
    for finding in findings {
        let code = finding.code.clone();
        if let Err(error) = cite(run, &**history, finding, &[&code]).await {
            if !run.deadline().has_passed() {
                builder.add_problem(error.to_problem());
            }
            return;
        }
    }
}

async fn collect_evidence(
    run: &ReviewRun<'_>,
    history: &dyn TeamHistory,
    excerpt: &Excerpt,
    finding: &mut Finding,
    problems: &mut Vec<Problem>,
) -> Evidence {
    let lines = excerpt.lines_up_to(finding);
    if let Err(error) = cite(run, history, finding, &lines).await {
        problems.push(error.to_problem());
    }
    let outcomes = finding.precedents.iter().map(|precedent| precedent.outcome).collect();
    let mut evidence = Evidence { outcomes, ..Evidence::default() };
    if let Err(error) = history.count_feedback(finding, &mut evidence).await {
        problems.push(error.to_problem());
    }
    evidence
}

/// Gives precedents to a finding that is on the last of `lines`.
async fn cite(
    run: &ReviewRun<'_>,
    history: &dyn TeamHistory,
    finding: &mut Finding,
    lines: &[&str],
) -> Result<(), Error> {
    let topic = Topic::from_comment(&finding.message, lines.iter().copied());
    finding.precedents = history.cite(&topic).await?;
    finding.precedents.retain(|precedent| !run.change.policy.ignores(&precedent.path));
    Ok(())
}
