//! The handlers of `ListJobs` and `RetryJob`. Only a token for all repositories sees a job that is about none.

use precedent_domain::{Error, ErrorKind, check_range};
use precedent_proto::v1;
use precedent_store::{Job, JobState};

use super::stack::Call;

const DEFAULT_LISTED_JOBS: usize = 50;
const MAX_LISTED_JOBS: usize = 1000;

pub(super) async fn list(call: Call, request: v1::ListJobsRequest) -> Result<v1::ListJobsResponse, Error> {
    check_range("limit", request.limit as usize, 0..=MAX_LISTED_JOBS)?;
    let limit = if request.limit == 0 { DEFAULT_LISTED_JOBS } else { request.limit as usize };
    let is_visible = |repo: &str| match &call.context.repo {
        Some(only) => only.as_str() == repo,
        None => call.caller.covers(repo),
    };
    let listing = call.components.store.jobs(decode_state(request.state()), limit, is_visible);
    let jobs = call.deadline().run(listing).await??;
    Ok(v1::ListJobsResponse { jobs: jobs.into_iter().map(encode_job).collect() })
}

pub(super) async fn retry(call: Call, request: v1::RetryJobRequest) -> Result<v1::RetryJobResponse, Error> {
    let store = &call.components.store;
    let retrying = async {
        let Some(job) = store.job(request.id.trim()).await?.filter(|job| call.caller.covers(&job.repo)) else {
            return Err(Error::new(ErrorKind::NotFound, "no job has this id; jobs expire after `jobs.keep`"));
        };
        if !call.components.automation.retry_job(&job.id).await? {
            return Err(Error::new(ErrorKind::FailedPrecondition, "only a job that has failed can be tried again"));
        }
        Ok(v1::RetryJobResponse { job: store.job(&job.id).await?.map(encode_job) })
    };
    call.deadline().run(retrying).await?
}

fn decode_state(state: v1::JobState) -> Option<JobState> {
    match state {
        v1::JobState::Unspecified => None,
        v1::JobState::Waiting => Some(JobState::Waiting),
        v1::JobState::Running => Some(JobState::Running),
        v1::JobState::Done => Some(JobState::Done),
        v1::JobState::Failed => Some(JobState::Failed),
    }
}

fn encode_job(job: Job) -> v1::Job {
    let Job { id, kind, repo, pull_request, state, attempts, note, created_at, updated_at } = job;
    let state = match state {
        None => v1::JobState::Unspecified,
        Some(JobState::Waiting) => v1::JobState::Waiting,
        Some(JobState::Running) => v1::JobState::Running,
        Some(JobState::Done) => v1::JobState::Done,
        Some(JobState::Failed) => v1::JobState::Failed,
    };
    v1::Job { id, kind, repo, pull_request, state: state.into(), attempts, note, created_at, updated_at }
}
