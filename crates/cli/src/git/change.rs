//! A range of commits, or the working tree, as a request for review.

use precedent_proto::v1::ReviewRequest;
use precedent_text::{abbreviate, count};

use super::Checkout;
use super::revisions::Ends;
use crate::exit::Failure;

const MAX_COMMITS: usize = 250;
/// Enough to show a team's habits.
const MAX_BASE_COMMITS: usize = 30;

/// Git's defaults, spelled out wherever a setting or an attribute could change them.
const DIFF_FORM: [&str; 9] = [
    "--patch",
    "--unified=3",
    "--find-renames",
    "-l1000",
    "--indent-heuristic",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=dirty",
];

impl Checkout {
    /// What has changed since the merge base with `base`, up to `head` or else in the working tree.
    pub(crate) async fn change(
        &self,
        base: Option<&str>,
        head: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Result<ReviewRequest, Failure> {
        let Ends { base, head: last_commit } = self.ends(base, head).await?;
        // Without a working tree, the change ends at the last commit.
        let end = last_commit.as_deref().filter(|_| head.is_some() || !self.has_working_tree);
        let command = match end {
            Some(end) => [&["diff-tree", "-r"], &DIFF_FORM[..], &[&base, end, "--"]].concat(),
            None => [&["diff-index"], &DIFF_FORM[..], &[&base, "--"]].concat(),
        };
        let diff = self.output(&command, Vec::new()).await?;
        let change = precedent_diff::parse(&diff).map_err(Failure::usage)?;
        let (files, base_files) = (
            self.contents(&change, &base, end).await?,
            self.base_files(change.files.iter().map(|file| file.path.as_str()), &base).await?,
        );
        let base_commits = self.commits(MAX_BASE_COMMITS, &[&base]).await?;
        let commits = match &last_commit {
            Some(last) => self.commits(MAX_COMMITS, &[last, "--not", &base]).await?,
            None => Vec::new(),
        };
        // A result must not claim a commit whose code is not what was reviewed.
        let is_committed = end.is_some() || self.is_clean(notes).await?;
        let head = last_commit.filter(|_| is_committed).unwrap_or_default();
        Ok(ReviewRequest {
            diff: Some(diff),
            base,
            head,
            commits,
            files,
            base_files,
            base_commits,
            ..ReviewRequest::default()
        })
    }

    /// Says whether the tracked files are as committed, and notes the untracked ones, which no diff shows.
    async fn is_clean(&self, notes: &mut Vec<String>) -> Result<bool, Failure> {
        let options =
            ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"];
        let status = self.line(&options).await?;
        let entries: Vec<_> = status.split_terminator('\0').collect();
        let untracked: Vec<_> = entries.iter().filter_map(|entry| entry.strip_prefix("?? ")).collect();
        if !untracked.is_empty() {
            let (paths, names) = (count(untracked.len(), "untracked path"), abbreviate(&untracked.join(", "), 200));
            notes.push(format!("Left out {paths} ({names}). Include a file with `git add -N`."));
        }
        Ok(entries.len() == untracked.len())
    }
}
