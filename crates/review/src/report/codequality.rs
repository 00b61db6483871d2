//! GitLab's Code Quality report.

use precedent_domain::{Review, Severity};
use serde::Serialize;
use serde_json::{Value, json};

use super::annotation::{Annotation, INCOMPLETE_RULE_ID, annotations, incomplete_notice};
use super::json::log_safe_json;

#[derive(Serialize)]
struct Issue<'a> {
    check_name: &'a str,
    fingerprint: &'a str,
    severity: &'static str,
    description: String,
    location: Value,
}

/// Writes the review as a Code Quality report. A review that is not complete starts with a blocker that says so.
pub fn codequality(review: &Review) -> String {
    let incomplete = incomplete_notice(review).map(|notice| Issue {
        check_name: INCOMPLETE_RULE_ID,
        fingerprint: INCOMPLETE_RULE_ID,
        severity: "blocker",
        description: notice.message,
        location: location(notice.path, notice.line),
    });
    let annotations = annotations(review);
    let issues: Vec<_> = incomplete.into_iter().chain(annotations.iter().map(issue)).collect();
    log_safe_json(&issues)
}

fn issue<'a>(annotation: &'a Annotation<'_>) -> Issue<'a> {
    Issue {
        check_name: annotation.kind(),
        fingerprint: &annotation.identity,
        severity: match annotation.finding.severity {
            Severity::Critical => "critical",
            Severity::Warning => "major",
            Severity::Info => "info",
        },
        description: annotation.plain_lines().join(" "),
        location: location(annotation.path, annotation.line),
    }
}

fn location(path: &str, line: u32) -> Value {
    json!({"path": path, "lines": {"begin": line}})
}
