//! Mattermost's slash command.

use precedent_proto::v1::JobState;
use reqwest::{Method, StatusCode};
use serde_json::Value;

use crate::support::assert_contains;
use crate::support::code::{self, CLEAN, FIRST_FAULT, FIRST_FIX};
use crate::support::fixture::{self, Fixture};
use crate::support::mattermost::{COMMAND_TOKEN, OTHER_CHANNEL, TEAM_CHANNEL};
use crate::support::services::TEASER;

/// Starts a gateway, and opens a pull request of which it has not heard. Returns the pull request's link too.
async fn with_pull_request() -> (Fixture, String) {
    let fixture = Fixture::start().await;
    fixture.github.open(&code::file(FIRST_FAULT, CLEAN));
    let link = fixture.github.link();
    (fixture, link)
}

async fn post_form(fixture: &Fixture, form: String) -> (StatusCode, Value) {
    let request = fixture.gateway.request(Method::POST, "/webhooks/mattermost");
    fixture::send(request.header("content-type", "application/x-www-form-urlencoded").body(form)).await
}

/// Sends a slash command, and returns what only its author is told at once.
async fn command(fixture: &Fixture, channel: &str, text: &str) -> String {
    let (status, answer) = post_form(fixture, fixture.mattermost.command_form(channel, text)).await;
    assert_eq!(status, StatusCode::OK, "{answer}");
    assert_eq!(answer["response_type"], "ephemeral");
    answer["text"].as_str().unwrap().to_owned()
}

/// Sends a slash command in the team's channel, and returns the answer that the channel gets later.
async fn delayed_answer(fixture: &Fixture, text: &str) -> String {
    let earlier = fixture.mattermost.answers().len();
    assert_contains(&command(fixture, TEAM_CHANNEL, text).await, "Reviewing.");
    fixture.finished_jobs().await;
    let [answer] = fixture.mattermost.answers().split_off(earlier).try_into().unwrap();
    assert_eq!(answer["response_type"], "in_channel");
    answer["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_link_gets_a_one_line_verdict_and_nothing_is_posted_on_the_forge() {
    let (fixture, link) = with_pull_request().await;
    let answer = delayed_answer(&fixture, &link).await;
    assert_contains(&answer, &format!("(<{link}>): Review complete: 1 finding (1 warning). {TEASER}"));
    assert_eq!(answer.lines().count(), 1);
    assert_eq!(fixture.github.comments(), []);
}

#[tokio::test]
async fn a_full_review_soon_after_a_verdict_is_the_stored_one() {
    let (fixture, link) = with_pull_request().await;
    delayed_answer(&fixture, &link).await;
    let requests = fixture.github.requests().len();

    let answer = delayed_answer(&fixture, &format!("review {link}")).await;
    assert_contains(&answer, &format!("+{FIRST_FIX}"));
    assert_contains(&answer, "CI: 1 failed (lint), 1 passed.");
    assert!(fixture.github.requests()[requests..].iter().all(|request| !request.contains("contents")));
}

#[tokio::test]
async fn a_pull_request_that_does_not_exist_is_reported_at_the_first_try() {
    let (fixture, link) = with_pull_request().await;
    assert_contains(&delayed_answer(&fixture, &format!("{link}99")).await, "could not be reviewed");

    let [job] = fixture.jobs().await.try_into().unwrap();
    assert_eq!(job.kind, "chat_review");
    assert_eq!(job.state(), JobState::Failed);
    assert_eq!(job.attempts, 1);
}

#[tokio::test]
async fn a_request_for_a_review_without_any_link_finds_no_pull_request() {
    let fixture = Fixture::start().await;
    assert_contains(&delayed_answer(&fixture, "review").await, "I see no pull request here");
    assert_eq!(fixture.jobs().await[0].kind, "chat_answer");
}

#[tokio::test]
async fn refusals_and_help_come_at_once_and_start_nothing() {
    let (fixture, link) = with_pull_request().await;
    assert_contains(&command(&fixture, TEAM_CHANNEL, &format!("merge {link}")).await, "I only read and comment.");
    assert_contains(&command(&fixture, OTHER_CHANNEL, &format!("review {link}")).await, "has been granted");
    assert_contains(&command(&fixture, TEAM_CHANNEL, "hello").await, "Paste a pull request's link");
    assert_eq!(fixture.jobs().await, []);
    assert_eq!(fixture.github.requests(), Vec::<String>::new());
}

#[tokio::test]
async fn a_command_with_another_token_is_refused() {
    let (fixture, link) = with_pull_request().await;
    let form = fixture.mattermost.command_form(TEAM_CHANNEL, &link).replace(COMMAND_TOKEN, "another");
    assert_eq!(post_form(&fixture, form).await.0, StatusCode::UNAUTHORIZED);
    assert_eq!(fixture.jobs().await, []);
}
