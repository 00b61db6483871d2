//! What a review of a later push takes over from an earlier one.

use parking_lot::Mutex;
use precedent_domain::Review;
use precedent_engine::{Change, Event, ReviewOptions};
use precedent_review::ReviewedHunk;

use crate::fakes::{BAD_CODE, FakeHistory, FakeModel};
use crate::harness::{Harness, Setup, adding, assert_has_note, bad_files, bare_diff, context};

fn start(setup: Setup) -> Harness {
    Setup { settings: vec![("cache.enabled", "false")], ..setup }.start()
}

/// Reviews a push, and returns the hunks that the next one may carry over too.
async fn push(harness: &Harness, change: Change, earlier: Vec<ReviewedHunk>) -> (Review, Vec<ReviewedHunk>) {
    let change = harness.engine.analyse(change, ReviewOptions::default(), &|| false).unwrap();
    let change = harness.engine.carry_over(&context("app"), change, earlier).await;
    let reviewed = Mutex::new(Vec::new());
    let remember = |event: Event<'_>| {
        if let Event::HunkReviewed(hunk) = event {
            reviewed.lock().push(hunk.clone());
        }
    };
    (harness.engine.review(&context("app"), change, &remember).await, reviewed.into_inner())
}

async fn first_push() -> Vec<ReviewedHunk> {
    push(&start(Setup::default()), bad_files(&["old.go"]), Vec::new()).await.1
}

#[tokio::test]
async fn a_hunk_that_was_reviewed_before_keeps_its_finding_and_costs_no_call() {
    let harness = start(Setup::default());
    let next_push = bare_diff(adding("old.go", 9, BAD_CODE) + &adding("new.go", 5, "log(name)"));
    let (review, reviewed) = push(&harness, next_push, first_push().await).await;

    let places: Vec<_> = review.findings.iter().map(|finding| finding.location()).collect();
    assert_eq!(places, ["old.go:9"]);
    assert!(harness.take_hunk_prompts().iter().all(|prompt| prompt.input.contains("File: new.go")));
    assert_eq!(reviewed.len(), 2);
}

#[tokio::test]
async fn another_model_other_guidance_or_another_least_severity_reads_everything_again() {
    let with_base_file =
        |path: &str, text: &str| Change { base_files: vec![(path.into(), text.into())], ..bad_files(&["old.go"]) };
    for (key, change) in [
        ("fake-2", bad_files(&["old.go"])),
        ("", bad_files(&["old.go"])),
        ("fake-1", with_base_file("AGENTS.md", "Mind the locks.")),
        ("fake-1", with_base_file(".precedent.toml", "min_severity = 'warning'")),
    ] {
        let harness = start(Setup { model: FakeModel { key, ..FakeModel::default() }, ..Setup::default() });
        push(&harness, change, first_push().await).await;
        assert_ne!(harness.take_hunk_prompts(), [], "{key}");
    }
}

#[tokio::test]
async fn a_carried_finding_is_held_back_for_as_long_as_the_team_dismisses_it() {
    let dismissing =
        start(Setup { history: FakeHistory { dismissals: 9, ..FakeHistory::default() }, ..Setup::default() });
    let (review, reviewed) = push(&dismissing, bad_files(&["old.go"]), first_push().await).await;
    assert_eq!(dismissing.take_hunk_prompts(), []);
    assert_eq!(review.findings, []);
    assert_has_note(&review, "Held back 1 finding");

    let (review, _) = push(&start(Setup::default()), bad_files(&["old.go"]), reviewed).await;
    assert_eq!(review.findings.len(), 1);
}
