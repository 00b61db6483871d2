//! The queue of jobs: its bound, retries, leases and restarts, and the RPCs that list and retry jobs.

use std::time::Duration;

use precedent_proto::v1::{Job, JobState, ListJobsRequest, RetryJobRequest};
use reqwest::StatusCode;
use tonic::{Code, Status};

use crate::support::code::{self, CLEAN, FIRST_FAULT, FIRST_LINE};
use crate::support::fixture::Fixture;
use crate::support::github::{Outage, REPO, REVIEWER};
use crate::support::services::Generator;
use crate::support::{assert_contains, wait};

const SHORT_RETRY_DELAY: (&str, &str) = ("jobs.retry_delay", "50ms");
const SHORT_LEASE: (&str, &str) = ("jobs.lease", "3s");
const LONGER_THAN_THE_LEASE: Duration = Duration::from_secs(4);

/// Opens a pull request with one fault, and returns its job once that has finished, in whichever state.
async fn try_review(fixture: &Fixture) -> Job {
    let id = fixture.enqueue(&fixture.github.open(&code::file(FIRST_FAULT, CLEAN))).await;
    fixture.finished_job(&id).await
}

async fn retry(fixture: &Fixture, id: &str) -> Result<Job, Status> {
    let response = fixture.gateway.rpc().retry_job(RetryJobRequest { id: id.to_owned() }).await?;
    Ok(response.into_inner().job.unwrap())
}

#[tokio::test]
async fn a_full_queue_refuses_webhooks_until_it_has_room() {
    let fixture = Fixture::with_settings(&[("jobs.max_waiting", "3")]).await;
    fixture.start_paused_review().await;

    // Each job waits behind the paused one. The gateway counts them only now and then, so the bound is not exact.
    let overfill = async || {
        let webhook = fixture.github.pull_event("reopened");
        let (status, answer) = fixture.deliver(&webhook).await;
        (status != StatusCode::ACCEPTED).then_some((webhook, status, answer))
    };
    let (refused, status, answer) = wait::until_some("a refusal", overfill).await;
    assert_eq!(status, StatusCode::SERVICE_UNAVAILABLE);
    assert_eq!(answer["outcome"], "unavailable");
    assert_contains(answer["cause"].as_str().unwrap(), "`jobs.max_waiting`");

    fixture.services.set_generator(Generator::Answering);
    let redeliver = async || Some(fixture.deliver(&refused).await).filter(|(status, _)| status.is_success());
    let (_, answer) = wait::until_some("room in the queue", redeliver).await;
    assert_eq!(answer["outcome"], "queued");
}

#[tokio::test]
async fn jobs_on_one_pull_request_run_in_turn_but_a_discussion_does_not_wait() {
    let fixture = Fixture::start().await;
    let running = fixture.start_paused_review().await;
    let waiting = fixture.enqueue(&fixture.github.pull_event("reopened")).await;
    let discussion = fixture.enqueue(&fixture.github.comment(REVIEWER, "I will have a look.")).await;

    let state_of = async |id: &str| fixture.jobs().await.into_iter().find(|job| job.id == id).unwrap().state();
    wait::until_some("the discussion", async || (state_of(&discussion).await == JobState::Done).then_some(())).await;
    assert_eq!(state_of(&running).await, JobState::Running);
    assert_eq!(state_of(&waiting).await, JobState::Waiting);
}

#[tokio::test]
async fn jobs_are_listed_newest_first_and_can_be_filtered() {
    let fixture = Fixture::start().await;
    fixture.github.fail("GET pulls/1", Outage::Status(StatusCode::NOT_FOUND), 1);
    let failed = try_review(&fixture).await;
    let done = try_review(&fixture).await;

    let all = ListJobsRequest::default;
    let both = [done.clone(), failed.clone()];
    assert_eq!(fixture.list_jobs(all()).await, both);
    assert_eq!(fixture.list_jobs(ListJobsRequest { repo: REPO.to_owned(), ..all() }).await, both);
    assert_eq!(fixture.list_jobs(ListJobsRequest { repo: "example.com/a/b".to_owned(), ..all() }).await, []);
    assert_eq!(fixture.list_jobs(ListJobsRequest { state: JobState::Failed.into(), ..all() }).await, [failed]);
    assert_eq!(fixture.list_jobs(ListJobsRequest { limit: 1, ..all() }).await, [done]);

    let too_many = fixture.gateway.rpc().list_jobs(ListJobsRequest { limit: 1001, ..all() }).await;
    assert_eq!(too_many.unwrap_err().code(), Code::InvalidArgument);
}

