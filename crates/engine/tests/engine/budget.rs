//! Fitting a review into the model's window and into its budget.

use precedent_domain::Status;

use crate::fakes::{FakeModel, tokens};
use crate::harness::{Harness, Setup, assert_has_note, bad_change_from_checkout, bad_files, bare_diff, file_reasons};

/// Returns the window that just holds the prompt for one small hunk without context, its answer and a retry.
async fn least_window() -> u32 {
    let harness = Setup::default().start();
    harness.review(bad_files(&["load.go"])).await;
    let prompt = &harness.take_hunk_prompts()[0];
    tokens(prompt) + prompt.max_tokens + 64
}

#[tokio::test]
async fn a_long_hunk_is_halved_until_each_part_fits_and_no_line_is_lost() {
    let window = least_window().await + 150;
    let harness = Harness::with_model(FakeModel { window, ..FakeModel::default() });
    let lines: Vec<_> = (0..60).map(|number| format!("step_number_{number}_of_the_script()")).collect();
    let review =
        harness.review(bare_diff(format!("--- a/a.py\n+++ b/a.py\n@@ -0,0 +1,60 @@\n+{}\n", lines.join("\n+")))).await;

    assert_eq!(review.status, Status::Complete);
    let prompts = harness.take_hunk_prompts();
    assert!(prompts.iter().all(|prompt| tokens(prompt) + prompt.max_tokens <= window));
    let plain_prompts: Vec<_> = prompts.iter().filter(|prompt| !prompt.input.contains("Context follows")).collect();
    assert!(plain_prompts.len() > 1);
    for line in &lines {
        assert_eq!(plain_prompts.iter().filter(|prompt| prompt.input.contains(line)).count(), 1, "{line}");
    }
}

#[tokio::test]
async fn context_gives_way_to_the_window_with_a_note() {
    let harness = Harness::with_model(FakeModel { window: least_window().await, ..FakeModel::default() });
    let review = harness.review(bad_change_from_checkout()).await;

    assert_eq!(review.status, Status::Complete);
    assert_eq!(review.findings.len(), 1);
    assert_has_note(&review, "some context did not fit the model's window");
}

#[tokio::test]
async fn a_window_that_holds_no_prompt_fails_the_review() {
    let harness = Harness::with_model(FakeModel { window: 100, ..FakeModel::default() });
    let review = harness.review(bad_files(&["load.go"])).await;

    assert_eq!(review.status, Status::Failed);
    assert!(review.problems[0].message.contains("did not fit the model's window"));
    assert!(harness.take_hunk_prompts().is_empty());
}

#[tokio::test]
async fn the_hunks_past_the_budget_fail_their_files() {
    let harness = Setup { settings: vec![("review.max_tokens", "2000")], ..Setup::default() }.start();
    let review = harness.review(bad_files(&["a.go", "b.go", "c.go", "d.go", "e.go", "f.go", "g.go", "h.go"])).await;

    assert_eq!(review.status, Status::Partial);
    assert_eq!(file_reasons(&review)[0], None);
    assert_eq!(file_reasons(&review)[7], Some("budget"));
    assert!(harness.take_hunk_prompts().iter().map(tokens).sum::<u32>() <= 2000);
}
