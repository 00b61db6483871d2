//! The commit checks.

use precedent_analysis::{Commit, Input};

use crate::support::{diff_only, review, with_base};

fn commits(subjects: &[&str], signed: Option<bool>) -> Vec<Commit> {
    let commit = |subject| Commit { id: "0123456789".into(), message: format!("{subject}\n\nWIP body"), signed };
    subjects.iter().map(commit).collect()
}

/// Returns the message of each finding.
fn check(own: Vec<Commit>, base_commits: Vec<Commit>, base_files: &[(&str, &str)]) -> Vec<String> {
    let review = review(with_base(Input { commits: own, base_commits, ..diff_only(&[]) }, base_files));
    review.findings.into_iter().map(|finding| finding.message).collect()
}

#[test]
fn leftovers_and_long_subjects_get_one_finding_each() {
    let long = "x".repeat(101);
    let revert = format!("Revert \"{}\"", "x".repeat(100));
    let own = commits(&["fixup! a", "WIP", "[wip] b", "squash! c", "Wipe the cache", &long, &revert], None);
    let found = check(own, Vec::new(), &[]);
    assert_eq!(
        found[0],
        r#"4 commits left to be squashed or finished: 0123456 "fixup! a", 0123456 "WIP", 0123456 "[wip] b", and more."#
    );
    assert_eq!(found.len(), 2);
    assert!(found[1].starts_with("1 commit with a subject of over 100 characters"));
}

#[test]
fn the_conventional_form_is_asked_for_only_where_the_repository_asks_or_follows_it() {
    let is_asked = |earlier: &[&str], files: &[(&str, &str)]| {
        check(commits(&["Add a thing", "feat(api)!: add another"], None), commits(earlier, None), files).len() == 1
    };
    assert!(is_asked(&["fix: a"; 10], &[]));
    assert!(is_asked(&[], &[("commitlint.config.js", "")]));
    assert!(is_asked(&[], &[(".precedent.toml", "commits.conventional = true")]));
    assert!(!is_asked(&["fix: a"; 9], &[]));
    assert!(!is_asked(&["net: a"; 30], &[]));
    assert!(!is_asked(&["fix: a"; 10], &[(".precedent.toml", "commits.conventional = false")]));
}

#[test]
fn a_signature_is_asked_for_by_setting_or_habit_and_only_if_its_absence_is_known() {
    let is_asked = |own, earlier, settings| {
        check(commits(&["a"], own), commits(&["b"; 10], earlier), &[(".precedent.toml", settings)]).len() == 1
    };
    assert!(is_asked(Some(false), Some(true), ""));
    assert!(is_asked(Some(false), None, "commits.signed = true"));
    assert!(!is_asked(None, Some(true), ""));
    assert!(!is_asked(Some(true), Some(true), ""));
    assert!(!is_asked(Some(false), None, ""));
    assert!(!is_asked(Some(false), Some(true), "disabled_rules = ['commit-unsigned']"));
}
