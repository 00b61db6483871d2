//! Mines a history for escaped bugs, from the latest fix backwards, until there are enough.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use precedent_analysis::fixes::{is_no_bug_fix, named_culprits};
use precedent_eval::escaped::EscapedRow;
use precedent_git::{ChangeFilter, FileStat, LogEntry};
use precedent_platform::terminal;
use precedent_text::count;

use super::confirmer::{Confirmer, Question, Ruling};
use super::controls::choose_controls;
use super::history::History;
use super::leads::{Lead, find_leads, may_be_fix};
use super::source::{Source, SourcedRow, changed_lines};
use crate::exit::Failure;
use crate::output;

/// The number of commits that are read beyond those that are searched for fixes, so that older culprits get controls.
const OLDER_COMMITS: usize = 5000;
/// The number of fixes that are followed in one step, and the most that the judge is asked about in one.
const FIXES_PER_STEP: usize = 50;
/// The next step is begun early, so that git has work while one ends.
const CONCURRENT_STEPS: usize = 2;

pub(crate) struct MiningOptions {
    /// The number of the latest commits that are searched for fixes.
    pub(crate) commits: usize,
    /// The time of the earliest fix, in seconds since 1970.
    pub(crate) since: i64,
    /// The number of bugs that are enough.
    pub(crate) bugs: usize,
    /// The most lines that a change may have to be reviewed again.
    pub(crate) max_lines: usize,
}

/// What has been found so far.
struct Miner<'a> {
    source: &'a Source,
    options: &'a MiningOptions,
    history: &'a History<'a>,
    /// The row of each culprit with its time, in the order of their latest fixes.
    bugs: Vec<(EscapedRow, i64)>,
    /// The ids of all commits that some fix points to, whatever the judge has made of that.
    suspected: HashSet<String>,
    /// The number of fixes that were left out, by the reason that follows "fixes".
    left_out: BTreeMap<&'static str, usize>,
}

/// Returns the bugs, the latest fixed first, and then the controls. Without a `confirmer`, no model is asked.
pub(crate) async fn mine(
    source: &Arc<Source>,
    options: &MiningOptions,
    mut confirmer: Option<&mut Confirmer<'_>>,
    notes: &mut Vec<String>,
) -> Result<Vec<SourcedRow>, Failure> {
    let Some(head) = source.repository.find_commits(&["HEAD"]).await?.remove("HEAD") else {
        return Err(Failure::usage("this branch has no commits yet"));
    };
    let log = source.repository.log(&head.id, options.commits.saturating_add(OLDER_COMMITS)).await?;
    let searched: Vec<_> = log.iter().take(options.commits).filter(|commit| commit.time >= options.since).collect();
    let fixes: Vec<_> = searched.iter().copied().filter(|commit| may_be_fix(commit)).collect();
    output::print_message(&format!(
        "Mining {}, of which {} read like fixes",
        count(searched.len(), "commit"),
        fixes.len()
    ));
    if source.repository.is_shallow().await {
        notes.push(
            "The clone is shallow, so older bugs are missing. Deepen it with `git fetch --unshallow`.".to_owned(),
        );
    }

    let history = &History::new(&log);
    let mut miner =
        Miner { source, options, history, bugs: Vec::new(), suspected: HashSet::new(), left_out: BTreeMap::new() };
    let steps = stream::iter(fixes.chunks(FIXES_PER_STEP)).map(|step| find_leads(source, history, step));
    let mut steps = steps.buffered(CONCURRENT_STEPS);
    let mut leads = VecDeque::new();
    let bar = terminal::progress("Mining", options.bugs as u64, "bugs");
    while miner.bugs.len() < options.bugs {
        if leads.is_empty() {
            let Some(step) = steps.try_next().await? else { break };
            leads.extend(step);
            miner.suspected.extend(leads.iter().flat_map(|lead| &lead.candidates).map(|commit| commit.id.clone()));
        }
        let needed = leads.len().min(options.bugs - miner.bugs.len());
        miner.take(leads.drain(..needed).collect(), confirmer.as_deref_mut()).await?;
        bar.set_position(miner.bugs.len() as u64);
    }

    let Miner { bugs, suspected, mut left_out, .. } = miner;
    let is_chore = |commit: &&&LogEntry| is_no_bug_fix(&commit.message) && !named_culprits(&commit.message).is_empty();
    let chores = searched.iter().filter(is_chore).count();
    if chores > 0 {
        left_out.insert("whose message names a culprit, but tells of a typo, the build or a change of mind", chores);
    }
    notes.extend(left_out.iter().map(|(reason, &fixes)| left_out_note(fixes, reason)));
    let sizes: Vec<_> = bugs.iter().map(|(row, time)| (*time, row.changed_lines)).collect();
    let controls = choose_controls(source, &log, &sizes, &suspected, options.max_lines).await?;
    let rows = bugs.into_iter().map(|(row, _)| row).chain(controls);
    Ok(rows.map(|row| SourcedRow { source: source.clone(), row }).collect())
}

