//! What a pull request changes, and how it stands.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use precedent_text::abbreviate;
use serde_json::Value;

use crate::row::text;
use crate::{Error, Project};

/// Requests at once.
pub(crate) const AT_ONCE: usize = 8;
/// GitHub lists no more.
const MAX_COMMITS: usize = 250;
/// Enough to show a team's habits.
pub(crate) const BASE_COMMITS: &str = "30";
/// Just after a push, a forge may still give the diff from before it.
const TRIES_TO_SETTLE: u64 = 5;
const MAX_LISTED_FOLDERS: usize = 200;
const MAX_TOTAL_BYTES: usize = 16 << 20;

#[derive(Debug, Clone)]
pub struct PullRequest {
    pub number: u32,
    pub head: String,
    /// The commit of the target branch.
    pub base: String,
    pub is_open: bool,
    pub is_draft: bool,
    /// The forge's own account of it.
    pub(crate) row: Value,
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: String,
    pub message: String,
    pub signed: Option<bool>,
    pub is_merge: bool,
}

#[derive(Debug, Default)]
pub struct Diff {
    pub bytes: Vec<u8>,
    /// Files that it names without their hunks, because the forge gives neither those nor the content.
    pub withheld: Vec<String>,
    /// Whether the forge's list of files stops short.
    pub is_cut: bool,
}

/// A pull request at one head.
pub struct Revision {
    pub pull: PullRequest,
    pub diff: Diff,
    /// Oldest first.
    pub commits: Vec<Commit>,
}

#[async_trait]
pub trait Changes: Send + Sync {
    /// None if there is no such pull request.
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error>;

    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error>;

    /// Oldest first.
    async fn commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error>;

    /// The latest of the target branch.
    async fn base_commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error>;

    /// None if it is missing or too large.
    async fn file(&self, path: &str, commit: &str) -> Result<Option<Vec<u8>>, Error>;

    /// The names in a folder, whose path has no slash at either end. A missing one has none.
    async fn folder(&self, path: &str, commit: &str) -> Result<Vec<String>, Error>;

