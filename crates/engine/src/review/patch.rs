//! Having each candidate's code revised, and keeping the candidates that lead to an edit.
//!
//! A comment that the refiner cannot act on is seldom worth a person's time. [`Pruner`] has the rules.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;
use precedent_domain::{Candidate, ErrorKind, Excerpt, Fate, Finding, HunkOutcome, Verdict};
use precedent_patch::PatchTarget;
use precedent_prompt::revision_comment;
use precedent_review::Pruner;

use super::analyse::ChangeDetails;
use super::run::{ReviewRun, fail_hunk};
use crate::blocking::run_blocking;
use crate::deadline::Deadline;

/// A candidate with its revised code, if there is any.
type RevisedCandidate = (Candidate, Option<String>);

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RevisionRequest {
    code: String,
    comment: String,
}

/// The text against which patches are checked.
enum SyntaxCheck {
    /// The whole file, if that is known. A large one takes long, so the result is abandoned at this deadline.
    File(Deadline),
    Hunk,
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

    let start_pruning = |check: SyntaxCheck| {
        let change = run.change.clone();
        let excerpt = excerpt.clone();
        let revised = revised.clone();
        let max_findings = run.settings().review.max_hunk_findings.get().into();
        run_blocking(move || prune(&change, &excerpt, revised, max_findings, &check))
    };
    let (findings, verdicts) = match run.deadline().run(start_pruning(SyntaxCheck::File(run.deadline().clone()))).await
    {
        Ok(pruned) if !run.deadline().has_passed() => pruned,
        // The revisions have been paid for, and checking them against the hunk takes no time to speak of.
        _ => start_pruning(SyntaxCheck::Hunk).await,
    };
    outcome.findings = findings;
    outcome.left_out += verdicts.iter().filter(|verdict| verdict.has_fate(Fate::OverHunkCap)).count();
    // These verdicts go before those on the comments that were off the diff.
    outcome.explanation.candidates.splice(..0, verdicts);
}

/// Makes one call for each distinct request, so that the deadline takes only the revisions that are unfinished.
///
/// An unusable answer costs only that candidate's patch. A refiner that fails makes the review partial.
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
            Err(error) if error.kind == ErrorKind::BadAnswer => outcome.unusable_revisions.push(error.message),
            Err(error) => fail_hunk(outcome, &error),
        }
    }
    let revision_of = |request: &Option<RevisionRequest>| revisions.get(request.as_ref()?).cloned();
    candidates.into_iter().zip(requests.iter().map(revision_of)).collect()
}

/// Returns `None` for a candidate that is below the least severity, or whose mend is not in the code around it.
fn revision_request(change: &ChangeDetails, excerpt: &Excerpt, candidate: &Candidate) -> Option<RevisionRequest> {
    if candidate.severity < change.policy.min_severity_for(&excerpt.path) || candidate.support.is_mended_elsewhere {
        return None;
    }
    let window = excerpt.window(candidate.anchor)?;
    Some(RevisionRequest { code: window.code(), comment: revision_comment(excerpt, candidate) })
}

fn prune(
    change: &ChangeDetails,
    excerpt: &Excerpt,
    revised: Vec<RevisedCandidate>,
    max_findings: usize,
    check: &SyntaxCheck,
) -> (Vec<Finding>, Vec<Verdict>) {
    let source = change.sources.iter().find(|source| source.path == excerpt.path);
    let whole_file = source.and_then(|source| source.text.as_deref()).filter(|_| matches!(check, SyntaxCheck::File(_)));
    let (first_line, lines) = match whole_file {
        Some(text) => (1, text.split_terminator('\n').collect()),
        None => (excerpt.span().start, excerpt.new_lines()),
    };
    let breaks_syntax = |before: &[&str], after: &[&str]| match check {
        SyntaxCheck::File(deadline) if deadline.has_passed() => true,
        _ => change.edit_checker.adds_syntax_error(&excerpt.path, before, after, whole_file.is_some()),
    };
    let pruner = Pruner {
        target: PatchTarget::new(&excerpt.path, first_line, lines, &breaks_syntax),
        min_severity: change.policy.min_severity_for(&excerpt.path),
        max_findings,
        is_strict: change.method.prunes_strictly,
    };
    pruner.prune(excerpt, revised)
}
