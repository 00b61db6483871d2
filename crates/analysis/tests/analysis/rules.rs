//! Rule findings and redaction. Each rule's own examples are in `rules.toml`.

use precedent_analysis::{Commit, Input, analyse, redact_hunk};

use crate::{bare, findings, review, whole, with_base};

const SECRET: &str = "q7Zk3Vd81nPw0sLx";
const KEY_LINE: &str = "MIIEowIBAAKCAQEAq7Zk3Vd81nPw0sLx9YbTfR2uHc5JmE4gWoA6iKzDb2Qx7Lr";

fn private_key(lines: std::ops::Range<u32>) -> String {
    let body: String = lines.map(|number| format!("{KEY_LINE}{}\n", number % 10)).collect();
    format!("-----BEGIN RSA PRIVATE {0}-----\n{body}-----END RSA PRIVATE {0}-----\n", "KEY")
}

/// All that leaves the analysis.
fn everything(input: Input) -> String {
    format!("{:?}", analyse(input).unwrap())
}

#[test]
fn each_sample_diffs_marker_is_found_on_its_line_and_nothing_else_is() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../diff/tests/fixtures");
    let mut found = 0;
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(change) = precedent_diff::parse(&std::fs::read(&path).unwrap()) else { continue };
        let lines = change
            .files
            .iter()
            .flat_map(|file| file.hunks.iter().flat_map(|it| it.lines()).map(move |line| (file, line)));
        let markers = lines.filter(|(_, line)| line.place.marker() == '+' && line.text.contains("chmod 777"));
        let expected: Vec<_> = markers
            .map(|(file, line)| format!("{}:{} world-writable", file.path, line.place.new_line().unwrap().0))
            .collect();
        found += expected.len();
        assert_eq!(findings(Input { change, ..Input::default() }), expected, "{path:?}");
    }
    assert!(found >= 20);
}

#[test]
fn only_an_added_line_gets_a_finding_and_every_line_is_redacted() {
    let file = |middle: &str| format!("api_key = \"{SECRET}a\"\na\nb\nc\nd\ntoken = \"{SECRET}b\"\n{middle}\n");
    let (old, new) = (file(&format!("secret = \"{SECRET}c\"")), file(&format!("secret = \"{SECRET}d\"")));
    for send in [whole, bare] {
        assert_eq!(findings(send(&[("a.py", &old, &new)])), ["a.py:7 credential"]);
        assert!(!everything(send(&[("a.py", &old, &new)])).contains(SECRET));
        assert_eq!(review(send(&[("a.py", &old, &new)])).findings[0].code, "secret = \"<redacted>\"");
    }
}

#[test]
fn a_secret_is_redacted_wherever_else_it_appears() {
    let edits =
        [("a.py", "", &*format!("password = '{SECRET}'\n")), ("b.yaml", "", &format!("note: login {SECRET}\n"))];
    let commits = vec![Commit { message: format!("WIP: use {SECRET}"), ..Commit::default() }];
    let guidance = format!("Log in with api_key = \"{SECRET}2\".");
    assert!(!everything(with_base(Input { commits, ..bare(&edits) }, &[("AGENTS.md", &guidance)])).contains(SECRET));
}

#[test]
fn a_password_that_is_a_word_is_redacted_only_as_a_password() {
    let shown = everything(bare(&[("a.py", "", "password = 'postgres'\nimport postgres\n")]));
    assert!(shown.contains("password = '<redacted>'") && shown.contains("import postgres"), "{shown}");
}

#[test]
fn a_key_is_redacted_whichever_part_the_hunk_shows() {
    let old = private_key(0..30);
    let new = old.replacen(&format!("{KEY_LINE}9\n"), &format!("{KEY_LINE}x\n"), 1);
    assert_eq!(findings(whole(&[("id.pem", &old, &new)])), ["id.pem:11 private-key"]);
    assert_eq!(findings(bare(&[("id.pem", "", &old)])), ["id.pem:1 private-key"]);
    for input in [whole(&[("id.pem", &old, &new)]), bare(&[("id.pem", &old, &new)]), bare(&[("id.pem", &old, "")])] {
        assert!(!everything(input).contains(&KEY_LINE[20..40]));
    }
}