#[tokio::test]
async fn a_job_that_meets_an_outage_of_the_forge_is_tried_again() {
    let fixture = Fixture::with_settings(&[SHORT_RETRY_DELAY]).await;
    fixture.github.fail("GET pulls/1", Outage::Garbled, 1);

    assert_eq!(fixture.review_first_fault().await.attempts, 2);
    assert_eq!(fixture.github.finding_lines(), [FIRST_LINE]);
}

#[tokio::test]
async fn a_job_that_the_forge_refuses_is_not_tried_again() {
    let fixture = Fixture::with_settings(&[SHORT_RETRY_DELAY]).await;
    fixture.github.fail("GET pulls/1", Outage::Status(StatusCode::UNAUTHORIZED), 1);

    let job = try_review(&fixture).await;
    assert_eq!(job.state(), JobState::Failed);
    assert_eq!(job.attempts, 1);
    assert_contains(&job.note, "`github.token`");
}

#[tokio::test]
async fn a_job_fails_after_its_last_try_and_can_then_be_retried_by_a_call() {
    let fixture = Fixture::with_settings(&[SHORT_RETRY_DELAY, ("jobs.attempts", "2")]).await;
    fixture.services.set_generator(Generator::Down);
    let failed = try_review(&fixture).await;
    assert_eq!(failed.state(), JobState::Failed);
    assert_eq!(failed.attempts, 2);
    assert_contains(&failed.note, "generation: ");
    assert_contains(&fixture.github.summary(), "Review failed");

    fixture.services.set_generator(Generator::Answering);
    assert_eq!(retry(&fixture, &failed.id).await.unwrap().id, failed.id);
    assert_eq!(fixture.finished_job(&failed.id).await.state(), JobState::Done);
    assert_eq!(fixture.github.finding_lines(), [FIRST_LINE]);
}

#[tokio::test]
async fn only_a_failed_job_can_be_retried() {
    let fixture = Fixture::start().await;
    let done = fixture.review_first_fault().await;
    assert_eq!(retry(&fixture, &done.id).await.unwrap_err().code(), Code::FailedPrecondition);
    assert_eq!(retry(&fixture, "no-such-job").await.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn a_job_that_outlasts_its_lease_keeps_it() {
    let fixture = Fixture::with_settings(&[SHORT_LEASE]).await;
    let id = fixture.start_paused_review().await;
    tokio::time::sleep(LONGER_THAN_THE_LEASE).await;

    fixture.services.set_generator(Generator::Answering);
    assert_eq!(fixture.finished_job(&id).await.attempts, 1);
    assert_eq!(fixture.github.finding_lines(), [FIRST_LINE]);
}

#[tokio::test]
async fn a_gateway_that_is_stopped_hands_its_job_back_without_using_up_a_try() {
    let mut fixture = Fixture::start().await;
    let id = fixture.start_paused_review().await;
    fixture.gateway.stop().await;

    fixture.services.set_generator(Generator::Answering);
    fixture.restart().await;
    let job = fixture.finished_job(&id).await;
    assert_eq!(job.state(), JobState::Done);
    assert_eq!(job.attempts, 1);
    assert_eq!(fixture.github.finding_lines(), [FIRST_LINE]);
    assert_contains(&fixture.github.summary(), "Review complete");
}

#[tokio::test]
async fn the_job_of_a_gateway_that_was_killed_runs_again_when_its_lease_ends() {
    let mut fixture = Fixture::with_settings(&[SHORT_LEASE]).await;
    let id = fixture.start_paused_review().await;
    fixture.gateway.kill().await;

    fixture.services.set_generator(Generator::Answering);
    fixture.restart().await;
    let job = fixture.finished_job(&id).await;
    assert_eq!(job.state(), JobState::Done);
    assert_eq!(job.attempts, 2);
    assert_eq!(fixture.github.finding_lines(), [FIRST_LINE]);
    assert_contains(&fixture.github.summary(), "Review complete");
}

#[tokio::test]
async fn a_summary_in_progress_is_ended_if_its_pull_request_is_closed_before_the_next_try() {
    let mut fixture = Fixture::with_settings(&[SHORT_LEASE]).await;
    let id = fixture.start_paused_review().await;
    wait::until("the summary", || fixture.github.try_summary().is_some()).await;
    fixture.gateway.kill().await;

    fixture.github.close();
    fixture.restart().await;
    assert_eq!(fixture.finished_job(&id).await.note, "skipped: it is closed");
    assert_contains(&fixture.github.summary(), "it is closed");
}
