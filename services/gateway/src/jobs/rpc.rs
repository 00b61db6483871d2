//! The gateway's calls about jobs. A job about no repository is for those whose token covers all.

use std::time::SystemTime;

use precedent_proto::{check_range, v1};
use tonic::Status;

use crate::Gateway;
use crate::access::Caller;

const LISTED: (usize, usize) = (50, 1000);

pub(crate) async fn list(
    gateway: &Gateway,
    caller: &Caller,
    request: v1::ListJobsRequest,
) -> Result<v1::ListJobsResponse, Status> {
    check_range("limit", request.limit as usize, 0..=LISTED.1)?;
    let only = (!request.repo.is_empty()).then(|| caller.repo(&request.repo)).transpose()?;
    let is_shown = |repo: &str| only.as_ref().map_or_else(|| caller.covers(repo), |only| only.as_str() == repo);
    let limit = if request.limit == 0 { LISTED.0 } else { request.limit as usize };
    Ok(v1::ListJobsResponse { jobs: gateway.store.jobs(request.state(), limit, is_shown).await? })
}

pub(crate) async fn retry(
    gateway: &Gateway,
    caller: &Caller,
    request: v1::RetryJobRequest,
) -> Result<v1::RetryJobResponse, Status> {
    let job = gateway.store.job(request.id.trim()).await?.filter(|job| caller.covers(&job.repo));
    let job = job.ok_or_else(|| Status::not_found("no job has this id; jobs expire after `jobs.keep`"))?;
    caller.start_review()?;
    if !gateway.store.revive_job(&job.id, SystemTime::now()).await? {
        return Err(Status::failed_precondition("only a job that has failed can be tried again"));
    }
    let job = gateway.store.job(&job.id).await?;
    gateway.queue.bell.send_replace(());
    Ok(v1::RetryJobResponse { job })
}
