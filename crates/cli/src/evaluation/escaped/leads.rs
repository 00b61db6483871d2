//! Follows each fix back to the commits that may have brought its bug, without a model.
//!
//! A commit that the fix names is taken at its word. Otherwise the lines that the fix removes are blamed, or, where it
//! only adds, their neighbours. Blame is often wrong, so it gives several candidates for a judge to choose from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use precedent_analysis::fixes::{Attribution, CodeLine, Edit, edits, is_bug_fix, is_no_bug_fix, named_culprits};
use precedent_diff::FileChange;
use precedent_git::{ChangeFilter, LogEntry};

use super::history::History;
use super::source::{Source, changed_lines};
use crate::exit::Failure;

/// The most lines that a fix may change, with its tests and documents.
const MAX_FIX_LINES: usize = 2000;
/// The most lines of code, and the most files of code, that a fix may change for its lines to be blamed.
const MAX_BLAMED_LINES: usize = 60;
const MAX_BLAMED_FILES: usize = 4;
/// Blame looks no further back from a fix than these three years.
const MAX_BLAME_SECONDS: i64 = 3 * 365 * 24 * 3600;
const MAX_CANDIDATES: usize = 4;
/// The number of fixes that git works on at once.
const CONCURRENT_FIXES: usize = 4;

/// A fix, and the commits of which one may have brought its bug.
pub(super) struct Lead {
    pub(super) fix: LogEntry,
    pub(super) found_by: Attribution,
    /// The likeliest comes first. There is only one, unless they were blamed.
    pub(super) candidates: Vec<LogEntry>,
}

/// Whether a commit's message gives reason to look for a culprit.
pub(super) fn may_be_fix(commit: &LogEntry) -> bool {
    let names_culprit = || !named_culprits(&commit.message).is_empty() && !is_no_bug_fix(&commit.message);
    commit.parents.len() == 1 && (is_bug_fix(&commit.message) || names_culprit())
}

/// Returns the leads of `fixes`, in their order. A fix that changes no code has none.
pub(super) async fn find_leads(
    source: &Source,
    history: &History<'_>,
    fixes: &[&LogEntry],
) -> Result<Vec<Lead>, Failure> {
    let repository = &source.repository;
    let stats = repository.file_stats(fixes, ChangeFilter::Any).await?;
    let is_small_code_change = |fix: &&LogEntry| {
        let files = stats.get(&fix.id).map_or(&[][..], Vec::as_slice);
        files.iter().any(|file| source.is_code(&file.path)) && changed_lines(files) <= MAX_FIX_LINES
    };
    let fixes: Vec<_> = fixes.iter().copied().filter(is_small_code_change).collect();
    let patches = repository.patches(&fixes).await?;
    let names: Vec<_> = fixes.iter().flat_map(|fix| named_culprits(&fix.message)).map(|(_, name)| name).collect();
    let named = repository.find_commits(&names).await?;

    let follow = async |fix: &LogEntry| {
        let files = source.code_files(patches.get(&fix.id).map_or(&[], Vec::as_slice));
        if files.iter().all(|file| edits(file).is_empty()) {
            return Ok(Vec::new());
        }
        let leads = named_leads(source, history, fix, &named).await;
        if leads.is_empty() && is_bug_fix(&fix.message) {
            blamed_lead(source, history, fix, &files).await
        } else {
            Ok(leads)
        }
    };
    // One blame can take a hundred times as long as another, so no fix waits for the one before it.
    let numbered = stream::iter(fixes).enumerate().map(|(index, fix)| follow(fix).map_ok(move |leads| (index, leads)));
    let leads: BTreeMap<_, _> = numbered.buffer_unordered(CONCURRENT_FIXES).try_collect().await?;
    Ok(leads.into_values().flatten().collect())
}

/// Returns a lead for each earlier commit that the fix names in its most trustworthy way.
async fn named_leads(
    source: &Source,
    history: &History<'_>,
    fix: &LogEntry,
    named: &HashMap<String, LogEntry>,
) -> Vec<Lead> {
    let mut leads = Vec::<Lead>::new();
    for (found_by, name) in named_culprits(&fix.message) {
        let Some(culprit) = named.get(name).or(history.landing_of(name)).filter(|culprit| culprit.id != fix.id) else {
            continue;
        };
        let is_wanted = leads.iter().all(|lead| lead.found_by == found_by && lead.candidates[0].id != culprit.id);
        // A commit that the clone has but the history lacks was rebased, or is on another branch.
        if is_wanted
            && (history.get(&culprit.id).is_some() || source.repository.is_ancestor(&culprit.id, &fix.id).await)
        {
            leads.push(Lead { fix: fix.clone(), found_by, candidates: vec![culprit.clone()] });
        }
    }
    leads
}

async fn blamed_lead(
    source: &Source,
    history: &History<'_>,
    fix: &LogEntry,
    files: &[FileChange],
) -> Result<Vec<Lead>, Failure> {
    let edited: Vec<_> = files.iter().map(|file| (file, edits(file))).filter(|(_, edits)| !edits.is_empty()).collect();
    let size: usize = edited.iter().flat_map(|(_, edits)| edits).map(Edit::size).sum();
    if size > MAX_BLAMED_LINES || edited.len() > MAX_BLAMED_FILES {
        return Ok(Vec::new());
    }

    let removes_code = edited.iter().flat_map(|(_, edits)| edits).any(|edit| !edit.removed.is_empty());
    let mut ids = Vec::new();
    for (file, edits) in &edited {
        let suspects: Vec<&CodeLine<'_>> = if removes_code {
            edits.iter().flat_map(|edit| &edit.removed).collect()
        } else {
            edits.iter().flat_map(|edit| edit.above.iter().chain(&edit.below)).collect()
        };
        let lines: Vec<_> = suspects.iter().filter_map(|code| code.line.place.old_line()).map(|line| line.0).collect();
        if !lines.is_empty() {
            let path = file.old_path.as_ref().unwrap_or(&file.path);
            ids.extend(source.repository.blame(&fix.parents[0], path, &lines, fix.time - MAX_BLAME_SECONDS).await?);
        }
    }

    let mut candidates: Vec<_> = ids.iter().filter_map(|id| history.get(id)).cloned().collect();
    let older: Vec<_> = ids.iter().map(String::as_str).filter(|id| history.get(id).is_none()).collect();
    candidates.extend(source.repository.find_commits(&older).await?.into_values());
    candidates.sort_by_key(|commit| (Reverse(commit.time), commit.id.clone()));
    candidates.dedup();
    candidates.truncate(MAX_CANDIDATES);
    let lead = Lead { fix: fix.clone(), found_by: Attribution::Blame, candidates };
    Ok(if lead.candidates.is_empty() { Vec::new() } else { vec![lead] })
}
