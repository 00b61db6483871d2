//! Turns the rows of a file into rows that can be reviewed again.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use precedent_eval::escaped::EscapedRow;
use precedent_git::{ChangeFilter, LogEntry, Repository};

use super::confirmer::{Confirmer, Question, Ruling};
use super::controls::BUGS_PER_CONTROL;
use super::miner::left_out_note;
use super::source::{Source, SourcedRow, date};
use crate::checkout;
use crate::exit::Failure;

/// Returns the first `max_bugs` bugs among `rows`, and their share of the controls.
///
/// Each is looked up in its clone among `checkouts`, or else in the current one. A `confirmer` is asked about each fix
/// that says that it is not confirmed.
pub(crate) async fn resolve_rows(
    rows: Vec<(usize, EscapedRow)>,
    checkouts: Option<&Path>,
    max_bugs: usize,
    mut confirmer: Option<&mut Confirmer<'_>>,
    notes: &mut Vec<String>,
) -> Result<Vec<SourcedRow>, Failure> {
    let mut sources = HashMap::new();
    let mut bugs = Vec::new();
    let mut controls = Vec::new();
    let mut left_out = BTreeMap::new();
    for (number, row) in rows {
        let is_control = row.is_control();
        let has_enough =
            if is_control { controls.len() == max_bugs.div_ceil(BUGS_PER_CONTROL) } else { bugs.len() == max_bugs };
        if has_enough {
            continue;
        }
        let in_row = |failure: Failure| Failure { message: format!("row {number}: {}", failure.message), ..failure };
        let source = open_source(&mut sources, checkouts, row.repo.trim(), notes).await.map_err(in_row)?;
        let mut resolved = SourcedRow { row: resolve(&source, row).await.map_err(in_row)?, source };
        if let Some(confirmer) = confirmer.as_deref_mut() {
            confirm(&mut resolved, confirmer, &mut left_out).await?;
        }
        if is_control {
            controls.push(resolved);
        } else if !resolved.row.is_control() {
            bugs.push(resolved);
        }
    }
    notes.extend(left_out.iter().map(|(reason, &fixes)| left_out_note(fixes, reason)));
    bugs.append(&mut controls);
    Ok(bugs)
}

async fn open_source(
    sources: &mut HashMap<String, Arc<Source>>,
    checkouts: Option<&Path>,
    repo: &str,
    notes: &mut Vec<String>,
) -> Result<Arc<Source>, Failure> {
    let key = if checkouts.is_some() { repo } else { "" };
    if let Some(source) = sources.get(key) {
        return Ok(source.clone());
    }
    let repository = match checkouts {
        Some(_) if repo.is_empty() => return Err(Failure::usage("--checkouts needs the row's `repo`")),
        Some(clones) => checkout::open_clone(clones, repo).await?,
        None => {
            let opened = Repository::open(Path::new(".")).await;
            opened.map_err(|error| {
                Failure::usage(format!("{error}; run this in the row's checkout, or give --checkouts"))
            })?
        }
    };
    let source = Source::open(repository, notes).await?;
    sources.insert(key.to_owned(), source.clone());
    Ok(source)
}

/// Gives the row full ids, and describes it as the clone does. Only the fixes keep the file's own words.
async fn resolve(source: &Source, row: EscapedRow) -> Result<EscapedRow, Failure> {
    let EscapedRow { repo, base, head, mut golden, .. } = row;
    let head = head.trim();
    let names: Vec<_> = golden.iter().map(|fix| fix.fix.trim()).filter(|name| !name.is_empty()).chain([head]).collect();
    let commits = source.repository.find_commits(&names).await?;
    let of_repo = if repo.is_empty() { String::new() } else { format!(" of {repo}") };
    let missing = |name: &str| {
        Failure::usage(format!("{} has no commit {name:?}{of_repo}; fetch it, or give --checkouts", source.name))
    };
    let commit = commits.get(head).ok_or_else(|| missing(head))?;
    let base = Some(base.trim()).filter(|base| !base.is_empty()).or(commit.parents.first().map(String::as_str));
    let base = base.ok_or_else(|| Failure::usage("its `head` has no parent in this clone, so it needs a `base`"))?;
    let base = source.repository.change_range(Some(base), Some(&commit.id)).await?.base;
    if base == commit.id {
        return Err(Failure::usage("its `base` does not come before its `head`"));
    }

    for fix in &mut golden {
        match commits.get(fix.fix.trim()) {
            Some(later) if later.time <= commit.time && source.repository.is_ancestor(&later.id, &commit.id).await => {
                return Err(Failure::usage("its `fix` does not come after its `head`"));
            }
            Some(later) => {
                fix.fix.clone_from(&later.id);
                fix.fix_date = date(later);
                if fix.comment.trim().is_empty() {
                    fix.comment.clone_from(&later.message);
                }
            }
            None if fix.comment.trim().is_empty() => return Err(missing(&fix.fix)),
            None => {}
        }
        fix.comment = source.redact(&fix.comment);
    }
    let change = LogEntry { parents: vec![base], ..commit.clone() };
    let files =
        source.repository.file_stats(&[&change], ChangeFilter::Any).await?.remove(&change.id).unwrap_or_default();
    let described = source.row(&change, &files).with_fixes(golden);
    Ok(if repo.is_empty() { described } else { EscapedRow { repo, ..described } })
}

/// Asks about the row's unconfirmed fixes, and takes out those that the judge rejects.
async fn confirm(
    resolved: &mut SourcedRow,
    confirmer: &mut Confirmer<'_>,
    left_out: &mut BTreeMap<&'static str, usize>,
) -> Result<(), Failure> {
    if resolved.row.golden.iter().all(|fix| fix.confirmed != Some(false)) {
        return Ok(());
    }
    let shown = resolved.show().await?;
    let mut kept = Vec::new();
    for (mut fix, shown_fix) in std::mem::take(&mut resolved.row.golden).into_iter().zip(shown.fixes) {
        if fix.confirmed == Some(false) {
            let question = Question { found_by: fix.found_by, fix: shown_fix, candidates: vec![shown.change.clone()] };
            match confirmer.confirm(&[question]).await?[0] {
                Ruling::Confirmed(_) => fix.confirmed = Some(true),
                Ruling::Unchecked => {}
                Ruling::LeftOut(reason) => {
                    *left_out.entry(reason).or_default() += 1;
                    continue;
                }
            }
        }
        kept.push(fix);
    }
    resolved.row = resolved.row.clone().with_fixes(kept);
    Ok(())
}
