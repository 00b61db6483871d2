//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use std::cmp::Ordering;

use precedent_diff::Hunk;

use crate::{
    BaseFile, ChangeSummary, Excerpt, Fate, Finding, Outcome, Problem, Review, ReviewBuilder, Severity, SkipReason,
    Snippet, Terms, Thread, Topic, Verdict,
};

impl BaseFile {
    #[deprecated(note = "renamed to `MAX_PER_REQUEST`")]
    pub const MOST: usize = Self::MAX_PER_REQUEST;

    #[deprecated(note = "renamed to `classify`")]
    pub fn at(path: &str) -> Option<(Self, &str)> {
        Self::classify(path)
    }

    #[deprecated(note = "renamed to `candidate_paths`")]
    pub fn candidates<'a>(changed: impl Iterator<Item = &'a str>) -> Vec<String> {
        Self::candidate_paths(changed)
    }
}

impl ChangeSummary {
    #[deprecated(note = "renamed to `parse`")]
    pub fn read(answer: &str) -> Result<Self, &'static str> {
        Self::parse(answer)
    }
}

impl Finding {
    #[deprecated(note = "renamed to `from_rule`")]
    pub fn of_rule(rule_id: &str, severity: Severity, message: String, path: &str, line: u32, code: &str) -> Self {
        Self::from_rule(rule_id, severity, message, path, line, code)
    }

    #[deprecated(note = "renamed to `from_commit_rule`")]
    pub fn about_commits(rule_id: &str, severity: Severity, message: String, subject: &str) -> Self {
        Self::from_commit_rule(rule_id, severity, message, subject)
    }

    #[deprecated(note = "renamed to `location`")]
    pub fn place(&self) -> String {
        self.location()
    }

    #[deprecated(note = "renamed to `cmp_by_rank`")]
    pub fn rank(&self, other: &Self) -> Ordering {
        self.cmp_by_rank(other)
    }
}

impl Outcome {
    #[deprecated(note = "renamed to `from_name`")]
    pub fn named(name: &str) -> Self {
        Self::from_name(name)
    }
}

impl Review {
    #[deprecated(note = "renamed to `interrupted`")]
    pub fn lost(problem: Problem, findings: Vec<Finding>) -> Self {
        Self::interrupted(problem, findings)
    }

    #[deprecated(note = "renamed to `add_problem`")]
    pub fn fall_short(&mut self, problem: Problem) {
        self.add_problem(problem);
    }

    #[deprecated(note = "renamed to `append_summary`")]
    pub fn describe(&mut self, summary: &ChangeSummary) {
        self.append_summary(summary);
    }
}

impl ReviewBuilder {
    #[deprecated(note = "renamed to `add_file`")]
    pub fn list(&mut self, file: &precedent_diff::FileChange, skip: Option<SkipReason>) {
        self.add_file(file, skip);
    }

    #[deprecated(note = "renamed to `add_pending`")]
    pub fn owe(&mut self, file: usize, hunk: Hunk) -> Excerpt {
        self.add_pending(file, hunk)
    }

    #[deprecated(note = "renamed to `split_pending`")]
    pub fn halve(&mut self, excerpt: Excerpt) -> Vec<Excerpt> {
        self.split_pending(excerpt)
    }

    #[deprecated(note = "renamed to `has_pending`")]
    pub fn is_owed(&self) -> bool {
        self.has_pending()
    }

    #[deprecated(note = "renamed to `add_findings`")]
    pub fn add(&mut self, findings: Vec<Finding>) {
        self.add_findings(findings);
    }

    #[deprecated(note = "renamed to `add_note`")]
    pub fn note(&mut self, note: impl Into<String>) {
        self.add_note(note);
    }

    #[deprecated(note = "renamed to `add_problem`")]
    pub fn problem(&mut self, problem: Problem) {
        self.add_problem(problem);
    }

    #[deprecated(note = "renamed to `fail_too_large`")]
    pub fn withhold(&mut self, paths: &[String]) {
        self.fail_too_large(paths);
    }
}

impl Snippet {
    #[deprecated(note = "renamed to `from_thread`")]
    pub fn of_thread(thread: &Thread) -> Self {
        Self::from_thread(thread)
    }
}

impl Terms {
    #[deprecated(note = "renamed to `from_code`")]
    pub fn of(code: &str) -> Self {
        Self::from_code(code)
    }
}

impl Topic {
    #[deprecated(note = "renamed to `from_comment`")]
    pub fn of_remark<'a>(remark: &str, lines: impl DoubleEndedIterator<Item = &'a str>) -> Self {
        Self::from_comment(remark, lines)
    }

    #[deprecated(note = "renamed to `from_lines`")]
    pub fn of_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        Self::from_lines(lines)
    }
}

impl Verdict {
    #[deprecated(note = "renamed to `has_fate`")]
    pub fn is(&self, fate: Fate) -> bool {
        self.has_fate(fate)
    }
}

impl crate::Exclusion {
    #[deprecated(note = "it lacks the later reasons; use `strum::VariantArray::VARIANTS`")]
    pub const ALL: [Self; 4] = [Self::Bot, Self::Own, Self::Acknowledgement, Self::Forgotten];
}

impl Fate {
    #[deprecated(note = "this lacks the later fates; use `strum::VariantArray`")]
    pub const ALL: [Self; 8] = [
        Self::Kept,
        Self::Unchanged,
        Self::Duplicate,
        Self::BelowSeverity,
        Self::OffDiff,
        Self::HeldBack,
        Self::OverHunkCap,
        Self::OverReviewCap,
    ];
}
