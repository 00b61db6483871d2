//! A failure is never a clean review.

use std::time::Duration;

use parking_lot::Mutex;
use precedent_domain::{ErrorKind, Review, Status};
use precedent_engine::{Change, Deadline, Event, RequestContext, ReviewOptions};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::fakes::{FakeModel, Script, report_bad_code};
use crate::harness::{Harness, bad_files, context, file_reasons};

/// Returns the review, and the stage of each outage that it announces.
async fn review_noting_outages(harness: &Harness, change: Change) -> (Review, Vec<String>) {
    let outages = Mutex::new(Vec::new());
    let note_outage = |event: Event<'_>| {
        if let Event::Outage(problem) = event {
            outages.lock().push(problem.stage.clone());
        }
    };
    let review = harness.review_with(&context("app"), change, ReviewOptions::default(), &note_outage).await;
    (review, outages.into_inner())
}

fn model_that_hangs_on_slow_go() -> FakeModel {
    let generator = |prompt: &precedent_prompt::Prompt| {
        if prompt.input.contains("File: slow.go") { Script::Hang } else { report_bad_code(prompt, "warning") }
    };
    FakeModel { generator, ..FakeModel::default() }
}

#[tokio::test]
async fn a_generator_that_is_down_fails_the_review_and_is_soon_left_alone() {
    let harness =
        Harness::with_model(FakeModel { generator: |_| Script::Fail(ErrorKind::Unavailable), ..FakeModel::default() });
    let paths: Vec<_> = (0..50).map(|number| format!("file{number}.go")).collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    let (review, outages) = review_noting_outages(&harness, bad_files(&paths)).await;

    assert_eq!(review.status, Status::Failed);
    assert_eq!(file_reasons(&review), [Some("error"); 50]);
    assert_eq!(outages, ["generation"]);
    assert_eq!(harness.take_hunk_prompts().len(), 8);
}

#[tokio::test]
async fn an_unreadable_answer_gets_one_retry_and_is_no_outage() {
    let harness = Harness::with_model(FakeModel {
        generator: |_| Script::Answer("Looks fine to me!".into()),
        ..FakeModel::default()
    });
    let (review, outages) = review_noting_outages(&harness, bad_files(&["load.go"])).await;

    assert_eq!(review.status, Status::Failed);
    assert!(outages.is_empty());
    let [first, retry] = &harness.take_hunk_prompts()[..] else { panic!("there was not exactly one retry") };
    assert!(retry.input.starts_with(&first.input));
    assert_ne!(retry.input, first.input);
}

#[tokio::test]
async fn a_refiner_that_is_down_costs_the_patch_and_makes_the_review_partial() {
    let harness =
        Harness::with_model(FakeModel { refiner: |_| Script::Fail(ErrorKind::Unavailable), ..FakeModel::default() });
    let (review, outages) = review_noting_outages(&harness, bad_files(&["load.go"])).await;

    assert_eq!(review.status, Status::Partial);
    assert_eq!(review.findings[0].suggestion, None);
    assert_eq!(outages, ["refinement"]);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_keeps_the_hunks_that_were_finished() {
    let harness = Harness::with_model(model_that_hangs_on_slow_go());
    let review = harness.review(bad_files(&["quick.go", "slow.go"])).await;

    assert_eq!(review.status, Status::Partial);
    assert_eq!(file_reasons(&review), [None, Some("deadline")]);
    assert_eq!(review.findings[0].path, "quick.go");
    assert!(review.problems[0].message.starts_with("time ran out"));
}

#[tokio::test]
async fn a_shutdown_ends_a_review_as_its_deadline_would() {
    let harness = Harness::with_model(model_that_hangs_on_slow_go());
    let shutdown = CancellationToken::new();
    let deadline = Deadline::new(Instant::now(), Duration::from_hours(1), shutdown.clone());
    let shut_down_after_first_hunk = |event: Event<'_>| {
        if matches!(event, Event::Progress { done: 1, .. }) {
            shutdown.cancel();
        }
    };
    let context = RequestContext { deadline, ..context("app") };
    let change = bad_files(&["quick.go", "slow.go"]);
    let review = harness.review_with(&context, change, ReviewOptions::default(), &shut_down_after_first_hunk).await;

    assert_eq!(file_reasons(&review), [None, Some("deadline")]);
    assert!(review.problems[0].message.contains("shut down"));
}
