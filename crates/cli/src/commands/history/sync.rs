//! `precedent history sync`. The client reads the forge, so the gateway needs no token for it.

use std::mem::take;
use std::time::{Duration, Instant};

use precedent_forge::{Discussion, Forges, Repo, Synced};
use precedent_history::ReviewComment;
use precedent_platform::settings::Settings;
use precedent_platform::terminal;
use precedent_proto::v1::{GetSyncStateRequest, GetSyncStateResponse, MarkSyncedRequest, SyncedPullRequest};
use precedent_review::report;
use precedent_text::count;
use serde_json::json;

use super::upload::{BATCH, Upload, name_bad_rows, stopped};
use crate::args::Format;
use crate::exit::Failure;
use crate::gateway::Gateway;
use crate::output;

/// The most work that a kill can cost.
const SAVE_EVERY: Duration = Duration::from_secs(5);

/// What has been read and is not yet stored.
struct Pending<'a> {
    gateway: &'a Gateway,
    upload: Upload,
    comments: Vec<ReviewComment>,
    pull_requests: Vec<SyncedPullRequest>,
    since: Instant,
}

impl Pending<'_> {
    /// A pull request is marked only once its comments are stored and indexed.
    async fn save(&mut self, cursor: Option<String>) -> Result<(), Failure> {
        let pull_requests = take(&mut self.pull_requests);
        self.upload.send(self.gateway, take(&mut self.comments), |_| {}).await?;
        let request = MarkSyncedRequest { repo: self.upload.repo.clone(), pull_requests, cursor };
        let marked = self.gateway.call(request, async |to, it| to.mark_synced(it).await).await?;
        *self.upload.deleted.get_or_insert(0) += marked.deleted;
        self.since = Instant::now();
        Ok(())
    }
}

impl From<precedent_forge::Error> for Failure {
    fn from(error: precedent_forge::Error) -> Self {
        if matches!(error, precedent_forge::Error::Usage(_)) { Self::usage(error) } else { Self::failed(error) }
    }
}

pub(super) async fn run(
    gateway: &Gateway,
    settings: &Settings,
    url: &str,
    chosen: Option<Repo>,
    is_full: bool,
    format: Format,
) -> Result<(), Failure> {
    let project = Forges::with_public(settings)?.project(url, gateway.deadline)?;
    let repo = chosen.unwrap_or_else(|| project.repo.clone());
    let state =
        gateway.call(GetSyncStateRequest { repo: repo.to_string() }, async |to, it| to.get_sync_state(it).await);
    let GetSyncStateResponse { versions, cursor, forgotten } = state.await?;
    let bar = terminal::progress_bar(0, "{spinner} Syncing [{bar:25}] {pos}/{len} pull requests");
    let (stale, cursor) =
        if forgotten { Default::default() } else { project.stale(&Synced { versions, cursor }, is_full).await? };
    bar.set_length(stale.len() as u64);

    let (upload, mut rejected) = (Upload::to(&repo), Vec::new());
    let mut pending =
        Pending { gateway, upload, comments: Vec::new(), pull_requests: Vec::new(), since: Instant::now() };
    let reading = async {
        for &number in &stale {
            let Discussion { version, url_prefix, comments, bad_rows } = match project.discussion(number).await {
                Ok(discussion) => discussion,
                Err(error) => return pending.save(None).await.and(Err(error.into())),
            };
            rejected.extend(bad_rows.into_iter().map(|cause| (number, cause)));
            let comment_ids = comments.iter().map(|it| it.id.clone()).collect();
            pending.pull_requests.push(SyncedPullRequest { number, version, comment_ids, url_prefix });
            pending.comments.extend(comments);
            if pending.comments.len().max(pending.pull_requests.len()) >= BATCH.0
                || pending.since.elapsed() > SAVE_EVERY
            {
                pending.save(None).await?;
            }
            bar.inc(1);
        }
        pending.save(Some(cursor)).await
    };
    reading.await.map_err(|failure| stopped(bar.position(), stale.len(), "pull request", failure))?;

    let rows: Vec<_> = rejected.iter().map(|(number, cause)| json!({"pull_request": number, "cause": cause})).collect();
    output::result(
        format,
        || match forgotten {
            true => format!(
                "{repo} is forgotten, so nothing was read. `history forget --undo --repo {repo}` allows it again.\n"
            ),
            false => format!("Read {}. {}", count(stale.len(), "pull request"), pending.upload.describe()),
        },
        || {
            report::versioned(
                json!({"repos": [pending.upload], "pull_requests": stale.len(), "forgotten": forgotten, "rejected": rows}),
            )
        },
    )?;
    let named = rejected.iter().map(|(number, cause)| format!("a comment on pull request {number}: {cause}"));
    name_bad_rows(named.collect(), project.repo.as_str())
}
