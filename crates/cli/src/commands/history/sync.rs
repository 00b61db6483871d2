//! `precedent history sync`, which fetches a repository's review comments from its forge.
//!
//! The client reads the forge, so the gateway needs neither a token for it nor a route to it. Progress is saved as it
//! is made, so a run that stops is resumed by the next.

use std::mem::take;
use std::time::{Duration, Instant};

use precedent_domain::ReviewComment;
use precedent_forge::{BaseFiles, Discussion, Forges, Project, SyncState};
use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::{GetSyncStateRequest, GetSyncStateResponse, MarkSyncedRequest, SyncedPullRequest};
use precedent_settings::Settings;
use precedent_text::count;
use serde_json::{Value, json};

use super::failures::{report_bad_rows, with_progress};
use crate::args::HistorySync;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::history::{MAX_BATCH_COMMENTS, Upload};
use crate::output;

/// The interval between saves, which is the most work that killing a sync can cost.
const SAVE_INTERVAL: Duration = Duration::from_secs(5);

pub(super) async fn run(args: HistorySync, gateway: &GatewayClient, settings: &Settings) -> Result<(), Failure> {
    let project = Forges::with_public(settings)?.project(&args.url, gateway.deadline)?;
    let repo = args.repo.unwrap_or_else(|| project.repo.clone());
    let GetSyncStateResponse { versions, cursor, forgotten } =
        gateway.call(Rpc::get_sync_state, GetSyncStateRequest { repo: repo.to_string() }).await?;
    let bar = terminal::progress_bar(0, "{spinner} Syncing [{bar:25}] {pos}/{len} pull requests");
    let (stale, next_cursor) = if forgotten {
        Default::default()
    } else {
        project.stale_pull_requests(&SyncState { versions, cursor }, args.full).await?
    };
    bar.set_length(stale.len() as u64);

    let policy = if stale.is_empty() { BaseFiles::default() } else { project.history_policy().await? };
    for note in &policy.notes {
        bar.suspend(|| output::print_message(&format!("note: {note}")));
    }
    let mut syncer = Syncer::new(gateway, Upload::new(&repo, policy.files));
    let outcome = syncer.sync(&project, &stale, next_cursor, &bar).await;
    outcome.map_err(|failure| with_progress(failure, bar.position(), stale.len(), "pull request"))?;
    let Syncer { upload, bad_rows, .. } = syncer;

    let text = if forgotten {
        format!("{repo} is forgotten, so nothing was read. `history forget --undo --repo {repo}` allows it again.\n")
    } else {
        format!("Read {}. {}", count(stale.len(), "pull request"), upload.describe())
    };
    let rejected: Vec<Value> =
        bad_rows.iter().map(|(number, cause)| json!({"pull_request": number, "cause": cause})).collect();
    let json = json!({"repos": [upload], "pull_requests": stale.len(), "forgotten": forgotten, "rejected": rejected});
    output::print_result(args.common.output.format, &text, json)?;
    let descriptions: Vec<String> =
        bad_rows.iter().map(|(number, cause)| format!("a comment on pull request {number}: {cause}")).collect();
    report_bad_rows(&descriptions, project.repo.as_str())
}

/// The state of a sync, which buffers what it reads from the forge and saves it to the gateway in batches.
struct Syncer<'a> {
    gateway: &'a GatewayClient,
    upload: Upload,
    unsaved_comments: Vec<ReviewComment>,
    unsaved_pull_requests: Vec<SyncedPullRequest>,
    last_save: Instant,
    /// The number of the pull request and the cause, for each row that is not a comment.
    bad_rows: Vec<(u32, String)>,
}

impl<'a> Syncer<'a> {
    fn new(gateway: &'a GatewayClient, upload: Upload) -> Self {
        Self {
            gateway,
            upload,
            unsaved_comments: Vec::new(),
            unsaved_pull_requests: Vec::new(),
            last_save: Instant::now(),
            bad_rows: Vec::new(),
        }
    }

    /// Reads and saves the pull requests with these numbers. The cursor moves on only when all are saved.
    async fn sync(
        &mut self,
        project: &Project,
        numbers: &[u32],
        next_cursor: String,
        bar: &ProgressBar,
    ) -> Result<(), Failure> {
        for &number in numbers {
            match project.discussion(number).await {
                Ok(discussion) => self.add(number, discussion),
                Err(error) => {
                    self.save(None).await?;
                    return Err(error.into());
                }
            }
            if self.is_save_due() {
                self.save(None).await?;
            }
            bar.inc(1);
        }
        self.save(Some(next_cursor)).await
    }

    fn add(&mut self, number: u32, Discussion { version, url_prefix, comments, bad_rows }: Discussion) {
        let comment_ids = comments.iter().map(|comment| comment.id.clone()).collect();
        self.unsaved_pull_requests.push(SyncedPullRequest { number, version, comment_ids, url_prefix });
        self.unsaved_comments.extend(comments);
        self.bad_rows.extend(bad_rows.into_iter().map(|cause| (number, cause)));
    }

    fn is_save_due(&self) -> bool {
        let unsaved = self.unsaved_comments.len().max(self.unsaved_pull_requests.len());
        unsaved >= MAX_BATCH_COMMENTS || self.last_save.elapsed() > SAVE_INTERVAL
    }

    /// Sends the buffered comments, and marks their pull requests as synced only once those are stored and indexed.
    async fn save(&mut self, cursor: Option<String>) -> Result<(), Failure> {
        let pull_requests = take(&mut self.unsaved_pull_requests);
        self.upload.send(self.gateway, take(&mut self.unsaved_comments), |_| {}).await?;
        let request = MarkSyncedRequest { repo: self.upload.repo.clone(), pull_requests, cursor };
        let response = self.gateway.call(Rpc::mark_synced, request).await?;
        *self.upload.deleted.get_or_insert(0) += response.deleted;
        self.last_save = Instant::now();
        Ok(())
    }
}
