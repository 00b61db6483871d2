//! Prepares the review of a change in a checkout.

use std::time::Instant;

use precedent_git::Repository;
use precedent_proto::v1::{Effort, ReviewRequest};
use precedent_settings::Settings;
use precedent_snapshot::SnapshotReader;

use super::ReviewProgress;
use crate::checkout::{self, Selection};
use crate::exit::Failure;

/// Returns the request and, if the review may read the checkout, the snapshot that serves it.
///
/// `effort` is `None` if no model is to read the change.
pub(crate) async fn request_for_checkout(
    checkout: &Repository,
    selection: &Selection<'_>,
    effort: Option<Effort>,
    settings: &Settings,
    progress: &mut ReviewProgress,
) -> Result<(ReviewRequest, Option<SnapshotReader>), Failure> {
    let (mut request, head) = checkout::review_request(checkout, selection, &mut progress.notes).await?;
    request.repo = checkout::repo_name(checkout).await?.to_string();
    let snapshot = match effort {
        None | Some(Effort::Quick) => None,
        Some(_) => checkout::snapshot(checkout, &request, head, &mut progress.notes).await,
    };
    if effort.is_some() {
        add_semantic_context(Some(checkout), &mut request, settings, progress).await;
    }
    Ok((request, snapshot))
}

/// Adds what language servers know, if `context.semantic` asks for that.
pub(crate) async fn add_semantic_context(
    checkout: Option<&Repository>,
    request: &mut ReviewRequest,
    settings: &Settings,
    progress: &mut ReviewProgress,
) {
    if !settings.context.semantic {
        return;
    }
    let Some(checkout) = checkout else {
        progress.notes.push("There is no semantic context outside a checkout.".to_owned());
        return;
    };
    let started = Instant::now();
    checkout::add_semantic_context(checkout, request, settings, &mut progress.notes).await;
    progress.semantic_ms = Some(precedent_proto::milliseconds(started.elapsed()));
}
