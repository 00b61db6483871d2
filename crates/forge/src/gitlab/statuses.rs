//! Sets the commit status on GitLab, where it is a job in the head's pipeline.

use async_trait::async_trait;
use reqwest::Method;
use serde_json::json;

use super::client::GitLab;
use crate::changes::PullRequest;
use crate::error::Error;
use crate::statuses::{NewStatus, STATUS_NAME, StatusState, Statuses};

#[async_trait]
impl Statuses for GitLab {
    async fn set_status(&self, pull: &PullRequest, status: NewStatus) -> Result<(), Error> {
        let NewStatus { state, description, target_url } = status;
        let state = match state {
            StatusState::Pending => "pending",
            StatusState::Success => "success",
            StatusState::Failure | StatusState::Error => "failed",
        };
        let mut body =
            json!({"name": STATUS_NAME, "state": state, "description": description, "target_url": target_url});
        // Without either, GitLab may start a pipeline that the merge request does not show.
        match (pull.details.pipeline_id, &pull.details.source_branch) {
            (Some(id), _) => body["pipeline_id"] = id.into(),
            (None, Some(branch)) => body["ref"] = branch.as_str().into(),
            (None, None) => body["ref"] = format!("refs/merge-requests/{}/head", pull.number).into(),
        }
        match self.api.send(Method::POST, &["statuses", &pull.head], Some(body)).await {
            // The status is pending already.
            Err(Error::Refused(400, cause)) if cause.contains("Cannot transition") => Ok(()),
            answer => answer.map(drop),
        }
    }
}
