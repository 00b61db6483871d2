//! Fetching a pull request as a change to review, with all that a checkout would have given.

use std::collections::HashSet;

use precedent_analysis::{Commit, FileVersions};
use precedent_diff::{ChangeSet, Content, FileChange};
use precedent_domain::{Error, Problem, Stage};
use precedent_engine::{AnalysedChange, Change, ReviewOptions, redacted_input_error, run_blocking};
use precedent_forge::{BaseFiles, PullRequest, Revision};
use precedent_text::abbreviate;

use super::run::PullRun;

/// Each whole file costs a request. Files beyond this many are reviewed from their hunks.
const MAX_WHOLE_FILES: usize = 300;
/// The most characters of an issue that are kept. A prompt shows far fewer, so no secret that is cut in two gets there.
const MAX_ISSUE_CHARS: usize = 64_000;

/// What posting a review needs to know about the head that was reviewed.
pub(super) struct ReviewedHead {
    pub(super) pull_request: PullRequest,
    /// The diff as the forge shows it, which decides where a comment can go.
    pub(super) diff: ChangeSet,
    /// The ids of the pull request's commits, oldest first.
    pub(super) commits: Vec<String>,
    /// The id of the target branch's commit whose settings hold.
    pub(super) settings_commit: String,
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
    let mut parsed = parsed.map_err(redacted_input_error)?;

    let changed_paths: Vec<_> = parsed.files.iter().map(|file| file.path.as_str()).collect();
    let edited_files = parsed.files.iter().filter(|file| is_edited_text(file));
    let mut edited_paths: Vec<_> = edited_files.map(|file| file.path.clone()).collect();
    let unfetched_files = edited_paths.len().saturating_sub(MAX_WHOLE_FILES);
    edited_paths.truncate(MAX_WHOLE_FILES);

    let fetching = async {
        tokio::try_join!(
            project.files(edited_paths, &pull_request.head),
            // The settings come from the target branch, so that a pull request cannot change how it is reviewed.
            async {
                let commit = project.settings_commit(&pull_request).await?;
                Ok((project.base_files(&changed_paths, &commit).await?, commit))
            },
            project.changes().base_commits(&pull_request),
            async { Ok(project.linked_issues(&pull_request).await) },
        )
    };
    let (files, (base_files, settings_commit), base_commits, issues) = run.forge_step(fetching).await?;
    let BaseFiles { files: base_files, notes } = base_files;
    let issues_failure = issues.as_ref().err().map(ToString::to_string);
    let mut issues = issues.unwrap_or_default();
    for issue in &mut issues {
        issue.body = abbreviate(&issue.body, MAX_ISSUE_CHARS);
    }
    let commit_ids = commits.iter().map(|commit| commit.id.clone()).collect();
    let change = Change {
        diff: diff_bytes,
        base: pull_request.base.clone(),
        head: pull_request.head.clone(),
        title: pull_request.title.clone(),
        description: pull_request.description.clone(),
        issues,
        commits: without_merges(commits),
        base_commits: without_merges(base_commits),
        files: files.into_iter().map(|(path, head)| (path, FileVersions { base: None, head: Some(head) })).collect(),
        base_files,
        defaults: run.deps.rollout.defaults(run.pull.repo()),
        undone_fixes: Vec::new(),
    };
    let mut change = run.deps.reviewer.analyse(change, options).await?;

    let builder = change.builder();
    for note in notes {
        builder.add_note(note);
    }
    if let Some(cause) = issues_failure {
        builder.add_failure_note("The linked issues could not be read", &cause);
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
    let without_comments: HashSet<_> = diff.without_comments.iter().collect();
    parsed.files.retain(|file| !without_comments.contains(&file.path));
    Ok((change, ReviewedHead { pull_request, diff: parsed, commits: commit_ids, settings_commit }))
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
