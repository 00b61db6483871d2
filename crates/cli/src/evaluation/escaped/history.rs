//! The commits that lead up to the checkout's `HEAD`, as far back as they have been read.

use std::collections::HashMap;

use precedent_analysis::fixes::landed_pull_request;
use precedent_git::LogEntry;

pub(super) struct History<'a> {
    by_id: HashMap<&'a str, &'a LogEntry>,
    /// For each commit, the one on the main line that brought it. That is the commit itself, or a merge.
    landings: HashMap<&'a str, &'a str>,
    /// The commit that has landed each pull request, which is written as `#12`.
    pull_requests: HashMap<&'a str, &'a LogEntry>,
}

impl<'a> History<'a> {
    /// The main line is that of the first parents of the first commit in `log`.
    pub(super) fn new(log: &'a [LogEntry]) -> Self {
        let by_id: HashMap<_, _> = log.iter().map(|commit| (commit.id.as_str(), commit)).collect();
        let first_parent = |commit: &&LogEntry| by_id.get(commit.parents.first()?.as_str()).copied();
        let main_line: Vec<_> = std::iter::successors(log.first(), first_parent).collect();

        let mut landings = HashMap::new();
        for landing in main_line.into_iter().rev() {
            let mut pending = vec![landing];
            while let Some(commit) = pending.pop() {
                if !landings.contains_key(commit.id.as_str()) {
                    landings.insert(commit.id.as_str(), landing.id.as_str());
                    pending.extend(commit.parents.iter().filter_map(|parent| by_id.get(parent.as_str())));
                }
            }
        }
        let pull_requests = log.iter().filter_map(|commit| Some((landed_pull_request(&commit.message)?, commit)));
        Self { by_id, landings, pull_requests: pull_requests.collect() }
    }

    pub(super) fn get(&self, id: &str) -> Option<&'a LogEntry> {
        self.by_id.get(id).copied()
    }

    pub(super) fn landing_of(&self, pull_request: &str) -> Option<&'a LogEntry> {
        self.pull_requests.get(pull_request).copied()
    }

    /// Whether one merge has brought both commits. A bug that was fixed before its branch was merged has never escaped.
    pub(super) fn were_merged_together(&self, one: &LogEntry, other: &LogEntry) -> bool {
        let landing = |commit: &LogEntry| self.landings.get(commit.id.as_str());
        landing(one).is_some() && landing(one) == landing(other)
    }
}
