//! Builds a review's request from a pull request's address, a diff file, or the checkout.

use std::path::Path;
use std::time::Instant;

use precedent_git::Repository;
use precedent_proto::v1::ReviewRequest;
use precedent_settings::Settings;

use super::progress::ReviewProgress;
use crate::exit::Failure;
use crate::{args, checkout, input};

pub(super) async fn build(
    args: &args::Review,
    settings: &Settings,
    progress: &mut ReviewProgress,
) -> Result<ReviewRequest, Failure> {
    let request = match args.pr.as_deref().map(str::trim) {
        Some("") => return Err(Failure::usage("--pr needs a pull request's address")),
        Some(url) => ReviewRequest { pull_request: url.to_owned(), post: args.post, ..ReviewRequest::default() },
        None => for_local_change(args, settings, progress).await?,
    };
    Ok(ReviewRequest { no_model: args.no_model, explain: args.explain, no_cache: args.no_cache, ..request })
}

async fn for_local_change(
    args: &args::Review,
    settings: &Settings,
    progress: &mut ReviewProgress,
) -> Result<ReviewRequest, Failure> {
    let opened = Repository::open(Path::new(".")).await;
    let checkout = opened.as_ref().ok();
    let mut request = match (&args.diff, &opened) {
        (Some(path), _) => for_diff_file(path, &opened, &mut progress.notes).await?,
        (None, Ok(checkout)) => {
            checkout::review_request(checkout, args.base.as_deref(), args.head.as_deref(), &mut progress.notes).await?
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
    Ok(request)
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
