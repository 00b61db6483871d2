//! Gives the fuzzer's bytes to the reader that `PRECEDENT_FUZZ` names. Any panic, hang or oversized digest is a fault.
#![no_main]

use std::sync::LazyLock;

use precedent_analysis::{Input, analyse};

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("PRECEDENT_FUZZ").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match READER.as_str() {
        "keys" => ["a.yaml", "a.json", "a.toml"].into_iter().for_each(|path| edit(path, bytes)),
        "syntax" => edit(["a.go", "a.py", "a.rs", "a.tsx", "a.java", "a.c", "a.cc"][bytes.len() % 7], bytes),
        "settings" => {
            for path in [".precedent.toml", ".precedentignore", ".gitattributes"] {
                run(
                    b"--- a/a/b.sh\n+++ b/a/b.sh\n@@ -1 +1 @@\n-x\n+\xc3\xa9 a\n",
                    vec![(path.to_owned(), bytes.to_vec())],
                );
            }
        }
        _ => run(bytes, Vec::new()),
    }
});

/// The first half of the text becomes the second: once in a hunk, and once each as a whole file.
fn edit(path: &str, bytes: &[u8]) {
    let text = precedent_text::decode(bytes);
    let lines: Vec<_> = text.split('\n').collect();
    let (old, new) = lines.split_at(lines.len() / 2);
    let marked = |sign, lines: &[&str]| lines.iter().map(|line| format!("{sign}{line}\n")).collect::<String>();
    let hunk = format!(
        "--- a/{path}\n+++ b/{path}\n@@ -9,{} +9,{} @@\n{}{}",
        old.len(),
        new.len(),
        marked('-', old),
        marked('+', new)
    );
    let added = format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{}", lines.len(), marked('+', &lines));
    run(hunk.as_bytes(), Vec::new());
    run(added.as_bytes(), Vec::new());
    if let Ok(change) = precedent_diff::parse(hunk.replacen("-9,", "-1,", 1).replacen("+9,", "+1,", 1).as_bytes()) {
        let versions = precedent_analysis::Versions { base: None, head: Some((new.join("\n") + "\n").into()) };
        check(Input { change, files: [(path.to_owned(), versions)].into(), ..Input::default() });
    }
}

fn run(diff: &[u8], base_files: Vec<(String, Vec<u8>)>) {
    if let Ok(change) = precedent_diff::parse(diff) {
        check(Input { change, base_files, ..Input::default() });
    }
}

fn check(input: Input) {
    if let Ok(analysis) = analyse(Input { for_models: true, ..input }) {
        assert!(analysis.draft.finish(10).digest.len() <= 6000);
    }
}
