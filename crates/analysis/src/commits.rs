//! Checks on a change's commits. Each gives at most one finding, however many commits fail it.

use std::sync::LazyLock;

use precedent_review::{Finding, Severity};
use precedent_text::{abbreviate, count, one_line};
use regex::Regex;

use crate::policy::Policy;

/// The fewest earlier commits that show a habit, and the share of them that must keep to it.
const HABIT: (usize, f64) = (10, 0.9);
const MAX_QUOTED: usize = 3;

pub(crate) const CHECKS: [&str; 4] = ["commit-unfinished", "commit-format", "commit-subject-length", "commit-unsigned"];

static CONVENTIONAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[A-Za-z]+(?:\([^()]+\))?!?: [^ ]").expect("a test uses it"));
/// Many projects start a subject with a component's name. Only these types show that one follows the convention.
static USUAL_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)[(!:]").expect("a test uses it")
});
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^(?:fixup|squash|amend)! |(?i-u:^[\[(]?wip(?:[\]):!. ]|$)|[\[(]wip[\])]|^do not merge|^(?:tmp|temp|fixup)$)",
    )
    .expect("a test uses it")
});

type Fails<'a> = &'a dyn Fn(&Commit) -> bool;

#[derive(Debug, Clone, Default)]
pub struct Commit {
    pub id: String,
    pub message: String,
    /// Whether it carries a signature, if that is known. The signature is not verified.
    pub signed: Option<bool>,
}

impl Commit {
    fn subject(&self) -> &str {
        self.message.trim().lines().next().unwrap_or_default().trim()
    }

    /// git writes these subjects itself.
    fn is_automatic(&self) -> bool {
        ["Merge ", "Revert \"", "Reapply \""].iter().any(|start| self.subject().starts_with(start))
    }
}

pub(crate) fn check(commits: &[Commit], earlier: &[Commit], policy: &Policy) -> Vec<Finding> {
    let settings = &policy.commits;
    let is_unfinished = |commit: &Commit| UNFINISHED.is_match(commit.subject());
    let is_final = |commit: &Commit| !commit.is_automatic() && !is_unfinished(commit);
    let conventional = settings.conventional.unwrap_or_else(|| {
        policy.asks_for_conventional_commits
            || is_habit(earlier.iter().filter(|it| is_final(it)).map(|it| USUAL_TYPE.is_match(it.subject())))
    });
    let signed = settings.signed.unwrap_or_else(|| is_habit(earlier.iter().filter_map(|it| it.signed)));
    let limit = settings.max_subject_length;

    let checks: [(Severity, String, Fails<'_>); 4] = [
        (Severity::Warning, "left to be squashed or finished".to_owned(), &is_unfinished),
        (Severity::Info, "without this repository's `type(scope): subject` form".to_owned(), &|it| {
            conventional && is_final(it) && !CONVENTIONAL.is_match(it.subject())
        }),
        (Severity::Info, format!("with a subject of over {limit} characters"), &|it| {
            is_final(it) && it.subject().chars().count() > limit
        }),
        (Severity::Info, "without a signature".to_owned(), &|it| signed && it.signed == Some(false)),
    ];
    let enabled = CHECKS.into_iter().zip(checks).filter(|(id, _)| !policy.disables(id, ""));
    let findings = enabled.filter_map(|(id, (severity, fault, fails))| {
        let failing: Vec<_> = commits.iter().filter(|commit| fails(commit)).collect();
        let quote = |it: &&Commit| format!("{} \"{}\"", short(&it.id), abbreviate(&one_line(it.subject()), 60));
        let quoted: Vec<_> = failing.iter().take(MAX_QUOTED).map(quote).collect();
        let more = if failing.len() > MAX_QUOTED { ", and more" } else { "" };
        let message = format!("{} {fault}: {}{more}.", count(failing.len(), "commit"), quoted.join(", ").trim());
        Some(Finding::about_commits(id, severity, message, failing.first()?.subject()))
    });
    findings.collect()
}

fn short(id: &str) -> String {
    id.chars().take(7).collect()
}

fn is_habit(kept: impl Iterator<Item = bool>) -> bool {
    let (all, kept) = kept.fold((0, 0), |(all, kept), it| (all + 1, kept + usize::from(it)));
    all >= HABIT.0 && kept as f64 >= all as f64 * HABIT.1
}
