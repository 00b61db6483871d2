//! Making one finding of those that have one cause, whichever pass, hunk or file they come from.

use precedent_domain::{Fate, Finding, HunkOutcome, ReviewBuilder, Source, UndoneFix};
use precedent_prompt::{Prompt, Suspicion, read_same_cause};
use precedent_review::group_by_cause;

use super::group::Group;
use super::run::ReviewRun;

/// The most findings that are compared. The rest rank far below any cap.
const MAX_COMPARED: usize = 60;
/// The tokens of the window that one finding may need, in the prompt and in the answer.
const TOKENS_PER_FINDING: usize = 350;

/// Merges the findings that the models have made in the whole change, with each other and with those on undone fixes.
pub(super) async fn merge_findings(run: &ReviewRun<'_>, builder: &mut ReviewBuilder) {
    let findings = builder.findings_mut();
    findings.sort_by(Finding::cmp_by_rank);
    let is_by_model = |finding: &Finding| finding.source == Source::Model;
    if !findings.iter().any(is_by_model) {
        return;
    }
    let may_repeat = |finding: &Finding| is_by_model(finding) || finding.kind() == UndoneFix::RULE_ID;
    let (indices, compared): (Vec<_>, Vec<_>) =
        findings.iter().enumerate().filter(|(_, finding)| may_repeat(finding)).unzip();
    let (groups, failure) = find_causes(run, &compared).await;
    let groups = groups.into_iter().map(|group| group.into_iter().map(|member| indices[member]).collect());
    builder.merge_findings(groups.collect());
    if let Some(cause) = failure {
        builder.add_failure_note("Findings may repeat each other, because the model did not compare them", &cause);
    }
}

/// Merges the suspicions of a group's several readers, so that each cause costs one verifier.
pub(super) async fn merge_suspicions(
    group: &Group<'_>,
    mut suspicions: Vec<Suspicion>,
    outcomes: &mut [HunkOutcome],
) -> Vec<Suspicion> {
    let as_finding =
        |suspicion: &Suspicion| suspicion.candidate.clone().into_finding(group.excerpts[suspicion.excerpt], None);
    let findings: Vec<_> = suspicions.iter().map(as_finding).collect();
    // If this fails, the repeats are verified, and are merged with the review's findings.
    let (causes, _) = find_causes(group.run, &Vec::from_iter(&findings)).await;

    let mut is_absorbed = vec![false; suspicions.len()];
    for cause in causes {
        let mut merged = findings[cause[0]].clone();
        let reason = format!("it has the same cause as the suspicion on {}", merged.location());
        for &other in &cause[1..] {
            merged.absorb(findings[other].clone());
            is_absorbed[other] = true;
            let Suspicion { excerpt, candidate } = &suspicions[other];
            outcomes[*excerpt].explanation.candidates.push(candidate.verdict(Fate::Duplicate, &reason));
        }
        let candidate = &mut suspicions[cause[0]].candidate;
        candidate.severity = merged.severity;
        candidate.support.other_places = merged.other_places;
    }
    suspicions.into_iter().zip(is_absorbed).filter(|(_, is_absorbed)| !is_absorbed).map(|(kept, _)| kept).collect()
}

/// Returns the groups among the first of `findings`, and why the generator gave no opinion, if it did not.
async fn find_causes(run: &ReviewRun<'_>, findings: &[&Finding]) -> (Vec<Vec<usize>>, Option<String>) {
    if !run.change.method.merges || findings.len() < 2 {
        return (Vec::new(), None);
    }
    let room = run.model.uncached.window().await.usable as usize / TOKENS_PER_FINDING;
    let compared = &findings[..findings.len().min(MAX_COMPARED).min(room.max(2))];
    let _permit = run.model_permit().await;
    let answer = run.model.generate(Prompt::same_cause(compared), |answer| read_same_cause(compared.len(), answer));
    match answer.await {
        Ok(proposed) => (group_by_cause(compared, &proposed), None),
        Err(error) => (group_by_cause(compared, &[]), Some(error.message).filter(|_| !run.deadline().has_passed())),
    }
}
