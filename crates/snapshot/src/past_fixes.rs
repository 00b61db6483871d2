//! Searching the history before a change for the bug fixes that it undoes.

use std::collections::HashMap;
use std::time::Duration;

use precedent_analysis::fixes::{PastFix, find_undone_fixes, is_bug_fix, may_hold_fix};
use precedent_diff::{Change, ChangeSet};
use precedent_domain::UndoneFix;
use precedent_git::{ChangeFilter, Error, LogEntry, Repository};

/// The number of commits up to the base that are searched.
const MAX_COMMITS: usize = 5000;
/// The most changed files whose history is searched.
const MAX_FILES: usize = 200;
/// The most fixes that are compared with the change, which are the latest.
const MAX_FIXES: usize = 300;
/// The most lines that a fix may change, with its tests and documents, to be worth reading.
const MAX_COMMIT_LINES: usize = 500;
/// The number of times that a file is followed to a former name.
const MAX_RENAMES: usize = 3;
const TIMEOUT: Duration = Duration::from_secs(10);

/// Returns the places where `change`, which starts at the object `base`, undoes a fix. The error is the cause of a failure.
pub async fn undone_fixes(repository: &Repository, base: &str, change: &ChangeSet) -> Result<Vec<UndoneFix>, String> {
    match tokio::time::timeout(TIMEOUT, past_fixes(repository, base, change)).await {
        Ok(Ok(fixes)) => Ok(find_undone_fixes(change, &fixes)),
        Ok(Err(error)) => Err(error.to_string()),
        Err(_) => Err(format!("reading the history took over {} s", TIMEOUT.as_secs())),
    }
}

/// Returns the fixes of the files that `change` edits, the latest first.
async fn past_fixes(repository: &Repository, base: &str, change: &ChangeSet) -> Result<Vec<PastFix>, Error> {
    let edited = change.files.iter().filter(|file| matches!(file.change, Change::Modified | Change::Renamed));
    let edited = edited.filter(|file| !file.hunks.is_empty() && may_hold_fix(&file.path)).take(MAX_FILES);
    // Each name that a file has had leads to the one that it has now.
    let mut names: HashMap<_, _> =
        edited.map(|file| (file.old_path.as_ref().unwrap_or(&file.path).clone(), file.path.clone())).collect();
    if names.is_empty() {
        return Ok(Vec::new());
    }

    let log = repository.log(base, MAX_COMMITS).await?;
    let commits: Vec<_> = log.iter().filter(|commit| commit.parents.len() == 1).collect();
    let mut fixes = commits_of_files(repository, &commits, &mut names).await?;
    fixes.retain(|commit| is_bug_fix(&commit.message));
    fixes.truncate(MAX_FIXES);
    if fixes.is_empty() {
        return Ok(Vec::new());
    }

    let stats = repository.file_stats(&fixes, ChangeFilter::Any).await?;
    let size = |commit: &LogEntry| stats.get(&commit.id).into_iter().flatten().map(|file| file.lines).sum::<usize>();
    fixes.retain(|commit| size(commit) <= MAX_COMMIT_LINES);
    let patches = repository.patches(&fixes).await?;
    let read = |commit: &LogEntry| {
        let mut files = precedent_diff::parse(patches.get(&commit.id)?).ok()?.files;
        for file in &mut files {
            if let Some(name) = names.get(&file.path) {
                file.path.clone_from(name);
            }
        }
        Some(PastFix { commit: commit.id.clone(), message: commit.message.clone(), files })
    };
    Ok(fixes.into_iter().filter_map(read).collect())
}

/// Returns those of `commits` that change a file under one of its `names`, to which its former names are added.
async fn commits_of_files<'a>(
    repository: &Repository,
    commits: &[&'a LogEntry],
    names: &mut HashMap<String, String>,
) -> Result<Vec<&'a LogEntry>, Error> {
    let mut touching = Vec::new();
    for _ in 0..=MAX_RENAMES {
        let paths: Vec<_> = names.keys().map(String::as_str).collect();
        touching = repository.commits_touching(commits, &paths, ChangeFilter::Any).await?;
        let adding = repository.commits_touching(&touching, &paths, ChangeFilter::Added).await?;
        let known_names = names.len();
        for renamed in repository.file_stats(&adding, ChangeFilter::Renamed).await?.into_values().flatten() {
            if let Some((old_path, name)) = renamed.old_path.zip(names.get(&renamed.path).cloned()) {
                names.entry(old_path).or_insert(name);
            }
        }
        if names.len() == known_names {
            break;
        }
    }
    Ok(touching)
}
