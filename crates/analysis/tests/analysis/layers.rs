//! How the settings of folders, of the root and of the operator combine.

use precedent_analysis::{Defaults, Input, Policy, PolicyEffort, analyse};
use precedent_domain::Severity;

use crate::support::{diff_only, findings, review, with_base, with_files};

const OPEN: &str = "chmod 777 /srv\n";

fn policy(files: &[(&str, &str)]) -> Policy {
    Policy::read(&with_base(Input::default(), files).base_files).unwrap()
}

fn rule(id: &str, pattern: &str) -> String {
    format!("[[rule]]\nid = '{id}'\nseverity = 'warning'\nmessage = 'No.'\npattern = '{pattern}'\n")
}

fn defaults(texts: &[&str]) -> Vec<Defaults> {
    texts.iter().map(|text| toml::from_str(text).unwrap()).collect()
}

#[test]
fn ignore_lists_combine_as_gits_do() {
    let policy = policy(&[
        (".precedentignore", "*.gen.go\nvault/\n"),
        ("pay/.precedentignore", "\u{feff}/keys\r\n!keep.gen.go\r\n"),
        ("pay/.precedent.toml", "ignore = ['*.csv']"),
        ("vault/.precedentignore", "!*"),
    ]);
    for (path, is_ignored) in [
        ("pay/keys/a.go", true),
        ("pay/deep/keys/a.go", false),
        ("keys/a.go", false),
        ("payroll/keys/a.go", false),
        ("pay/deep/a.csv", true),
        ("pay/a.gen.go", true),
        ("pay/keep.gen.go", false),
        ("keep.gen.go", true),
        ("vault/a.go", true),
    ] {
        assert_eq!(policy.ignores(path), is_ignored, "{path}");
    }
}

#[test]
fn the_nearest_folder_and_the_last_path_decide_the_least_severity() {
    let root = "min_severity = 'warning'\npath = [{paths = ['*.sql'], min_severity = 'critical'}, \
                {paths = ['db/**'], min_severity = 'info'}]";
    let policy = policy(&[(".precedent.toml", root), ("pay/.precedent.toml", "min_severity = 'info'")]);
    let severities = ["a.go", "a.sql", "db/a.sql", "pay/a.sql", ""].map(|path| policy.min_severity_for(path));
    assert_eq!(severities, [Severity::Warning, Severity::Critical, Severity::Info, Severity::Info, Severity::Warning]);
}

#[test]
fn a_folder_adds_replaces_and_switches_rules_for_its_own_files() {
    let text = "sleep 1\nwait 1\nchmod 777 /srv\n";
    let change = diff_only(&[("a.sh", "", text), ("pay/a.sh", "", text), ("web/a.sh", "", text)]);
    let root = format!("disabled_rules = ['world-writable']\n{}", rule("slow", "sleep"));
    let pay = format!("enabled_rules = ['world-writable']\n{}paths = ['/a.sh']", rule("slow", "wait"));
    let files = [
        (".precedent.toml", &*root),
        ("pay/.precedent.toml", &pay),
        ("web/.precedent.toml", "disabled_rules = ['slow']"),
    ];
    assert_eq!(findings(with_base(change, &files)), ["a.sh:1 slow", "pay/a.sh:2 slow", "pay/a.sh:3 world-writable"]);
}

#[test]
fn a_mistake_in_a_folder_gives_its_changes_a_note_and_still_hides_what_it_can() {
    for (name, text, cause) in [
        (".precedent.toml", "ignore = ['keys/']\nmin_severty = 'info'", "unknown field `min_severty`"),
        (".precedent.toml", "ignore = ['keys/']\nmax_findings = 1", "`max_findings` counts only at"),
        (".precedent.toml", "ignore = ['keys/']\ndisabled_rules = ['nothing']", "which is no rule"),
        (".precedentignore", "{a\nkeys/", "only its valid ignore patterns are used"),
    ] {
        let path = format!("pay/{name}");
        let inside =
            review(with_base(diff_only(&[("pay/a.sh", "", OPEN), ("pay/keys/a.sh", "", OPEN)]), &[(&path, text)]));
        assert_eq!(inside.findings.len(), 1, "{text}");
        assert!(inside.notes[0].contains(&path) && inside.notes[0].contains(cause), "{:?}", inside.notes);
        let outside = review(with_base(diff_only(&[("web/a.sh", "", OPEN)]), &[(&path, text)]));
        assert!(!outside.notes.concat().contains("mistake"));
    }
}

#[test]
fn a_change_to_settings_is_told_that_they_do_not_apply_yet_and_of_a_mistake() {
    let edits = [
        ("pay/.precedent.toml", "", "min_severity = 'most'\n"),
        ("pay/.precedentignore", "", "*.sh\n"),
        ("pay/a.sh", "", OPEN),
    ];
    assert_eq!(findings(with_files(&edits)), ["pay/.precedent.toml:1 invalid-settings", "pay/a.sh:1 world-writable"]);
    let review = review(with_files(&edits));
    assert_eq!(review.findings[0].severity, Severity::Warning);
    assert!(review.notes[0].starts_with("The change to pay/.precedent.toml, pay/.precedentignore does not apply yet"));
}

#[test]
fn a_repository_overrides_the_operators_defaults_key_by_key() {
    let general = format!("effort = 'quick'\nguidance = 'General.'\nmax_findings = 3\n{}", rule("org.slow", "sleep"));
    let analysis = |own: &str| {
        let change =
            with_base(diff_only(&[("a.sh", "", "sleep 1\n")]), &[(".precedent.toml", own), ("AGENTS.md", "Agents.")]);
        analyse(Input { defaults: defaults(&[&general, "effort = 'Deep'"]), ..change }).unwrap()
    };
    let inherited = analysis("");
    assert_eq!(inherited.findings[0].kind(), "org.slow");
    assert_eq!(inherited.policy.effort, Some(PolicyEffort::Deep));
    assert_eq!(inherited.policy.guidance("a.sh"), ["Agents.", "General."]);

    let own = analysis("effort = 'auto'\nguidance = 'Ours.'\ndisabled_rules = ['org.slow']");
    assert_eq!(own.findings, []);
    assert_eq!((own.policy.effort, own.policy.max_findings), (Some(PolicyEffort::Auto), Some(3)));
    assert_eq!(own.policy.guidance("a.sh"), ["Agents.", "Ours."]);
}

#[test]
fn a_review_without_a_model_does_not_read_as_a_clean_one() {
    let summary = review(diff_only(&[("a.go", "", "package a\n")])).summary;
    assert_eq!(
        summary,
        "The rules had no findings; no model read the change. 1 file changed (+1 -0): 1 checked by rules only."
    );
}
