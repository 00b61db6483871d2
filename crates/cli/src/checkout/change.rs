//! Builds the request to review a range of commits, the index, or the working tree.
//!
//! Besides the diff, the request has the change's commits, both versions of each changed file, and the base revision's
//! latest commits, settings and guidance, and the past fixes that the change undoes.
//! The files are only context: one that is over a limit is still reviewed.

use precedent_diff::{Change, ChangeSet, Content, FileChange};
use precedent_domain::{BaseFile, UndoneFix};
use precedent_git::{ChangeRange, ChangedPaths, Commit, Repository, Status};
use precedent_proto::v1::{self, FileVersions, ReviewRequest};
use precedent_snapshot::{Head, undone_fixes};
use precedent_text::{abbreviate, count};
use precedent_wire::encode;

use super::base_files::{add_newer_policy, base_files, read_policy, upload_budget};
use super::selection::{MAX_PATH_LIST_CHARS, Selection};
use crate::exit::Failure;

/// The most commits of the change that are sent.
const MAX_COMMITS: usize = 250;
/// The most commits before the change that are sent. This many show a team's habits.
const MAX_BASE_COMMITS: usize = 30;
/// The most changed files whose versions are sent.
const MAX_VERSIONED_FILES: usize = 2000;
/// Text has at least this many bytes for each NUL. UTF-16 and most archives have fewer.
const MIN_BYTES_PER_NUL: usize = 10;

/// Builds a request for the chosen change. Also returns where that change ends, for a snapshot.
pub(crate) async fn review_request(
    checkout: &Repository,
    selection: &Selection<'_>,
    notes: &mut Vec<String>,
) -> Result<(ReviewRequest, Head), Failure> {
    let (ChangeRange { base, target, head: last_commit }, end_commit) = selection.resolve(checkout).await?;
    let end_commit = end_commit.as_deref();

    let mut diff = checkout.diff_within(&base, end_commit, &selection.paths, &[]).await?;
    let mut change = precedent_diff::parse(&diff).map_err(Failure::usage)?;
    notes.extend(selection.notes_on_paths(checkout, &change)?);
    // The settings come from the target as it is now, so that they also hold for a branch that is older than they are.
    let paths: Vec<_> = change.files.iter().map(|file| file.path.as_str()).collect();
    let mut base_files = base_files(checkout, &target, paths.into_iter(), notes).await?;
    add_newer_policy(checkout, &base, selection.head, &mut base_files, notes).await?;
    let hidden_text = text_taken_for_binary(checkout, &change, end_commit, &base_files).await?;
    if !hidden_text.is_empty() {
        diff = checkout.diff_within(&base, end_commit, &selection.paths, &hidden_text).await?;
        change = precedent_diff::parse(&diff).map_err(Failure::usage)?;
    }
    let files = file_versions(checkout, &change, &base, end_commit).await?;
    let base_commits = checkout.commits(None, &base, MAX_BASE_COMMITS).await?;
    let commits = match &last_commit {
        Some(last_commit) => checkout.commits(Some(&base), last_commit, MAX_COMMITS).await?,
        None => Vec::new(),
    };
    let undone = undone_fixes(checkout, &base, &change).await;
    let undone = undone.inspect_err(|cause| notes.push(UndoneFix::failure_note(cause))).unwrap_or_default();

    // A result must not name a commit whose code is not what was reviewed.
    let mut head = last_commit.filter(|_| !selection.is_staged).unwrap_or_default();
    let end = match end_commit {
        Some(id) => Head::Commit(id.to_owned()),
        None => {
            let status = checkout.status().await?;
            if status.has_uncommitted_edits {
                head.clear();
            }
            notes.extend(notes_on_left_out(status, selection));
            let ChangedPaths { written, removed } = checkout.changed_paths(&base).await?;
            Head::WorkingTree { written, removed }
        }
    };
    let request = ReviewRequest {
        diff: Some(diff),
        base,
        head,
        commits: commits.into_iter().map(encode_commit).collect(),
        files,
        base_files,
        base_commits: base_commits.into_iter().map(encode_commit).collect(),
        undone_fixes: undone.into_iter().map(encode::undone_fix).collect(),
        ..ReviewRequest::default()
    };
    Ok((request, end))
}

/// Reads each changed text file at `base`, and at `head` or else in the working tree.
async fn file_versions(
    checkout: &Repository,
    change: &ChangeSet,
    base: &str,
    head: Option<&str>,
) -> Result<Vec<FileVersions>, Failure> {
    let files: Vec<&FileChange> =
        change.files.iter().filter(|file| has_readable_versions(file)).take(MAX_VERSIONED_FILES).collect();
    let old_paths: Vec<&str> = files.iter().map(|file| old_path(file)).collect();
    let new_paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();

    let old_versions = checkout.read_files(base, &old_paths, &mut upload_budget()).await?;
    let new_versions = new_versions(checkout, &files, head).await?;
    let versions = new_paths.into_iter().zip(old_versions).zip(new_versions);
    Ok(versions.map(|((path, base), head)| FileVersions { path: path.to_owned(), base, head }).collect())
}

