//! A pull request as a request for review, with all that a checkout would have given.

use precedent_diff::{Change, ChangeSet, Content};
use precedent_forge::{Commit, Pull, Revision};
use precedent_proto::v1::{self, ReviewRequest};
use precedent_review::{BaseFile, Problem, Stage};

use super::PullRequest;
use crate::request::{ValidRequest, refusal};
use crate::run::{self, Run};
use crate::setback::Setback;
use crate::{metrics, off_thread};

/// Each costs a request. The others are reviewed from their hunks.
const MAX_WHOLE_FILES: usize = 300;

pub(super) struct Fetched {
    pub(super) request: ValidRequest,
    /// As the forge has it, which decides where a comment can go.
    pub(super) change: ChangeSet,
    /// Of CI and the reviewers.
    pub(super) standing: String,
}

fn commits(all: Vec<Commit>) -> Vec<v1::Commit> {
    let own = all.into_iter().filter(|it| !it.is_merge);
    own.map(|Commit { id, message, signed, .. }| v1::Commit { id, message, signed }).collect()
}

impl PullRequest {
    pub(super) async fn fetch(
        &self,
        run: Run<'_>,
        revision: Revision,
        options: ReviewRequest,
    ) -> Result<Fetched, Setback> {
        let (project, Revision { pull, diff, commits: own }) = (&self.project, revision);
        let (change, bytes) = off_thread(|| (precedent_diff::parse(&diff.bytes), diff.bytes)).await;
        let change = change.map_err(|error| refusal(&error))?;
        // The diff has all of a file that is added or deleted.
        let edited = change.files.iter().filter(|it| {
            it.content == Content::Text && !it.hunks.is_empty() && !matches!(it.change, Change::Added | Change::Deleted)
        });
        let mut edited: Vec<_> = edited.map(|it| it.path.clone()).collect();
        let left_out = edited.split_off(edited.len().min(MAX_WHOLE_FILES)).len();
        let paths: Vec<_> = change.files.iter().map(|it| it.path.as_str()).collect();
        let reading = async {
            tokio::try_join!(
                project.files(edited, &pull.head),
                self.base_files(&pull, &paths),
                project.changes().base_commits(&pull),
                async { Ok(project.standing(&pull).await) },
            )
        };
        let (files, base_files, base_commits, standing) = metrics::step(Stage::Forge.name(), reading).await?;
        let request = ReviewRequest {
            diff: Some(bytes),
            base: pull.base,
            head: pull.head,
            commits: commits(own),
            files: files
                .into_iter()
                .map(|(path, head)| v1::FileVersions { path, base: None, head: Some(head) })
                .collect(),
            base_files,
            base_commits: commits(base_commits),
            ..options
        };
        let (mut request, ()) = run::analyse(run.gateway, request, Some(project.repo.clone()), ()).await?;
        request.draft.withhold(&diff.withheld);
        if diff.is_cut {
            request.draft.problem(Problem::new(Stage::Forge, "it does not list all files of a change this large"));
        }
        if left_out > 0 {
            request.draft.note(format!(
                "Only {MAX_WHOLE_FILES} files were fetched whole. The other {left_out} were read from their hunks."
            ));
        }
        Ok(Fetched { request, change, standing })
    }

    /// From the target branch, so that a pull request cannot change how it is reviewed.
    pub(super) async fn base_files(
        &self,
        pull: &Pull,
        changed: &[&str],
    ) -> Result<Vec<v1::BaseFile>, precedent_forge::Error> {
        let candidates = BaseFile::candidates(changed.iter().copied());
        let mut paths = self.project.existing(candidates, &pull.base).await?;
        paths.truncate(BaseFile::MOST);
        let files = self.project.files(paths, &pull.base).await?;
        Ok(files.into_iter().map(|(path, content)| v1::BaseFile { path, content }).collect())
    }
}
