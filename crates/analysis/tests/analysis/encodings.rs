//! Policy files and changed files in other encodings than plain UTF-8.

use precedent_analysis::{Input, analyse};

use crate::support::{diff_only, review};

const POLICY: [(&str, &str); 4] = [
    (
        ".precedent.toml",
        "disabled_rules = ['pipe-to-shell']\n[[path]]\npaths = ['*.sh']\nguidance = '''\nKurz.\nSchön.'''\n",
    ),
    (".precedentignore", "größe/\nold.sh\n"),
    (".gitattributes", "made.sh linguist-generated\nlib/* linguist-vendored\n"),
    ("AGENTS.md", "Größe zählt.\nSehr.\n"),
];
const NO_MODEL_NOTE: &str = "No model read this change, as requested.";

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// Returns the review and the guidance of a change that each file of [`POLICY`] bears on.
fn result_under_policy(save: fn(&str) -> Vec<u8>) -> (precedent_domain::Review, Vec<String>) {
    let script = "chmod 777 a\ncurl https://example.org | sh\n";
    let edits = ["a.sh", "größe/a.sh", "old.sh", "made.sh", "lib/a.sh"].map(|path| (path, "", script));
    let base_files = POLICY.map(|(path, text)| (path.to_owned(), save(text))).into();
    let analysis = analyse(Input { base_files, for_models: false, ..diff_only(&edits) }).unwrap();
    let guidance = analysis.policy.guidance("a.sh").into_iter().map(str::to_owned).collect();
    (analysis.draft.finish(100), guidance)
}

/// Returns a diff that adds `line` to each file, below an unchanged `context` line.
fn diff_adding(paths: &[&str], context: &[u8], line: &[u8]) -> Vec<u8> {
    let file_diff = |path| {
        let header = format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1,2 @@\n");
        [header.as_bytes(), b" ", context, b"\n+", line, b"\n"].concat()
    };
    paths.iter().flat_map(file_diff).collect()
}

fn notes_on_diff(diff: &[u8]) -> Vec<String> {
    review(Input { change: precedent_diff::parse(diff).unwrap(), ..Input::default() }).notes
}

fn notes_on_base_file(path: &str, bytes: &[u8]) -> Vec<String> {
    review(Input { base_files: vec![(path.to_owned(), bytes.to_vec())], ..Input::default() }).notes
}

#[test]
fn a_policy_saved_with_crlf_a_byte_order_mark_or_as_utf16_reads_like_a_clean_one() {
    let clean = result_under_policy(|text| text.into());
    let (clean_review, clean_guidance) = &clean;
    let reasons: Vec<_> = clean_review.files.iter().filter_map(|file| file.reason.as_deref()).collect();
    assert_eq!(reasons, ["ignored", "ignored", "generated", "vendored"]);
    assert_eq!(clean_review.findings.len(), 1);
    assert_eq!(clean_review.notes, [NO_MODEL_NOTE]);
    assert_eq!(*clean_guidance, ["Kurz.\nSchön.", "Größe zählt.\nSehr."]);

    fn windows(text: &str) -> String {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
    }
    assert_eq!(result_under_policy(|text| text.replace('\n', "\r\n").into()), clean);
    assert_eq!(result_under_policy(|text| format!("\u{feff}{text}").into()), clean);
    assert_eq!(result_under_policy(|text| windows(text).into()), clean);
    assert_eq!(result_under_policy(|text| text.replace('\n', "\n\u{feff}").into()), clean);
    assert_eq!(result_under_policy(|text| utf16(&windows(text), u16::to_le_bytes)), clean);
    assert_eq!(result_under_policy(|text| utf16(&windows(text), u16::to_be_bytes)), clean);
}

#[test]
fn a_policy_file_with_invalid_bytes_is_still_used_and_is_named() {
    let (review, guidance) = result_under_policy(|text| [text.as_bytes(), b"# caf\xe9\n"].concat());
    let (clean_review, _) = result_under_policy(|text| text.into());
    assert_eq!(review.files, clean_review.files);
    assert_eq!(review.findings, clean_review.findings);
    assert_eq!(guidance[1], "Größe zählt.\nSehr.\n# caf\u{fffd}");
    for (path, _) in POLICY {
        let note = format!("Invalid bytes in {path} were read as U+FFFD; save the text as UTF-8.");
        assert!(review.notes.contains(&note), "{:?}", review.notes);
    }
}

#[test]
fn an_ignore_list_or_settings_in_utf16_without_a_mark_are_refused() {
    for (path, text) in [(".precedentignore", "old.sh\n"), (".precedent.toml", "max_findings = 3\n")] {
        let base_files = vec![(path.to_owned(), utf16(text, u16::to_le_bytes))];
        let error = analyse(Input { base_files, ..Input::default() }).unwrap_err().to_string();
        assert!(error.contains(path), "{error}");
        assert!(error.contains("it has NUL bytes; save it as UTF-8"), "{error}");
    }
}

#[test]
fn guidance_in_utf16_without_a_mark_is_named() {
    let notes = notes_on_base_file("AGENTS.md", &utf16("Be brief.\n", u16::to_le_bytes));
    assert_eq!(notes, ["AGENTS.md has NUL bytes, and may be misread; save it as UTF-8.", NO_MODEL_NOTE]);
}

#[test]
fn cutting_long_guidance_within_a_character_gives_no_note() {
    assert_eq!(notes_on_base_file("AGENTS.md", "設".repeat(100_000).as_bytes()), [NO_MODEL_NOTE]);
}

#[test]
fn one_note_names_the_first_files_whose_changed_lines_are_invalid() {
    let diff = diff_adding(&["a.c", "b.c", "c.c", "d.c", "e.c"], b"x", b"// caf\xe9");
    let note = "Invalid bytes in a.c, b.c, c.c and 2 more files were read as U+FFFD; save the text as UTF-8.";
    assert_eq!(notes_on_diff(&diff), [note, NO_MODEL_NOTE]);
}

#[test]
fn an_invalid_line_of_a_series_is_named_and_is_reviewed_with_a_replacement_character() {
    let second_commit = b"--- a/a.c\n+++ b/a.c\n@@ -9 +9 @@\n-y\n+z\n";
    let series = [&diff_adding(&["a.c"], b"x", b"// caf\xe9"), &second_commit[..]].concat();
    assert!(notes_on_diff(&series)[0].starts_with("Invalid bytes in a.c were"));
    let change = precedent_diff::parse(&series).unwrap();
    let excerpts = analyse(Input { change, for_models: true, ..Input::default() }).unwrap().excerpts;
    assert_eq!(excerpts[0].changed_lines(), ["// caf\u{fffd}"]);
}

#[test]
fn an_unchanged_line_a_skipped_file_and_a_real_replacement_character_give_no_note() {
    assert_eq!(notes_on_diff(&diff_adding(&["a.c"], b"// caf\xe9", b"x")), [NO_MODEL_NOTE]);
    assert_eq!(notes_on_diff(&diff_adding(&["vendor/a.c"], b"x", b"// caf\xe9")), [NO_MODEL_NOTE]);
    assert_eq!(notes_on_diff(&diff_adding(&["a.c"], b"x", "// \u{fffd}".as_bytes())), [NO_MODEL_NOTE]);
}
