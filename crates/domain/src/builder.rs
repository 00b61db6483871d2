//! A review in progress. It accounts for every file, so that work that was never done cannot pass for clean.

use std::collections::HashSet;

use precedent_diff::{Change, Hunk};
use precedent_text::{abbreviate, count};

use crate::{
    Evidence, Excerpt, Explanation, Fate, FileChange, FileOutcome, FileReport, Finding, Problem, Review, Severity,
    Stage, Status, Verdict,
};

/// More distinct problems than this say nothing new.
const MAX_PROBLEMS: usize = 20;

#[derive(Debug)]
pub struct ReviewBuilder {
    review: Review,
    /// For each file, the excerpts that have no outcome yet.
    pending: Vec<usize>,
    any_read: bool,
}

/// What became of one excerpt.
#[derive(Debug, Default)]
pub struct HunkOutcome {
    /// Whether the generator gave an issue list.
    pub read: bool,
    pub findings: Vec<Finding>,
    pub explanation: Explanation,
    pub problems: Vec<Problem>,
    /// Why the excerpt was not reviewed to the end.
    pub loss: Option<FailureReason>,
}

impl HunkOutcome {
    /// Takes what the team's past says of each finding. One that the team does not want is held back, unless it is critical.
    pub fn weigh(&mut self, evidence: Vec<Evidence>, dismissals: u32) {
        for (mut finding, evidence) in std::mem::take(&mut self.findings).into_iter().zip(evidence) {
            finding.confidence = evidence.confidence(finding.confidence);
            if finding.severity == Severity::Critical || !evidence.is_unwanted(dismissals) {
                self.findings.push(finding);
                continue;
            }
            let is_its = |it: &&mut Verdict| {
                it.has_fate(Fate::Kept) && (it.line, &it.message) == (finding.line, &finding.message)
            };
            if let Some(verdict) = self.explanation.candidates.iter_mut().find(is_its) {
                let (times, fingerprint) = (count(evidence.dismissed as usize, "time"), finding.fingerprint);
                verdict.fate = Fate::HeldBack.name().to_owned();
                verdict.reason = format!("similar findings were dismissed {times}; its fingerprint is {fingerprint}");
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureReason {
    Error,
    Deadline,
    Budget,
    /// The forge does not give the file's changes.
    TooLarge,
}

/// Why no model is to read a file. The review can be complete without it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SkipReason {
    Binary,
    Symlink,
    Submodule,
    Deleted,
    NoContentChange,
    Ignored,
    LockFile,
    Vendored,
    Minified,
    Generated,
}

impl SkipReason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Symlink => "symlink",
            Self::Submodule => "submodule",
            Self::Deleted => "deleted",
            Self::NoContentChange => "no_content_change",
            Self::Ignored => "ignored",
            Self::LockFile => "lock_file",
            Self::Vendored => "vendored",
            Self::Minified => "minified",
            Self::Generated => "generated",
        }
    }
}

impl ReviewBuilder {
    /// `only_in` are the files that the diff names without their content.
    pub fn new(digest: String, only_in: &[String]) -> Self {
        let mut draft = Self { review: Review { digest, ..Review::default() }, pending: Vec::new(), any_read: false };
        if !only_in.is_empty() {
            let (files, names) = (count(only_in.len(), "file"), abbreviate(&only_in.join(", "), 300));
            draft.add_note(format!("The diff lacks the content of {files} ({names}). Make it with `diff -ruN`."));
        }
        draft
    }

    /// Adds the diff's next file.
    pub fn add_file(&mut self, file: &precedent_diff::FileChange, skip: Option<SkipReason>) {
        self.review.files.push(report(file, skip));
        self.pending.push(0);
    }

    /// Makes an excerpt of a listed file. Unless its outcome is recorded, that file fails.
    pub fn add_pending(&mut self, file: usize, hunk: Hunk) -> Excerpt {
        self.pending[file] += 1;
        Excerpt { file, path: self.review.files[file].path.clone(), hunk }
    }

    /// Owes the halves of an excerpt in its place.
    pub fn split_pending(&mut self, excerpt: Excerpt) -> Vec<Excerpt> {
        self.pending[excerpt.file] -= 1;
        excerpt.hunk.cut(&[excerpt.len() / 2]).into_iter().map(|half| self.add_pending(excerpt.file, half)).collect()
    }

    /// Whether some excerpt has no outcome.
    pub fn has_pending(&self) -> bool {
        self.pending.iter().any(|&pending| pending > 0)
    }

