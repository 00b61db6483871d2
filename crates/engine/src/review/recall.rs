//! Recalling past threads for all of a review's hunks in one search.
//!
//! A large review takes several searches. Each runs when one of its hunks first needs it, so that the models start
//! soon, and no time goes to hunks that the deadline will not reach.

use std::ops::Range;

use precedent_domain::{Error, Thread};
use tokio::sync::OnceCell;

use super::plan::HunkTask;
use crate::ports::TeamHistory;

/// The most changed lines in one search. Embedding them takes a CPU about a second.
const MAX_SEARCH_LINES: usize = 1024;
/// The most hunks in one search. Each is compared with the threads that all of them have found.
const MAX_SEARCH_HUNKS: usize = 64;

/// The searches of one review, whether they have run or not.
pub(super) struct Recall<'a> {
    /// The changed lines of each task.
    changed_lines: Vec<Vec<&'a str>>,
    searches: Vec<Search>,
}

struct Search {
    /// The numbers of the tasks that share this search.
    tasks: Range<usize>,
    threads: OnceCell<Result<Vec<Vec<Thread>>, Error>>,
}

impl<'a> Recall<'a> {
    pub(super) fn new(tasks: &'a [HunkTask]) -> Self {
        let changed_lines: Vec<_> = tasks.iter().map(|task| task.excerpt.changed_lines()).collect();
        let mut searches = Vec::<Search>::new();
        let mut line_count = 0;
        for (number, lines) in changed_lines.iter().enumerate() {
            line_count += lines.len();
            match searches.last_mut() {
                Some(last) if line_count <= MAX_SEARCH_LINES && last.tasks.len() < MAX_SEARCH_HUNKS => {
                    last.tasks.end += 1;
                }
                _ => {
                    searches.push(Search { tasks: number..number + 1, threads: OnceCell::new() });
                    line_count = lines.len();
                }
            }
        }
        Self { changed_lines, searches }
    }

    /// Returns the threads that best match the changed lines of `task`.
    pub(super) async fn threads(&self, history: &dyn TeamHistory, task: &HunkTask) -> Result<&[Thread], &Error> {
        let search = &self.searches[self.searches.partition_point(|search| search.tasks.end <= task.number)];
        let recall = || history.recall(&self.changed_lines[search.tasks.clone()]);
        let threads = search.threads.get_or_init(recall).await.as_ref()?;
        Ok(&threads[task.number - search.tasks.start])
    }
}
