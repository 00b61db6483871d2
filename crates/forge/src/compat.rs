//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

#![allow(deprecated, reason = "the old names refer to each other")]

use precedent_domain::ReviewComment;
pub use precedent_domain::{InvalidRepo, Repo};

#[deprecated(note = "renamed to `ForgeKind`")]
pub use crate::ForgeKind as Kind;
use crate::{Account, Error, GeneralComment, LineComment, PendingLineComment, Project, PullRequest, SyncState};

#[deprecated(note = "renamed to `PullRequest`")]
pub type Pull = PullRequest;

#[deprecated(note = "renamed to `LineComment`")]
pub type Note = LineComment;

#[deprecated(note = "renamed to `GeneralComment`")]
pub type Remark = GeneralComment;

#[deprecated(note = "renamed to `PendingLineComment`")]
pub type Inline = PendingLineComment;

#[deprecated(note = "renamed to `SyncState`")]
pub type Synced = SyncState;

#[deprecated(note = "renamed to `to_export_row`")]
pub fn write_row(repo: &str, comment: ReviewComment) -> serde_json::Value {
    crate::to_export_row(repo, comment)
}

impl Account {
    #[deprecated(note = "renamed to `is_author`")]
    pub fn wrote(&self, author: &str, by_bot: bool) -> bool {
        self.is_author(author, by_bot)
    }
}

impl Project {
    #[deprecated(note = "renamed to `pull_request_url`")]
    pub fn link(&self, number: u32) -> String {
        self.pull_request_url(number)
    }

    #[deprecated(note = "renamed to `pull_request`")]
    pub async fn pull(&self, number: u32) -> Result<PullRequest, Error> {
        self.pull_request(number).await
    }

    #[deprecated(note = "renamed to `line_comments`")]
    pub async fn notes(&self, number: u32) -> Result<Vec<LineComment>, Error> {
        self.line_comments(number).await
    }

    #[deprecated(note = "renamed to `file_text`")]
    pub async fn text(&self, path: &str, commit: &str) -> Result<Option<String>, Error> {
        self.file_text(path, commit).await
    }

    #[deprecated(note = "renamed to `stale_pull_requests`")]
    pub async fn stale(&self, synced: &SyncState, all: bool) -> Result<(Vec<u32>, String), Error> {
        self.stale_pull_requests(synced, all).await
    }

    #[deprecated(note = "renamed to `existing_paths`")]
    pub async fn existing(&self, paths: Vec<String>, commit: &str) -> Result<Vec<String>, Error> {
        self.existing_paths(paths, commit).await
    }

    #[deprecated(note = "renamed to `ci_and_review_status`")]
    pub async fn standing(&self, pull: &PullRequest) -> String {
        self.ci_and_review_status(pull).await
    }
}

pub(crate) mod export {
    use precedent_domain::Repo;
    use precedent_domain::ReviewComment;

    use crate::export::{BadRow, ExportError, ParsedExport, parse_export};

    #[deprecated(note = "replaced by `ParsedExport`, which also reports invalid bytes")]
    #[derive(Debug, Default, PartialEq)]
    pub struct Export {
        pub comments: Vec<(Option<Repo>, ReviewComment)>,
        pub bad_rows: Vec<BadRow>,
    }

    #[deprecated(note = "replaced by `parse_export`; if its `had_invalid_bytes` is set, name the file in a warning")]
    pub fn read_export(bytes: &[u8]) -> Result<Export, ExportError> {
        let ParsedExport { comments, bad_rows, .. } = parse_export(bytes)?;
        Ok(Export { comments, bad_rows })
    }
}

pub(crate) mod webhook {
    use reqwest::header::HeaderMap;

    use crate::webhook::{Delivery, WebhookError};
    use crate::{ForgeKind, Forges};

    #[deprecated(note = "replaced by `WebhookError`, which says what is wrong with a payload")]
    #[derive(Debug, PartialEq, Eq, thiserror::Error)]
    pub enum Rejection {
        #[error("{}", WebhookError::NotConfigured(*.0))]
        NotSetUp(ForgeKind),
        #[error("{}", WebhookError::BadSignature(*.0))]
        Unsigned(ForgeKind),
        #[error("the body is not this forge's JSON")]
        Garbled,
    }

    impl Forges {
        #[deprecated(note = "replaced by `receive_webhook`, whose error names a missing field")]
        pub fn receive(&self, kind: ForgeKind, headers: &HeaderMap, body: &[u8]) -> Result<Delivery, Rejection> {
            self.receive_webhook(kind, headers, body).map_err(|error| match error {
                WebhookError::NotConfigured(kind) => Rejection::NotSetUp(kind),
                WebhookError::BadSignature(kind) => Rejection::Unsigned(kind),
                WebhookError::InvalidPayload(_) => Rejection::Garbled,
            })
        }
    }
}