fn has_readable_versions(file: &FileChange) -> bool {
    let has_text_edits = file.content == Content::Text && !file.hunks.is_empty();
    // Git reads the names of the files one to a line.
    has_text_edits && !file.path.contains('\n') && !old_path(file).contains('\n')
}

fn old_path(file: &FileChange) -> &str {
    file.old_path.as_deref().unwrap_or(&file.path)
}

/// Reads `files` at `head`, or else in the working tree.
async fn new_versions(
    checkout: &Repository,
    files: &[&FileChange],
    head: Option<&str>,
) -> Result<Vec<Option<Vec<u8>>>, Failure> {
    let mut budget = upload_budget();
    if let Some(head) = head {
        let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        return Ok(checkout.read_files(head, &paths, &mut budget).await?);
    }
    let read = |file: &&FileChange| match file.change {
        Change::Deleted => None,
        _ => checkout.read_working_file(&file.path, &mut budget),
    };
    Ok(files.iter().map(read).collect())
}

/// Returns the old and new paths of the text files that git calls binary, without the base revision's leave.
///
/// Git does so for one NUL byte, and for an attribute that the change itself may have set.
async fn text_taken_for_binary<'a>(
    checkout: &Repository,
    change: &'a ChangeSet,
    head: Option<&str>,
    base_files: &[v1::BaseFile],
) -> Result<Vec<&'a str>, Failure> {
    let mut files: Vec<&FileChange> = change.files.iter().filter(|file| file.content == Content::Binary).collect();
    if files.is_empty() {
        return Ok(Vec::new());
    }
    // A policy that cannot be read excuses nothing, and the gateway reports it.
    if let Ok(policy) = read_policy(base_files) {
        files.retain(|file| !policy.marks_binary(&file.path));
    }
    files.truncate(MAX_VERSIONED_FILES);

    let contents = new_versions(checkout, &files, head).await?;
    let text_files = files.into_iter().zip(contents).filter(|(_, content)| content.as_deref().is_some_and(is_text));
    Ok(text_files.flat_map(|(file, _)| [old_path(file), &file.path]).collect())
}

/// Whether content has no NUL byte, or is UTF-8 with only a few.
fn is_text(content: &[u8]) -> bool {
    let nul_bytes = content.iter().filter(|&&byte| byte == 0).count();
    nul_bytes == 0 || (nul_bytes * MIN_BYTES_PER_NUL <= content.len() && str::from_utf8(content).is_ok())
}

/// Returns the notes on what the working tree has and no diff shows.
fn notes_on_left_out(
    Status { mut untracked, mut edited_submodules, .. }: Status,
    selection: &Selection<'_>,
) -> Vec<String> {
    let settings = untracked.iter().find(|path| BaseFile::is_policy(path));
    let settings_note =
        settings.map(|path| format!("{path} does not apply yet: a review uses the settings of its base."));
    untracked.retain(|path| selection.touches(path));
    edited_submodules.retain(|path| selection.touches(path));
    [untracked_note(&untracked), settings_note, submodule_note(&edited_submodules)].into_iter().flatten().collect()
}

/// Returns the note that names the untracked paths, which no diff shows.
fn untracked_note(untracked: &[String]) -> Option<String> {
    if untracked.is_empty() {
        return None;
    }
    let paths = count(untracked.len(), "untracked path");
    let names = abbreviate(&untracked.join(", "), MAX_PATH_LIST_CHARS);
    Some(format!("Left out {paths} ({names}). Include a file with `git add -N`."))
}

/// Returns the note that names the submodules with uncommitted edits, which no diff shows either.
fn submodule_note(submodules: &[String]) -> Option<String> {
    if submodules.is_empty() {
        return None;
    }
    let number = count(submodules.len(), "submodule");
    let names = abbreviate(&submodules.join(", "), MAX_PATH_LIST_CHARS);
    Some(format!("Left out the edits inside {number} ({names}). Review a submodule from inside it."))
}

fn encode_commit(Commit { id, message, committer, has_signature }: Commit) -> v1::Commit {
    // A forge signs the commits that it makes, which says nothing of the team's habit.
    let is_made_by_forge = committer.contains("<noreply@");
    let signed = if is_made_by_forge { None } else { Some(has_signature) };
    v1::Commit { id, message, signed }
}
