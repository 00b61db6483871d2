//! The requests that are the same on GitHub and Gitea. Both keep a pull request's general comments as an issue's.

use precedent_domain::LinkedIssue;
use reqwest::Method;
use serde_json::json;
use serde_json::value::RawValue;

use super::payloads::{self, FileDetails, Identified, OwnRepository, User};
use crate::api::{Api, Query};
use crate::changes::{FolderEntry, PullRequest};
use crate::comments::Account;
use crate::error::Error;
use crate::json;
use crate::statuses::{NewStatus, STATUS_NAME};

/// Returns the segments of the path of a file or folder below `endpoint`.
pub(crate) fn file_path<'a>(endpoint: &'a str, path: &'a str) -> Vec<&'a str> {
    [endpoint].into_iter().chain(path.split_terminator('/')).collect()
}

/// Asks whose token `api` has.
pub(crate) async fn token_account(api: &Api) -> Result<Account, Error> {
    match api.root().get::<User>(&["user"], &[]).await? {
        Some(user) if !user.login.is_empty() => Ok(Account::Login(user.login)),
        _ => Err(api.unexpected_answer(None)),
    }
}

pub(crate) async fn pull_request(api: &Api, number: u32) -> Result<Option<PullRequest>, Error> {
    let pull: Option<payloads::PullRequest> = api.get(&["pulls", &number.to_string()], &[]).await?;
    Ok(pull.map(|pull| pull.into_pull_request(number)))
}

pub(crate) async fn folder_entries(api: &Api, path: &str, commit: &str) -> Result<Vec<FolderEntry>, Error> {
    let contents: Option<Box<RawValue>> = api.get(&file_path("contents", path), &[("ref", commit)]).await?;
    // If the path is a file, a link or a submodule, the answer is an object instead of a list.
    let Some(listing) = contents.filter(|contents| contents.get().starts_with('[')) else { return Ok(Vec::new()) };
    let entries: Vec<payloads::FolderEntry> = json::parse(listing.get()).map_err(|error| api.invalid_json(error))?;
    Ok(entries.into_iter().map(|entry| FolderEntry { name: entry.name, is_link: entry.kind == "symlink" }).collect())
}

pub(crate) async fn link_target(api: &Api, path: &str, commit: &str) -> Result<Option<String>, Error> {
    let details: Option<FileDetails> = api.get(&file_path("contents", path), &[("ref", commit)]).await?;
    Ok(details.and_then(|details| details.target))
}

/// Posts a general comment, and returns its id.
pub(crate) async fn add_issue_comment(api: &Api, number: u32, body: &str) -> Result<String, Error> {
    let response = api.create(&["issues", &number.to_string(), "comments"], json!({"body": body})).await?;
    Ok(api.parse::<Identified>(&response)?.id.to_string())
}

pub(crate) async fn edit_issue_comment(api: &Api, id: &str, body: &str) -> Result<(), Error> {
    api.send(Method::PATCH, &["issues", "comments", id], Some(json!({"body": body}))).await?;
    Ok(())
}

pub(crate) async fn issue(api: &Api, number: u32) -> Result<Option<LinkedIssue>, Error> {
    // An issue that has moved to another repository is a redirect, and so a refusal.
    let issue: Option<payloads::Issue> = api.get_if_allowed(&["issues", &number.to_string()], &[]).await?;
    Ok(issue.filter(|issue| issue.pull_request.is_none()).map(|issue| LinkedIssue {
        number,
        title: issue.title,
        body: issue.body.unwrap_or_default(),
        ..LinkedIssue::default()
    }))
}

pub(crate) async fn set_status(api: &Api, commit: &str, status: NewStatus) -> Result<(), Error> {
    let NewStatus { state, description, target_url } = status;
    let state = <&str>::from(state);
    let body = json!({"context": STATUS_NAME, "state": state, "description": description, "target_url": target_url});
    api.send(Method::POST, &["statuses", commit], Some(body)).await?;
    Ok(())
}

/// Names those repositories on the first page of the account's own to which it may not push.
pub(crate) async fn read_only_repos(api: &Api, query: Query<'_>) -> Result<Vec<String>, Error> {
    let repos: Option<Vec<OwnRepository>> = api.root().get_if_allowed(&["user", "repos"], query).await?;
    let is_read_only = |repo: &OwnRepository| repo.permissions.as_ref().is_some_and(|allowed| !allowed.push);
    Ok(repos.into_iter().flatten().filter(is_read_only).map(|repo| repo.full_name).collect())
}
