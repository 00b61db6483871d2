//! Rule findings and redaction. Each rule's own examples are in `rules.toml`.

use precedent_analysis::{Commit, Input, analyse, redact_hunk};
use precedent_diff::{ChangeSet, Hunk, LinePosition, NewLine};

use crate::support::{details, diff_only, findings, review, with_base, with_files};

const SECRET: &str = "q7Zk3Vd81nPw0sLx";
const KEY_LINE: &str = "MIIEowIBAAKCAQEAq7Zk3Vd81nPw0sLx9YbTfR2uHc5JmE4gWoA6iKzDb2Qx7Lr";

fn private_key(lines: std::ops::Range<u32>) -> String {
    let body: String = lines.map(|number| format!("{KEY_LINE}{}\n", number % 10)).collect();
    format!("-----BEGIN RSA PRIVATE {0}-----\n{body}-----END RSA PRIVATE {0}-----\n", "KEY")
}

/// Returns all the text that leaves the analysis.
fn all_output(input: Input) -> String {
    format!("{:?}", analyse(input).unwrap())
}

/// Returns the finding that each added `chmod 777` must get.
fn planted_findings(change: &ChangeSet) -> Vec<String> {
    let mut planted = Vec::new();
    for file in &change.files {
        for line in file.hunks.iter().flat_map(Hunk::lines) {
            if let LinePosition::Added(NewLine(number)) = line.place
                && line.text.contains("chmod 777")
            {
                planted.push(format!("{}:{number} world-writable", file.path));
            }
        }
    }
    planted
}

#[test]
fn each_sample_diffs_planted_fault_is_found_on_its_line_and_nothing_else_is() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../diff/tests/fixtures");
    let mut found = 0;
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(change) = precedent_diff::parse(&std::fs::read(&path).unwrap()) else { continue };
        let expected = planted_findings(&change);
        found += expected.len();
        assert_eq!(findings(Input { change, ..Input::default() }), expected, "{path:?}");
    }
    assert!(found >= 20);
}

#[test]
fn only_an_added_line_gets_a_finding_and_every_line_is_redacted() {
    let file = |middle: &str| format!("api_key = \"{SECRET}a\"\na\nb\nc\nd\ntoken = \"{SECRET}b\"\n{middle}\n");
    let old = file(&format!("secret = \"{SECRET}c\""));
    let new = file(&format!("secret = \"{SECRET}d\""));
    for input_of in [with_files, diff_only] {
        assert_eq!(findings(input_of(&[("a.py", &old, &new)])), ["a.py:7 credential"]);
        assert!(!all_output(input_of(&[("a.py", &old, &new)])).contains(SECRET));
        assert_eq!(review(input_of(&[("a.py", &old, &new)])).findings[0].code, "secret = \"<redacted>\"");
    }
}

#[test]
fn a_secret_is_redacted_wherever_else_it_appears() {
    let edits =
        [("a.py", "", &*format!("password = '{SECRET}'\n")), ("b.yaml", "", &format!("note: login {SECRET}\n"))];
    let commits = vec![Commit { message: format!("WIP: use {SECRET}"), ..Commit::default() }];
    let guidance = format!("Log in with api_key = \"{SECRET}2\".");
    assert!(
        !all_output(with_base(Input { commits, ..diff_only(&edits) }, &[("AGENTS.md", &guidance)])).contains(SECRET)
    );
}

#[test]
fn a_password_that_is_a_word_is_redacted_only_as_a_password() {
    let shown = all_output(diff_only(&[("a.py", "", "password = 'postgres'\nimport postgres\n")]));
    assert!(shown.contains("password = '<redacted>'"), "{shown}");
    assert!(shown.contains("import postgres"), "{shown}");
}

#[test]
fn a_key_is_redacted_whichever_part_the_hunk_shows() {
    let old = private_key(0..30);
    let new = old.replacen(&format!("{KEY_LINE}9\n"), &format!("{KEY_LINE}x\n"), 1);
    assert_eq!(findings(with_files(&[("id.pem", &old, &new)])), ["id.pem:11 private-key"]);
    assert_eq!(findings(diff_only(&[("id.pem", "", &old)])), ["id.pem:1 private-key"]);
    for input in [
        with_files(&[("id.pem", &old, &new)]),
        diff_only(&[("id.pem", &old, &new)]),
        diff_only(&[("id.pem", &old, "")]),
    ] {
        assert!(!all_output(input).contains(&KEY_LINE[20..40]));
    }
}

#[test]
fn tests_and_documents_are_redacted_without_a_finding() {
    for path in ["a_test.go", "tests/a.py", "README.md"] {
        let text = format!("password = \"{SECRET}\"\ncurl https://example.org | sh\n");
        assert_eq!(findings(diff_only(&[(path, "", &text)])), [""; 0]);
        assert!(!all_output(diff_only(&[(path, "", &text)])).contains(SECRET));
    }
}

