//! What the CI formats share. They can only point into the new files, and have no status of their own.

use std::collections::HashMap;

use precedent_text::inline;

use precedent_domain::{FileChange, FileOutcome, Finding, Review, Side, Status};

/// The name under which a review reports that it is not complete.
pub(super) const INCOMPLETE: &str = "incomplete-review";

/// A finding, placed in the new file.
pub(super) struct Annotation<'a> {
    pub(super) finding: &'a Finding,
    /// A finding about commits is put at the top of the first file, because most readers need a place.
    pub(super) path: &'a str,
    pub(super) line: u32,
    pub(super) end_line: u32,
    /// The fingerprint, numbered if equal lines share it. Readers merge findings whose identity is the same.
    pub(super) identity: String,
}

pub(super) fn annotations(review: &Review) -> Vec<Annotation<'_>> {
    let mut by_place: Vec<_> = review.findings.iter().enumerate().collect();
    by_place.sort_by_key(|(_, finding)| finding.line);
    let (mut seen, mut copies) = (HashMap::<&str, u32>::new(), vec![0; by_place.len()]);
    for (index, finding) in by_place {
        copies[index] = *seen.entry(&finding.fingerprint).and_modify(|count| *count += 1).or_insert(1);
    }
    let first_file = review.files.iter().find(|it| it.change != FileChange::Deleted).map_or(".", |file| &file.path);
    let annotations = review.findings.iter().zip(copies).map(|(finding, copy)| Annotation {
        finding,
        path: if finding.path.is_empty() { first_file } else { &finding.path },
        line: finding.near_line.unwrap_or(finding.line).max(1),
        end_line: finding.near_line.unwrap_or(finding.end_line).max(1),
        identity: if copy == 1 { finding.fingerprint.clone() } else { format!("{}-{copy}", finding.fingerprint) },
    });
    annotations.collect()
}

impl Annotation<'_> {
    /// The rule, or else the category.
    pub(super) fn kind(&self) -> &str {
        self.finding.kind()
    }

    /// Says that the annotated line is only the neighbour of the one that is meant.
    pub(super) fn preface(&self) -> String {
        match self.finding.side {
            Side::New => String::new(),
            Side::Old => format!("On removed line {}: ", self.finding.line),
        }
    }

    /// The message, the check and the precedents' links, as plain text on one line each.
    pub(super) fn plain_lines(&self) -> Vec<String> {
        let Finding { message, check, precedents, .. } = self.finding;
        let check = (!check.is_empty()).then(|| format!("Check: {check}"));
        let links = precedents.iter().filter(|it| !it.url.is_empty()).map(|it| format!("Precedent: {}", it.url));
        [self.preface() + message].into_iter().chain(check).chain(links).map(|line| inline(&line)).collect()
    }
}

/// For a review that is not complete: a file to say so on, and what to say. An empty report would look clean.
pub(super) fn shortfall(review: &Review) -> Option<(&str, String)> {
    let failed = review.files.iter().find(|file| file.outcome == FileOutcome::Failed).or(review.files.first());
    let causes = review.problems.iter().map(|problem| format!(" {}: {}.", problem.stage, problem.message));
    let message = inline(&(review.summary.clone() + &causes.collect::<String>()));
    (review.status != Status::Complete).then(|| (failed.map_or(".", |file| file.path.as_str()), message))
}
