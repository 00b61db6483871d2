//! The objects of GitLab's API.
//!
//! Many flags are `Option<bool>`, because older versions leave them out, and some are null where they do not apply.

use std::time::SystemTime;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::changes::{self, PullRequest, PullRequestDetails};
use crate::json::Scalar;
use crate::listings::{OpenPullRequest, deserialize_time};
use crate::patches::{FilePatch, Hunks};

#[derive(Deserialize)]
pub(super) struct User {
    pub(super) username: String,
    /// Only the answer about one user has this field. A note's author lacks it.
    pub(super) bot: Option<bool>,
}

/// Returns a user's name, which is empty if there is no user.
pub(super) fn username_of(user: Option<&User>) -> String {
    user.map(|user| user.username.clone()).unwrap_or_default()
}

/// An object of which only the id is needed.
#[derive(Deserialize)]
pub(super) struct Identified {
    pub(super) id: u64,
}

#[derive(Deserialize)]
pub(super) struct Member {
    pub(super) access_level: u32,
}

#[derive(Deserialize)]
pub(super) struct Reviewer {
    pub(super) user: User,
    pub(super) state: String,
}

#[derive(Deserialize)]
pub(super) struct TreeEntry {
    pub(super) name: String,
    /// The id of the file's content.
    pub(super) id: Option<String>,
    /// Git's mode, such as `100644`.
    #[serde(default)]
    pub(super) mode: String,
}

#[derive(Deserialize)]
pub(super) struct ProjectDetails {
    /// `public`, `internal` or `private`. A caller without a token is not told.
    pub(super) visibility: Option<String>,
    /// This field is `private` if only the project's members see its issues.
    pub(super) issues_access_level: Option<String>,
}

/// A row in the list of an account's projects.
#[derive(Deserialize)]
pub(super) struct OwnProject {
    pub(super) path_with_namespace: String,
}

#[derive(Deserialize)]
pub(super) struct ServerVersion {
    pub(super) version: String,
}

