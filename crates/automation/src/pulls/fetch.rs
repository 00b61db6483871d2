//! Fetching a pull request as a change to review, with all that a checkout would have given.

use precedent_analysis::{Commit, FileVersions};
use precedent_diff::{ChangeSet, Content, FileChange};
use precedent_domain::{Error, Problem, Stage};
use precedent_engine::{AnalysedChange, Change, ReviewOptions, redacted_input_error, run_blocking};
use precedent_forge::{BaseFiles, PullRequest, Revision};

use super::run::PullRun;

/// Each whole file costs a request. Files beyond this many are reviewed from their hunks.
const MAX_WHOLE_FILES: usize = 300;

/// What posting a review needs to know about the head that was reviewed.
pub(super) struct ReviewedHead {
    pub(super) pull_request: PullRequest,
    /// The diff as the forge has it, which decides where a comment can go.
    pub(super) diff: ChangeSet,
    /// The state of CI and of approvals, as a sentence for the summary.
    pub(super) ci_status: String,
}

/// Fetches what the forge has besides the diff, and analyses the change.
pub(super) async fn fetch_change(
    run: &PullRun<'_>,
    revision: Revision,
    options: ReviewOptions,
) -> Result<(AnalysedChange, ReviewedHead), Error> {
    let project = &run.pull.project;
    let Revision { pull: pull_request, diff, commits } = revision;
    let (parsed, diff_bytes) = run_blocking(|| (precedent_diff::parse(&diff.bytes), diff.bytes)).await;
    let parsed = parsed.map_err(redacted_input_error)?;

    let changed_paths: Vec<_> = parsed.files.iter().map(|file| file.path.as_str()).collect();
    let edited_files = parsed.files.iter().filter(|file| is_edited_text(file));
    let mut edited_paths: Vec<_> = edited_files.map(|file| file.path.clone()).collect();
    let unfetched_files = edited_paths.len().saturating_sub(MAX_WHOLE_FILES);
    edited_paths.truncate(MAX_WHOLE_FILES);

    let fetching = async {
        tokio::try_join!(
            project.files(edited_paths, &pull_request.head),
            // The settings come from the target branch, so that a pull request cannot change how it is reviewed.
            project.base_files(&changed_paths, &pull_request.base),
            project.changes().base_commits(&pull_request),
            async { Ok(project.ci_and_review_status(&pull_request).await) },
        )
    };
    let (files, BaseFiles { files: base_files, notes }, base_commits, ci_status) = run.forge_step(fetching).await?;
    let change = Change {
        diff: diff_bytes,
        base: pull_request.base.clone(),
        head: pull_request.head.clone(),
        title: pull_request.title.clone(),
        description: pull_request.description.clone(),
        commits: without_merges(commits),
        base_commits: without_merges(base_commits),
        files: files.into_iter().map(|(path, head)| (path, FileVersions { base: None, head: Some(head) })).collect(),
        base_files,
        undone_fixes: Vec::new(),
    };
    let mut change = run.deps.reviewer.analyse(change, options).await?;

    let builder = change.builder();
    for note in notes {
        builder.add_note(note);
    }
    builder.fail_too_large(&diff.withheld);
    if diff.is_cut {
        builder.add_problem(Problem::new(Stage::Forge, "it does not list all files of a change this large"));
    }
    if unfetched_files > 0 {
        builder.add_note(format!(
            "Only {MAX_WHOLE_FILES} files were fetched whole. The other {unfetched_files} were read from their hunks."
        ));
    }
    Ok((change, ReviewedHead { pull_request, diff: parsed, ci_status }))
}

/// Whether the diff shows only a part of a text file. It shows all of one that is added or deleted.
fn is_edited_text(file: &FileChange) -> bool {
    let is_whole = matches!(file.change, precedent_diff::Change::Added | precedent_diff::Change::Deleted);
    file.content == Content::Text && !file.hunks.is_empty() && !is_whole
}

fn without_merges(commits: Vec<precedent_forge::Commit>) -> Vec<Commit> {
    commits
        .into_iter()
        .filter(|commit| !commit.is_merge)
        .map(|commit| Commit { id: commit.id, message: commit.message, signed: commit.signed })
        .collect()
}
