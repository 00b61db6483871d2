//! Pruning with lenient settings, for this crate's tests.

use precedent_domain::{Candidate, Excerpt, Finding, Severity};
use precedent_patch::PatchTarget;

use crate::prune::Pruner;

/// Returns a pruner for which `§` is the only syntax error.
pub(crate) fn pruner(excerpt: &Excerpt) -> Pruner<'_> {
    let adds_syntax_error = &|_: &[&str], after: &[&str]| after.concat().contains('§');
    let target = PatchTarget::new(&excerpt.path, excerpt.span().start, excerpt.new_lines(), adds_syntax_error);
    Pruner { target, min_severity: Severity::Info, max_findings: 5, is_strict: false }
}

/// Returns the findings that [`pruner`] keeps.
pub(crate) fn prune(excerpt: &Excerpt, revised: Vec<(Candidate, Option<String>)>) -> Vec<Finding> {
    let (findings, _) = pruner(excerpt).prune(excerpt, revised);
    findings
}
