//! `precedent history sync`, which fetches the review comments of a repository, or of all of an owner's, from their forge.
//!
//! The client reads the forge, so the gateway needs neither a token for it nor a route to it. Progress is saved as it
//! is made, so a run that stops is resumed by the next.

use std::collections::HashSet;
use std::mem::take;
use std::time::{Duration, Instant};

use precedent_domain::{Repo, ReviewComment};
use precedent_forge::{BaseFiles, Discussion, Forges, Project, SyncState};
use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::{GetSyncStateRequest, GetSyncStateResponse, MarkSyncedRequest, SyncedPullRequest};
use precedent_settings::Settings;
use precedent_text::count;
use serde::Serialize;
use serde_json::{Value, json};

use super::failures::{report_bad_rows, with_progress};
use crate::args::HistorySync;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::history::{MAX_BATCH_COMMENTS, Upload};
use crate::output;

/// The interval between saves, which is the most work that killing a sync can cost.
const SAVE_INTERVAL: Duration = Duration::from_secs(5);

/// What the syncs of one or more repositories have done. The fields are those of the JSON result.
#[derive(Default, Serialize)]
struct Totals {
    repos: Vec<Upload>,
    pull_requests: usize,
    /// Whether some repository was not read, because it is forgotten.
    forgotten: bool,
    rejected: Vec<BadRow>,
    /// The repositories of an owner whose syncs have failed, each with its `repo` and its `cause`.
    failed: Vec<Value>,
}

/// A row of a forge's answer that is not a comment.
#[derive(Serialize)]
struct BadRow {
    repo: String,
    pull_request: u32,
    cause: String,
}

pub(super) async fn run(args: HistorySync, gateway: &GatewayClient, settings: &Settings) -> Result<(), Failure> {
    let forges = Forges::with_public(settings)?;
    let mut totals = Totals::default();
    let (text, source) = match forges.projects_of_owner(&args.url, gateway.deadline).await? {
        Some(_) if args.repo.is_some() => return Err(Failure::usage("--repo needs the address of one repository")),
        Some(projects) => {
            (sync_owner(gateway, &projects, args.full, &mut totals).await?, "these repositories".to_owned())
        }
        None => {
            let project = forges.project(&args.url, gateway.deadline)?;
            let repo = args.repo.as_ref().unwrap_or(&project.repo);
            (sync_project(gateway, &project, repo, args.full, &mut totals).await?, project.repo.to_string())
        }
    };
    output::print_result(args.common.output.format, &text, &totals)?;
    if !totals.failed.is_empty() {
        let failed = totals.failed.len();
        return Err(Failure::failed(format!(
            "{failed} of the repositories could not be synced; another run tries again"
        )));
    }
    let describe =
        |row: &BadRow| format!("a comment on pull request {} of {}: {}", row.pull_request, row.repo, row.cause);
    report_bad_rows(&Vec::from_iter(totals.rejected.iter().map(describe)), &source)
}

/// Syncs one repository after another, whatever becomes of the others. Returns the text of the result.
async fn sync_owner(
    gateway: &GatewayClient,
    projects: &[Project],
    is_full: bool,
    totals: &mut Totals,
) -> Result<String, Failure> {
    if projects.is_empty() {
        return Err(Failure::usage(
            "the forge shows no repository with pull requests there; check the address and the token",
        ));
    }
    let mut text = String::new();
    for (project, number) in projects.iter().zip(1..) {
        let repo = &project.repo;
        output::print_message(&format!("Syncing {repo} ({number} of {})", projects.len()));
        match sync_project(gateway, project, repo, is_full, totals).await {
            Ok(outcome) => text += &outcome,
            Err(Failure { message, .. }) => {
                output::print_escaped_message(&format!("error: {repo}: {message}"));
                totals.failed.push(json!({"repo": repo.as_str(), "cause": message}));
            }
        }
    }
    Ok(text)
}

/// Stores a project's comments under `repo`, and returns the line that says what has changed.
async fn sync_project(
    gateway: &GatewayClient,
    project: &Project,
    repo: &Repo,
    is_full: bool,
    totals: &mut Totals,
) -> Result<String, Failure> {
    let GetSyncStateResponse { versions, cursor, forgotten } =
        gateway.call(Rpc::get_sync_state, GetSyncStateRequest { repo: repo.to_string() }).await?;
    let listing = terminal::spinner("Listing pull requests");
    let (stale, next_cursor) = if forgotten {
        Default::default()
    } else {
        project.stale_pull_requests(&SyncState { versions, cursor }, is_full).await?
    };
    drop(listing);

    let bar = terminal::progress("Syncing", stale.len() as u64, "pull requests");
    let mut syncer = Syncer::new(gateway, Upload::new(repo, Vec::new()));
    let outcome = syncer.sync(project, &stale, next_cursor, &bar).await;
    outcome.map_err(|failure| with_progress(failure, bar.position(), stale.len(), "pull request"))?;
    let Syncer { upload, bad_rows, .. } = syncer;

    let text = if forgotten {
        format!("{repo} is forgotten, so nothing was read. `history forget --undo --repo {repo}` allows it again.\n")
    } else {
        format!("Read {}. {}", count(stale.len(), "pull request"), upload.describe())
    };
    totals.repos.push(upload);
    totals.pull_requests += stale.len();
    totals.forgotten |= forgotten;
    totals.rejected.extend(bad_rows);
    Ok(text)
}

/// The state of a sync, which buffers what it reads from the forge and saves it to the gateway in batches.
struct Syncer<'a> {
    gateway: &'a GatewayClient,
    upload: Upload,
    unsaved_comments: Vec<ReviewComment>,
    unsaved_pull_requests: Vec<SyncedPullRequest>,
    last_save: Instant,
    bad_rows: Vec<BadRow>,
    /// The settings files and ignore lists that have been looked for.
    tried_policy_files: HashSet<String>,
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
            tried_policy_files: HashSet::new(),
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
            match self.read(project, number).await {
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

    /// Reads a pull request's comments, and any further ignore lists that bear on them.
    async fn read(&mut self, project: &Project, number: u32) -> Result<Discussion, precedent_forge::Error> {
        let discussion = project.discussion(number).await?;
        let BaseFiles { files, notes } =
            project.history_policy(&discussion.comments, &mut self.tried_policy_files).await?;
        self.upload.add_base_files(files);
        output::print_notes(&notes);
        Ok(discussion)
    }

    fn add(&mut self, number: u32, Discussion { version, url_prefix, comments, bad_rows }: Discussion) {
        let comment_ids = comments.iter().map(|comment| comment.id.clone()).collect();
        self.unsaved_pull_requests.push(SyncedPullRequest { number, version, comment_ids, url_prefix });
        self.unsaved_comments.extend(comments);
        let repo = &self.upload.repo;
        self.bad_rows.extend(bad_rows.into_iter().map(|cause| BadRow {
            repo: repo.clone(),
            pull_request: number,
            cause,
        }));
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