#[derive(Deserialize)]
pub(super) struct TokenDetails {
    pub(super) scopes: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Branch {
    pub(super) commit: BranchTip,
}

#[derive(Deserialize)]
pub(super) struct BranchTip {
    pub(super) id: String,
}

#[derive(Deserialize)]
pub(super) struct Issue {
    pub(super) title: String,
    pub(super) description: Option<String>,
    pub(super) confidential: bool,
}

/// One head that a merge request has had, and since when.
#[derive(Deserialize)]
pub(super) struct DiffVersion {
    pub(super) head_commit_sha: Option<String>,
    #[serde(deserialize_with = "deserialize_time")]
    pub(super) created_at: SystemTime,
}

/// A row in the list of open merge requests.
#[derive(Deserialize)]
pub(super) struct OpenMergeRequest {
    iid: u32,
    sha: Option<String>,
    draft: Option<bool>,
    #[serde(deserialize_with = "deserialize_time")]
    created_at: SystemTime,
    #[serde(deserialize_with = "deserialize_time")]
    updated_at: SystemTime,
}

impl From<OpenMergeRequest> for OpenPullRequest {
    fn from(OpenMergeRequest { iid, sha, draft, created_at, updated_at }: OpenMergeRequest) -> Self {
        Self { number: iid, head: sha.unwrap_or_default(), is_draft: draft == Some(true), created_at, updated_at }
    }
}

#[derive(Deserialize)]
pub(super) struct AwardEmoji {
    pub(super) user: Option<User>,
    pub(super) name: String,
}

/// What a review needs of a merge request.
#[derive(Deserialize)]
pub(super) struct MergeRequest {
    state: String,
    title: Option<String>,
    description: Option<String>,
    /// This field is null if the source branch has no commits.
    sha: Option<String>,
    draft: Option<bool>,
    /// This field is the older name of `draft`.
    work_in_progress: Option<bool>,
    /// This field is null, or describes an earlier head, until GitLab has computed the diff of a push.
    diff_refs: Option<DiffRefs>,
    /// The number of changed files, as text. It ends in `+` if GitLab has stopped counting.
    changes_count: Option<Scalar>,
    author: Option<User>,
    labels: Option<Vec<String>>,
    head_pipeline: Option<Pipeline>,
    target_branch: Option<String>,
    source_branch: Option<String>,
    target_project_id: Option<u64>,
    source_project_id: Option<u64>,
}

#[derive(Default, Deserialize)]
struct DiffRefs {
    /// The merge base.
    base_sha: Option<String>,
    /// The target branch's commit.
    start_sha: Option<String>,
    head_sha: Option<String>,
}

#[derive(Deserialize)]
struct Pipeline {
    status: String,
    id: Option<u64>,
    project_id: Option<u64>,
    sha: Option<String>,
}

impl MergeRequest {
    pub(super) fn into_pull_request(self, number: u32) -> PullRequest {
        let current_refs = self.diff_refs.filter(|refs| refs.head_sha == self.sha).unwrap_or_default();
        let changes_count = self.changes_count.unwrap_or_default();
        let is_on_head =
            |pipeline: &&Pipeline| pipeline.sha == self.sha && pipeline.project_id == self.target_project_id;
        let pipeline_id = self.head_pipeline.as_ref().filter(is_on_head).and_then(|pipeline| pipeline.id);
        PullRequest {
            number,
            title: self.title.unwrap_or_default(),
            description: self.description.unwrap_or_default(),
            head: self.sha.unwrap_or_default(),
            base: current_refs.start_sha.unwrap_or_default(),
            is_open: self.state == "opened",
            is_draft: self.draft == Some(true) || self.work_in_progress == Some(true),
            details: PullRequestDetails {
                author: self.author.map(|user| user.username),
                labels: self.labels.unwrap_or_default(),
                is_file_list_cut: changes_count.as_str().ends_with('+'),
                changed_files: changes_count.number() as usize,
                target_branch: self.target_branch.unwrap_or_default(),
                source_branch: self.source_branch.filter(|_| self.source_project_id == self.target_project_id),
                pipeline_id,
                merge_base: current_refs.base_sha.unwrap_or_default(),
                pipeline_status: self.head_pipeline.map(|pipeline| pipeline.status),
                ..PullRequestDetails::default()
            },
        }
    }
}

/// What the list of all merge requests is read for.
#[derive(Deserialize)]
pub(super) struct ListedMergeRequest {
    pub(super) iid: u32,
    pub(super) state: String,
    pub(super) user_notes_count: u64,
    pub(super) updated_at: String,
}

/// What a history sync needs of a merge request.
#[derive(Deserialize)]
pub(super) struct SyncedMergeRequest {
    pub(super) state: String,
    pub(super) web_url: String,
    pub(super) author: Option<User>,
    pub(super) sha: Option<String>,
    /// This field and the next only make up the version. Without them, the next sync reads the merge request again.
    #[serde(default)]
    pub(super) user_notes_count: u64,
    #[serde(default)]
    pub(super) updated_at: String,
}

#[derive(Deserialize)]
pub(super) struct Commit {
    id: String,
    message: Option<String>,
    /// A merge request's commits may come without their parents.
    parent_ids: Option<Vec<IgnoredAny>>,
}

impl From<Commit> for changes::Commit {
    fn from(commit: Commit) -> Self {
        let message = commit.message.unwrap_or_default().trim_end().to_owned();
        let has_several_parents = commit.parent_ids.is_some_and(|parents| parents.len() > 1);
        let is_merge = has_several_parents || message.starts_with("Merge branch '");
        Self { id: commit.id, message, signed: None, is_merge }
    }
}

#[derive(Deserialize)]
pub(super) struct FileDiff {
    old_path: String,
    new_path: String,
    a_mode: Option<String>,
    b_mode: Option<String>,
    new_file: bool,
    deleted_file: bool,
    renamed_file: bool,
    diff: Option<String>,
    collapsed: Option<bool>,
    too_large: Option<bool>,
}

impl From<FileDiff> for FilePatch {
    fn from(file: FileDiff) -> Self {
        // Older versions do not say that they have left the hunks out, so only an explicit `false` is trusted.
        let is_complete = file.collapsed == Some(false) && file.too_large == Some(false);
        let hunks = match file.diff {
            Some(diff) if diff.starts_with("@@") => Hunks::Text(diff),
            Some(diff) if diff.starts_with("Binary files") => Hunks::Binary,
            _ if file.renamed_file && is_complete => Hunks::Text(String::new()),
            _ => Hunks::Withheld,
        };
        Self {
            old_path: (!file.new_file).then_some(file.old_path),
            new_path: (!file.deleted_file).then_some(file.new_path),
            mode: if file.deleted_file { file.a_mode } else { file.b_mode },
            hunks,
        }
    }
}

/// A thread of notes.
#[derive(Deserialize)]
pub(super) struct Discussion {
    /// The id is needed only to reply, so its absence is an error only then.
    pub(super) id: Option<String>,
    pub(super) notes: Vec<Note>,
}

/// A comment. GitLab's own notices, such as "changed this line", are notes too, and are only ever skipped. So little is
/// required here, and [`super::history`] names what a person's comment lacks.
#[derive(Deserialize)]
pub(super) struct Note {
    pub(super) id: u64,
    pub(super) body: Option<String>,
    pub(super) author: Option<User>,
    #[serde(default)]
    pub(super) created_at: String,
    #[serde(default)]
    pub(super) updated_at: String,
    system: Option<bool>,
    internal: Option<bool>,
    /// This field is the older name of `internal`.
    confidential: Option<bool>,
    /// A comment has a position only if it is on the diff.
    pub(super) position: Option<Position>,
    resolved: Option<bool>,
    resolved_by: Option<Resolver>,
    /// Older versions do not send this field.
    suggestions: Option<Vec<Suggestion>>,
}

#[derive(Deserialize)]
struct Suggestion {
    applied: Option<bool>,
}

#[derive(Deserialize)]
struct Resolver {
    username: Option<String>,
}

impl Note {
    /// Returns whether a person wrote the note for all to read. Internal notes are hidden from some of the readers.
    pub(super) fn is_public_comment(&self) -> bool {
        ![self.system, self.internal, self.confidential].contains(&Some(true))
    }

