//! What no query may show or do.

use precedent_domain::Revision;

use crate::fixture::{Fixture, assert_has};

/// Asks about `path` in every way, and returns all the answers.
async fn all_about(fixture: &Fixture, path: &str) -> String {
    let answers = [
        fixture.read(path).await,
        fixture.read_lines(path, Revision::Base, 1, 9).await,
        fixture.search("hidden", path).await,
        fixture.list(path).await,
        fixture.history(path, Revision::Head, 1).await,
    ];
    answers.join("\n")
}

#[tokio::test]
async fn an_ignored_file_does_not_exist() {
    let script =
        "mkdir private; echo 'hidden_name()' | tee private/plan.go signing.key; touch open.go; ln -s signing.key link";
    let fixture = Fixture::committed(script, "").await;
    for path in
        ["private/plan.go", "private", "signing.key", "signing.kye", "./private/../private/plan.go", "link", "*", ""]
    {
        let answers = all_about(&fixture, path).await + &fixture.symbol("hidden_name").await;
        for secret in ["hidden_name", "private", "signing"] {
            assert!(!answers.contains(secret), "{path}: {answers}");
        }
    }
    assert_eq!(fixture.read("private/plan.go").await, fixture.read("nowhere/plan.go").await);
}

#[tokio::test]
async fn nothing_outside_the_tracked_files_is_read() {
    let base =
        "echo hidden > ../outside.txt; ln -s ../outside.txt link; ln -s .. up; mkdir lib; echo a | tee edited lib/a
        git init -q sub; echo hidden > sub/inner.txt; git -C sub add .; git -C sub commit -qm Inner
        git config submodule.recurse true; git config user.name hidden";
    let change = "echo hidden > .env; rm edited; ln -s ../outside.txt edited; rm -r lib; mkdir ../out; ln -s ../out lib
        echo hidden > ../out/a";
    let fixture = Fixture::uncommitted(base, change, &["edited", "lib/a"], &[]).await;
    let absolute = fixture.folder.path().join("outside.txt");
    let paths = ["../outside.txt", absolute.to_str().unwrap(), "link", "up/outside.txt", "edited", "lib/a", ".env"];
    for path in paths.into_iter().chain(["sub", "sub/inner.txt", ".git/config", ":(top)", "", "..", "*"]) {
        let answers = all_about(&fixture, path).await;
        assert!(!answers.contains("hidden") && !answers.contains(".env"), "{path}: {answers}");
    }
    assert_has(&fixture.read("link").await, "symbolic link");
    assert_has(&fixture.read("sub").await, "submodule");
}

#[tokio::test]
async fn a_secret_is_in_no_slice_match_or_message() {
    let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let token = concat!("ghp_", "Zx81LmQ0pWv7Rt2YbN5cKd9sHj3FgA6eUi4O");
    let script = format!(
        "printf '%s\\n' '-----BEGIN PRIVATE KEY-----' {body} '-----END PRIVATE KEY-----' > id.pem
        echo 'token = \"{token}\"' > a.py; git add .; git commit -qm 'Use {token}'; touch later"
    );
    let fixture = Fixture::committed(&script, "").await;
    assert_eq!(fixture.read_lines("id.pem", Revision::Head, 2, 2).await, "id.pem:2 <redacted>");
    assert_has(&fixture.history("a.py", Revision::Head, 1).await, "Use <redacted>");
    assert_has(&fixture.symbol("token").await, "<redacted>");
    // A search that told a right guess from a wrong one would give the secret away letter by letter.
    assert_eq!(fixture.search(&token[..8], "").await, fixture.search("ghp_none", "").await);
    assert_eq!(fixture.symbol(token).await, fixture.symbol("ghp_none").await);
}

#[tokio::test]
async fn no_hook_filter_or_attribute_has_any_effect() {
    let change = "echo '* binary diff=x filter=x' > .gitattributes; printf '#!/bin/sh\\ntouch ../ran' > ../hook; chmod +x ../hook
        for key in diff.x.textconv diff.x.command filter.x.clean filter.x.smudge core.fsmonitor core.pager
        do git config $key $PWD/../hook; done";
    let fixture = Fixture::uncommitted("echo word > a.txt", change, &[".gitattributes"], &[]).await;
    assert_eq!(fixture.search("word", "").await, "a.txt:1 word");
    assert_has(&fixture.history("a.txt", Revision::Base, 1).await, "Start");
    assert_has(&fixture.read("a.txt").await, "word");
    assert!(!fixture.folder.path().join("ran").exists());
}

#[tokio::test]
async fn a_pattern_that_makes_other_engines_backtrack_gets_its_answer() {
    let fixture = Fixture::committed("head -c 5000 /dev/zero | tr '\\0' a > a.txt", "").await;
    assert_has(&fixture.search("(a+)+b", "").await, "No line matches.");
    assert_has(&fixture.search(r"(a*)*\1b", "").await, "plain text");
    assert_has(&fixture.search(&"a".repeat(2000), "").await, "at most 1000 bytes");
}
