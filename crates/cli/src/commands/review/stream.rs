//! Shows a review's progress and its provisional findings on standard error.

use precedent_domain::{Finding, Review};
use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::{Progress, ReviewRequest};
use precedent_review::report;
use precedent_snapshot::SnapshotReader;
use precedent_text::{abbreviate, count, inline, one_line, printable};

use crate::client::GatewayClient;
use crate::exit::Failure;
use crate::output;
use crate::review_call::{self, ReviewProgress, Update};

const MAX_READING_CHARS: usize = 120;

/// Sends the request, shows what comes before the result, and returns that.
pub(super) async fn run(
    gateway: &GatewayClient,
    request: ReviewRequest,
    snapshot: Option<SnapshotReader>,
    progress: &mut ReviewProgress,
) -> Result<Review, Failure> {
    // Without a model, the result follows the findings at once, and would only repeat them.
    let announces_findings = !request.no_model;
    let mut bar = None;
    let on_update = |update: Update<'_>| match update {
        Update::Progress(update) if update.hunks_total > 0 => {
            show(bar.get_or_insert_with(|| start_bar(update.hunks_total)), update);
        }
        Update::Finding(finding) if announces_findings => announce(finding),
        Update::Progress(_) | Update::Finding(_) => {}
    };
    review_call::follow(gateway, request, snapshot, progress, on_update).await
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

/// Starts the progress bar. Where none can be drawn, as in a CI log, a line gives the size of the review at once.
fn start_bar(hunks: u32) -> ProgressBar {
    let bar = terminal::progress("Reviewing", hunks.into(), "hunks");
    if bar.is_hidden() {
        output::print_message(&format!("Reviewing {}", count(hunks as usize, "hunk")));
    }
    bar
}

fn announce(finding: &Finding) {
    let message = printable(&abbreviate(&one_line(&finding.message), 60));
    output::print_message(&format!("Found {} {message}", report::headline(finding)));
}
