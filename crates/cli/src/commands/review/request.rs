//! Builds a review's request from a pull request's address, a diff file, or the checkout.

use std::path::Path;

use precedent_domain::MAX_DESCRIPTION_BYTES;
use precedent_git::Repository;
use precedent_proto::v1::ReviewRequest;
use precedent_settings::Settings;
use precedent_snapshot::SnapshotReader;

use super::lint_results;
use crate::checkout::Selection;
use crate::exit::Failure;
use crate::review_call::ReviewProgress;
use crate::{args, checkout, input, review_call};

/// Returns the request and, if the review may read the checkout, the snapshot that serves it.
pub(super) async fn build(
    args: &args::Review,
    settings: &Settings,
    progress: &mut ReviewProgress,
) -> Result<(ReviewRequest, Option<SnapshotReader>), Failure> {
    check_standard_input(args)?;
    let description = match &args.description {
        Some(path) => input::read_text(path, MAX_DESCRIPTION_BYTES, "a description").await?,
        None => String::new(),
    };
    let (request, snapshot) = match args.pr.as_deref().map(str::trim) {
        Some("") => return Err(Failure::usage("--pr needs a pull request's address")),
        Some(url) => {
            (ReviewRequest { pull_request: url.to_owned(), post: args.post, ..ReviewRequest::default() }, None)
        }
        None => for_local_change(args, settings, progress).await?,
    };
    let request = ReviewRequest {
        effort: review_call::effort(args.effort, settings).into(),
        title: args.title.clone().unwrap_or_default(),
        description,
        lint_results: lint_results::read(&args.lint_results, request.diff.as_deref(), &mut progress.notes).await?,
        no_model: args.no_model,
        explain: args.explain,
        no_cache: args.no_cache,
        ..request
    };
    Ok((request, snapshot))
}

fn check_standard_input(args: &args::Review) -> Result<(), Failure> {
    let files = args.diff.iter().chain(&args.description).chain(&args.lint_results);
    if files.filter(|path| *path == input::STDIN).count() > 1 {
        return Err(Failure::usage("only one of --diff, --description and --lint-results can be standard input"));
    }
    Ok(())
}

async fn for_local_change(
    args: &args::Review,
    settings: &Settings,
    progress: &mut ReviewProgress,
) -> Result<(ReviewRequest, Option<SnapshotReader>), Failure> {
    let opened = Repository::open(Path::new(".")).await;
    let (mut request, snapshot) = match (&args.diff, &opened) {
        (Some(path), _) => {
            let mut request = for_diff_file(path, &opened, &mut progress.notes).await?;
            if !args.no_model {
                review_call::add_semantic_context(opened.as_ref().ok(), &mut request, settings, progress).await;
            }
            (request, None)
        }
        (None, Ok(checkout)) => {
            let selection =
                Selection { is_staged: args.staged, ..Selection::range(args.base.as_deref(), args.head.as_deref()) };
            let selection = selection.within(checkout, Path::new("."), &args.paths)?;
            let effort = (!args.no_model).then(|| review_call::effort(args.effort, settings));
            review_call::request_for_checkout(checkout, &selection, effort, settings, progress).await?
        }
        (None, Err(error)) => return Err(Failure::usage(format!("{error}; or review a file with --diff"))),
    };
    if let Some(repo) = &args.repo {
        request.repo = repo.to_string();
    }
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
    let mut repo = String::new();
    match opened {
        Ok(checkout) => {
            repo = checkout::repo_name(checkout).await?.to_string();
            // A diff that cannot be parsed is left for the gateway to report.
            if let Ok(change) = precedent_diff::parse(&diff) {
                let paths = change.files.iter().map(|file| file.path.as_str());
                base_files = checkout::default_branch_files(checkout, paths, notes).await?;
            }
        }
        Err(error) => notes.extend(checkout::note_on_unopened_checkout(Path::new("."), error)),
    }
    Ok(ReviewRequest { diff: Some(diff), repo, base_files, ..ReviewRequest::default() })
}
