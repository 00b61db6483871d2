//! `precedent review`, which reviews a change or shows a stored review.

mod lint_results;
mod request;
mod stream;

use precedent_domain::{Review, Status};
use precedent_proto::v1::GetReviewRequest;
use precedent_review::report;
use precedent_settings::Settings;
use precedent_wire::decode;

use crate::args::{self, ReportFormat};
use crate::client::{GatewayClient, Rpc};
use crate::exit::{Exit, Failure};
use crate::review_call::ReviewProgress;
use crate::{output, proving};

pub(crate) async fn run(args: args::Review, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = GatewayClient::new(settings)?;
    let mut progress = ReviewProgress::default();
    let outcome = gateway.within_deadline(obtain_review(&gateway, &args, settings, &mut progress)).await;
    let base_files = std::mem::take(&mut progress.base_files);
    let mut review = progress.into_review(outcome)?;
    if let Some(command) = &args.prove {
        proving::prove(&gateway, command, &args, base_files, &mut review).await;
    }
    // Whoever names a repository expects its history, and may have mistyped the name.
    if args.repo.is_some() && lacks_history(&review, settings) {
        review.notes.push(format!("No history has been imported for {}.", review.repo));
    }
    print_review(&review, &args)?;
    Ok(exit_status(&review, &args))
}

/// Fetches the stored review that `--id` names, or else has a new one made.
async fn obtain_review(
    gateway: &GatewayClient,
    args: &args::Review,
    settings: &Settings,
    progress: &mut ReviewProgress,
) -> Result<Review, Failure> {
    if let Some(id) = &args.id {
        let stored = gateway.call(Rpc::get_review, GetReviewRequest { id: id.trim().to_owned() }).await?;
        return Ok(decode::review(stored.review.unwrap_or_default()));
    }
    let (request, snapshot) = request::build(args, settings, progress).await?;
    progress.base_files.clone_from(&request.base_files);
    stream::run(gateway, request, snapshot, progress).await
}

/// Returns whether a complete review by a model would have used history, and found none.
fn lacks_history(review: &Review, settings: &Settings) -> bool {
    let would_use_history = review.usage.contains_key("generation") && settings.context.precedents;
    let has_used_history = review.context.iter().any(|kind| kind == "history");
    review.status == Status::Complete && would_use_history && !has_used_history
}

fn print_review(review: &Review, args: &args::Review) -> Result<(), Failure> {
    // The other formats have no place for an explanation.
    if args.explain && !matches!(args.format, ReportFormat::Text | ReportFormat::Json) {
        output::print_message(&report::explanation(review));
    }
    match args.format {
        ReportFormat::Text => output::print_styled(&(report::explanation(review) + &report::text(review))),
        ReportFormat::Json => output::print_raw(report::json(review)),
        ReportFormat::Markdown => output::print_raw(report::markdown(review)),
        ReportFormat::Sarif => output::print_raw(report::sarif(review)),
        ReportFormat::Codequality => output::print_raw(report::codequality(review)),
        ReportFormat::Rdjson => output::print_raw(report::rdjson(review)),
        ReportFormat::Github => output::print_raw(report::github(review)),
    }
}

fn exit_status(review: &Review, args: &args::Review) -> Exit {
    let reaches_threshold = args
        .fail_on
        .is_some_and(|threshold| review.findings.iter().any(|finding| finding.severity >= threshold.into()));
    match review.status {
        Status::Partial | Status::Failed => Exit::Incomplete,
        Status::Complete if reaches_threshold => Exit::Negative,
        Status::Complete => Exit::Complete,
    }
}
