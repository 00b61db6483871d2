//! One repository on a forge, and the operations that are the same on every forge.

mod base_files;
mod git;
mod issues;
mod origins;
mod outcomes;
mod own_threads;
mod standing;
mod status;
mod sync;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

pub use base_files::BaseFiles;
use futures::{StreamExt, TryStreamExt, stream};
use precedent_domain::Repo;
use precedent_text::abbreviate;
pub(crate) use standing::KnownAccess;

use crate::api::Api;
use crate::changes::{CONCURRENT_REQUESTS, Changes, PullRequest, Revision};
use crate::comments::{Comments, LineComment};
use crate::error::Error;
use crate::forge::Forge;
use crate::history::{Discussion, GONE, SyncState};
use crate::kind::ForgeKind;
use crate::listings::OpenPullRequests;
use crate::registry;
use crate::statuses::{MAX_DESCRIPTION_CHARS, NewStatus, StatusState};

/// The number of commits at which GitHub cuts a pull request's list.
const MAX_LISTED_COMMITS: usize = 250;
/// The number of times that a revision is read before the forge is taken to be stuck on an earlier push.
const MAX_REVISION_ATTEMPTS: u32 = 5;
/// The wait after the first of those attempts. Each later wait is longer by this much.
const REVISION_WAIT_STEP: Duration = Duration::from_millis(500);
const MAX_LISTED_FOLDERS: usize = 200;
/// The total size at which [`Project::files`] stops fetching.
const MAX_TOTAL_FILE_BYTES: usize = 16 << 20;

/// One repository on a forge.
pub struct Project {
    pub repo: Repo,
    pub kind: ForgeKind,
    /// The URL of the repository's page.
    pub(crate) url: String,
    pub(crate) forge: Box<dyn Forge>,
    pub(crate) api: Api,
    pub(crate) known_access: KnownAccess,
}

impl Project {
    /// Returns read-only access to the repository's pull requests and files.
    pub fn changes(&self) -> &dyn Changes {
        &*self.forge
    }

    /// Returns the means to comment on the repository's pull requests.
    pub fn comments(&self) -> &dyn Comments {
        &*self.forge
    }

    /// Returns the URL of a pull request's page. Stored jobs identify their pull request by it, so it must not change.
    pub fn pull_request_url(&self, number: u32) -> String {
        format!("{}/{}/{number}", self.url, registry::spec(self.kind).pull_request_path)
    }

    /// Fetches a pull request that must exist.
    pub async fn pull_request(&self, number: u32) -> Result<PullRequest, Error> {
        self.forge.pull(number).await?.ok_or_else(|| {
            let advice = format!("check the address and, if it is private, `{}.token`", self.kind.name());
            Error::Refused(404, format!("the forge does not show {}; {advice}", self.pull_request_url(number)))
        })
    }

    /// Fetches a pull request's diff and commits, both at the same head.
    ///
    /// Just after a push, a forge may still give the diff from before it. The pull request is then read again after a
    /// short wait, so the result may have a later head than `pull`.
    pub async fn revision(&self, mut pull: PullRequest) -> Result<Revision, Error> {
        let number = pull.number;
        for attempt in 1..=MAX_REVISION_ATTEMPTS {
            match self.consistent_revision(pull).await {
                Ok(Some(revision)) => return Ok(revision),
                Ok(None) => {}
                Err(error @ Error::Refused(404, _)) => return Err(self.explain_missing_route(error).await),
                Err(error) => return Err(error),
            }
            tokio::time::sleep(REVISION_WAIT_STEP * attempt).await;
            pull = self.pull_request(number).await?;
        }
        let message = "the forge has not yet worked out the diff of the last push; try again, or push again";
        Err(Error::Failed(message.to_owned()))
    }

    /// Explains a 404 for a part of a pull request that exists. The usual cause is a server that lacks the route.
    async fn explain_missing_route(&self, error: Error) -> Error {
        let least = &registry::spec(self.kind).least_version;
        let server = &self.api.base;
        match self.forge.version().await {
            Ok(Some(version)) => match least.complaint(&version) {
                Some(complaint) => Error::Refused(400, format!("{server} is too old: {complaint}")),
                None => error,
            },
            _ => Error::Refused(404, format!("{server} shows the pull request, but not its changes; {least}")),
        }
    }

