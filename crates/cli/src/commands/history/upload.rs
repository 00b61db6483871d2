//! Sending one repository's comments to the gateway, and what came of them.

use std::collections::BTreeMap;

use precedent_forge::Repo;
use precedent_history::ReviewComment;
use precedent_proto::v1::ImportHistoryRequest;
use precedent_text::{count, printable};
use serde::Serialize;

use crate::exit::Failure;
use crate::gateway::Gateway;
use crate::output;

/// Comments per call, and their size in bytes: a few seconds of embedding, and far below the message limit.
pub(super) const BATCH: (usize, usize) = (256, 16 << 20);
const MAX_LISTED_ROWS: usize = 10;

#[derive(Default, Serialize)]
pub(crate) struct Upload {
    pub(super) repo: String,
    added: u32,
    updated: u32,
    unchanged: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) deleted: Option<u32>,
    indexed: u32,
    left_out: BTreeMap<String, u32>,
}

impl Upload {
    pub(crate) fn to(repo: &Repo) -> Self {
        Self { repo: repo.to_string(), ..Self::default() }
    }

    /// `sent` is told the size of each batch.
    pub(crate) async fn send(
        &mut self,
        gateway: &Gateway,
        comments: Vec<ReviewComment>,
        sent: impl Fn(u64),
    ) -> Result<(), Failure> {
        let mut rest = comments.into_iter().peekable();
        while rest.peek().is_some() {
            let (mut comments, mut size) = (Vec::new(), 0);
            while let Some(comment) = rest.next_if(|_| comments.len() < BATCH.0 && size < BATCH.1) {
                size += comment.body.len() + comment.diff_hunk.len();
                comments.push(comment.into());
            }
            let (number, request) = (comments.len() as u64, ImportHistoryRequest { repo: self.repo.clone(), comments });
            let response = gateway.call(request, async |to, it| to.import_history(it).await).await?;
            self.added += response.added;
            self.updated += response.updated;
            self.unchanged += response.unchanged;
            self.indexed += response.indexed;
            response
                .left_out
                .into_iter()
                .for_each(|(reason, number)| *self.left_out.entry(reason).or_default() += number);
            sent(number);
        }
        Ok(())
    }

    pub(super) fn describe(&self) -> String {
        let Self { repo, updated, unchanged, .. } = self;
        let (added, indexed) = (count(self.added as usize, "comment"), count(self.indexed as usize, "thread"));
        let deleted = self.deleted.map(|it| format!(", {it} deleted")).unwrap_or_default();
        let reasons =
            self.left_out.iter().filter(|(_, number)| **number > 0).map(|(reason, number)| match reason.as_str() {
                "acknowledgement" => count(*number as usize, "bare acknowledgement"),
                "bot" => format!("{number} by bots"),
                "own" => format!("{number} by Precedent"),
                "forgotten" => format!("{number} forgotten (see `history forget --undo`)"),
                other => format!("{number} {}", printable(other)),
            });
        let left_out = Some(reasons.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());
        let left_out = left_out.map(|it| format!(" Left out: {it}.")).unwrap_or_default();
        format!(
            "{repo}: {added} added, {updated} updated, {unchanged} unchanged{deleted}; {indexed} indexed.{left_out}\n"
        )
    }
}

/// Rows that are not comments cost no other row, but the exit status says that there were some.
pub(super) fn name_bad_rows(rows: Vec<String>, source: &str) -> Result<(), Failure> {
    rows.iter().take(MAX_LISTED_ROWS).for_each(|row| output::tell(&precedent_text::inline(row)));
    match rows.len() {
        0 => Ok(()),
        rows => Err(Failure::usage(format!("{} of {source} could not be imported", count(rows, "row")))),
    }
}

/// For a failure that a rerun goes on from.
pub(super) fn stopped(done: u64, total: usize, noun: &str, Failure { exit, message }: Failure) -> Failure {
    let progress = format!(". Stopped after {done} of {}; another run goes on from there", count(total, noun));
    Failure { exit, message: if done > 0 { message + &progress } else { message } }
}
