//! Having each candidate's code revised, and keeping the candidates that lead to an edit.
//!
//! A comment that the refiner cannot act on is seldom worth a person's time. [`Pruner`] has the rules.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;
use precedent_domain::{Candidate, Excerpt, Finding, HunkOutcome, Verdict};
use precedent_patch::PatchTarget;
use precedent_prompt::revision_comment;
use precedent_review::Pruner;
use precedent_syntax::adds_syntax_error;

use super::analyse::ChangeDetails;
use super::run::{ReviewRun, fail_hunk};
use crate::blocking::run_blocking;

/// A candidate with its revised code, if there is any.
type RevisedCandidate = (Candidate, Option<String>);

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RevisionRequest {
    code: String,
    comment: String,
}

/// Turns candidates into the hunk's findings, and explains the fate of each.
pub(super) async fn revise_and_prune(
    run: &ReviewRun<'_>,
    excerpt: &Excerpt,
    candidates: Vec<Candidate>,
    outcome: &mut HunkOutcome,
) {
    if candidates.is_empty() {
        return;
    }
    let revised = revise(run, excerpt, candidates, outcome).await;

    let change = run.change.clone();
    let excerpt = excerpt.clone();
    let max_findings = run.settings().review.max_hunk_findings.get().into();
    let (findings, verdicts) = run_blocking(move || prune(&change, &excerpt, revised, max_findings)).await;
    outcome.findings = findings;
    // These verdicts go before those on the comments that were off the diff.
    outcome.explanation.candidates.splice(..0, verdicts);
}

/// Makes one call for each distinct request, so that the deadline takes only the revisions that are unfinished.
async fn revise(
    run: &ReviewRun<'_>,
    excerpt: &Excerpt,
    candidates: Vec<Candidate>,
    outcome: &mut HunkOutcome,
) -> Vec<RevisedCandidate> {
    let requests: Vec<_> =
        candidates.iter().map(|candidate| revision_request(&run.change, excerpt, candidate)).collect();
    let distinct: BTreeSet<_> = requests.iter().flatten().collect();
    let calls: Vec<_> =
        distinct.iter().map(|request| run.model.revise(&excerpt.path, &request.code, &request.comment)).collect();
    let answers = join_all(calls).await;

    let mut revisions = HashMap::new();
    for (request, answer) in distinct.into_iter().zip(answers) {
        match answer {
            Ok(revision) => {
                revisions.insert(request, revision);
            }
            Err(error) => fail_hunk(outcome, &error),
        }
    }
    let revision_of = |request: &Option<RevisionRequest>| revisions.get(request.as_ref()?).cloned();
    candidates.into_iter().zip(requests.iter().map(revision_of)).collect()
}

/// Returns `None` for a candidate that is below the least severity, or that has no code around it to revise.
fn revision_request(change: &ChangeDetails, excerpt: &Excerpt, candidate: &Candidate) -> Option<RevisionRequest> {
    if candidate.severity < change.policy.min_severity {
        return None;
    }
    let window = excerpt.window(candidate.anchor)?;
    Some(RevisionRequest { code: window.code(), comment: revision_comment(excerpt, candidate) })
}

/// Prunes the candidates. Their patches are checked against the whole file if that is known, and else against the hunk.
fn prune(
    change: &ChangeDetails,
    excerpt: &Excerpt,
    revised: Vec<RevisedCandidate>,
    max_findings: usize,
) -> (Vec<Finding>, Vec<Verdict>) {
    let source = change.sources.iter().find(|source| source.path == excerpt.path);
    let whole_file = source.and_then(|source| source.text.as_deref());
    let (first_line, lines) = match whole_file {
        Some(text) => (1, text.split_terminator('\n').collect()),
        None => (excerpt.span().start, excerpt.new_lines()),
    };
    let breaks_syntax =
        |before: &[&str], after: &[&str]| adds_syntax_error(&excerpt.path, before, after, whole_file.is_some());
    let pruner = Pruner {
        target: PatchTarget::new(&excerpt.path, first_line, lines, &breaks_syntax),
        min_severity: change.policy.min_severity,
        max_findings,
        is_strict: change.method.prunes_strictly,
    };
    pruner.prune(excerpt, revised)
}
