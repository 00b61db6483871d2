//! What the CI formats share. They can only point into the new files, and have no status of their own.

use std::collections::HashMap;

use precedent_domain::{Citation, FileChange, FileOutcome, Finding, Review, Side, Stage, Status};
use precedent_text::inline;

/// The rule id under which a review reports that it is not complete.
pub(super) const INCOMPLETE_RULE_ID: &str = "incomplete-review";

/// What every format says of a finding whose verification has not succeeded.
pub(super) const UNVERIFIED: &str = "this suspicion was neither refuted nor fully borne out by the repository.";

/// What every format says of a finding that has a proof, after the test's path.
pub(super) const REPRODUCED: &str = "fails for this reason, and passes with the patch.";

/// A finding, placed in the new file.
pub(super) struct Annotation<'a> {
    pub(super) finding: &'a Finding,
    /// The annotated file. A finding about commits goes to the first added line, since most readers need a place.
    pub(super) path: &'a str,
    pub(super) line: u32,
    pub(super) end_line: u32,
    /// The fingerprint, with a number if equal lines share it. Readers merge findings that have the same identity.
    pub(super) identity: String,
}

/// The notice that a review is not complete. Without it, an empty report would look clean.
pub(super) struct IncompleteNotice<'a> {
    /// The file to put the notice on.
    pub(super) path: &'a str,
    /// An added line of that file if it has one, because some readers show nothing elsewhere.
    pub(super) line: u32,
    pub(super) message: String,
}

/// Returns an annotation for each finding, in the same order.
pub(super) fn annotations(review: &Review) -> Vec<Annotation<'_>> {
    let remaining_files = review.files.iter().filter(|file| file.change != FileChange::Deleted);
    let first_file = remaining_files.min_by_key(|file| file.first_added_line == 0);
    let (fallback_path, fallback_line) = first_file.map_or((".", 1), |file| (&file.path, file.first_added_line));
    let annotations = review.findings.iter().zip(identities(&review.findings)).map(|(finding, identity)| {
        let (path, line, end_line) = match finding.near_line {
            _ if finding.path.is_empty() => (fallback_path, fallback_line, fallback_line),
            Some(near_line) => (finding.path.as_str(), near_line, near_line),
            None => (finding.path.as_str(), finding.line, finding.end_line),
        };
        Annotation { finding, path, line: line.max(1), end_line: end_line.max(1), identity }
    });
    annotations.collect()
}

/// Returns each finding's fingerprint. From the top of a file down, repeats get the suffixes `-2`, `-3` and so on.
fn identities(findings: &[Finding]) -> Vec<String> {
    let mut identities: Vec<_> = findings.iter().map(|finding| finding.fingerprint.clone()).collect();
    let mut top_down: Vec<_> = findings.iter().zip(&mut identities).collect();
    top_down.sort_by_key(|(finding, _)| finding.line);
    let mut occurrences = HashMap::<&str, u32>::new();
    for (finding, identity) in top_down {
        let occurrence = occurrences.entry(&finding.fingerprint).or_default();
        *occurrence += 1;
        if *occurrence > 1 {
            identity.push_str(&format!("-{occurrence}"));
        }
    }
    identities
}

/// Names the effort, and what would allow a higher one, if a model has read anything.
pub(super) fn effort_sentence(review: &Review) -> Option<String> {
    let sentence = format!("{}. {}", review.effort.name(), review.effort_advice);
    review.usage.contains_key(Stage::Generation.name()).then(|| sentence.trim_end().to_owned())
}

/// Returns the notice for a review that is not complete.
pub(super) fn incomplete_notice(review: &Review) -> Option<IncompleteNotice<'_>> {
    if review.status == Status::Complete {
        return None;
    }
    let file = review.files.iter().min_by_key(|file| (file.first_added_line == 0, file.outcome != FileOutcome::Failed));
    let (path, line) = file.map_or((".", 1), |file| (&file.path, file.first_added_line.max(1)));
    let causes: String =
        review.problems.iter().map(|problem| format!(" {}: {}.", problem.stage, problem.message)).collect();
    Some(IncompleteNotice { path, line, message: inline(&format!("{}{causes}", review.summary)) })
}

impl Annotation<'_> {
    /// Returns the finding's rule id, or its category if a model raised it.
    pub(super) fn kind(&self) -> &str {
        self.finding.kind()
    }

    /// Returns the words that go before the message, if the annotated line is only the neighbour of a removed one.
    pub(super) fn preface(&self) -> String {
        match self.finding.side {
            Side::New => String::new(),
            Side::Old => format!("On removed line {}: ", self.finding.line),
        }
    }

    /// Returns the message, the check, the evidence, the other places and the precedents' links, as plain text on one line each.
    pub(super) fn plain_lines(&self) -> Vec<String> {
        let Finding { message, check, precedents, .. } = self.finding;
        let mut lines = vec![self.preface() + message];
        if !check.is_empty() {
            lines.push(format!("Check: {check}"));
        }
        if self.finding.is_unverified() {
            lines.push(format!("Unverified: {UNVERIFIED}"));
        }
        lines
            .extend(self.finding.proof.iter().map(|proof| format!("Reproduced: the test {} {REPRODUCED}", proof.path)));
        let cite = |label: &str, citation: &Citation| {
            format!("{label}: {} {} {}", citation.location(), citation.why, citation.url).trim_end().to_owned()
        };
        lines.extend(self.finding.evidence.iter().map(|citation| cite("Evidence", citation)));
        lines.extend(self.finding.other_places.iter().map(|citation| cite("Also at", citation)));
        let linked = precedents.iter().filter(|precedent| !precedent.url.is_empty());
        lines.extend(linked.map(|precedent| format!("Precedent: {}", precedent.url)));
        lines.iter().map(|line| inline(line)).collect()
    }
}
