//! Which effort runs.

use std::sync::Arc;

use async_trait::async_trait;
use precedent_domain::{Error, ErrorKind, Review, SnapshotAnswer, SnapshotQuery, Status};
use precedent_engine::{Conversation, MethodOverrides, ReviewOptions, Snapshot};
use precedent_settings::Effort;

use crate::fakes::{FakeModel, Script, text_of};
use crate::harness::{Harness, Setup, assert_has_note, bad_change_from_checkout, bad_files, context};
use crate::repository::{Role, careful_reader, repository, role, talking};

#[track_caller]
fn assert_is_quick(review: &Review, advice: &str) {
    assert_eq!((review.effort.name(), review.status, review.findings.len()), ("quick", Status::Complete, 1));
    assert!(review.effort_advice.contains(advice), "{}", review.effort_advice);
}

#[tokio::test]
async fn auto_is_quick_without_all_that_standard_needs_and_says_what_is_missing() {
    let cases = [
        (FakeModel { window: 16_384, ..talking(careful_reader) }, "window of 32K"),
        (FakeModel { is_window_known: false, ..talking(careful_reader) }, "window of 32K"),
        (FakeModel::default(), "this one called none"),
        (talking(|_| Script::Fail(ErrorKind::FailedPrecondition)), "it failed as scripted"),
    ];
    for (model, advice) in cases {
        assert_is_quick(&Harness::with_model(model).review_at(Effort::Auto).await, advice);
    }
    let harness = Harness::with_model(talking(careful_reader));
    assert_is_quick(&harness.review(bad_change_from_checkout()).await, "needs the repository");
    assert!(harness.model.turns.lock().is_empty());
}

#[tokio::test]
async fn auto_is_quick_if_a_method_is_chosen() {
    let settings = vec![("review.prompt", "simple")];
    let harness = Setup { settings, model: talking(careful_reader), ..Setup::default() }.start();
    assert_is_quick(&harness.review_at(Effort::Auto).await, "A method");

    let harness = Harness::with_model(talking(careful_reader));
    let options = ReviewOptions { method: Some(MethodOverrides::default()), ..ReviewOptions::default() };
    let mut change = harness.engine.analyse(bad_change_from_checkout(), options, &|| false).unwrap();
    change.set_snapshot(Ok(repository(&[])));
    assert_is_quick(&harness.engine.review(&context("app"), change, &|_| {}).await, "A method");
}

#[tokio::test]
async fn a_model_is_tried_once() {
    for model in [talking(careful_reader), FakeModel::default()] {
        let harness = Setup { settings: vec![("cache.enabled", "false")], model, ..Setup::default() }.start();
        harness.review_at(Effort::Auto).await;
        harness.review_at(Effort::Auto).await;
        assert_eq!(harness.take_turns(Role::Trial).len(), 1);
    }
}

#[tokio::test]
async fn a_named_effort_is_tried_with_a_small_window_and_without_a_repository() {
    let harness = Harness::with_model(FakeModel { window: 8192, ..talking(careful_reader) });
    let options = ReviewOptions { effort: Some(Effort::Standard), ..ReviewOptions::default() };
    let review = harness.review_with(&context("app"), bad_change_from_checkout(), options, &|_| {}).await;

    assert_eq!((review.effort.name(), review.status), ("standard", Status::Complete));
    assert_has_note(&review, "only the files in the request");
    assert!(text_of(&harness.take_turns(Role::Finder)[1]).contains("load.go (definition)\n3: func load("));
}

struct Unreachable;

#[async_trait]
impl Snapshot for Unreachable {
    async fn open(&self) -> Result<(), Error> {
        Err(Error::new(ErrorKind::DependencyFailed, "the forge refused"))
    }

    async fn answer(&self, _: &SnapshotQuery) -> Result<SnapshotAnswer, Error> {
        unreachable!("a snapshot that has not opened is not asked")
    }
}

#[tokio::test]
async fn a_repository_that_cannot_be_fetched_gives_a_review_without_it() {
    for (asked, ran) in [(Effort::Auto, "quick"), (Effort::Standard, "standard")] {
        let harness = Harness::with_model(talking(careful_reader));
        let review = harness.review_in(Arc::new(Unreachable), bad_change_from_checkout(), asked).await;
        assert_eq!((review.effort.name(), review.status), (ran, Status::Complete));
        assert_has_note(&review, "could not be fetched, so this review did not read it: the forge refused");
    }
}

#[tokio::test(start_paused = true)]
async fn auto_finishes_at_quick_what_a_finder_fails_on_or_takes_too_long_for() {
    let talkers: [fn(&Conversation) -> Script; 2] = [
        |conversation| if role(conversation) == Role::Trial { careful_reader(conversation) } else { Script::Hang },
        |conversation| match role(conversation) {
            Role::Trial => careful_reader(conversation),
            _ => Script::Fail(ErrorKind::DependencyFailed),
        },
    ];
    for talker in talkers {
        let review = Harness::with_model(talking(talker)).review_at(Effort::Auto).await;
        assert_is_quick(&review, "");
        assert_has_note(&review, "Finished 1 group of files at `quick`, because");
    }
}

#[tokio::test]
async fn a_budget_that_only_quick_fits_gives_a_complete_review() {
    let settings = vec![("review.max_tokens", "2000")];
    let harness = Setup { settings, model: talking(careful_reader), ..Setup::default() }.start();
    let review = harness.review_at(Effort::Auto).await;
    assert_is_quick(&review, "");
    assert_has_note(&review, "`review.max_tokens` had no room");
}

#[tokio::test]
async fn deep_has_four_finders_and_the_hunk_passes_and_verifies_each_cause_once() {
    let harness = Harness::with_model(talking(careful_reader));
    let review = harness.review_at(Effort::Deep).await;

    assert_eq!((review.effort.name(), review.status), ("deep", Status::Complete));
    let passes: Vec<_> = review.explanation[0].passes.iter().map(|pass| pass.name.as_str()).collect();
    assert_eq!(passes, ["finder", "finder", "finder", "finder", "context", "plain", "verifier", "verifier"]);
    assert!(review.findings.iter().all(|finding| !finding.evidence.is_empty()));
    assert_eq!(review.findings.len(), 2);
}

#[tokio::test]
async fn a_group_that_gets_ahead_leaves_the_others_their_share() {
    let harness = Harness::with_model(talking(careful_reader));
    let change = bad_files(&["a/one.go", "a/two.go", "a/three.go", "web/page.js"]);
    let review = harness.review_in(repository(&[]), change, Effort::Auto).await;
    assert_eq!(review.notes, Vec::<String>::new());
    assert!(harness.take_hunk_prompts().is_empty());
}
