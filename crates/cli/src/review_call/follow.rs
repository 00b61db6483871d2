//! Follows a review's stream of events to its result.

use futures::StreamExt;
use precedent_domain::{Finding, Review};
use precedent_proto::v1::stream_review_response::Event;
use precedent_proto::v1::{Effort, Progress, ReviewRequest};
use precedent_snapshot::SnapshotReader;
use precedent_wire::decode;

use super::{NO_RESULT, ReviewProgress, start};
use crate::client::GatewayClient;
use crate::exit::Failure;

const OLD_GATEWAY: &str = "`standard` needs a newer gateway, which can read the repository.";

/// Something that a review says before its result.
pub(crate) enum Update<'a> {
    Progress(&'a Progress),
    /// A provisional finding.
    Finding(&'a Finding),
}

/// Sends the request, passes on each update as it comes, and returns the result.
pub(crate) async fn follow(
    gateway: &GatewayClient,
    request: ReviewRequest,
    snapshot: Option<SnapshotReader>,
    progress: &mut ReviewProgress,
    mut on_update: impl FnMut(Update<'_>),
) -> Result<Review, Failure> {
    progress.repo.clone_from(&request.repo);
    progress.head.clone_from(&request.head);
    let wants_quick = request.no_model || request.effort() == Effort::Quick;

    let mut events = start(gateway, request, snapshot).await?;
    while let Some(message) = events.next().await {
        match message.map_err(|status| gateway.to_failure(&status))?.event {
            Some(Event::Progress(update)) => {
                on_update(Update::Progress(&update));
                progress.id = update.review_id;
            }
            Some(Event::Finding(finding)) => {
                let finding = decode::finding(finding);
                on_update(Update::Finding(&finding));
                progress.findings.push(finding);
            }
            Some(Event::Review(mut review)) => {
                if review.effort() == Effort::Unspecified && !wants_quick {
                    OLD_GATEWAY.clone_into(&mut review.effort_advice);
                }
                return Ok(decode::review(review));
            }
            None => {}
        }
    }
    Err(Failure::failed(NO_RESULT))
}
