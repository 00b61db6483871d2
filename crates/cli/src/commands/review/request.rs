//! Builds a review's request from a pull request's address, a diff file, or the checkout.

use std::path::Path;
use std::time::Instant;

use precedent_domain::MAX_DESCRIPTION_BYTES;
use precedent_git::Repository;
use precedent_proto::v1::{Effort, ReviewRequest};
use precedent_settings::Settings;
use precedent_snapshot::SnapshotReader;
use precedent_text::{Decoded, decode_text};

use super::progress::ReviewProgress;
use crate::exit::Failure;
use crate::{args, checkout, input};

/// Returns the request and, if the review may read the checkout, the snapshot that serves it.
pub(super) async fn build(
    args: &args::Review,
    settings: &Settings,
    progress: &mut ReviewProgress,
) -> Result<(ReviewRequest, Option<SnapshotReader>), Failure> {
    let description = description(args).await?;
    let (request, snapshot) = match args.pr.as_deref().map(str::trim) {
        Some("") => return Err(Failure::usage("--pr needs a pull request's address")),
        Some(url) => {
            (ReviewRequest { pull_request: url.to_owned(), post: args.post, ..ReviewRequest::default() }, None)
        }
        None => for_local_change(args, settings, progress).await?,
    };
    let request = ReviewRequest {
        effort: effort(args, settings).into(),
        title: args.title.clone().unwrap_or_default(),
        description,
        no_model: args.no_model,
        explain: args.explain,
        no_cache: args.no_cache,
        ..request
    };
    Ok((request, snapshot))
}

/// Returns the flag's effort, or else the client's own setting. Without either, the gateway's setting holds.
fn effort(args: &args::Review, settings: &Settings) -> Effort {
    match (args.effort, settings.review.effort) {
        (Some(args::Effort::Auto), _) => Effort::Auto,
        (Some(args::Effort::Quick), _) | (None, precedent_settings::Effort::Quick) => Effort::Quick,
        (Some(args::Effort::Standard), _) | (None, precedent_settings::Effort::Standard) => Effort::Standard,
        (Some(args::Effort::Deep), _) | (None, precedent_settings::Effort::Deep) => Effort::Deep,
        (None, precedent_settings::Effort::Auto) => Effort::Unspecified,
    }
}

async fn description(args: &args::Review) -> Result<String, Failure> {
    let Some(path) = &args.description else { return Ok(String::new()) };
    if path == input::STDIN && args.diff == args.description {
        return Err(Failure::usage("--diff and --description cannot both be standard input"));
    }
    let Some(bytes) = input::read(path, MAX_DESCRIPTION_BYTES).await? else {
        return Err(Failure::usage(format!(
            "{} is over the limit of 1 MiB for a description",
            input::display_name(path)
        )));
    };
    let Decoded { text, had_invalid_bytes } = decode_text(&bytes);
    if had_invalid_bytes {
        input::note_invalid_bytes(path);
    }
    Ok(text)
}

async fn for_local_change(
    args: &args::Review,
    settings: &Settings,
    progress: &mut ReviewProgress,
) -> Result<(ReviewRequest, Option<SnapshotReader>), Failure> {
    let opened = Repository::open(Path::new(".")).await;
    let checkout = opened.as_ref().ok();
    let mut snapshot = None;
    let mut request = match (&args.diff, &opened) {
        (Some(path), _) => for_diff_file(path, &opened, &mut progress.notes).await?,
        (None, Ok(checkout)) => {
            let notes = &mut progress.notes;
            let (request, head) =
                checkout::review_request(checkout, args.base.as_deref(), args.head.as_deref(), notes).await?;
            if !args.no_model && effort(args, settings) != Effort::Quick {
                snapshot = checkout::snapshot(checkout, &request, head, notes).await;
            }
            request
        }
        (None, Err(error)) => return Err(Failure::usage(format!("{error}; or review a file with --diff"))),
    };
    if settings.context.semantic && !args.no_model {
        add_semantic_context(checkout, &mut request, settings, progress).await;
    }
    request.repo = match (&args.repo, checkout) {
        (Some(repo), _) => repo.to_string(),
        (None, Some(checkout)) => checkout::repo_name(checkout).await?.to_string(),
        (None, None) => String::new(),
    };
    Ok((request, snapshot))
}

/// Reads a diff. Inside a checkout, the default branch's settings and guidance apply to it.
async fn for_diff_file(
    path: &Path,
    opened: &Result<Repository, precedent_git::Error>,
    notes: &mut Vec<String>,
) -> Result<ReviewRequest, Failure> {
    let Some(diff) = input::read(path, precedent_diff::MAX_BYTES).await? else {
        return Err(Failure::usage(precedent_diff::Error::TooLarge));
    };
    let mut base_files = Vec::new();
    match opened {
        Ok(checkout) => {
            // A diff that cannot be parsed is left for the gateway to report.
            if let Ok(change) = precedent_diff::parse(&diff) {
                let paths = change.files.iter().map(|file| file.path.as_str());
                base_files = checkout::default_branch_files(checkout, paths, notes).await?;
            }
        }
        Err(error) => notes.extend(checkout::note_on_unopened_checkout(Path::new("."), error)),
    }
    Ok(ReviewRequest { diff: Some(diff), base_files, ..ReviewRequest::default() })
}

async fn add_semantic_context(
    checkout: Option<&Repository>,
    request: &mut ReviewRequest,
    settings: &Settings,
    progress: &mut ReviewProgress,
) {
    let Some(checkout) = checkout else {
        progress.notes.push("There is no semantic context outside a checkout.".to_owned());
        return;
    };
    let started = Instant::now();
    checkout::add_semantic_context(checkout, request, settings, &mut progress.notes).await;
    progress.semantic_ms = Some(precedent_proto::milliseconds(started.elapsed()));
}
