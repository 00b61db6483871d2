//! Follows a review's stream of events, and shows them on standard error.

use futures::StreamExt;
use precedent_domain::{Finding, Review};
use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::stream_review_response::Event;
use precedent_proto::v1::{Effort, Progress, ReviewRequest};
use precedent_review::report;
use precedent_snapshot::SnapshotReader;
use precedent_text::{abbreviate, count, inline, one_line, printable};
use precedent_wire::decode;

use super::progress::ReviewProgress;
use crate::client::GatewayClient;
use crate::exit::Failure;
use crate::{output, review_call};

const OLD_GATEWAY: &str = "`standard` needs a newer gateway, which can read the repository.";
const MAX_READING_CHARS: usize = 120;

/// Sends the request, shows progress and provisional findings as they come, and returns the result.
pub(super) async fn run(
    gateway: &GatewayClient,
    request: ReviewRequest,
    snapshot: Option<SnapshotReader>,
    progress: &mut ReviewProgress,
) -> Result<Review, Failure> {
    progress.repo.clone_from(&request.repo);
    progress.head.clone_from(&request.head);
    // Without a model, the result follows the findings at once, and would only repeat them.
    let announces_findings = !request.no_model;
    let wants_quick = request.no_model || request.effort() == Effort::Quick;

    let mut events = review_call::start(gateway, request, snapshot).await?;
    let mut bar = None;
    while let Some(message) = events.next().await {
        match message.map_err(|status| gateway.to_failure(&status))?.event {
            Some(Event::Progress(update)) => {
                if update.hunks_total > 0 {
                    show(bar.get_or_insert_with(|| start_bar(update.hunks_total)), &update);
                }
                progress.id = update.review_id;
            }
            Some(Event::Finding(finding)) => {
                let finding = decode::finding(finding);
                if announces_findings {
                    announce(&finding);
                }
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
    Err(Failure::failed(review_call::NO_RESULT))
}

/// Moves the bar on. Where none can be drawn, what the model reads gets a line of its own.
fn show(bar: &ProgressBar, update: &Progress) {
    bar.set_position(update.hunks_done.into());
    if update.reading.is_empty() {
        return;
    }
    let reading = format!("Reading {}", inline(&abbreviate(&update.reading, MAX_READING_CHARS)));
    if bar.is_hidden() { output::print_message(&reading) } else { bar.set_message(reading) }
}

/// Starts the progress bar. Where none can be drawn, as in a CI log, one line gives the size of the review instead.
fn start_bar(hunks: u32) -> ProgressBar {
    let bar =
        terminal::progress_bar(hunks.into(), "{spinner} Reviewing [{bar:25}] {pos}/{len} hunks, {elapsed} {wide_msg}");
    if bar.is_hidden() {
        output::print_message(&format!("Reviewing {}", count(hunks as usize, "hunk")));
    }
    bar
}

fn announce(finding: &Finding) {
    let message = printable(&abbreviate(&one_line(&finding.message), 60));
    output::print_message(&format!("Found {} {message}", report::headline(finding)));
}
