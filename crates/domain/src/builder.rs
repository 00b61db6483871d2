//! A review in progress.

use std::cmp::Reverse;
use std::collections::HashSet;

use precedent_diff::Hunk;
use precedent_text::{abbreviate, count};

use crate::{
    Excerpt, Explanation, FailureReason, Fate, FileOutcome, FileReport, Finding, HunkOutcome, Problem, Review,
    Severity, SkipReason, Stage, Status,
};

/// The most distinct problems that a review lists. More would say nothing new.
const MAX_PROBLEMS: usize = 20;
/// The most characters that a note spends on a list of file names.
const MAX_FILE_LIST_CHARS: usize = 300;

/// Collects the outcomes of a change's excerpts into a [`Review`].
///
/// The builder accounts for every file, so that work that was never done cannot pass for a clean review. An excerpt is
/// pending from [`Self::add_pending`] until [`Self::record`], and one that is still pending at [`Self::finish`] fails
/// its file.
#[derive(Debug)]
pub struct ReviewBuilder {
    review: Review,
    /// The number of excerpts without an outcome, for each file.
    pending: Vec<usize>,
    /// Whether the generator gave an issue list for any excerpt.
    any_read: bool,
    losses: Losses,
}

/// The totals of what [`HunkOutcome`]s say was not reported, each of which gets a note.
#[derive(Debug, Default)]
struct Losses {
    held_back: usize,
    repeats_of_linters: usize,
    left_out: usize,
    incomplete: usize,
    unusable_revisions: Vec<String>,
    hunks_with_full_lists: usize,
}

impl ReviewBuilder {
    /// Starts the review of a change that has this outline.
    ///
    /// `only_in` lists the files that the diff names without their content, as `diff -r` does without `-N`.
    pub fn new(digest: String, only_in: &[String]) -> Self {
        let review = Review { digest, ..Review::default() };
        let mut builder = Self { review, pending: Vec::new(), any_read: false, losses: Losses::default() };
        if !only_in.is_empty() {
            let files = count(only_in.len(), "file");
            let names = abbreviate(&only_in.join(", "), MAX_FILE_LIST_CHARS);
            builder.add_note(format!("The diff lacks the content of {files} ({names}). Make it with `diff -ruN`."));
        }
        builder
    }

    /// Records that no model is to read the change, so that the result does not read as a whole review.
    pub fn mark_rules_only(&mut self) {
        self.review.rules_only = true;
    }

    /// Adds the diff's next file.
    pub fn add_file(&mut self, file: &precedent_diff::FileChange, skip: Option<SkipReason>) {
        self.review.files.push(FileReport::new(file, skip));
        self.pending.push(0);
    }

    /// Makes a pending excerpt of the file that was added at index `file`.
    pub fn add_pending(&mut self, file: usize, hunk: Hunk) -> Excerpt {
        self.pending[file] += 1;
        Excerpt { file, path: self.review.files[file].path.clone(), hunk }
    }

    /// Does as [`Self::add_pending`] for a file that was added as skipped, and is to be reviewed after all.
    pub fn add_pending_of_skipped(&mut self, file: usize, hunk: Hunk) -> Excerpt {
        self.review.files[file].outcome = FileOutcome::Reviewed;
        self.review.files[file].reason = None;
        self.add_pending(file, hunk)
    }

    /// Replaces a pending excerpt by its halves.
    pub fn split_pending(&mut self, excerpt: Excerpt) -> Vec<Excerpt> {
        self.pending[excerpt.file] -= 1;
        let halves = excerpt.hunk.cut(&[excerpt.len() / 2]);
        halves.into_iter().map(|half| self.add_pending(excerpt.file, half)).collect()
    }

    /// Returns whether some excerpt has no outcome yet.
    pub fn has_pending(&self) -> bool {
        self.pending.iter().any(|&pending| pending > 0)
    }

