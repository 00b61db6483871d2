//! A finished review, and the sentences that sum it up.
//!
//! The facts in the teaser and the summary always come from code. A model's words are only appended to them, so a
//! model can hide nothing.

use std::collections::BTreeMap;

use precedent_text::count;
use serde::Serialize;

use crate::{
    ChangeSummary, Effort, Explanation, FileOutcome, FileReport, Finding, IssueReport, Problem, Severity, Stage,
    Verdict, short_line,
};

/// The most characters of a critical finding's message that the teaser quotes.
const MAX_TEASER_MESSAGE_CHARS: usize = 80;
/// The most characters of that finding's location that the teaser gives.
const MAX_TEASER_LOCATION_CHARS: usize = 120;

/// The result of reviewing one change. A [`ReviewBuilder`](crate::ReviewBuilder) makes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Review {
    /// The key under which the result is stored.
    pub id: String,
    /// The repository as `host/path`, if the request named one.
    pub repo: String,
    /// The reviewed commit, if the request named one.
    pub head: String,
    /// The address of the reviewed pull request, if the change was one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pull_request: String,
    pub status: Status,
    /// Whether the request kept every model from reading the change.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rules_only: bool,
    /// Whether the change is a pull request of a repository in shadow mode, on which nothing is posted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shadow: bool,
    /// The highest effort at which any of the change was read.
    pub effort: Effort,
    /// A sentence that says what would allow a higher effort, if `auto` has had to choose `quick`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub effort_advice: String,
    /// The outcome in a few sentences.
    pub summary: String,
    /// The outcome in one line.
    pub teaser: String,
    /// An outline of the change.
    pub digest: String,
    /// Every file of the diff, in the diff's order.
    pub files: Vec<FileReport>,
    /// The findings, ordered by [`Finding::cmp_by_rank`].
    pub findings: Vec<Finding>,
    /// The number of findings that the cap left out. None of them is critical.
    pub omitted_findings: u32,
    /// The failures that kept the review from being complete.
    pub problems: Vec<Problem>,
    /// Remarks for the reader that do not affect the status.
    pub notes: Vec<String>,
    /// What a comment says in place of each note that is meant for the operator. See [`Self::for_public`].
    #[serde(skip)]
    pub public_notes: BTreeMap<String, String>,
    /// How the change compares with the issues that its description links.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<IssueReport>,
    /// The kinds of context that were available, or that some prompt showed.
    pub context: Vec<String>,
    /// The calls and tokens of each stage that was called, by the stage's name.
    pub usage: BTreeMap<String, StageUsage>,
    /// Durations in milliseconds, under `total_ms` and one `_ms` key for each stage.
    pub timings: BTreeMap<String, u32>,
    /// The record of each excerpt, if the request asked for it. It is not stored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub explanation: Vec<Explanation>,
}

/// The extent to which a change was reviewed. The default is the safe one: a review has failed until shown otherwise.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// Every file was reviewed, or skipped by policy.
    Complete,
    /// Some work was lost to an error, the deadline or the token budget.
    Partial,
    /// No hunk was reviewed.
    #[default]
    Failed,
}

/// The calls and tokens that one stage of a review used.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct StageUsage {
    /// The stage's model, if it has one and any call was answered.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub model: String,
    /// The number of calls that were made, failed ones included.
    pub calls: u32,
    /// The number of calls that the cache saved.
    pub cached_calls: u32,
    pub input_tokens: u32,
    /// The part of `input_tokens` that the model had cached, and so did not read again.
    pub cached_tokens: u32,
    pub output_tokens: u32,
}

impl Status {
    /// Returns the name that results and metrics use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Review {
    /// Makes a stand-in for a result that never arrived, from the provisional findings that did.
    pub fn interrupted(problem: Problem, mut findings: Vec<Finding>) -> Self {
        findings.sort_by(Finding::cmp_by_rank);
        let status = if findings.is_empty() { Status::Failed } else { Status::Partial };
        let mut review = Self { status, findings, problems: vec![problem], ..Self::default() };
        review.write_summary();
        review
    }

    /// Records a problem that arose after the review was finished. A complete review becomes partial.
    pub fn add_problem(&mut self, problem: Problem) {
        self.problems.push(problem);
        if self.status == Status::Complete {
            self.status = Status::Partial;
            self.write_summary();
        }
    }

    /// Appends a model's account of the change to the summary and the teaser.
    pub fn append_summary(&mut self, change: &ChangeSummary) {
        self.summary += &format!(" {}", change.summary);
        self.teaser += &format!(" {}", change.teaser);
    }

    /// Returns the tokens that the generator and the refiner have read, and those that they have written.
    pub fn model_tokens(&self) -> (u64, u64) {
        let usages =
            || [Stage::Generation, Stage::Refinement].into_iter().filter_map(|stage| self.usage.get(stage.name()));
        let input = usages().map(|usage| u64::from(usage.input_tokens)).sum();
        (input, usages().map(|usage| u64::from(usage.output_tokens)).sum())
    }

