//! Gives the fuzzer's bytes to the reader that `PRECEDENT_FUZZ` names. Any panic, hang or oversized digest is a fault.
#![no_main]

use std::sync::LazyLock;

use precedent_analysis::{FileVersions, Input, analyse};

const MAX_DIGEST_BYTES: usize = 6000;
const CONFIG_PATHS: [&str; 3] = ["a.yaml", "a.json", "a.toml"];
const SOURCE_PATHS: [&str; 7] = ["a.go", "a.py", "a.rs", "a.tsx", "a.java", "a.c", "a.cc"];
const POLICY_PATHS: [&str; 3] = [".precedent.toml", ".precedentignore", ".gitattributes"];
/// The change that fuzzed policy files are applied to.
const SMALL_DIFF: &str = "--- a/a/b.sh\n+++ b/a/b.sh\n@@ -1 +1 @@\n-x\n+é a\n";

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("PRECEDENT_FUZZ").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match READER.as_str() {
        "keys" => CONFIG_PATHS.into_iter().for_each(|path| check_as_file(path, bytes)),
        "syntax" => check_as_file(SOURCE_PATHS[bytes.len() % SOURCE_PATHS.len()], bytes),
        "settings" => POLICY_PATHS.into_iter().for_each(|path| check_as_policy(path, bytes)),
        _ => check_diff(bytes, Input::default()),
    }
});

fn check_as_policy(path: &str, bytes: &[u8]) {
    let base_files = vec![(path.to_owned(), bytes.to_vec())];
    check_diff(SMALL_DIFF.as_bytes(), Input { base_files, ..Input::default() });
}

/// Analyses the text as an added file, and as an edit from its first half to its second, both in a hunk and whole.
fn check_as_file(path: &str, bytes: &[u8]) {
    let text = precedent_text::decode_text(bytes).text;
    let lines: Vec<_> = text.split('\n').collect();
    let (old, new) = lines.split_at(lines.len() / 2);
    let edit_at_line = |line: u32| {
        let header = format!("--- a/{path}\n+++ b/{path}\n@@ -{line},{} +{line},{} @@\n", old.len(), new.len());
        header + &with_marker('-', old) + &with_marker('+', new)
    };
    let addition = format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{}", lines.len(), with_marker('+', &lines));
    let versions = FileVersions { base: None, head: Some((new.join("\n") + "\n").into()) };

    check_diff(edit_at_line(9).as_bytes(), Input::default());
    check_diff(addition.as_bytes(), Input::default());
    check_diff(edit_at_line(1).as_bytes(), Input { files: [(path.to_owned(), versions)].into(), ..Input::default() });
}

fn with_marker(marker: char, lines: &[&str]) -> String {
    lines.iter().map(|line| format!("{marker}{line}\n")).collect()
}

/// Analyses `diff` together with the rest of `input`. Refusing either is no fault.
fn check_diff(diff: &[u8], input: Input) {
    if let Ok(change) = precedent_diff::parse(diff)
        && let Ok(analysis) = analyse(Input { change, for_models: true, ..input })
    {
        assert!(analysis.draft.finish(10).digest.len() <= MAX_DIGEST_BYTES);
    }
}