pub(super) fn left_out_note(fixes: usize, reason: &str) -> String {
    format!("Left out {fixes} {} {reason}.", if fixes == 1 { "fix" } else { "fixes" })
}

impl Miner<'_> {
    /// Settles each lead's culprit, and adds its fix to the culprit's row.
    async fn take(&mut self, leads: Vec<Lead>, confirmer: Option<&mut Confirmer<'_>>) -> Result<(), Failure> {
        let rulings = match confirmer {
            Some(confirmer) if !leads.is_empty() => {
                output::print_message(&format!(
                    "Asking the judge about {}; {} confirmed so far",
                    count(leads.len(), "candidate"),
                    count(self.bugs.len(), "bug")
                ));
                confirmer.confirm(&self.questions(&leads).await?).await?
            }
            _ => vec![Ruling::Unchecked; leads.len()],
        };
        let mut found = Vec::new();
        for (lead, ruling) in leads.iter().zip(rulings) {
            match ruling {
                Ruling::Confirmed(index) => found.push((lead, &lead.candidates[index], true)),
                Ruling::Unchecked => found.push((lead, &lead.candidates[0], false)),
                Ruling::LeftOut(reason) => *self.left_out.entry(reason).or_default() += 1,
            }
        }

        let culprits: Vec<_> = found.iter().map(|&(_, culprit, _)| culprit).collect();
        let stats = self.source.repository.file_stats(&culprits, ChangeFilter::Any).await?;
        for (lead, culprit, is_confirmed) in found {
            let files = stats.get(&culprit.id).map_or(&[][..], Vec::as_slice);
            match self.reason_to_leave_out(lead, culprit, files) {
                Some(reason) => *self.left_out.entry(reason).or_default() += 1,
                None => self.add(lead, culprit, files, is_confirmed),
            }
        }
        Ok(())
    }

    async fn questions(&self, leads: &[Lead]) -> Result<Vec<Question>, Failure> {
        let mut questions = Vec::new();
        for lead in leads {
            let mut candidates = Vec::new();
            for candidate in &lead.candidates {
                candidates.push(self.source.show(candidate, None).await?);
            }
            questions.push(Question {
                found_by: Some(lead.found_by),
                fix: self.source.show(&lead.fix, None).await?,
                candidates,
            });
        }
        Ok(questions)
    }

    fn reason_to_leave_out(&self, lead: &Lead, culprit: &LogEntry, files: &[FileStat]) -> Option<&'static str> {
        if self.history.were_merged_together(&lead.fix, culprit) {
            Some("whose bug was merged in the same branch")
        } else if !files.iter().any(|file| self.source.is_code(&file.path)) {
            Some("whose culprit is the first commit, or changes no code")
        } else if changed_lines(files) > self.options.max_lines {
            Some("whose culprit is larger than --max-lines")
        } else {
            None
        }
    }

    fn add(&mut self, lead: &Lead, culprit: &LogEntry, files: &[FileStat], is_confirmed: bool) {
        let fix = self.source.later_fix(&lead.fix, lead.found_by, is_confirmed);
        match self.bugs.iter_mut().find(|(row, _)| row.head == culprit.id) {
            Some((row, _)) => *row = row.clone().with_fixes([row.golden.clone(), vec![fix]].concat()),
            None => self.bugs.push((self.source.row(culprit, files).with_fixes(vec![fix]), culprit.time)),
        }
    }
}