#[test]
fn a_comment_suppresses_its_own_line_or_the_next_and_is_counted() {
    let text = format!(
        "chmod 777 a # precedent:ignore\n# Precedent:ignore world-writable -- a sandbox\nchmod 777 b\nchmod 777 c # precedent:ignore password\n\
         export API_TOKEN={SECRET} # precedent:ignore config-secret, password\nchmod 777 d\n"
    );
    let input = || diff_only(&[("a.sh", "", &text)]);
    assert_eq!(findings(input()), ["a.sh:4 world-writable", "a.sh:6 world-writable"]);
    assert_eq!(review(input()).notes[0], "Comments in the change suppress 3 rule findings.");
    assert!(!all_output(input()).contains(SECRET));
}

#[test]
fn a_past_comment_and_its_hunk_are_redacted() {
    let mut hunk = format!("@@ -1,2 +1,2 @@\n - name: DB_PASSWORD\r\n-  value: {SECRET}1\r\n+  value: {SECRET}2");
    let mut comment = format!("Is {SECRET}2 real?");
    redact_hunk("pod.yaml", &mut hunk, Vec::new(), &mut comment);
    assert_eq!(hunk, "@@ -1,2 +1,2 @@\n - name: DB_PASSWORD\r\n-  value: <redacted>\r\n+  value: <redacted>");
    assert_eq!(comment, "Is <redacted> real?");
}

#[test]
fn a_finding_about_commits_has_no_path_or_line_in_json() {
    let commits = vec![Commit { message: "fixup! a".into(), ..Commit::default() }];
    let json = serde_json::to_value(review(Input { commits, ..diff_only(&[]) })).unwrap();
    let finding = json["findings"][0].as_object().unwrap();
    assert_eq!(finding["rule_id"], "commit-unfinished");
    assert!(!finding.contains_key("path"));
    assert!(!finding.contains_key("line"));
}

#[test]
fn all_of_a_secret_is_redacted_however_it_is_written() {
    for (path, text) in [
        ("a.yaml", "password: Tr0ub4dor and SECOND77"),
        ("a.py", r#"password = "Xk3pdLq82m\"SECOND77""#),
        ("a.py", r#"token = "q7Zk3Vd81nPw" + "SECOND77""#),
        ("a.py", concat!(r#"Client("AKIA"#, r#"Q3EGRVZ5N7XK2M4P", "q7Zk3Vd81nPw0sLx9YbTfR2uHc5JmE4gSECOND77")"#)),
    ] {
        let shown = all_output(diff_only(&[(path, "", text)]));
        assert!(shown.contains("rule_id: Some"), "{shown}");
        assert!(!shown.contains("SECOND77"), "{shown}");
    }
    let rule = "[[rule]]\nid = 'r'\nseverity = 'info'\nmessage = 'm'\npattern = 'acme-(?<secret>\\w+)'";
    let commits = vec![Commit { message: format!("WIP acme-{SECRET}"), ..Commit::default() }];
    assert!(!all_output(with_base(Input { commits, ..diff_only(&[]) }, &[(".precedent.toml", rule)])).contains(SECRET));
}

#[test]
fn no_secret_is_missed_in_a_very_long_line() {
    let line: String = (0..1500).map(|number| format!("token = '{SECRET}{number}'; ")).collect();
    assert_eq!(findings(diff_only(&[("a.py", "", &line)])), ["a.py:1 credential"]);
    assert!(!all_output(diff_only(&[("a.py", "", &line)])).contains(SECRET));
}

#[test]
fn a_secret_is_redacted_where_it_leads_up_to_another_or_is_very_long() {
    let long = "aB3dE6gH9".repeat(60);
    for text in
        [format!("mysql --token='{SECRET}' -ppostgres\ntoken = '{SECRET}'\n"), format!("h = 'Bearer {long}{SECRET}'")]
    {
        let shown = all_output(diff_only(&[("a.py", "", &text)]));
        assert!(!shown.contains(SECRET), "{shown}");
        assert!(!shown.contains("postgres"), "{shown}");
        assert!(!shown.contains("aB3"), "{shown}");
    }
}

#[test]
fn the_digest_tells_a_replaced_secret_from_one_that_only_moved() {
    let old = format!("token: {SECRET}\n");
    assert_eq!(
        details(with_files(&[("a.yaml", &old, &format!("token: {SECRET}2\n"))])),
        ["|- token: <redacted>", "|+ token: <redacted>"]
    );
    assert_eq!(details(with_files(&[("a.yaml", &old, &format!("token:  {SECRET}\n"))])), ["no key or value changed"]);
}
