//! Applying to an answer what only the review knows: the change's own secrets, and the paths that it hides.
//!
//! Striking those out is not enough. That a line has matched tells what it holds, so a model could guess it piece by piece.
//! An answer must therefore read as if the snapshot had never had them.

use precedent_domain::{SnapshotAnswer, SnapshotQuery};
use precedent_text::identifiers;

use crate::nearest::NO_SUCH_PATH;
use crate::pattern::Pattern;
use crate::search::{NO_MATCH, TAKEN_AS_TEXT};
use crate::visible::normalise;

/// Returns `answer` without the files that `is_hidden` names, and with each text as `redact` leaves it.
pub fn screen_answer(
    query: &SnapshotQuery,
    mut answer: SnapshotAnswer,
    is_hidden: impl Fn(&str) -> bool,
    redact: impl Fn(String) -> String,
) -> SnapshotAnswer {
    if is_hidden(normalise(path_of(query))) && answer.remarks.first().is_none_or(|remark| remark != NO_SUCH_PATH) {
        return SnapshotAnswer::remark(NO_SUCH_PATH);
    }
    let had_passages = !answer.passages.is_empty();
    answer.passages.retain_mut(|passage| {
        let redacted = redact(passage.text.clone());
        let matched_only_a_secret = redacted != passage.text && !is_match(query, &redacted);
        passage.text = redacted;
        !matched_only_a_secret && !is_hidden(&passage.path)
    });
    let is_search = matches!(query, SnapshotQuery::Search { .. } | SnapshotQuery::FindSymbol { .. });
    if is_search && had_passages && answer.passages.is_empty() {
        answer.remarks.retain(|remark| remark == TAKEN_AS_TEXT);
        answer.remarks.push(NO_MATCH.to_owned());
    }
    answer
}

fn path_of(query: &SnapshotQuery) -> &str {
    match query {
        SnapshotQuery::FindSymbol { .. } => "",
        SnapshotQuery::Search { path, .. }
        | SnapshotQuery::ReadFile { path, .. }
        | SnapshotQuery::ListFolder { path }
        | SnapshotQuery::LineHistory { path, .. } => path,
    }
}

/// Whether `text` has what the query looks for. Any text does, for a query that is no search.
fn is_match(query: &SnapshotQuery, text: &str) -> bool {
    match query {
        SnapshotQuery::Search { pattern, .. } => match Pattern::new(pattern) {
            Some(pattern) => pattern.regex.is_match(text),
            None => text.contains(pattern),
        },
        SnapshotQuery::FindSymbol { name } => identifiers(name).last().is_some_and(|name| text.contains(name)),
        _ => true,
    }
}
