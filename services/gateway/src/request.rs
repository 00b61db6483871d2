//! A review request that has been checked and parsed.

use std::collections::HashMap;

use precedent_forge::Repo;
use precedent_proto::check_range;
use precedent_proto::v1::ReviewRequest;
use precedent_review::{Draft, Excerpt};
use tonic::Status;

/// A larger file is reviewed without its surrounding lines.
const MAX_CONTEXT_FILE_BYTES: usize = 1 << 20;
const MAX_ID_BYTES: usize = 256;

pub(crate) struct ValidRequest {
    pub(crate) draft: Draft,
    /// What the models are to read. Empty if the request allows no model.
    pub(crate) excerpts: Vec<Excerpt>,
    pub(crate) about: About,
}

/// What the request says about the change, besides its diff.
pub(crate) struct About {
    pub(crate) repo: Option<Repo>,
    pub(crate) head: String,
    pub(crate) commit_messages: Vec<String>,
    /// Each file's text after the change.
    pub(crate) files: HashMap<String, String>,
}

impl ValidRequest {
    /// Takes time in proportion to the diff, so it does not belong on an async thread.
    pub(crate) fn new(request: ReviewRequest, repo: Option<Repo>) -> Result<Self, Status> {
        let diff =
            request.diff.ok_or_else(|| Status::invalid_argument("diff is missing; in JSON, send it as base64"))?;
        check_range("the size of base", request.base.len(), 0..=MAX_ID_BYTES)?;
        check_range("the size of head", request.head.len(), 0..=MAX_ID_BYTES)?;
        let change = precedent_diff::parse(&diff).map_err(|error| Status::invalid_argument(error.to_string()))?;
        let (mut draft, mut excerpts) = Draft::start(&change);
        if request.no_model {
            draft.waive_models();
            excerpts.clear();
        }
        let files = request.files.into_iter().filter_map(|file| {
            let head = file.head.filter(|head| head.len() <= MAX_CONTEXT_FILE_BYTES)?;
            Some((file.path, String::from_utf8_lossy(&head).into_owned()))
        });
        let commit_messages = request.commits.into_iter().map(|commit| commit.message).collect();
        Ok(Self { draft, excerpts, about: About { repo, head: request.head, commit_messages, files: files.collect() } })
    }
}