    /// Returns the verdicts on the candidates of every excerpt.
    pub fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.explanation.iter().flat_map(|hunk| &hunk.candidates)
    }

    /// Returns the best ranked critical finding, which is the one that the teaser and the summary name.
    pub fn first_critical(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.severity == Severity::Critical)
    }

    /// Returns the outcome for these findings in place of the review's own, which are called by `noun`.
    pub fn headline(&self, findings: &[Severity], noun: &str) -> String {
        self.status_sentence(findings, noun) + &self.extent()
    }

    /// Returns what has been appended to the summary, which is a model's account of the change.
    pub fn account_of_change(&self) -> &str {
        self.summary.strip_prefix(&(self.own_teaser() + &self.extent())).unwrap_or(&self.summary).trim()
    }

    /// Writes the teaser and the summary from the other fields. The findings must be in their final order.
    pub(crate) fn write_summary(&mut self) {
        self.teaser = self.own_teaser();
        self.summary = self.teaser.clone() + &self.extent();
    }

    fn severities(&self) -> Vec<Severity> {
        self.findings.iter().map(|finding| finding.severity).collect()
    }

    fn own_teaser(&self) -> String {
        let critical = self.first_critical().map(|worst| format!(" {}", critical_sentence(worst)));
        self.status_sentence(&self.severities(), "finding") + &critical.unwrap_or_default()
    }

    /// Returns the sentences on the files and on the cap, each after a space.
    fn extent(&self) -> String {
        let mut extent = String::new();
        if !self.files.is_empty() {
            extent += &format!(" {}", files_sentence(&self.files, self.rules_only));
        }
        if self.omitted_findings > 0 {
            extent += &format!(" The cap left out {}.", count(self.omitted_findings as usize, "lesser finding"));
        }
        extent
    }

    fn status_sentence(&self, severities: &[Severity], noun: &str) -> String {
        let findings = findings_phrase(severities, noun);
        match self.status {
            Status::Complete if self.files.is_empty() && severities.is_empty() => {
                "Nothing to review: the change is empty.".to_owned()
            }
            Status::Complete if self.rules_only => format!("The rules had {findings}; no model read the change."),
            Status::Complete => format!("Review complete: {findings}."),
            Status::Partial => format!("Review incomplete: {findings} so far."),
            Status::Failed if self.findings.is_empty() => "Review failed: nothing was reviewed.".to_owned(),
            Status::Failed => format!(
                "Review failed: no model read the change. The rules had {}.",
                findings_phrase(&self.severities(), "finding")
            ),
        }
    }
}

/// Returns a phrase such as "3 findings (1 critical, 2 info)".
fn findings_phrase(findings: &[Severity], noun: &str) -> String {
    if findings.is_empty() {
        return format!("no {noun}s");
    }
    let with_severity = |wanted| findings.iter().filter(|&&severity| severity == wanted).count();
    let severities = list_counts(Severity::ALL.map(|severity| (with_severity(severity), severity.name())));
    format!("{} ({severities})", count(findings.len(), noun))
}

fn critical_sentence(finding: &Finding) -> String {
    let subject = match &finding.rule_id {
        Some(rule_id) => rule_id.clone(),
        None => format!("\"{}\"", short_line(&finding.message, MAX_TEASER_MESSAGE_CHARS)),
    };
    format!("Critical: {subject} in {}.", short_line(&finding.location(), MAX_TEASER_LOCATION_CHARS))
}

fn files_sentence(files: &[FileReport], rules_only: bool) -> String {
    let added: u64 = files.iter().map(|file| u64::from(file.added)).sum();
    let removed: u64 = files.iter().map(|file| u64::from(file.removed)).sum();
    let with_outcome = |outcome| files.iter().filter(|file| file.outcome == outcome).count();
    let outcomes = list_counts([
        (with_outcome(FileOutcome::Reviewed), if rules_only { "checked by rules only" } else { "reviewed" }),
        (with_outcome(FileOutcome::Skipped), "skipped"),
        (with_outcome(FileOutcome::Failed), "failed"),
    ]);
    format!("{} changed (+{added} -{removed}): {outcomes}.", count(files.len(), "file"))
}

/// Lists the counts that are not zero, each before its label.
fn list_counts(counts: [(usize, &str); 3]) -> String {
    let nonzero = counts.into_iter().filter(|(number, _)| *number > 0);
    nonzero.map(|(number, label)| format!("{number} {label}")).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_critical_finding_is_in_the_teaser_whatever_the_model_says() {
        let finding = Finding::from_rule("private-key", Severity::Critical, "This is a key.".into(), "id.pem", 1, "");
        let mut review = Review { status: Status::Complete, findings: vec![finding], ..Review::default() };
        review.write_summary();
        let answer = "```json\n{\"summary\": \"Fine.\", \"teaser\": \"All\\nis well.\"}\n```";
        review.append_summary(&ChangeSummary::parse(answer).unwrap());
        assert_eq!(
            review.teaser,
            "Review complete: 1 finding (1 critical). Critical: private-key in id.pem:1. All is well."
        );
    }
}