    /// Adds findings that belong to no excerpt.
    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        self.review.findings.extend(findings);
    }

    /// The findings so far.
    pub fn findings_mut(&mut self) -> &mut [Finding] {
        &mut self.review.findings
    }

    pub fn add_note(&mut self, note: impl Into<String>) {
        self.review.notes.push(note.into());
    }

    pub fn add_problem(&mut self, problem: Problem) {
        if self.review.problems.len() < MAX_PROBLEMS && !self.review.problems.contains(&problem) {
            self.review.problems.push(problem);
        }
    }

    pub fn record(&mut self, excerpt: &Excerpt, outcome: HunkOutcome) {
        self.pending[excerpt.file] -= 1;
        self.any_read |= outcome.read;
        let (span, path) = (excerpt.span(), excerpt.path.clone());
        let explanation =
            Explanation { path, line: span.start, end_line: span.end.saturating_sub(1), ..outcome.explanation };
        self.review.explanation.extend(Some(explanation).filter(|it| !it.passes.is_empty()));
        self.review.findings.extend(outcome.findings);
        outcome.problems.into_iter().for_each(|problem| self.add_problem(problem));
        if let Some(loss) = outcome.loss {
            self.fail(excerpt.file, loss);
        }
    }

    /// Fails files that the diff names without their hunks, except those that no model was to read.
    pub fn fail_too_large(&mut self, paths: &[String]) {
        let paths: HashSet<_> = paths.iter().collect();
        for index in 0..self.review.files.len() {
            let file = &mut self.review.files[index];
            if paths.contains(&file.path)
                && file.reason.take_if(|it| it == SkipReason::NoContentChange.name()).is_some()
            {
                self.fail(index, FailureReason::TooLarge);
                self.add_problem(Problem::new(Stage::Forge, "it gives neither the diff nor the content of some files"));
            }
        }
    }

    /// Ranks and caps the findings, and settles the status. Excerpts without an outcome were lost to the deadline.
    pub fn finish(mut self, max_findings: usize) -> Review {
        for file in 0..self.pending.len() {
            if self.pending[file] > 0 {
                self.fail(file, FailureReason::Deadline);
            }
        }
        let off_diff = self.review.verdicts().filter(|it| it.has_fate(Fate::OffDiff)).count();
        if off_diff > 0 {
            self.add_note(format!("Dropped {} on lines that the diff does not change.", count(off_diff, "comment")));
        }
        let held_back = self.review.verdicts().filter(|it| it.has_fate(Fate::HeldBack)).count();
        if held_back > 0 {
            let findings = count(held_back, "finding");
            self.add_note(format!(
                "Held back {findings} like those that the team has dismissed. `--explain` shows which."
            ));
        }
        let mut review = self.review;
        review.findings.sort_by(Finding::cmp_by_rank);
        // The most serious finding always stays, so the cap cannot change what `--fail-on` decides.
        let critical = review.findings.iter().take_while(|finding| finding.severity == Severity::Critical).count();
        let kept = max_findings.max(critical).max(1);
        review.omitted_findings = review.findings.len().saturating_sub(kept) as u32;
        let omitted = review.findings.split_off(kept.min(review.findings.len()));
        let omitted: HashSet<_> = omitted.iter().map(|it| (&it.path, it.line, &it.message)).collect();
        for Explanation { path, candidates, .. } in &mut review.explanation {
            for verdict in candidates.iter_mut().filter(|it| it.has_fate(Fate::Kept)) {
                if omitted.contains(&(path, verdict.line, &verdict.message)) {
                    verdict.fate = Fate::OverReviewCap.name().to_owned();
                }
            }
        }
        review.explanation.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));

        let any_failed = review.files.iter().any(|file| file.outcome == FileOutcome::Failed);
        review.status = match (any_failed, self.any_read) {
            (true, false) => Status::Failed,
            (false, _) if review.problems.is_empty() => Status::Complete,
            _ => Status::Partial,
        };
        review.summarise();
        review
    }

    fn fail(&mut self, file: usize, loss: FailureReason) {
        let report = &mut self.review.files[file];
        report.outcome = FileOutcome::Failed;
        let reason = match loss {
            FailureReason::Error => "error",
            FailureReason::Deadline => "deadline",
            FailureReason::Budget => "budget",
            FailureReason::TooLarge => "too_large",
        };
        report.reason.get_or_insert_with(|| reason.to_owned());
    }
}

