//! Sends one repository's comments to the gateway in batches, and counts what became of them.

use std::collections::BTreeMap;

use precedent_domain::{Repo, ReviewComment};
use precedent_proto::v1::{self, ImportHistoryRequest, ImportHistoryResponse};
use precedent_text::{count, printable};
use serde::Serialize;

use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;

/// The most comments in one call. Embedding this many takes a few seconds.
pub(crate) const MAX_BATCH_COMMENTS: usize = 256;
/// The size at which a batch is full, which is far below the limit on a message.
const MAX_BATCH_BYTES: usize = 16 << 20;

/// The running totals for one repository. They are printed as an item of `repos` in the JSON result.
#[derive(Default, Serialize)]
pub(crate) struct Upload {
    pub(crate) repo: String,
    added: u32,
    updated: u32,
    unchanged: u32,
    /// The number of comments that a sync deleted. An import deletes none, and leaves this field out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) deleted: Option<u32>,
    indexed: u32,
    /// The number of comments that the gateway did not store, by reason.
    left_out: BTreeMap<String, u32>,
    /// The repository's settings and ignore list, by name.
    #[serde(skip)]
    base_files: BTreeMap<String, Vec<u8>>,
}

impl Upload {
    pub(crate) fn new(repo: &Repo, base_files: Vec<(String, Vec<u8>)>) -> Self {
        Self { repo: repo.to_string(), base_files: base_files.into_iter().collect(), ..Self::default() }
    }

    /// Adds more of the repository's settings and ignore lists, for the comments that are sent from now on.
    pub(crate) fn add_base_files(&mut self, files: Vec<(String, Vec<u8>)>) {
        self.base_files.extend(files);
    }

    /// Sends `comments`, and calls `on_batch_sent` with the number of comments in each finished batch.
    pub(crate) async fn send(
        &mut self,
        gateway: &GatewayClient,
        comments: Vec<ReviewComment>,
        on_batch_sent: impl Fn(u64),
    ) -> Result<(), Failure> {
        let mut unsent = comments.into_iter();
        while let Some(batch) = next_batch(&mut unsent) {
            let batch_size = batch.len() as u64;
            let request =
                ImportHistoryRequest { repo: self.repo.clone(), comments: batch, base_files: self.base_files.clone() };
            self.add(gateway.call(Rpc::import_history, request).await?);
            on_batch_sent(batch_size);
        }
        Ok(())
    }

    fn add(&mut self, response: ImportHistoryResponse) {
        self.added += response.added;
        self.updated += response.updated;
        self.unchanged += response.unchanged;
        self.indexed += response.indexed;
        for (reason, comments) in response.left_out {
            *self.left_out.entry(reason).or_default() += comments;
        }
    }

    /// Returns the totals as one line of text.
    pub(crate) fn describe(&self) -> String {
        let Self { repo, updated, unchanged, .. } = self;
        let added = count(self.added as usize, "comment");
        let deleted = self.deleted.map(|deleted| format!(", {deleted} deleted")).unwrap_or_default();
        let indexed = count(self.indexed as usize, "thread");
        let reasons: Vec<String> = self
            .left_out
            .iter()
            .filter(|&(_, &comments)| comments > 0)
            .map(|(reason, &comments)| describe_left_out(reason, comments))
            .collect();
        let left_out = if reasons.is_empty() { String::new() } else { format!(" Left out: {}.", reasons.join(", ")) };
        format!(
            "{repo}: {added} added, {updated} updated, {unchanged} unchanged{deleted}; {indexed} indexed.{left_out}\n"
        )
    }
}

/// Takes the comments for one call from `unsent`, or returns `None` if none is left.
fn next_batch(unsent: &mut impl Iterator<Item = ReviewComment>) -> Option<Vec<v1::ReviewComment>> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    while batch.len() < MAX_BATCH_COMMENTS
        && bytes < MAX_BATCH_BYTES
        && let Some(comment) = unsent.next()
    {
        bytes += comment.body.len() + comment.diff_hunk.len();
        batch.push(comment.into());
    }
    (!batch.is_empty()).then_some(batch)
}

fn describe_left_out(reason: &str, comments: u32) -> String {
    match reason {
        "acknowledgement" => count(comments as usize, "bare acknowledgement"),
        "bot" => format!("{comments} by bots"),
        "own" => format!("{comments} by Precedent"),
        "forgotten" => format!("{comments} forgotten (see `history forget --undo`)"),
        "outsider" => format!("{comments} by outsiders"),
        "ignored" => format!("{comments} on ignored files"),
        other => format!("{comments} {}", printable(other)),
    }
}
