//! Sums up a pull request's CI jobs and reviewers in words that are the same for every forge.

use std::collections::BTreeMap;

use precedent_text::abbreviate;

use crate::error::Error;
use crate::statuses::STATUS_NAME;

const MAX_SENTENCE_CHARS: usize = 400;
const MAX_FAILED_NAMES_CHARS: usize = 200;

/// Names, each with the forge's word for its state.
type States = Vec<(String, String)>;

pub(super) fn describe(checks: Result<States, Error>, reviewers: Result<States, Error>) -> String {
    let checks = sentence("CI", checks.map(summarise_checks));
    let reviewers = sentence("Reviewers", reviewers.map(summarise_reviewers));
    format!("{checks} {reviewers}")
}

fn sentence(subject: &str, summary: Result<String, Error>) -> String {
    match summary {
        Ok(summary) if summary.is_empty() => format!("{subject}: none."),
        Ok(summary) => format!("{subject}: {}.", abbreviate(&summary, MAX_SENTENCE_CHARS)),
        Err(_) => format!("{subject}: could not be read."),
    }
}

/// Counts the jobs in each state, and names those that failed. Our own status is no job of CI.
fn summarise_checks(checks: States) -> String {
    let mut names_by_state = BTreeMap::<_, Vec<_>>::new();
    for (name, state) in checks.into_iter().filter(|(name, _)| name != STATUS_NAME) {
        names_by_state.entry(check_state(&state)).or_default().push(name);
    }
    let counts = names_by_state.into_iter().map(|(state, names)| match state {
        "failed" => format!("{} failed ({})", names.len(), abbreviate(&names.join(", "), MAX_FAILED_NAMES_CHARS)),
        _ => format!("{} {state}", names.len()),
    });
    Vec::from_iter(counts).join(", ")
}

fn check_state(forge_state: &str) -> &'static str {
    match forge_state {
        "success" => "passed",
        "skipped" | "neutral" | "manual" => "skipped",
        "failure" | "failed" | "error" | "timed_out" | "cancelled" | "canceled" | "action_required" | "warning" => {
            "failed"
        }
        _ => "pending",
    }
}

/// Gives each reviewer's latest state. A mere comment does not replace a verdict.
fn summarise_reviewers(events: States) -> String {
    let mut states = BTreeMap::new();
    for (login, state) in events.into_iter().filter(|(login, _)| !login.is_empty()) {
        let has_not_acted = states.get(&login).is_none_or(|state| *state == "requested");
        let state = match state.to_lowercase().as_str() {
            "approved" => "approved",
            "changes_requested" | "request_changes" | "requested_changes" => "wants changes",
            "request_review" | "unreviewed" | "review_started" => "requested",
            "dismissed" | "unapproved" => "commented",
            "comment" | "commented" | "reviewed" if has_not_acted => "commented",
            _ => continue,
        };
        states.insert(login, state);
    }
    Vec::from_iter(states.into_iter().map(|(login, state)| format!("{login} ({state})"))).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn states(pairs: &[(&str, &str)]) -> States {
        pairs.iter().map(|&(name, state)| (name.to_owned(), state.to_owned())).collect()
    }

    #[test]
    fn failed_jobs_are_named() {
        let checks = states(&[("build", "success"), ("lint", "timed_out"), ("docs", ""), ("test", "success")]);
        assert_eq!(summarise_checks(checks), "1 failed (lint), 2 passed, 1 pending");
    }

    #[test]
    fn a_comment_does_not_undo_an_approval() {
        let events = states(&[("a", "APPROVED"), ("a", "COMMENTED"), ("b", "unreviewed"), ("c", "PENDING")]);
        assert_eq!(summarise_reviewers(events), "a (approved), b (requested)");
    }
}