fn report(file: &precedent_diff::FileChange, skip: Option<SkipReason>) -> FileReport {
    FileReport {
        path: file.path.clone(),
        old_path: file.old_path.clone(),
        change: match file.change {
            Change::Added => FileChange::Added,
            Change::Deleted => FileChange::Deleted,
            Change::Modified => FileChange::Modified,
            Change::Renamed => FileChange::Renamed,
            Change::Copied => FileChange::Copied,
            Change::TypeChanged => FileChange::TypeChanged,
        },
        added: file.added() as u32,
        removed: file.removed() as u32,
        outcome: if skip.is_some() { FileOutcome::Skipped } else { FileOutcome::Reviewed },
        reason: skip.map(|skip| skip.name().to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::candidate;
    use crate::{Candidate, Outcome, Precedent};

    const DIFF: &str = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n\
                        diff --git a/b b/b\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\n\
                        diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n";

    fn start() -> (ReviewBuilder, Vec<Excerpt>) {
        crate::fixtures::builder(DIFF)
    }

    fn check(outcomes: Vec<HunkOutcome>, status: Status, reasons: [Option<&str>; 2]) {
        let (mut draft, excerpts) = start();
        assert_eq!(excerpts.len(), 2, "a pure rename needs no model");
        excerpts.iter().zip(outcomes).for_each(|(excerpt, outcome)| draft.record(excerpt, outcome));
        let review = draft.finish(10);
        let found: Vec<_> = review.files.iter().map(|file| file.reason.as_deref()).collect();
        assert_eq!((review.status, found), (status, vec![reasons[0], reasons[1], Some("no_content_change")]));
    }

    fn read() -> HunkOutcome {
        HunkOutcome { read: true, ..HunkOutcome::default() }
    }

    #[test]
    fn a_review_is_complete_only_if_nothing_was_lost() {
        let lost = || HunkOutcome { loss: Some(FailureReason::Error), ..HunkOutcome::default() };
        let without_history = HunkOutcome { problems: vec![Problem::new(Stage::Search, "down")], ..read() };
        check(vec![read(), read()], Status::Complete, [None, None]);
        check(vec![read(), without_history], Status::Partial, [None, None]);
        check(vec![read(), lost()], Status::Partial, [None, Some("error")]);
        check(vec![read()], Status::Partial, [None, Some("deadline")]);
        check(vec![lost()], Status::Failed, [Some("error"), Some("deadline")]);
    }

    #[test]
    fn the_team_raises_what_it_acted_on_and_holds_back_what_it_dismissed_unless_that_is_critical() {
        let (mut draft, excerpts) = start();
        let finding = |(message, severity, confidence)| {
            Candidate { severity, confidence, ..candidate(&excerpts[0], 1, message) }.into_finding(&excerpts[0], None)
        };
        let cases = [
            ("sure", Severity::Warning, 0.9),
            ("acted on", Severity::Warning, 0.3),
            ("dismissed", Severity::Warning, 0.9),
            ("critical", Severity::Critical, 0.9),
        ];
        let mut outcome = HunkOutcome { findings: cases.into_iter().map(finding).collect(), ..read() };
        outcome.findings[1].precedents.push(Precedent { outcome: Outcome::Changed, ..Precedent::default() });
        outcome.weigh([0, 0, 2, 9].map(|dismissed| Evidence { dismissed, ..Evidence::default() }).into(), 2);
        draft.record(&excerpts[0], outcome);
        let messages: Vec<_> = draft.finish(9).findings.into_iter().map(|it| it.message).collect();
        assert_eq!(messages, ["critical", "acted on", "sure"]);
    }

    #[test]
    fn the_cap_keeps_every_critical_finding_and_the_most_serious_other() {
        use Severity::{Critical, Info, Warning};
        let capped = |severities: &[Severity], cap| {
            let (mut draft, excerpts) = start();
            let finding =
                |&severity| Candidate { severity, ..candidate(&excerpts[0], 1, "m") }.into_finding(&excerpts[0], None);
            draft.record(&excerpts[0], HunkOutcome { findings: severities.iter().map(finding).collect(), ..read() });
            let review = draft.finish(cap);
            (review.findings.iter().map(|finding| finding.severity).collect::<Vec<_>>(), review.omitted_findings)
        };
        assert_eq!(capped(&[Info, Critical, Warning, Critical], 1), (vec![Critical, Critical], 2));
        assert_eq!(capped(&[Info, Warning], 0), (vec![Warning], 1));
    }
}
