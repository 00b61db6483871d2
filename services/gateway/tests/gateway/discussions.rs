//! What people say and do on a pull request, as it becomes feedback and history.

use precedent_proto::v1;

use crate::support::assert_contains;
use crate::support::code::{self, CLEAN, FIRST_FAULT, FIRST_FIX, SECOND_FAULT};
use crate::support::fixture::Fixture;
use crate::support::github::{Comment, REPO, REVIEWER, STRANGER};

/// A reviewer's words, which are close to the scripted model's message.
const ADVICE: &str = "The error from os.Open is ignored. Wrap it.";

/// The numbers of findings that the team has decided on.
#[derive(Debug, PartialEq, Eq)]
struct Feedback {
    accepted: u32,
    dismissed: u32,
}

const NO_FEEDBACK: Feedback = Feedback { accepted: 0, dismissed: 0 };
const ONE_ACCEPTED: Feedback = Feedback { accepted: 1, dismissed: 0 };
const ONE_DISMISSED: Feedback = Feedback { accepted: 0, dismissed: 1 };

/// Starts a gateway, lets it review a pull request, and returns its one comment on a finding.
async fn reviewed() -> (Fixture, Comment) {
    let fixture = Fixture::start().await;
    fixture.review_first_fault().await;
    let [finding] = fixture.github.findings().try_into().unwrap();
    (fixture, finding)
}

async fn stats(fixture: &Fixture) -> v1::HistoryStats {
    let request = v1::GetHistoryStatsRequest { repo: REPO.to_owned(), stored_only: false };
    fixture.gateway.rpc().get_history_stats(request).await.unwrap().into_inner().repos.pop().unwrap_or_default()
}

async fn feedback(fixture: &Fixture) -> Feedback {
    let v1::HistoryStats { accepted, dismissed, .. } = stats(fixture).await;
    Feedback { accepted, dismissed }
}

/// Adds a comment, because a reaction is noticed only with the next webhook. Returns the note of its job.
async fn prompt_a_look(fixture: &Fixture) -> String {
    fixture.process(&fixture.github.comment(REVIEWER, "I have had a look.")).await.note
}

#[tokio::test]
async fn a_thumbs_up_accepts_a_finding() {
    let (fixture, finding) = reviewed().await;
    fixture.github.react(REVIEWER, &finding, "+1");
    prompt_a_look(&fixture).await;
    assert_eq!(feedback(&fixture).await, ONE_ACCEPTED);
}

#[tokio::test]
async fn a_thumbs_down_dismisses_a_finding_once() {
    let (fixture, finding) = reviewed().await;
    fixture.github.react(REVIEWER, &finding, "-1");
    assert_eq!(prompt_a_look(&fixture).await, "new: 0 commands, 1 decision, 0 comments");
    assert_eq!(feedback(&fixture).await, ONE_DISMISSED);

    fixture.process(&fixture.github.push(&code::file(FIRST_FAULT, SECOND_FAULT))).await;
    assert_eq!(prompt_a_look(&fixture).await, "new: 0 commands, 0 decisions, 0 comments");
    assert_eq!(feedback(&fixture).await, ONE_DISMISSED);
}

#[tokio::test]
async fn closing_a_pull_request_takes_in_its_reactions() {
    let (fixture, finding) = reviewed().await;
    fixture.github.react(REVIEWER, &finding, "-1");
    assert_eq!(fixture.process(&fixture.github.close()).await.kind, "discussion");
    assert_eq!(feedback(&fixture).await, ONE_DISMISSED);
}

#[tokio::test]
async fn someone_without_write_access_gives_no_feedback() {
    let (fixture, finding) = reviewed().await;
    fixture.github.react(STRANGER, &finding, "-1");
    fixture.process(&fixture.github.resolve(STRANGER, &finding)).await;
    assert_eq!(feedback(&fixture).await, NO_FEEDBACK);
}

#[tokio::test]
async fn resolving_a_thread_without_a_change_dismisses_its_finding() {
    let (fixture, finding) = reviewed().await;
    fixture.process(&fixture.github.resolve(REVIEWER, &finding)).await;
    assert_eq!(feedback(&fixture).await, ONE_DISMISSED);
}

#[tokio::test]
async fn a_thumb_outweighs_a_resolved_thread() {
    let (fixture, finding) = reviewed().await;
    fixture.github.react(REVIEWER, &finding, "+1");
    fixture.process(&fixture.github.resolve(REVIEWER, &finding)).await;
    assert_eq!(feedback(&fixture).await, ONE_ACCEPTED);
}

#[tokio::test]
async fn pushing_the_suggested_patch_accepts_its_finding() {
    let (fixture, _) = reviewed().await;
    fixture.process(&fixture.github.push(&code::file(FIRST_FIX, CLEAN))).await;
    assert_eq!(feedback(&fixture).await, ONE_ACCEPTED);
}

#[tokio::test]
async fn an_objection_counts_against_its_finding_and_is_never_cited_for_it() {
    let (fixture, finding) = reviewed().await;
    fixture.process(&fixture.github.reply(REVIEWER, &finding, "The error from os.Open is ignored on purpose.")).await;
    assert_eq!(feedback(&fixture).await, ONE_DISMISSED);
    assert_eq!(stats(&fixture).await.comments, 0);
}

#[tokio::test]
async fn a_reply_that_agrees_becomes_history_but_the_bots_own_comments_do_not() {
    let (fixture, finding) = reviewed().await;
    let job = fixture.process(&fixture.github.reply(REVIEWER, &finding, ADVICE)).await;
    assert_eq!(job.note, "new: 0 commands, 0 decisions, 0 comments, 1 question");
    assert_eq!(stats(&fixture).await.comments, 1);
    assert_eq!(stats(&fixture).await.indexed, 1);

    let request = v1::SearchHistoryRequest { repo: REPO.to_owned(), text: ADVICE.to_owned(), ..Default::default() };
    let found = fixture.gateway.rpc().search_history(request).await.unwrap().into_inner();
    let [precedent] = found.precedents.try_into().unwrap();
    assert_eq!(precedent.comment, ADVICE);
    assert_contains(&precedent.code, FIRST_FAULT.trim());
}

#[tokio::test]
async fn a_later_pull_request_cites_the_reply() {
    let (fixture, finding) = reviewed().await;
    fixture.process(&fixture.github.reply(REVIEWER, &finding, ADVICE)).await;
    let reply = fixture.github.comments().into_iter().find(|comment| comment.body == ADVICE).unwrap();
    let link_to_reply = format!("{}#discussion_r{}", fixture.github.link(), reply.id);

    fixture.review_first_fault().await;
    let [citing] = fixture.github.findings().try_into().unwrap();
    assert_contains(&citing.body, &link_to_reply);
    assert_contains(&citing.body, "Wrap it.");
}

#[tokio::test]
async fn a_strangers_reply_teaches_nothing() {
    let (fixture, finding) = reviewed().await;
    fixture.process(&fixture.github.reply(STRANGER, &finding, ADVICE)).await;
    assert_eq!(stats(&fixture).await.comments, 0);

    fixture.process(&fixture.github.reply(REVIEWER, &finding, "Close the file after reading it.")).await;
    fixture.process(&fixture.github.reply(STRANGER, &finding, "Done.")).await;
    let v1::HistoryStats { comments, threads, acted_on, .. } = stats(&fixture).await;
    assert_eq!((comments, threads, acted_on), (1, 1, 0));
}