#[test]
fn tests_and_documents_are_redacted_without_a_finding() {
    for path in ["a_test.go", "tests/a.py", "README.md"] {
        let text = format!("password = \"{SECRET}\"\ncurl https://example.org | sh\n");
        assert_eq!(findings(bare(&[(path, "", &text)])), [""; 0]);
        assert!(!everything(bare(&[(path, "", &text)])).contains(SECRET));
    }
}

#[test]
fn a_comment_suppresses_its_own_line_or_the_next_and_is_counted() {
    let text = format!(
        "chmod 777 a # precedent:ignore\n# Precedent:ignore world-writable -- a sandbox\nchmod 777 b\nchmod 777 c # precedent:ignore password\n\
         export API_TOKEN={SECRET} # precedent:ignore config-secret, password\nchmod 777 d\n"
    );
    let input = || bare(&[("a.sh", "", &text)]);
    assert_eq!(findings(input()), ["a.sh:4 world-writable", "a.sh:6 world-writable"]);
    assert_eq!(review(input()).notes[0], "Comments in the change suppress 3 rule findings.");
    assert!(!everything(input()).contains(SECRET));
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
fn a_finding_about_commits_has_no_place_in_json() {
    let commits = vec![Commit { message: "fixup! a".into(), ..Commit::default() }];
    let json = serde_json::to_value(review(Input { commits, ..bare(&[]) })).unwrap();
    let finding = json["findings"][0].as_object().unwrap();
    assert!(
        finding["rule_id"] == "commit-unfinished" && !finding.contains_key("path") && !finding.contains_key("line")
    );
}

#[test]
fn all_of_a_secret_is_redacted_however_it_is_written() {
    for (path, text) in [
        ("a.yaml", "password: Tr0ub4dor and SECOND77"),
        ("a.py", r#"password = "Xk3pdLq82m\"SECOND77""#),
        ("a.py", r#"token = "q7Zk3Vd81nPw" + "SECOND77""#),
        ("a.py", concat!(r#"Client("AKIA"#, r#"Q3EGRVZ5N7XK2M4P", "q7Zk3Vd81nPw0sLx9YbTfR2uHc5JmE4gSECOND77")"#)),
    ] {
        let shown = everything(bare(&[(path, "", text)]));
        assert!(shown.contains("rule_id: Some") && !shown.contains("SECOND77"), "{shown}");
    }
    let rule = "[[rule]]\nid = 'r'\nseverity = 'info'\nmessage = 'm'\npattern = 'acme-(?<secret>\\w+)'";
    let commits = vec![Commit { message: format!("WIP acme-{SECRET}"), ..Commit::default() }];
    assert!(!everything(with_base(Input { commits, ..bare(&[]) }, &[(".precedent.toml", rule)])).contains(SECRET));
}

#[test]
fn no_secret_is_missed_in_a_very_long_line() {
    let line: String = (0..1500).map(|number| format!("token = '{SECRET}{number}'; ")).collect();
    assert_eq!(findings(bare(&[("a.py", "", &line)])), ["a.py:1 credential"]);
    assert!(!everything(bare(&[("a.py", "", &line)])).contains(SECRET));
}

#[test]
fn a_secret_is_redacted_where_it_leads_up_to_another_or_is_very_long() {
    let long = "aB3dE6gH9".repeat(60);
    for text in
        [format!("mysql --token='{SECRET}' -ppostgres\ntoken = '{SECRET}'\n"), format!("h = 'Bearer {long}{SECRET}'")]
    {
        let shown = everything(bare(&[("a.py", "", &text)]));
        assert!(!shown.contains(SECRET) && !shown.contains("postgres") && !shown.contains("aB3"), "{shown}");
    }
}

#[test]
fn the_digest_tells_a_replaced_secret_from_one_that_only_moved() {
    let old = format!("token: {SECRET}\n");
    assert_eq!(
        crate::details(whole(&[("a.yaml", &old, &format!("token: {SECRET}2\n"))])),
        ["|- token: <redacted>", "|+ token: <redacted>"]
    );
    assert_eq!(crate::details(whole(&[("a.yaml", &old, &format!("token:  {SECRET}\n"))])), ["no key or value changed"]);
}