    /// The name of each CI job on the head, and the forge's word for its state.
    async fn checks(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error>;

    /// Logins and the forge's word for what each has done, in the order of events.
    async fn reviewers(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error>;
}

impl Project {
    pub async fn pull_request(&self, number: u32) -> Result<PullRequest, Error> {
        let advice = format!("check the address and, if it is private, `{}.token`", self.kind.name());
        let missing =
            || Error::Refused(404, format!("the forge does not show {}; {advice}", self.pull_request_url(number)));
        self.forge.pull(number).await?.ok_or_else(missing)
    }

    /// The diff and the commits come from one and the same head.
    pub async fn revision(&self, mut pull: PullRequest) -> Result<Revision, Error> {
        for tries in 1..=TRIES_TO_SETTLE {
            let commits = self.forge.commits(&pull).await?;
            let has_head = commits.iter().any(|it| it.id == pull.head) || !(1..MAX_COMMITS).contains(&commits.len());
            if !pull.base.is_empty() && (has_head || !pull.is_open) {
                let diff = self.forge.diff(&pull).await?;
                if self.pull_request(pull.number).await?.head == pull.head {
                    return Ok(Revision { pull, diff, commits });
                }
            }
            tokio::time::sleep(Duration::from_millis(500 * tries)).await;
            pull = self.pull_request(pull.number).await?;
        }
        Err(Error::Failed(
            "the forge has not yet worked out the diff of the last push; try again, or push again".to_owned(),
        ))
    }

    /// Those of the files that can be had, up to a total size.
    pub async fn files(&self, paths: Vec<String>, commit: &str) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let read = |path: String| async move { Ok(self.forge.file(&path, commit).await?.map(|bytes| (path, bytes))) };
        let (mut files, mut size, mut answers) = (Vec::new(), 0, stream::iter(paths).map(read).buffered(AT_ONCE));
        while size < MAX_TOTAL_BYTES
            && let Some(file) = answers.try_next().await?
        {
            size += file.as_ref().map_or(0, |(_, bytes)| bytes.len());
            files.extend(file);
        }
        Ok(files)
    }

    /// Those of many likely names that exist, at one request for each folder. The shallowest folders come first.
    pub async fn existing_paths(&self, mut paths: Vec<String>, commit: &str) -> Result<Vec<String>, Error> {
        let folder_of = |path: &String| path.rsplit_once('/').map_or("", |it| it.0).to_owned();
        let folders: BTreeSet<_> = paths.iter().map(|it| (it.matches('/').count(), folder_of(it))).collect();
        let list = |(_, folder): (usize, String)| async move {
            let names = self.forge.folder(&folder, commit).await?;
            Ok(Vec::from_iter(names.iter().map(|name| format!("{folder}/{name}").trim_start_matches('/').to_owned())))
        };
        let listings = stream::iter(folders).take(MAX_LISTED_FOLDERS).map(list).buffered(AT_ONCE);
        let found = BTreeSet::from_iter(listings.try_concat().await?);
        paths.retain(|path| found.contains(path));
        Ok(paths)
    }

    /// Two sentences, on CI and on the reviewers. A review stands without them, so a failure is only mentioned.
    pub async fn ci_and_review_status(&self, pull: &PullRequest) -> String {
        let (checks, reviewers) = tokio::join!(self.forge.checks(pull), self.forge.reviewers(pull));
        let sentence = |subject, told: Result<String, Error>| match told {
            Ok(told) if told.is_empty() => format!("{subject}: none."),
            Ok(told) => format!("{subject}: {}.", abbreviate(&told, 400)),
            Err(_) => format!("{subject}: could not be read."),
        };
        [sentence("CI", checks.map(tally_checks)), sentence("Reviewers", reviewers.map(tally_reviewers))].join(" ")
    }
}

fn tally_checks(checks: Vec<(String, String)>) -> String {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for (name, state) in checks {
        let state = match state.as_str() {
            "success" => "passed",
            "skipped" | "neutral" | "manual" => "skipped",
            "failure" | "failed" | "error" | "timed_out" | "cancelled" | "canceled" | "action_required" | "warning" => {
                "failed"
            }
            _ => "pending",
        };
        names.entry(state).or_default().push(name);
    }
    let parts = names.into_iter().map(|(state, names)| match state {
        "failed" => format!("{} failed ({})", names.len(), abbreviate(&names.join(", "), 200)),
        _ => format!("{} {state}", names.len()),
    });
    Vec::from_iter(parts).join(", ")
}

fn tally_reviewers(events: Vec<(String, String)>) -> String {
    let mut states = BTreeMap::new();
    for (login, state) in events.into_iter().filter(|(login, _)| !login.is_empty()) {
        let state = match state.to_lowercase().as_str() {
            "approved" => "approved",
            "changes_requested" | "request_changes" | "requested_changes" => "wants changes",
            "request_review" | "unreviewed" | "review_started" => "requested",
            "dismissed" | "unapproved" => "commented",
            "comment" | "commented" | "reviewed" if states.get(&login).is_none_or(|it| *it == "requested") => {
                "commented"
            }
            _ => continue,
        };
        states.insert(login, state);
    }
    Vec::from_iter(states.into_iter().map(|(login, state)| format!("{login} ({state})"))).join(", ")
}

/// What follows is in the shape that GitHub and Gitea share.
impl PullRequest {
    pub(crate) fn read(number: u32, row: Value) -> Self {
        let (head, base) = (text(&row["head"]["sha"]), text(&row["base"]["sha"]));
        Self { number, head, base, is_open: row["state"] == "open", is_draft: row["draft"] == true, row }
    }
}

impl Commit {
    pub(crate) fn read(row: Value) -> Self {
        let commit = &row["commit"];
        // A forge signs the commits that it makes, which says nothing of the team's habit.
        let is_forges = text(&commit["committer"]["email"]).starts_with("noreply@");
        Self {
            id: text(&row["sha"]),
            message: text(&commit["message"]).trim_end().to_owned(),
            signed: (!is_forges).then(|| !text(&commit["verification"]["signature"]).is_empty()),
            is_merge: row["parents"].get(1).is_some(),
        }
    }
}

/// Two fields of each item of a list.
pub(crate) fn pairs(list: &Value, first: &str, second: &str) -> Vec<(String, String)> {
    list.as_array().into_iter().flatten().map(|it| (text(&it[first]), text(&it[second]))).collect()
}

/// The people among a list of reviews, without the author, whose replies are reviews too.
pub(crate) fn reviewers_in(reviews: &[Value], pull: &PullRequest) -> Vec<(String, String)> {
    let is_ours = |it: &Value| text(&it["body"]).contains(precedent_history::OWN_MARK);
    let own: Vec<_> =
        reviews.iter().filter(|it| is_ours(it)).map(|it| &it["user"]).chain([&pull.row["user"]]).collect();
    let others = reviews.iter().filter(|it| own.iter().all(|user| user["login"] != it["user"]["login"]));
    let name = |it: &Value| text(if it["team"].is_object() { &it["team"]["name"] } else { &it["user"]["login"] });
    others.map(|it| (name(it), text(&it["state"]))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owned(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
        pairs.iter().map(|&(a, b)| (a.to_owned(), b.to_owned())).collect()
    }

    #[test]
    fn failed_jobs_are_named_and_a_comment_does_not_undo_an_approval() {
        let checks = owned(&[("build", "success"), ("lint", "timed_out"), ("docs", ""), ("test", "success")]);
        assert_eq!(tally_checks(checks), "1 failed (lint), 2 passed, 1 pending");
        let events = owned(&[("a", "APPROVED"), ("a", "COMMENTED"), ("b", "unreviewed"), ("c", "PENDING")]);
        assert_eq!(tally_reviewers(events), "a (approved), b (requested)");
    }
}
