//! `/precedent` commands in the comments of a pull request.

use precedent_proto::v1::{Job, JobState};

use crate::support::assert_contains;
use crate::support::code::{self, CLEAN, FIRST_FAULT, FIRST_FIX, FIRST_LINE};
use crate::support::fixture::Fixture;
use crate::support::github::{Comment, REVIEWER, STRANGER, Webhook};

/// Delivers the webhook of a comment, and returns the finished job of the command in it.
async fn run_command(fixture: &Fixture, webhook: Webhook) -> Job {
    let discussion = fixture.process(&webhook).await;
    assert_contains(&discussion.note, "new: 1 command");
    let command = fixture.jobs().await.into_iter().find(|job| job.kind == "command").unwrap();
    assert_eq!(command.state(), JobState::Done, "{command:?}");
    command
}

/// Runs a reviewer's command on a pull request with one fault, and returns the bot's only answer.
async fn answer_to(command: &str) -> Comment {
    let fixture = Fixture::start().await;
    fixture.github.open(&code::file(FIRST_FAULT, CLEAN));
    let job = run_command(&fixture, fixture.github.comment(REVIEWER, command)).await;
    assert_eq!(job.note, "answered");
    let [answer] = fixture.github.answers().try_into().unwrap();
    answer
}

#[tokio::test]
async fn review_reads_every_hunk_again_and_posts_nothing_twice() {
    // The cache of answers would hide a hunk that is read again.
    let fixture = Fixture::with_settings(&[("cache.enabled", "false")]).await;
    fixture.review_first_fault().await;
    fixture.services.take_hunks();

    let job = run_command(&fixture, fixture.github.comment(REVIEWER, "/precedent review")).await;
    assert_contains(&fixture.services.take_hunks().concat(), FIRST_FAULT);
    assert_contains(&fixture.github.summary(), &job.id);
    assert_eq!(fixture.github.finding_lines(), [FIRST_LINE]);
}

#[tokio::test]
async fn review_reads_a_draft() {
    let fixture = Fixture::start().await;
    fixture.github.open_draft(&code::file(FIRST_FAULT, CLEAN));
    run_command(&fixture, fixture.github.comment(REVIEWER, "/Precedent Review, please.")).await;
    assert_eq!(fixture.github.finding_lines(), [FIRST_LINE]);
}

#[tokio::test]
async fn refine_in_a_thread_is_answered_there_with_a_suggestion() {
    let fixture = Fixture::start().await;
    fixture.review_first_fault().await;
    let thread = &fixture.github.findings()[0];

    run_command(&fixture, fixture.github.reply(REVIEWER, thread, "/precedent refine")).await;
    let [answer] = fixture.github.answers().try_into().unwrap();
    assert_eq!(answer.place.unwrap().in_reply_to, Some(thread.id));
    assert_contains(&answer.body, &format!("```suggestion\n{FIRST_FIX}\n```"));
}

#[tokio::test]
async fn refine_with_a_file_and_lines_is_answered_with_a_patch() {
    let answer = answer_to("/precedent refine `read.go:5` Check this error.").await;
    assert_eq!(answer.place, None);
    assert_contains(&answer.body, &format!("+{FIRST_FIX}"));
}

#[tokio::test]
async fn refine_says_so_if_the_model_changes_nothing() {
    let answer = answer_to("/precedent refine read.go:15 Make this faster.").await;
    assert_contains(&answer.body, "There is no patch");
}

#[tokio::test]
async fn refine_says_so_if_the_file_is_missing() {
    let answer = answer_to("/precedent refine gone.go:5 Check this error.").await;
    assert_contains(&answer.body, "is not there, or is too large");
}

#[tokio::test]
async fn an_unknown_command_is_answered_with_help() {
    let answer = answer_to("/precedent merge").await;
    assert_contains(&answer.body, "I know `/precedent review`");
}

#[tokio::test]
async fn commands_from_someone_without_write_access_never_become_jobs() {
    let fixture = Fixture::start().await;
    fixture.github.open(&code::file(FIRST_FAULT, CLEAN));
    for _ in 0..30 {
        fixture.github.comment(STRANGER, "/precedent review");
    }

    let discussion = fixture.process(&fixture.github.comment(REVIEWER, "/precedent help")).await;
    assert_contains(&discussion.note, "new: 1 command");
    assert_contains(&discussion.note, "ignored: stranger has no write access");
    let command_jobs = fixture.jobs().await.into_iter().filter(|job| job.kind == "command");
    assert_eq!(command_jobs.count(), 1);
    assert_eq!(fixture.services.hunk_prompts(), []);
}

#[tokio::test]
async fn a_command_is_obeyed_once_however_often_the_comments_are_read() {
    let fixture = Fixture::start().await;
    fixture.github.open(&code::file(FIRST_FAULT, CLEAN));
    run_command(&fixture, fixture.github.comment(REVIEWER, "/precedent help")).await;

    let later = fixture.process(&fixture.github.comment(REVIEWER, "That was useful.")).await;
    assert_contains(&later.note, "new: 0 commands");
    assert_eq!(fixture.github.answers().len(), 1);
}