    /// Returns the commit whose settings hold for a pull request: the target branch's latest, while that is open.
    pub async fn settings_commit(&self, pull: &PullRequest) -> Result<String, Error> {
        if !pull.is_open || pull.details.target_branch.is_empty() {
            return Ok(pull.base.clone());
        }
        self.forge.target_tip(pull).await
    }

    /// Lists the open pull requests that have been updated since some time, up to a thousand.
    pub async fn open_pull_requests(&self, updated_since: SystemTime) -> Result<OpenPullRequests, Error> {
        self.forge.open_pull_requests(updated_since).await
    }

    /// Sets Precedent's commit status on the head that `pull` names.
    pub async fn set_status(&self, pull: &PullRequest, state: StatusState, description: &str) -> Result<(), Error> {
        let description = abbreviate(description, MAX_DESCRIPTION_CHARS - 1);
        self.forge
            .set_status(pull, NewStatus { state, description, target_url: self.pull_request_url(pull.number) })
            .await
    }

    /// Returns whether an account is a bot's: by its name, by the setting `bots`, or because the forge says so.
    pub async fn is_bot(&self, login: &str) -> Result<bool, Error> {
        self.known_access.is_bot(&*self.forge, login).await
    }

    /// Puts comments back on the commit and the lines where they were written, if the forge has moved them since.
    ///
    /// One for which that fails stays where it is, and is not [`LineComment::is_at_origin`].
    pub async fn trace_back(&self, comments: Vec<&mut LineComment>) -> Result<(), Error> {
        origins::trace_back(self.changes(), comments).await
    }

    /// Returns `None` if the forge's answers do not all belong to the head of `pull`.
    async fn consistent_revision(&self, pull: PullRequest) -> Result<Option<Revision>, Error> {
        let commits = self.forge.commits(&pull).await?;
        let is_whole_list = (1..MAX_LISTED_COMMITS).contains(&commits.len());
        let lacks_head = is_whole_list && commits.iter().all(|commit| commit.id != pull.head);
        if pull.base.is_empty() || (pull.is_open && lacks_head) {
            return Ok(None);
        }
        let diff = self.forge.diff(&pull).await?;
        let head_is_unchanged = self.pull_request(pull.number).await?.head == pull.head;
        Ok(head_is_unchanged.then_some(Revision { pull, diff, commits }))
    }

