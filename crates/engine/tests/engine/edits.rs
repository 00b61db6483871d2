//! Refining a comment into a patch, and repairing a bug.

use precedent_domain::ErrorKind;
use precedent_engine::{FixRequest, LineRange, RefineRequest};
use precedent_patch::Edit;
use precedent_prompt::Prompt;

use crate::fakes::{BAD_CODE, FakeModel, GOOD_CODE, Script};
use crate::harness::{Harness, Setup, bad_file_text, context};

fn comment_on(line: u32, end_line: u32) -> RefineRequest {
    RefineRequest {
        lines: LineRange { path: "load.go".into(), line, end_line },
        content: bad_file_text().into_bytes(),
        comment: "Do not drop the error.".into(),
        ..RefineRequest::default()
    }
}

fn bug_report() -> FixRequest {
    let files = [("util.go", "package app\n".to_owned()), ("load.go", bad_file_text())];
    FixRequest {
        problem: "load returns nothing when the file is missing".into(),
        files: files.map(|(path, text)| (path.to_owned(), text.into_bytes())).into(),
        ..FixRequest::default()
    }
}

/// Picks `load.go` when it is asked for files, makes no other choice, and mends [`BAD_CODE`] when asked for a patch.
fn repair(prompt: &Prompt) -> Script {
    Script::Answer(if prompt.json_schema.is_empty() {
        format!("load.go\n<<<<<<< SEARCH\n\t{BAD_CODE}\n=======\n\t{GOOD_CODE}\n>>>>>>> REPLACE\n")
    } else {
        r#"{"files": ["load.go"], "elements": [], "lines": []}"#.to_owned()
    })
}

#[tokio::test]
async fn a_comment_becomes_a_patch() {
    let refinement = Setup::default().start().engine.refine(&context("app"), comment_on(4, 6)).await.unwrap();
    let Edit::Patch(patch) = refinement.edit else { panic!("{refinement:?}") };
    assert_eq!((patch.line, patch.end_line), (5, 5));
    assert_eq!(patch.text, format!("\t{GOOD_CODE}"));
    assert_eq!(refinement.usage.unwrap().calls, 1);
}

#[tokio::test]
async fn a_revision_that_does_not_parse_is_withheld() {
    let refiner = |code: &str| Script::Answer(code.replace(BAD_CODE, "data := := read(name"));
    let harness = Harness::with_model(FakeModel { refiner, ..FakeModel::default() });
    let refinement = harness.engine.refine(&context("app"), comment_on(4, 6)).await.unwrap();
    assert!(matches!(refinement.edit, Edit::Withheld(_)), "{refinement:?}");
}

#[tokio::test]
async fn lines_past_the_end_of_the_file_are_refused() {
    let error = Setup::default().start().engine.refine(&context("app"), comment_on(7, 8)).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidInput);
    assert_eq!(error.message, "load.go has only 7 lines, counted by line feeds");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bug_report_becomes_a_patch() {
    let harness = Harness::with_model(FakeModel { generator: repair, ..FakeModel::default() });
    let result = harness.engine.fix(&context("app"), bug_report()).await.unwrap();

    assert!(result.context_files.contains(&"load.go".to_owned()), "{result:?}");
    let [edited] = &result.edited[..] else { panic!("{result:?}") };
    assert_eq!(edited.new, bad_file_text().replace(BAD_CODE, GOOD_CODE).into_bytes());
    assert!(String::from_utf8(result.patch).unwrap().contains(&format!("+\t{GOOD_CODE}\n")));
}

#[tokio::test(flavor = "multi_thread")]
async fn locating_ranks_the_files_and_writes_no_patch() {
    let harness = Harness::with_model(FakeModel { generator: repair, ..FakeModel::default() });
    let result = harness.engine.fix(&context("app"), FixRequest { locate_only: true, ..bug_report() }).await.unwrap();

    assert_eq!(result.ranking, ["load.go", "util.go"]);
    assert!(result.patch.is_empty());
    assert_eq!(result.usage["generation"].calls, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_with_invalid_bytes_is_repaired_and_named_and_keeps_them() {
    let harness = Harness::with_model(FakeModel { generator: repair, ..FakeModel::default() });
    let mut request = bug_report();
    request.files[1].1.extend(b"// caf\xE9\n");
    let result = harness.engine.fix(&context("app"), request).await.unwrap();

    assert!(result.edited[0].new.ends_with(b"// caf\xE9\n"));
    assert!(result.notes.iter().any(|note| note.starts_with("Invalid bytes in load.go")), "{:?}", result.notes);
}

#[tokio::test]
async fn an_ignored_file_is_not_sent_to_the_refiner() {
    let harness = Setup::default().start();
    let base_files = vec![(".precedentignore".to_owned(), b"load.*\n".to_vec())];
    let error =
        harness.engine.refine(&context("app"), RefineRequest { base_files, ..comment_on(4, 6) }).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidInput);
    assert!(harness.model.revised_code.lock().is_empty());
}
