//! A pull request's repository as a review reads it. Nothing is fetched until the review asks.

use std::sync::Arc;

use async_trait::async_trait;
use precedent_analysis::Policy;
use precedent_domain::{Citation, Error, ErrorKind, Revision, SnapshotAnswer, SnapshotQuery, Stage, UndoneFix};
use precedent_engine::{AnalysedChange, Snapshot, run_blocking};
use precedent_forge::{Project, PullRequest};
use precedent_snapshot::{GitFiles, Head, SnapshotReader, folder_policy_files, undone_fixes};
use tokio::sync::OnceCell;

use super::fetch::ReviewedHead;
use super::run::PullRun;
use crate::git_cache::{CachedRepository, GitCache};

/// What a review is told if the gateway may not fetch.
const CACHE_IS_OFF: &str = "`standard` needs the repository, which the gateway fetches only with `git_cache.enabled`.";

pub(super) struct PullSnapshot {
    cache: Arc<GitCache>,
    project: Arc<Project>,
    pull_request: PullRequest,
    settings_commit: String,
    policy: Arc<Policy>,
    opened: OnceCell<Opened>,
}

struct Opened {
    reader: SnapshotReader,
    merge_base: String,
    cached: CachedRepository,
}

impl PullSnapshot {
    async fn opened(&self) -> Result<&Opened, Error> {
        let open = async || {
            let head = &self.pull_request.head;
            let merge_base = self.project.changes().merge_base(&self.pull_request).await?;
            let cached = self.cache.fetch(&self.project, &[head, &merge_base, &self.settings_commit]).await?;
            let policy = self.whole_policy(&cached).await?;
            let files = GitFiles::new(cached.repository.clone(), merge_base.clone(), Head::Commit(head.clone())).await;
            Ok(Opened { reader: SnapshotReader::new(files, policy.into()), merge_base, cached })
        };
        self.opened.get_or_try_init(open).await
    }

    /// Returns the change's policy, with that of the folders which the change does not touch.
    async fn whole_policy(&self, cached: &CachedRepository) -> Result<Policy, Error> {
        let files = folder_policy_files(&cached.repository, &self.settings_commit).await;
        let files = files.map_err(|error| Error::at(Stage::Snapshot, ErrorKind::DependencyFailed, error))?;
        let mut policy = Policy::clone(&self.policy);
        let adding = run_blocking(move || {
            policy.add_folders(&files);
            policy
        });
        Ok(adding.await)
    }
}

#[async_trait]
impl Snapshot for PullSnapshot {
    async fn open(&self) -> Result<(), Error> {
        self.opened().await.map(drop)
    }

    async fn answer(&self, query: &SnapshotQuery) -> Result<SnapshotAnswer, Error> {
        self.opened().await?.reader.answer(query).await
    }

    async fn undone_fixes(&self) -> Result<Vec<UndoneFix>, String> {
        let Some(Opened { cached, merge_base, .. }) = self.opened.get() else { return Ok(Vec::new()) };
        let diff = cached
            .repository
            .diff(merge_base, Some(&self.pull_request.head))
            .await
            .map_err(|error| error.to_string())?;
        let change = run_blocking(move || precedent_diff::parse(&diff)).await.map_err(|error| error.to_string())?;
        undone_fixes(&cached.repository, merge_base, &change).await
    }
}

/// Lets the model read the repository through the git cache, unless that is turned off.
pub(super) fn attach_snapshot(
    run: &PullRun<'_>,
    change: &mut AnalysedChange,
    head: &ReviewedHead,
) -> Option<Arc<PullSnapshot>> {
    let Some(cache) = run.deps.git_cache.clone().filter(|cache| cache.is_enabled()) else {
        change.set_snapshot(Err(CACHE_IS_OFF));
        return None;
    };
    let project = run.pull.project.clone();
    let pull_request = head.pull_request.clone();
    let settings_commit = head.settings_commit.clone();
    let snapshot = Arc::new(PullSnapshot {
        cache,
        project,
        pull_request,
        settings_commit,
        policy: change.policy(),
        opened: OnceCell::new(),
    });
    change.set_snapshot(Ok(snapshot.clone()));
    Some(snapshot)
}

/// Gives cited lines their addresses on the forge.
///
/// Lines from before the change get one only if the `snapshot` was opened, which is when the merge base becomes known.
pub(super) fn add_links(citations: &mut [Citation], project: &Project, head: &str, snapshot: Option<&PullSnapshot>) {
    let merge_base = snapshot.and_then(|snapshot| snapshot.opened.get()).map(|opened| opened.merge_base.as_str());
    for citation in citations {
        let commit = if citation.revision == Revision::Head { Some(head) } else { merge_base };
        citation.url = commit.and_then(|commit| project.lines_url(commit, citation)).unwrap_or_default();
    }
}
