//! What the team's past does to a review.

use precedent_domain::{Outcome, ReviewComment, Status};
use precedent_engine::{Change, ReviewOptions};

use crate::fakes::{FakeHistory, FakeModel, report_bad_code};
use crate::harness::{Setup, assert_has_note, bad_files, context};

const PAST_COMMENT: &str = "Please check this error.";

fn history_with_a_comment() -> FakeHistory {
    let comment = ReviewComment {
        path: "db/query.go".into(),
        body: PAST_COMMENT.into(),
        diff_hunk: "+rows, _ := query()".into(),
        outcome: Outcome::Changed,
        ..ReviewComment::default()
    };
    FakeHistory { comment: Some(comment), ..FakeHistory::default() }
}

#[tokio::test]
async fn a_past_comment_is_shown_to_the_model_and_cited_and_raises_confidence() {
    let without_history = Setup::default().start().review(bad_files(&["load.go"])).await;
    let harness = Setup { history: history_with_a_comment(), ..Setup::default() }.start();
    let review = harness.review(bad_files(&["load.go"])).await;

    assert!(harness.take_hunk_prompts()[0].input.contains(PAST_COMMENT));
    assert_eq!(review.findings[0].precedents[0].comment, PAST_COMMENT);
    assert!(review.findings[0].confidence > without_history.findings[0].confidence);
    assert_eq!(review.context, ["history"]);
}

#[tokio::test]
async fn the_hunks_of_a_review_share_one_search_and_those_of_a_large_one_a_few() {
    for (files, searches) in [(10, vec![10]), (70, vec![64, 6])] {
        let history = history_with_a_comment();
        let recalled_hunks = history.recalled_hunks.clone();
        let harness = Setup { history, ..Setup::default() }.start();
        let paths: Vec<_> = (0..files).map(|number| format!("load{number}.go")).collect();
        harness.review(bad_files(&paths.iter().map(String::as_str).collect::<Vec<_>>())).await;

        assert_eq!(*recalled_hunks.lock(), searches);
        let prompts = harness.take_hunk_prompts();
        assert_eq!(prompts.iter().filter(|prompt| prompt.input.contains(PAST_COMMENT)).count(), files);
    }
}

#[tokio::test]
async fn a_past_comment_on_a_file_that_is_now_ignored_is_neither_shown_nor_cited() {
    let harness = Setup { history: history_with_a_comment(), ..Setup::default() }.start();
    let change = Change { base_files: vec![(".precedentignore".into(), "db/".into())], ..bad_files(&["load.go"]) };
    let review = harness.review(change).await;

    assert!(harness.take_hunk_prompts().iter().all(|prompt| !prompt.input.contains(PAST_COMMENT)));
    assert_eq!(review.findings[0].precedents, []);
}

#[tokio::test]
async fn a_review_without_a_repository_has_no_history() {
    let harness = Setup { history: history_with_a_comment(), ..Setup::default() }.start();
    let review = harness.review_with(&context(""), bad_files(&["load.go"]), ReviewOptions::default(), &|_| {}).await;
    assert_eq!(review.findings[0].precedents, []);
}

#[tokio::test]
async fn what_the_team_has_dismissed_is_held_back_unless_it_is_critical() {
    let history = || FakeHistory { dismissals: 9, ..FakeHistory::default() };
    let review = Setup { history: history(), ..Setup::default() }.start().review(bad_files(&["load.go"])).await;
    assert_eq!(review.findings, []);
    assert_has_note(&review, "Held back 1 finding");

    let model = FakeModel { generator: |prompt| report_bad_code(prompt, "critical"), ..FakeModel::default() };
    let review = Setup { history: history(), model, ..Setup::default() }.start().review(bad_files(&["load.go"])).await;
    assert_eq!(review.findings.len(), 1);
}

#[tokio::test]
async fn a_history_that_is_down_leaves_the_findings_and_makes_the_review_partial() {
    let harness =
        Setup { history: FakeHistory { is_down: true, ..FakeHistory::default() }, ..Setup::default() }.start();
    let review = harness.review(bad_files(&["load.go"])).await;

    assert_eq!(review.status, Status::Partial);
    assert_eq!(review.findings.len(), 1);
    assert_eq!(review.problems[0].stage, "store");
}
