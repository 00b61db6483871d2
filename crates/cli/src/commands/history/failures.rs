//! Reports the ways in which an import, a sync or a reindex can fail in part.

use precedent_text::count;

use crate::exit::Failure;
use crate::output;

const MAX_LISTED_ROWS: usize = 10;

/// Lists the rows that are not comments, and fails if there are any. The other rows have been imported all the same.
pub(super) fn report_bad_rows(descriptions: &[String], source: &str) -> Result<(), Failure> {
    if descriptions.is_empty() {
        return Ok(());
    }
    for description in descriptions.iter().take(MAX_LISTED_ROWS) {
        output::print_escaped_message(description);
    }
    Err(Failure::usage(format!("{} of {source} could not be imported", count(descriptions.len(), "row"))))
}

/// Adds to a failure how far the work got, if anywhere, and that another run resumes it. `noun` names one item.
pub(super) fn with_progress(mut failure: Failure, done: u64, total: usize, noun: &str) -> Failure {
    if done > 0 {
        failure.message += &format!(". Stopped after {done} of {}; another run goes on from there", count(total, noun));
    }
    failure
}