    /// Fetches files in order until they add up to 16 MiB, and returns each path with its content.
    ///
    /// Files that are missing or too large are left out.
    pub async fn files(&self, paths: Vec<String>, commit: &str) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let fetch = |path: String| async move {
            let content = self.forge.file(&path, commit).await?;
            Ok((path, content))
        };
        let mut fetched = stream::iter(paths).map(fetch).buffered(CONCURRENT_REQUESTS);
        let mut files = Vec::new();
        let mut total_bytes = 0;
        while total_bytes < MAX_TOTAL_FILE_BYTES
            && let Some((path, content)) = fetched.try_next().await?
        {
            if let Some(content) = content {
                total_bytes += content.len();
                files.push((path, content));
            }
        }
        Ok(files)
    }

    /// Fetches a file as text. Returns `None` if it is missing, binary or too large.
    pub async fn file_text(&self, path: &str, commit: &str) -> Result<Option<String>, Error> {
        outcomes::fetch_text(self.changes(), path, commit).await
    }

    /// Returns the `paths` that exist at `commit`.
    ///
    /// This costs one request for each folder, so it suits many guesses of which few exist. Only the 200 shallowest
    /// folders are looked at.
    pub async fn existing_paths(&self, paths: Vec<String>, commit: &str) -> Result<Vec<String>, Error> {
        Ok(self.existing_entries(paths, commit).await?.into_iter().map(|(path, _)| path).collect())
    }

    /// Does as [`Self::existing_paths`], and says of each path whether it is a symbolic link.
    async fn existing_entries(&self, paths: Vec<String>, commit: &str) -> Result<Vec<(String, bool)>, Error> {
        let mut folders_by_depth = BTreeSet::new();
        for path in &paths {
            let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
            folders_by_depth.insert((path.matches('/').count(), folder.to_owned()));
        }
        let listings = stream::iter(folders_by_depth)
            .take(MAX_LISTED_FOLDERS)
            .map(|(_, folder)| self.entries_in(folder, commit))
            .buffered(CONCURRENT_REQUESTS);
        let existing = BTreeMap::from_iter(listings.try_concat().await?);
        Ok(paths.into_iter().filter_map(|path| existing.get(&path).map(|&is_link| (path, is_link))).collect())
    }

    async fn entries_in(&self, folder: String, commit: &str) -> Result<Vec<(String, bool)>, Error> {
        let entries = self.forge.folder_entries(&folder, commit).await?;
        let path_of = |name: &str| format!("{folder}/{name}").trim_start_matches('/').to_owned();
        Ok(entries.iter().map(|entry| (path_of(&entry.name), entry.is_link)).collect())
    }

    /// Returns two sentences, one on the state of CI and one on the reviewers.
    ///
    /// A review is useful without them, so a failure to read either is only mentioned in its sentence.
    pub async fn ci_and_review_status(&self, pull: &PullRequest) -> String {
        let (checks, reviewers) = tokio::join!(self.forge.checks(pull), self.forge.reviewers(pull));
        status::describe(checks, reviewers)
    }

    /// Fetches the comments on a pull request's lines, as the forge gives them. Unreadable ones are left out.
    pub async fn line_comments(&self, number: u32) -> Result<Vec<LineComment>, Error> {
        let Some(pull) = self.forge.pull_request_comments(number).await? else {
            return Err(Error::Refused(404, format!("{} is gone", self.pull_request_url(number))));
        };
        Ok(pull.comments.into_iter().flatten().collect())
    }

    /// Returns the pull requests that a sync must read, newest first, and the cursor to record once it has.
    ///
    /// Unless `all` is set, only the open ones and those whose comments have changed since `synced` are returned.
    pub async fn stale_pull_requests(&self, synced: &SyncState, all: bool) -> Result<(Vec<u32>, String), Error> {
        let never_synced = SyncState::default();
        let current = self.forge.list_versions(if all { &never_synced } else { synced }).await?;
        Ok((sync::stale_numbers(synced, &current, all), current.cursor))
    }

    /// Fetches a pull request's review comments for the history, each with its code, its author's standing and, after a
    /// merge, its outcome.
    pub async fn discussion(&self, number: u32) -> Result<Discussion, Error> {
        let Some(mut pull) = self.forge.pull_request_comments(number).await? else {
            let url_prefix = format!("{}/", self.url);
            return Ok(Discussion { version: GONE.to_owned(), url_prefix, ..Discussion::default() });
        };
        self.known_access.add_standings(&*self.forge, &mut pull).await?;
        sync::build_discussion(self.changes(), number, pull).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::StandIn;

    /// The gateway calls a project from spawned tasks, and a closure in a stream easily makes a future unfit for that.
    #[tokio::test]
    async fn every_operation_can_run_in_a_task_and_copes_with_an_empty_forge() {
        let project = StandIn::start(ForgeKind::Gitea, Vec::new()).await.project;
        let pull = PullRequest {
            number: 1,
            title: String::new(),
            description: String::new(),
            head: "head".into(),
            base: "base".into(),
            is_open: true,
            is_draft: false,
            details: Default::default(),
        };
        let task = async move {
            let paths = vec!["src/a.go".to_owned()];
            assert_eq!(project.files(paths.clone(), "head").await.unwrap(), []);
            assert!(project.existing_paths(paths, "head").await.unwrap().is_empty());
            assert_eq!(project.file_text("a.go", "head").await.unwrap(), None);
            assert_eq!(project.ci_and_review_status(&pull).await, "CI: none. Reviewers: could not be read.");
            assert_eq!(project.discussion(1).await.unwrap().version, GONE);
            assert!(matches!(project.line_comments(1).await, Err(Error::Refused(404, _))));
            assert!(project.stale_pull_requests(&SyncState::default(), false).await.is_err());
            assert!(matches!(project.revision(pull).await, Err(Error::Refused(404, _))));
        };
        tokio::spawn(task).await.unwrap();
    }
}
