//! The API objects that GitHub and Gitea share.
//!
//! Any `user` may be null, which stands for a deleted account. Gitea also writes an empty list as null.

use std::time::SystemTime;

use precedent_domain::MARKER_PREFIX;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::changes::{self, PullRequestDetails};
use crate::comments::{self, GeneralComment, LineComment};
use crate::history::PullRequestComments;
use crate::listings::{OpenPullRequest, deserialize_time};

#[derive(Deserialize)]
pub(crate) struct User {
    pub(crate) login: String,
    /// `User`, `Bot` or `Organization`. Gitea does not send this field.
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// Returns a user's login, which is empty for a deleted account.
pub(crate) fn login_of(user: Option<User>) -> String {
    user.map(|user| user.login).unwrap_or_default()
}

/// An object of which only the id is needed.
#[derive(Deserialize)]
pub(crate) struct Identified {
    pub(crate) id: u64,
}

/// A reference to a commit, such as a pull request's head. It keeps its id when a fork is deleted.
#[derive(Deserialize)]
pub(crate) struct CommitRef {
    pub(crate) sha: String,
}

#[derive(Deserialize)]
struct Branch {
    sha: String,
    #[serde(default, rename = "ref")]
    name: String,
}

/// A row in the list of open pull requests.
#[derive(Deserialize)]
pub(crate) struct ListedOpenPullRequest {
    number: u32,
    head: CommitRef,
    #[serde(default)]
    draft: bool,
    #[serde(deserialize_with = "deserialize_time")]
    created_at: SystemTime,
    #[serde(deserialize_with = "deserialize_time")]
    updated_at: SystemTime,
}

impl From<ListedOpenPullRequest> for OpenPullRequest {
    fn from(ListedOpenPullRequest { number, head, draft, created_at, updated_at }: ListedOpenPullRequest) -> Self {
        Self { number, head: head.sha, is_draft: draft, created_at, updated_at }
    }
}

#[derive(Deserialize)]
pub(crate) struct Issue {
    pub(crate) title: String,
    pub(crate) body: Option<String>,
    /// Every pull request is an issue too, and has this field.
    pub(crate) pull_request: Option<IgnoredAny>,
}

/// A row in the list of an account's repositories.
#[derive(Deserialize)]
pub(crate) struct OwnRepository {
    pub(crate) full_name: String,
    pub(crate) permissions: Option<RepositoryPermissions>,
}

#[derive(Deserialize)]
pub(crate) struct RepositoryPermissions {
    pub(crate) push: bool,
}

/// What a review needs of a pull request.
#[derive(Deserialize)]
pub(crate) struct PullRequest {
    state: String,
    title: Option<String>,
    /// GitHub gives null for an empty description.
    body: Option<String>,
    /// GitHub does not send this field.
    merge_base: Option<String>,
    /// An older Gitea does not send this field.
    #[serde(default)]
    draft: bool,
    head: CommitRef,
    base: Branch,
    user: Option<User>,
    changed_files: Option<usize>,
    labels: Option<Vec<Label>>,
    /// Gitea may list a team as a null entry.
    requested_reviewers: Option<Vec<Option<User>>>,
    /// Gitea does not send this field.
    requested_teams: Option<Vec<RequestedTeam>>,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
struct RequestedTeam {
    slug: String,
}

impl PullRequest {
    pub(crate) fn into_pull_request(self, number: u32) -> changes::PullRequest {
        let people = self.requested_reviewers.into_iter().flatten().flatten().map(|user| user.login);
        let teams = self.requested_teams.into_iter().flatten().map(|team| team.slug);
        changes::PullRequest {
            number,
            title: self.title.unwrap_or_default(),
            description: self.body.unwrap_or_default(),
            head: self.head.sha,
            base: self.base.sha,
            is_open: self.state == "open",
            is_draft: self.draft,
            details: PullRequestDetails {
                author: self.user.map(|user| user.login),
                labels: self.labels.into_iter().flatten().map(|label| label.name).collect(),
                requested_reviewers: people.chain(teams).collect(),
                merge_base: self.merge_base.unwrap_or_default(),
                target_branch: self.base.name,
                changed_files: self.changed_files.unwrap_or(0),
                ..PullRequestDetails::default()
            },
        }
    }
}

/// What a history sync needs of a pull request.
#[derive(Deserialize)]
pub(crate) struct SyncedPullRequest {
    pub(crate) state: String,
    #[serde(default)]
    merged: bool,
    html_url: String,
    head: CommitRef,
    user: Option<User>,
    /// Gitea leaves this field out if it is zero.
    #[serde(default)]
    pub(crate) review_comments: u32,
    pub(crate) updated_at: Option<String>,
}

impl SyncedPullRequest {
    pub(crate) fn with_comments(
        self,
        version: String,
        comments: Vec<Result<LineComment, String>>,
    ) -> PullRequestComments {
        PullRequestComments {
            version,
            url: self.html_url,
            author: login_of(self.user),
            is_open: self.state == "open",
            merged_head: self.merged.then_some(self.head.sha),
            comments,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Commit {
    sha: String,
    commit: GitCommit,
    parents: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct GitCommit {
    message: String,
    committer: Option<Committer>,
    verification: Option<Verification>,
}

#[derive(Deserialize)]
struct Committer {
    email: Option<String>,
}

#[derive(Deserialize)]
struct Verification {
    /// An unsigned commit has null here on GitHub, and the empty text on Gitea.
    signature: Option<String>,
}

impl From<Commit> for changes::Commit {
    fn from(Commit { sha, commit, parents }: Commit) -> Self {
        let email = commit.committer.and_then(|committer| committer.email).unwrap_or_default();
        let signature = commit.verification.and_then(|verification| verification.signature).unwrap_or_default();
        // A forge signs the commits that it makes, which says nothing of the team's habit.
        let is_made_by_forge = email.starts_with("noreply@");
        Self {
            id: sha,
            message: commit.message.trim_end().to_owned(),
            signed: (!is_made_by_forge).then_some(!signature.is_empty()),
            is_merge: parents.is_some_and(|parents| parents.len() > 1),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct FolderEntry {
    pub(crate) name: String,
    /// `file`, `dir`, `symlink` or `submodule`.
    #[serde(default, rename = "type")]
    pub(crate) kind: String,
}

/// The description of one file.
#[derive(Deserialize)]
pub(crate) struct FileDetails {
    /// Where a symbolic link points. GitHub leaves it out if it has followed the link itself.
    pub(crate) target: Option<String>,
}

/// A person's access to a repository.
#[derive(Deserialize)]
pub(crate) struct Permission {
    pub(crate) permission: String,
}

#[derive(Deserialize)]
pub(crate) struct IssueComment {
    id: u64,
    user: Option<User>,
    body: Option<String>,
    created_at: String,
}

impl From<IssueComment> for GeneralComment {
    fn from(comment: IssueComment) -> Self {
        Self {
            id: comment.id.to_string(),
            by_bot: comment.user.as_ref().is_some_and(|user| user.kind.as_deref() == Some("Bot")),
            author: login_of(comment.user),
            body: comment.body.unwrap_or_default(),
            created_at: comment.created_at,
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Reaction {
    user: Option<User>,
    content: String,
}

/// Returns those of the reactions that are a thumb up or down.
pub(crate) fn thumbs(reactions: Vec<Reaction>) -> Vec<comments::Reaction> {
    let to_thumb = |Reaction { user, content }| comments::Reaction::from_emoji(login_of(user), &content);
    reactions.into_iter().filter_map(to_thumb).collect()
}

/// What the list of reviewers needs of a review.
#[derive(Deserialize)]
pub(crate) struct Review {
    user: Option<User>,
    /// The team that is asked for a review, which on Gitea takes the place of `user`.
    team: Option<ReviewingTeam>,
    state: String,
    body: Option<String>,
    /// Gitea marks a dismissed review with this field, and GitHub with its `state`.
    #[serde(default)]
    pub(crate) dismissed: bool,
}

#[derive(Deserialize)]
struct ReviewingTeam {
    name: String,
}

impl Review {
    fn login(&self) -> Option<&str> {
        self.user.as_ref().map(|user| user.login.as_str())
    }

    fn is_ours(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.contains(MARKER_PREFIX))
    }
}

/// Returns each review's author and state, without Precedent and the pull request's author, whose replies are reviews too.
pub(crate) fn reviewer_states(reviews: &[Review], pull: &changes::PullRequest) -> Vec<(String, String)> {
    let mut excluded: Vec<_> = reviews.iter().filter(|review| review.is_ours()).map(Review::login).collect();
    excluded.push(pull.details.author.as_deref());

    let mut states = Vec::new();
    for review in reviews.iter().filter(|review| !excluded.contains(&review.login())) {
        let name = review.team.as_ref().map(|team| team.name.as_str()).or(review.login());
        states.push((name.unwrap_or_default().to_owned(), review.state.clone()));
    }
    states
}
