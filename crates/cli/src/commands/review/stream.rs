//! Follows a review's stream of events, and shows them on standard error.

use precedent_domain::{Finding, Review};
use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::stream_review_response::Event;
use precedent_proto::v1::{ReviewRequest, StreamReviewRequest};
use precedent_review::report;
use precedent_text::{abbreviate, count, one_line, printable};
use precedent_wire::decode;

use super::progress::ReviewProgress;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::output;

/// Sends the request, shows progress and provisional findings as they come, and returns the result.
pub(super) async fn run(
    gateway: &GatewayClient,
    request: ReviewRequest,
    progress: &mut ReviewProgress,
) -> Result<Review, Failure> {
    progress.repo.clone_from(&request.repo);
    progress.head.clone_from(&request.head);
    // Without a model, the result follows the findings at once, and would only repeat them.
    let announces_findings = !request.no_model;

    let mut events = gateway.call(Rpc::stream_review, StreamReviewRequest { request: Some(request) }).await?;
    let mut bar = None;
    while let Some(message) = events.message().await.map_err(|status| gateway.to_failure(&status))? {
        match message.event {
            Some(Event::Progress(update)) => {
                progress.id = update.review_id;
                if update.hunks_total > 0 {
                    let bar = bar.get_or_insert_with(|| start_bar(update.hunks_total));
                    bar.set_position(update.hunks_done.into());
                }
            }
            Some(Event::Finding(finding)) => {
                let finding = decode::finding(finding);
                if announces_findings {
                    announce(&finding);
                }
                progress.findings.push(finding);
            }
            Some(Event::Review(review)) => return Ok(decode::review(review)),
            None => {}
        }
    }
    Err(Failure::failed("the gateway ended the review without a result"))
}

/// Starts the progress bar. Where none can be drawn, as in a CI log, one line gives the size of the review instead.
fn start_bar(hunks: u32) -> ProgressBar {
    let bar = terminal::progress_bar(hunks.into(), "{spinner} Reviewing [{bar:25}] {pos}/{len} hunks, {elapsed}");
    if bar.is_hidden() {
        output::print_message(&format!("Reviewing {}", count(hunks as usize, "hunk")));
    }
    bar
}

fn announce(finding: &Finding) {
    let message = printable(&abbreviate(&one_line(&finding.message), 60));
    output::print_message(&format!("Found {} {message}", report::headline(finding)));
}
