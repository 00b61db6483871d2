//! Chooses controls: changes with no known bug, each of the size and the age of one that had a bug.

use std::collections::HashSet;

use precedent_analysis::fixes::{landed_pull_request, named_commits, named_culprits};
use precedent_eval::escaped::EscapedRow;
use precedent_git::{ChangeFilter, LogEntry};

use super::leads::may_be_fix;
use super::source::{Source, changed_lines};
use crate::exit::Failure;

/// The number of bugs that share one control.
pub(super) const BUGS_PER_CONTROL: usize = 2;
/// The number of commits nearest in time to a bug's, of which the nearest in size is chosen.
const NEIGHBOURS: usize = 24;
/// The least number of digits by which a message can name a commit.
const SHORT_ID_CHARS: usize = 7;

/// Returns a control for every second bug, given as its time and its changed lines.
///
/// A control is no fix, no message in `log` names it, and it is not among the `suspected` ids.
pub(super) async fn choose_controls(
    source: &Source,
    log: &[LogEntry],
    bugs: &[(i64, usize)],
    suspected: &HashSet<String>,
    max_lines: usize,
) -> Result<Vec<EscapedRow>, Failure> {
    let names = log.iter().flat_map(|commit| named_commits(&commit.message));
    let named: HashSet<_> = names.map(|name| name[..SHORT_ID_CHARS].to_lowercase()).collect();
    let blamed: HashSet<_> =
        log.iter().flat_map(|commit| named_culprits(&commit.message)).map(|(_, name)| name).collect();
    let is_clean = |commit: &&LogEntry| {
        let is_suspected = suspected.contains(&commit.id) || named.contains(&commit.id[..SHORT_ID_CHARS]);
        let is_blamed = landed_pull_request(&commit.message).is_some_and(|number| blamed.contains(number));
        commit.parents.len() == 1 && !is_suspected && !is_blamed && !may_be_fix(commit)
    };
    let mut clean: Vec<_> = log.iter().filter(is_clean).collect();
    clean.sort_by_key(|commit| commit.time);

    let neighbours = |time: i64| {
        let middle = clean.partition_point(|commit| commit.time < time);
        let end = (middle + NEIGHBOURS / 2).max(NEIGHBOURS).min(clean.len());
        end.saturating_sub(NEIGHBOURS)..end
    };
    let matched: Vec<_> = bugs.iter().step_by(BUGS_PER_CONTROL).collect();
    let wanted: HashSet<_> = matched.iter().flat_map(|&&(time, _)| neighbours(time)).collect();
    let wanted: Vec<_> = wanted.into_iter().map(|index| clean[index]).collect();
    let mut stats = source.repository.file_stats(&wanted, ChangeFilter::Any).await?;
    stats.retain(|_, files| files.iter().any(|file| source.is_code(&file.path)) && changed_lines(files) <= max_lines);

    let mut controls = Vec::new();
    for &(time, lines) in matched {
        let unused =
            clean[neighbours(time)].iter().filter_map(|commit| Some((*commit, changed_lines(stats.get(&commit.id)?))));
        let nearest = unused
            .min_by_key(|&(commit, size)| (100 * size.max(lines) / size.min(lines).max(1), commit.time.abs_diff(time)));
        if let Some((commit, _)) = nearest {
            controls.push(source.row(commit, &stats.remove(&commit.id).unwrap_or_default()));
        }
    }
    Ok(controls)
}
