//! The cache of the models' answers.

use precedent_domain::Status;
use precedent_engine::ReviewOptions;

use crate::fakes::{BAD_CODE, FakeCache};
use crate::harness::{Setup, adding, assert_has_note, bad_files, bare_diff, context};

#[tokio::test]
async fn a_repeated_review_calls_no_model() {
    let harness = Setup::default().start();
    let first = harness.review(bad_files(&["load.go"])).await;
    let second = harness.review(bad_files(&["load.go"])).await;

    assert_eq!(second.findings, first.findings);
    assert_eq!(second.summary, first.summary);
    for stage in ["generation", "refinement"] {
        assert_eq!(second.usage[stage].calls, 0, "{stage}");
        assert_eq!(second.usage[stage].cached_calls, first.usage[stage].calls, "{stage}");
    }
}

#[tokio::test]
async fn a_cached_answer_follows_code_that_has_moved() {
    let harness = Setup::default().start();
    harness.review(bad_files(&["load.go"])).await;
    harness.take_hunk_prompts();
    let review = harness.review(bare_diff(adding("load.go", 50, BAD_CODE))).await;

    assert_eq!(review.findings[0].line, 50);
    assert!(harness.take_hunk_prompts().is_empty());
}

#[tokio::test]
async fn answers_serve_only_their_repository_and_only_if_the_request_allows() {
    let harness = Setup::default().start();
    for (repo, no_cache) in [("app", false), ("another", false), ("app", true), ("", false), ("", false)] {
        let options = ReviewOptions { no_cache, ..ReviewOptions::default() };
        let review = harness.review_with(&context(repo), bad_files(&["load.go"]), options, &|_| {}).await;
        assert_eq!(review.usage["generation"].cached_calls, 0, "{repo:?}, no_cache: {no_cache}");
    }
}

#[tokio::test]
async fn a_cache_that_fails_costs_only_a_note() {
    let harness = Setup { cache: FakeCache { is_down: true, ..FakeCache::default() }, ..Setup::default() }.start();
    let review = harness.review(bad_files(&["load.go"])).await;

    assert_eq!(review.status, Status::Complete);
    assert_eq!(review.findings.len(), 1);
    assert_has_note(&review, "The cache was not used: the disk is full.");
}
