//! Files that a diff gives as binary.

use precedent_analysis::Input;
use precedent_domain::{FileOutcome, Review, Status};

use crate::support::{review, with_base};

fn review_of_binary(path: &str, base_files: &[(&str, &str)]) -> Review {
    let diff = format!("diff --git a/{path} b/{path}\nindex 1..2 100644\nBinary files a/{path} and b/{path} differ\n");
    let input = Input { change: precedent_diff::parse(diff.as_bytes()).unwrap(), ..Input::default() };
    review(with_base(input, base_files))
}

#[test]
fn code_that_nothing_could_read_fails_its_file() {
    for path in ["pay.go", "src/Pay.JAVA", ".github/workflows/ci.yml", "build/Dockerfile", "tests/run.sh"] {
        let review = review_of_binary(path, &[]);
        assert_ne!(review.status, Status::Complete, "{path}");
        assert_eq!(review.files[0].outcome, FileOutcome::Failed, "{path}");
        assert_eq!(review.files[0].reason.as_deref(), Some("binary"));
        assert!(review.problems[0].message.contains(path), "{:?}", review.problems);
    }
}

#[test]
fn a_file_that_may_be_text_is_named_in_a_note() {
    for path in ["bin/deploy", "data/utf16.csv", ".env"] {
        let review = review_of_binary(path, &[]);
        assert_eq!(review.status, Status::Complete, "{path}");
        assert!(review.notes[0].contains(path), "{:?}", review.notes);
    }
}

#[test]
fn an_image_and_a_file_that_the_base_revision_excuses_are_skipped_quietly() {
    for (path, base_file) in [
        ("logo.png", ("README.md", "")),
        ("vendor/lib.c", ("README.md", "")),
        ("clip.ts", (".gitattributes", "*.ts binary\n")),
        ("bundle.js", (".gitattributes", "bundle.js -diff\n")),
        ("old/setup.ps1", (".precedentignore", "old/\n")),
    ] {
        let review = review_of_binary(path, &[base_file]);
        assert_eq!(review.status, Status::Complete, "{path}");
        assert!(!review.notes.concat().contains(path), "{:?}", review.notes);
    }
}

#[test]
fn a_later_attribute_takes_the_excuse_back() {
    let review = review_of_binary("pay.go", &[(".gitattributes", "* binary\n*.go diff=golang\n")]);
    assert_eq!(review.files[0].outcome, FileOutcome::Failed);
}