    /// Adds findings that belong to no excerpt, such as those of rules.
    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        self.review.findings.extend(findings);
    }

    /// Returns the findings so far.
    pub fn findings_mut(&mut self) -> &mut [Finding] {
        &mut self.review.findings
    }

    /// Returns the changed files, as they are reported so far.
    pub fn files(&self) -> &[FileReport] {
        &self.review.files
    }

    /// Makes one finding of each group, which lists indices into [`Self::findings_mut`]. The best ranked one stays.
    pub fn merge_findings(&mut self, groups: Vec<Vec<usize>>) {
        let mut findings: Vec<_> = std::mem::take(&mut self.review.findings).into_iter().map(Some).collect();
        for group in groups {
            let mut members: Vec<_> = group.into_iter().filter_map(|index| findings[index].take()).collect();
            members.sort_by(Finding::cmp_by_rank);
            let mut members = members.into_iter();
            let Some(mut best) = members.next() else { continue };
            let reason = format!("it has the same cause as the finding on {}", best.location());
            for other in members {
                for hunk in self.review.explanation.iter_mut().filter(|hunk| hunk.path == other.path) {
                    hunk.explain_dropped(&other, Fate::Duplicate, &reason);
                }
                best.absorb(other);
            }
            self.review.findings.push(best);
        }
        self.review.findings.extend(findings.into_iter().flatten());
    }

    /// Adds a remark that does not affect the status.
    pub fn add_note(&mut self, note: impl Into<String>) {
        self.review.notes.push(note.into());
    }

    /// Adds a remark that is meant for the operator. See [`Review::add_operator_note`].
    pub fn add_operator_note(&mut self, note: String, public: &str) {
        self.review.add_operator_note(note, public);
    }

    /// Notes that something has failed. See [`Review::add_failure_note`].
    pub fn add_failure_note(&mut self, what_failed: &str, cause: &str) {
        self.review.add_failure_note(what_failed, cause);
    }

    /// Adds a problem, which keeps the review from being complete. A repeated problem is listed once.
    pub fn add_problem(&mut self, problem: Problem) {
        if self.review.problems.len() < MAX_PROBLEMS && !self.review.problems.contains(&problem) {
            self.review.problems.push(problem);
        }
    }

    /// Records the outcome of a pending excerpt.
    pub fn record(&mut self, excerpt: &Excerpt, outcome: HunkOutcome) {
        self.pending[excerpt.file] -= 1;
        self.any_read |= outcome.read;
        self.losses.held_back += outcome.held_back;
        self.losses.repeats_of_linters += outcome.repeats_of_linters;
        self.losses.left_out += outcome.left_out;
        self.losses.incomplete += outcome.incomplete;
        self.losses.unusable_revisions.extend(outcome.unusable_revisions);
        self.losses.hunks_with_full_lists += usize::from(outcome.may_lack_critical_issues);
        if !outcome.explanation.passes.is_empty() {
            let span = excerpt.span();
            self.review.explanation.push(Explanation {
                path: excerpt.path.clone(),
                line: span.start,
                end_line: span.end.saturating_sub(1),
                ..outcome.explanation
            });
        }
        self.add_findings(outcome.findings);
        for problem in outcome.problems {
            self.add_problem(problem);
        }
        if let Some(reason) = outcome.loss {
            self.review.files[excerpt.file].fail(reason);
        }
    }

    /// Fails the file that was added at index `file`. Add a problem that says why, too.
    pub fn fail_file(&mut self, file: usize, reason: FailureReason) {
        self.review.files[file].fail(reason);
    }

    /// Fails the files whose hunks the forge left out of the diff, except those that the policy skips anyway.
    pub fn fail_too_large(&mut self, paths: &[String]) {
        let paths: HashSet<_> = paths.iter().collect();
        let mut any_failed = false;
        for file in &mut self.review.files {
            let lacks_only_hunks = file.reason.as_deref() == Some(SkipReason::NoContentChange.name());
            if lacks_only_hunks && paths.contains(&file.path) {
                file.reason = None;
                file.fail(FailureReason::TooLarge);
                any_failed = true;
            }
        }
        if any_failed {
            self.add_problem(Problem::new(Stage::Forge, "it gives neither the diff nor the content of some files"));
        }
    }

    /// Ranks and caps the findings, and settles the status. An excerpt that is still pending was lost to the deadline.
    pub fn finish(mut self, max_findings: usize) -> Review {
        self.fail_pending_files();
        self.note_dropped_candidates();
        self.rank_and_cap(max_findings);
        self.review.explanation.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        self.review.status = self.status();
        self.review.write_summary();
        self.review
    }

    fn fail_pending_files(&mut self) {
        for (file, &pending) in self.review.files.iter_mut().zip(&self.pending) {
            if pending > 0 {
                file.fail(FailureReason::Deadline);
            }
        }
    }

    fn note_dropped_candidates(&mut self) {
        let off_diff = self.review.verdicts().filter(|verdict| verdict.has_fate(Fate::OffDiff)).count();
        let Losses { held_back, repeats_of_linters, left_out, incomplete, unusable_revisions, hunks_with_full_lists } =
            std::mem::take(&mut self.losses);
        if incomplete > 0 {
            self.add_note(format!("Dropped {} whose line or message could not be read.", count(incomplete, "comment")));
        }
        if let Some(cause) = unusable_revisions.iter().min() {
            let comments = count(unusable_revisions.len(), "comment");
            self.add_failure_note(&format!("The refiner wrote no usable patch for {comments}"), cause);
        }
        if left_out > 0 {
            self.add_note(format!("Left out {} in hunks that had too many.", count(left_out, "comment")));
        }
        if hunks_with_full_lists > 0 {
            let hunks = count(hunks_with_full_lists, "hunk");
            self.add_note(format!(
                "For {hunks}, the model listed as many critical defects as it may. There may be more."
            ));
        }
        if off_diff > 0 {
            self.add_note(format!("Dropped {} on lines that the diff does not change.", count(off_diff, "comment")));
        }
        if repeats_of_linters > 0 {
            self.add_note(format!("Dropped {} that a linter has already made.", count(repeats_of_linters, "comment")));
        }
        if held_back > 0 {
            let findings = count(held_back, "finding");
            let note = format!("Held back {findings} like those that the team has dismissed.");
            self.add_operator_note(format!("{note} `--explain` shows which."), &note);
        }
    }

    /// Keeps the best `max_findings` findings.
    ///
    /// Every critical finding stays, and so does the first of the most serious, so that the cap cannot change what
    /// `--fail-on` decides.
    fn rank_and_cap(&mut self, max_findings: usize) {
        let Review { findings, omitted_findings, explanation, .. } = &mut self.review;
        findings.sort_by(Finding::cmp_by_rank);
        let most_serious = (0..findings.len()).min_by_key(|&rank| Reverse(findings[rank].severity));
        let mut omitted = Vec::new();
        for (rank, finding) in std::mem::take(findings).into_iter().enumerate() {
            if rank < max_findings || finding.severity == Severity::Critical || Some(rank) == most_serious {
                findings.push(finding);
            } else {
                omitted.push(finding);
            }
        }
        *omitted_findings = omitted.len() as u32;

        let omitted: HashSet<_> =
            omitted.iter().map(|finding| (&finding.path, finding.line, &finding.message)).collect();
        for hunk in explanation {
            for verdict in &mut hunk.candidates {
                if verdict.has_fate(Fate::Kept) && omitted.contains(&(&hunk.path, verdict.line, &verdict.message)) {
                    verdict.set_fate(Fate::OverReviewCap);
                }
            }
        }
    }

    fn status(&self) -> Status {
        let any_failed = self.review.files.iter().any(|file| file.outcome == FileOutcome::Failed);
        if any_failed && !self.any_read {
            Status::Failed
        } else if any_failed || !self.review.problems.is_empty() {
            Status::Partial
        } else {
            Status::Complete
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{builder, candidate};
    use crate::{Candidate, Evidence, Outcome, Precedent};

    /// Two files with one hunk each, and a pure rename.
    const DIFF: &str = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n\
                        diff --git a/b b/b\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\n\
                        diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n";

    /// Records the outcomes of the first hunks of [`DIFF`], and checks the status and the reasons of their two files.
    #[track_caller]
    fn check(outcomes: Vec<HunkOutcome>, status: Status, [first, second]: [Option<&str>; 2]) {
        let (mut builder, excerpts) = builder(DIFF);
        assert_eq!(excerpts.len(), 2, "a pure rename needs no model");
        for (excerpt, outcome) in excerpts.iter().zip(outcomes) {
            builder.record(excerpt, outcome);
        }
        let review = builder.finish(10);
        let reasons: Vec<_> = review.files.iter().map(|file| file.reason.as_deref()).collect();
        assert_eq!(review.status, status);
        assert_eq!(reasons, [first, second, Some("no_content_change")]);
    }

    fn clean() -> HunkOutcome {
        HunkOutcome { read: true, ..HunkOutcome::default() }
    }

    fn finding(excerpt: &Excerpt, message: &str, severity: Severity, confidence: f64) -> Finding {
        Candidate { severity, confidence, ..candidate(excerpt, 1, message) }.into_finding(excerpt, None)
    }

    #[test]
    fn a_review_is_complete_only_if_nothing_was_lost() {
        let failed = || HunkOutcome { loss: Some(FailureReason::Error), ..HunkOutcome::default() };
        let without_history = HunkOutcome { problems: vec![Problem::new(Stage::Search, "down")], ..clean() };
        check(vec![clean(), clean()], Status::Complete, [None, None]);
        check(vec![clean(), without_history], Status::Partial, [None, None]);
        check(vec![clean(), failed()], Status::Partial, [None, Some("error")]);
        check(vec![clean()], Status::Partial, [None, Some("deadline")]);
        check(vec![failed()], Status::Failed, [Some("error"), Some("deadline")]);
    }

    #[test]
    fn a_finding_ranks_higher_if_its_precedent_was_acted_on_and_is_held_back_if_dismissed_unless_critical() {
        let (mut builder, excerpts) = builder(DIFF);
        let excerpt = &excerpts[0];
        let mut findings = vec![
            finding(excerpt, "sure", Severity::Warning, 0.9),
            finding(excerpt, "acted on", Severity::Warning, 0.3),
            finding(excerpt, "dismissed", Severity::Warning, 0.9),
            finding(excerpt, "critical", Severity::Critical, 0.9),
        ];
        findings[1].precedents.push(Precedent { outcome: Outcome::Changed, ..Precedent::default() });
        let evidence = [0, 0, 2, 9].map(|dismissed| Evidence { dismissed, ..Evidence::default() });

        let mut outcome = HunkOutcome { findings, ..clean() };
        outcome.weigh(evidence.into(), 2);
        builder.record(excerpt, outcome);
        let messages: Vec<_> = builder.finish(9).findings.into_iter().map(|finding| finding.message).collect();
        assert_eq!(messages, ["critical", "acted on", "sure"]);
    }

    #[test]
    fn the_cap_keeps_every_critical_finding_and_the_most_serious_other() {
        use Severity::{Critical, Info, Warning};
        let kept_and_omitted = |severities: &[Severity], cap| {
            let (mut builder, excerpts) = builder(DIFF);
            let findings = severities.iter().map(|&severity| finding(&excerpts[0], "m", severity, 0.6)).collect();
            builder.record(&excerpts[0], HunkOutcome { findings, ..clean() });
            let review = builder.finish(cap);
            let kept: Vec<_> = review.findings.iter().map(|finding| finding.severity).collect();
            (kept, review.omitted_findings)
        };
        assert_eq!(kept_and_omitted(&[Info, Critical, Warning, Critical], 1), (vec![Critical, Critical], 2));
        assert_eq!(kept_and_omitted(&[Info, Warning], 0), (vec![Warning], 1));
    }
}
