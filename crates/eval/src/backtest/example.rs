//! Choosing the query that a backtest's page shows.

use super::figures::HEADLINE_CUTOFF;
use super::history::{RepoHistory, Thread};
use super::ranking::{Method, RankedQuery, Recalled};
use crate::page::Example;

/// The number of a hunk's last lines that are shown. A comment is on the very last.
const SHOWN_LINES: usize = 4;

/// A test query, and an earlier thread that its changed lines have recalled.
pub(super) struct Recall<'a> {
    query: &'a Thread,
    earlier: &'a Thread,
    recalled: Recalled,
}

impl<'a> Recall<'a> {
    /// Returns the best hit of each query, or its best thread if it has no hit.
    pub(super) fn of_queries(repo: &'a RepoHistory, queries: &[RankedQuery]) -> Vec<Self> {
        let of_query = |query: &RankedQuery| {
            let recalled = query.top(Method::ChangedLines, HEADLINE_CUTOFF).min_by_key(|recalled| !recalled.is_hit)?;
            Some(Self { query: &repo.threads[query.thread], earlier: &repo.threads[recalled.thread], recalled })
        };
        queries.iter().filter_map(of_query).collect()
    }
}

/// Returns the hit of median score, so that it is typical and not the most flattering, or a miss if there is no hit.
pub(super) fn choose(mut recalls: Vec<Recall<'_>>) -> Option<Example> {
    let has_hit = recalls.iter().any(|recall| recall.recalled.is_hit);
    recalls.retain(|recall| recall.recalled.is_hit == has_hit);
    recalls.sort_by(|a, b| a.recalled.score.total_cmp(&b.recalled.score));
    let Recall { query, earlier, .. } = recalls.get(recalls.len() / 2)?;

    let excerpt = query.excerpt();
    let last_lines = &excerpt[excerpt.len().saturating_sub(SHOWN_LINES)..];
    let code: String = last_lines.iter().map(|(marker, code)| format!("{marker}{code}\n")).collect();
    let parts = [
        (format!("Pull request {} changed {}", query.comment.pull_request, query.comment.path), code.as_str()),
        (
            format!("From that code alone, Precedent recalled this from pull request {}", earlier.comment.pull_request),
            &earlier.comment.body,
        ),
        ("The reviewer then wrote".to_owned(), &query.comment.body),
    ];
    Some(Example::new(if has_hit { "A typical hit" } else { "A miss, since there was no hit" }, parts))
}
