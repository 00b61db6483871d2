//! Tests of GitLab's client against answers with the nulls and variants that GitLab really sends.

use precedent_diff::{LinePosition, NewLine};
use serde_json::{Value, json};

use crate::test_support::{StandIn, without};
use crate::{ForgeKind, PendingLineComment};

fn merge_request(diff_refs: Value) -> Value {
    json!({
        "iid": 1, "state": "opened", "sha": "head", "work_in_progress": true, "author": null, "diff_refs": diff_refs,
        "changes_count": "1000+", "head_pipeline": null, "source_project_id": null,
        "web_url": "https://example.com/acme/widgets/-/merge_requests/1",
    })
}

async fn start(mut answers: Vec<(&'static str, Value)>) -> StandIn {
    let diff_refs = json!({"base_sha": "merge-base", "start_sha": "target", "head_sha": "head"});
    answers.push(("merge_requests/1", merge_request(diff_refs)));
    StandIn::start(ForgeKind::GitLab, answers).await
}

fn added_file() -> Value {
    json!({
        "old_path": "a.go", "new_path": "a.go", "a_mode": "0", "b_mode": "100755", "diff": "@@ -0,0 +1 @@\n+x\n",
        "new_file": true, "deleted_file": false, "renamed_file": false, "generated_file": null,
    })
}

#[tokio::test]
async fn a_merge_request_has_no_base_until_its_diff_is_computed() {
    let earlier_refs = json!({"base_sha": null, "start_sha": "target", "head_sha": "earlier"});
    let answers = vec![("requests/2", merge_request(Value::Null)), ("requests/3", merge_request(earlier_refs))];
    let project = start(answers).await.project;
    for (number, base) in [(1, "target"), (2, ""), (3, "")] {
        let pull = project.pull_request(number).await.unwrap();
        assert_eq!(pull.base, base);
        assert!(pull.is_draft);
    }
}

#[tokio::test]
async fn the_diff_is_built_from_the_list_of_files() {
    let project = start(vec![("diffs", json!([added_file()]))]).await.project;
    let diff = project.changes().diff(&project.pull_request(1).await.unwrap()).await.unwrap();
    let expected = "diff --git \"a/a.go\" \"b/a.go\"\nnew file mode 100755\n\
                    --- /dev/null\n+++ \"b/a.go\"\n@@ -0,0 +1 @@\n+x\n";
    assert_eq!(String::from_utf8(diff.bytes).unwrap(), expected);
    assert!(diff.is_cut);
}

#[tokio::test]
async fn a_missing_field_is_named() {
    let project = start(vec![("diffs", json!([without(added_file(), "new_path")]))]).await.project;
    let error = project.changes().diff(&project.pull_request(1).await.unwrap()).await.unwrap_err().to_string();
    assert!(error.contains("(it has no `[0].new_path`)"), "{error}");
}

#[tokio::test]
async fn every_kind_of_position_is_read_and_hidden_notes_are_not() {
    let note = |id: u32, position: Value| json!({"id": id, "body": "Why?", "author": null, "position": position});
    let range = json!({"start": {"old_line": null, "new_line": "3"}});
    let added = json!({"new_path": "a", "head_sha": "head", "old_line": null, "new_line": 5, "line_range": range});
    let removed = json!({"old_path": "a", "base_sha": "base", "old_line": 2, "new_line": null, "line_range": null});
    let image = json!({"position_type": "image", "new_path": "a.png", "head_sha": "head", "x": 1, "y": 1});
    let threads = json!([
        {"id": "t1", "notes": [note(1, added), {"id": 2, "system": true}, note(3, Value::Null)]},
        {"id": "t2", "notes": [note(4, removed), {"id": 5, "body": "Hidden", "internal": true}]},
        {"id": "t3", "notes": [note(6, image)]},
        {"id": "t4", "notes": [note(7, Value::Null)]},
    ]);
    let comments = start(vec![("discussions", threads)]).await.project.line_comments(1).await.unwrap();

    let describe = |line: &crate::LineComment| {
        format!("{}<{} {} {}{:?}", line.comment.in_reply_to, line.comment.id, line.commit, line.marker, line.lines)
    };
    let expected = ["<1 head +3..=5", "1<3 head +3..=5", "<4 base -2..=2", "<6 head +0..=0"];
    assert_eq!(Vec::from_iter(comments.iter().map(describe)), expected);
}

#[tokio::test]
async fn a_thread_on_an_added_line_has_no_old_line() {
    let forge = start(vec![("discussions", json!({}))]).await;
    let place = LinePosition::Added(NewLine(5));
    let comment = PendingLineComment { path: "b".into(), old_path: "a".into(), place, start: None, body: "?".into() };
    let pull = forge.project.pull_request(1).await.unwrap();
    forge.project.comments().add_inline(&pull, "", &[comment]).await.unwrap();

    let expected = json!({
        "position_type": "text", "old_path": "a", "new_path": "b",
        "base_sha": "merge-base", "start_sha": "target", "head_sha": "head", "new_line": 5,
    });
    assert_eq!(forge.last_posted()["position"], expected);
}