    pub(super) fn is_by_bot(&self) -> bool {
        self.author.as_ref().is_some_and(|author| author.bot == Some(true))
    }

    pub(super) fn is_applied(&self) -> bool {
        self.suggestions.iter().flatten().any(|suggestion| suggestion.applied == Some(true))
    }

    /// Returns who resolved the note's thread. The name is empty if GitLab did so itself, after a push.
    pub(super) fn resolver(&self) -> Option<String> {
        let username = self.resolved_by.as_ref().and_then(|resolver| resolver.username.clone());
        (self.resolved == Some(true)).then(|| username.unwrap_or_default())
    }
}

/// The place of a comment on the diff. A comment on an image or on a whole file has no lines.
///
/// GitLab stores a position as its author's client sent it, so a line's number may be a string.
#[derive(Deserialize)]
pub(super) struct Position {
    pub(super) base_sha: Option<String>,
    pub(super) head_sha: Option<String>,
    pub(super) old_path: Option<String>,
    pub(super) new_path: Option<String>,
    #[serde(default)]
    pub(super) old_line: Scalar,
    #[serde(default)]
    pub(super) new_line: Scalar,
    pub(super) line_range: Option<LineRange>,
}

/// The lines of a comment as they were numbered when it was written. GitLab does not update them when it moves it.
#[derive(Deserialize)]
pub(super) struct LineRange {
    pub(super) start: Option<RangeEnd>,
    pub(super) end: Option<RangeEnd>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RangeEnd {
    pub(super) old_line: Scalar,
    pub(super) new_line: Scalar,
}
