//! Checks on a change's commits. Each gives at most one finding, however many commits fail it.
//!
//! The conventional form of a subject and a signature are asked for only if the settings say so, or if the repository
//! has the habit: at least ten recent commits, of which nine in ten keep to it.

use std::sync::LazyLock;

use precedent_domain::{Finding, Severity};
use precedent_text::{abbreviate, count, one_line};
use regex::Regex;

use crate::policy::Policy;
use crate::rules::ids;

/// The fewest earlier commits that can show a habit.
const MIN_HABIT_COMMITS: usize = 10;
/// The share of the earlier commits that must keep to a habit.
const MIN_HABIT_SHARE: f64 = 0.9;
const MAX_QUOTED_COMMITS: usize = 3;
const MAX_QUOTED_SUBJECT_CHARS: usize = 60;
const SHORT_ID_CHARS: usize = 7;

/// The form `type(scope): subject`.
static CONVENTIONAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[A-Za-z]+(?:\([^()]+\))?!?: [^ ]").expect("the pattern is valid"));
/// The types that show that a project follows the convention. Many others start a subject with a component's name.
static CONVENTIONAL_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)[(!:]").expect("the pattern is valid")
});
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^(?:fixup|squash|amend)! |(?i-u:^[\[(]?wip(?:[\]):!. ]|$)|[\[(]wip[\])]|^do not merge|^(?:tmp|temp|fixup)$)",
    )
    .expect("the pattern is valid")
});

/// A commit of the change, or of its base.
#[derive(Debug, Clone, Default)]
pub struct Commit {
    pub id: String,
    pub message: String,
    /// Whether the commit carries a signature, if that is known. The signature is not verified.
    pub signed: Option<bool>,
}

impl Commit {
    fn subject(&self) -> &str {
        self.message.trim().lines().next().unwrap_or_default().trim()
    }

    fn is_unfinished(&self) -> bool {
        UNFINISHED.is_match(self.subject())
    }

    /// Returns whether a person wrote the subject, and means to keep it. Git writes those of merges and reverts itself.
    fn has_final_subject(&self) -> bool {
        let is_automatic = ["Merge ", "Revert \"", "Reapply \""].iter().any(|start| self.subject().starts_with(start));
        !is_automatic && !self.is_unfinished()
    }

    fn quote(&self) -> String {
        let short_id: String = self.id.chars().take(SHORT_ID_CHARS).collect();
        format!("{short_id} \"{}\"", abbreviate(&one_line(self.subject()), MAX_QUOTED_SUBJECT_CHARS))
    }
}

struct Check<'a> {
    id: &'static str,
    severity: Severity,
    /// What is wrong with the commits that fail, as it reads after "2 commits".
    problem: &'a str,
    fails: &'a dyn Fn(&Commit) -> bool,
}

/// Returns the findings on `commits`. The `base_commits` show the repository's habits.
pub(crate) fn check(commits: &[Commit], base_commits: &[Commit], policy: &Policy) -> Vec<Finding> {
    let settings = &policy.commits;
    let must_be_conventional =
        settings.conventional.unwrap_or_else(|| policy.has_commitlint_config || is_conventional_by_habit(base_commits));
    let must_be_signed =
        settings.signed.unwrap_or_else(|| is_habit(base_commits.iter().filter_map(|base| base.signed)));
    let max_length = settings.max_subject_length;

    let checks = [
        Check {
            id: ids::COMMIT_UNFINISHED,
            severity: Severity::Warning,
            problem: "left to be squashed or finished",
            fails: &Commit::is_unfinished,
        },
        Check {
            id: ids::COMMIT_FORMAT,
            severity: Severity::Info,
            problem: "without this repository's `type(scope): subject` form",
            fails: &|commit| {
                must_be_conventional && commit.has_final_subject() && !CONVENTIONAL.is_match(commit.subject())
            },
        },
        Check {
            id: ids::COMMIT_SUBJECT_LENGTH,
            severity: Severity::Info,
            problem: &format!("with a subject of over {max_length} characters"),
            fails: &|commit| commit.has_final_subject() && commit.subject().chars().count() > max_length,
        },
        Check {
            id: ids::COMMIT_UNSIGNED,
            severity: Severity::Info,
            problem: "without a signature",
            fails: &|commit| must_be_signed && commit.signed == Some(false),
        },
    ];
    checks.iter().filter(|check| !policy.disables(check.id, "")).filter_map(|check| check.run(commits)).collect()
}

impl Check<'_> {
    fn run(&self, commits: &[Commit]) -> Option<Finding> {
        let failing: Vec<_> = commits.iter().filter(|commit| (self.fails)(commit)).collect();
        let first = failing.first()?;
        let quotes: Vec<_> = failing.iter().take(MAX_QUOTED_COMMITS).map(|commit| commit.quote()).collect();
        let more = if failing.len() > MAX_QUOTED_COMMITS { ", and more" } else { "" };
        let message =
            format!("{} {}: {}{more}.", count(failing.len(), "commit"), self.problem, quotes.join(", ").trim());
        Some(Finding::from_commit_rule(self.id, self.severity, message, first.subject()))
    }
}

fn is_conventional_by_habit(base_commits: &[Commit]) -> bool {
    let subjects = base_commits.iter().filter(|commit| commit.has_final_subject()).map(Commit::subject);
    is_habit(subjects.map(|subject| CONVENTIONAL_TYPE.is_match(subject)))
}

/// Returns whether enough commits keep to a practice, given for each of them whether it does.
fn is_habit(per_commit: impl Iterator<Item = bool>) -> bool {
    let answers: Vec<_> = per_commit.collect();
    let kept = answers.iter().filter(|&&keeps| keeps).count();
    answers.len() >= MIN_HABIT_COMMITS && kept as f64 >= answers.len() as f64 * MIN_HABIT_SHARE
}
