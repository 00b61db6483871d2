//! `precedent review`.

use precedent_platform::settings::Settings;
use precedent_platform::terminal;
use precedent_proto::v1::stream_review_response::Event;
use precedent_proto::v1::{GetReviewRequest, ReviewRequest, StreamReviewRequest};
use precedent_review::{Finding, Problem, Review, Stage, Status, report};
use precedent_text::{abbreviate, count, one_line, printable};
use precedent_wire::decode;

use crate::args::ReportFormat;
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::git::Checkout;
use crate::{args, input, output};

const BAR: &str = "{spinner} Reviewing [{bar:25}] {pos}/{len} hunks, {elapsed}";

/// What is known of a review before its result comes.
#[derive(Default)]
struct Provisional {
    id: String,
    repo: String,
    head: String,
    findings: Vec<Finding>,
    notes: Vec<String>,
    /// What the language servers took, before the gateway's clock started.
    semantic_ms: Option<u32>,
}

pub(crate) async fn run(args: args::Review, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = Gateway::new(settings)?;
    let mut so_far = Provisional::default();
    let work = async {
        if let Some(id) = &args.id {
            let stored =
                gateway.call(GetReviewRequest { id: id.trim().to_owned() }, async |to, it| to.get_review(it).await);
            return Ok(decode::review(stored.await?.review.unwrap_or_default()));
        }
        let request = request(&args, settings, &mut so_far).await?;
        (so_far.repo, so_far.head) = (request.repo.clone(), request.head.clone());
        stream(&gateway, request, &mut so_far).await
    };
    let mut review = match gateway.in_time(work).await {
        Ok(review) => review,
        Err(Failure { exit: Exit::Incomplete, message }) => {
            let lost = Review::lost(Problem::new(Stage::Gateway, message), so_far.findings);
            Review { id: so_far.id, repo: so_far.repo, head: so_far.head, ..lost }
        }
        Err(failure) => return Err(failure),
    };
    review.notes.extend(so_far.notes);
    if let Some(spent) = so_far.semantic_ms {
        review.timings.insert("semantic_ms".to_owned(), spent);
        review.timings.entry("total_ms".to_owned()).and_modify(|total| *total += spent);
    }
    // Whoever names a repository expects its history, and may have mistyped the name.
    let lacks_history = review.usage.contains_key("generation")
        && settings.context.precedents
        && !review.context.iter().any(|kind| kind == "history");
    if args.repo.is_some() && lacks_history && review.status == Status::Complete {
        review.notes.push(format!("No history has been imported for {}.", review.repo));
    }
    if args.explain && !matches!(args.format, ReportFormat::Text | ReportFormat::Json) {
        output::tell(&report::explanation(&review));
    }
    match args.format {
        ReportFormat::Text => output::styled(&(report::explanation(&review) + &report::text(&review))),
        ReportFormat::Json => output::plain(&report::json(&review)),
        ReportFormat::Markdown => output::plain(&report::markdown(&review)),
        ReportFormat::Sarif => output::plain(&report::sarif(&review)),
        ReportFormat::Codequality => output::plain(&report::codequality(&review)),
        ReportFormat::Rdjson => output::plain(&report::rdjson(&review)),
        ReportFormat::Github => output::plain(&report::github(&review)),
    }?;

    let fails = |threshold: args::Severity| review.findings.iter().any(|finding| finding.severity >= threshold.into());
    Ok(match review.status {
        Status::Partial | Status::Failed => Exit::Incomplete,
        Status::Complete if args.fail_on.is_some_and(fails) => Exit::Negative,
        Status::Complete => Exit::Complete,
    })
}

async fn request(
    args: &args::Review,
    settings: &Settings,
    Provisional { notes, semantic_ms, .. }: &mut Provisional,
) -> Result<ReviewRequest, Failure> {
    let with_options =
        |it| ReviewRequest { no_model: args.no_model, explain: args.explain, no_cache: args.no_cache, ..it };
    match args.pr.as_deref().map(str::trim) {
        Some("") => return Err(Failure::usage("--pr needs a pull request's address")),
        Some(url) => {
            return Ok(with_options(ReviewRequest {
                pull_request: url.to_owned(),
                post: args.post,
                ..Default::default()
            }));
        }
        None => {}
    }
    let checkout = Checkout::at(".".as_ref()).await;
    let (mut request, checkout) = match &args.diff {
        Some(path) => {
            let diff = input::read(path, precedent_diff::MAX_BYTES).await?;
            let diff = diff.ok_or_else(|| Failure::usage(precedent_diff::Error::TooLarge))?;
            let base_files = match checkout.as_ref().ok().and_then(|it| Some((it, precedent_diff::parse(&diff).ok()?)))
            {
                Some((checkout, change)) => {
                    checkout.default_base_files(change.files.iter().map(|it| it.path.as_str())).await?
                }
                // The gateway says what is wrong with a diff.
                None => Vec::new(),
            };
            (ReviewRequest { diff: Some(diff), base_files, ..ReviewRequest::default() }, checkout.ok())
        }
        None => {
            let checkout =
                checkout.map_err(|it| Failure::usage(format!("{}; or review a file with --diff", it.message)))?;
            (checkout.change(args.base.as_deref(), args.head.as_deref(), notes).await?, Some(checkout))
        }
    };
    match &checkout {
        _ if !settings.context.semantic || args.no_model => {}
        Some(checkout) => {
            let started = std::time::Instant::now();
            checkout.add_semantic_context(&mut request, settings, notes).await;
            *semantic_ms = Some(precedent_proto::milliseconds(started.elapsed()));
        }
        None => notes.push("There is no semantic context outside a checkout.".to_owned()),
    }
    let repo = match (&args.repo, checkout) {
        (Some(repo), _) => repo.to_string(),
        (None, Some(checkout)) => checkout.repo().await?.to_string(),
        (None, None) => String::new(),
    };
    Ok(with_options(ReviewRequest { repo, ..request }))
}

/// Shows progress and provisional findings as they come, and gives the result.
async fn stream(gateway: &Gateway, request: ReviewRequest, so_far: &mut Provisional) -> Result<Review, Failure> {
    let is_instant = request.no_model;
    let request = gateway.request(StreamReviewRequest { request: Some(request) });
    let mut events = gateway.client().stream_review(request).await.map_err(|it| gateway.failure(&it))?.into_inner();
    let mut bar = None;
    while let Some(message) = events.message().await.map_err(|it| gateway.failure(&it))? {
        match message.event {
            Some(Event::Progress(progress)) => {
                so_far.id = progress.review_id;
                if progress.hunks_total > 0 {
                    bar.get_or_insert_with(|| start_bar(progress.hunks_total)).set_position(progress.hunks_done.into());
                }
            }
            Some(Event::Finding(finding)) => {
                let finding = decode::finding(finding);
                let gist = printable(&abbreviate(&one_line(&finding.message), 60));
                // A rule's findings come at once, and without a model so does the result.
                if !is_instant {
                    output::tell(&format!("Found {} {gist}", report::headline(&finding)));
                }
                so_far.findings.push(finding);
            }
            Some(Event::Review(review)) => return Ok(decode::review(review)),
            None => {}
        }
    }
    Err(Failure::failed("the gateway ended the review without a result"))
}

fn start_bar(hunks: u32) -> terminal::ProgressBar {
    let bar = terminal::progress_bar(hunks.into(), BAR);
    if bar.is_hidden() {
        output::tell(&format!("Reviewing {}", count(hunks as usize, "hunk")));
    }
    bar
}
