//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::annotation::{INCOMPLETE, annotations, shortfall};
use precedent_domain::{Review, Severity};

pub fn codequality(review: &Review) -> String {
    let issue = |name: &str, fingerprint: &str, severity: &str, description: &str, path: &str, line: u32| {
        let location = json!({"path": path, "lines": {"begin": line}});
        json!({"check_name": name, "fingerprint": fingerprint, "severity": severity, "description": description, "location": location})
    };
    let shortfall = shortfall(review).map(|(path, cause)| issue(INCOMPLETE, INCOMPLETE, "blocker", &cause, path, 1));
    let findings = annotations(review).into_iter().map(|it| {
        let severity = match it.finding.severity {
            Severity::Critical => "critical",
            Severity::Warning => "major",
            Severity::Info => "info",
        };
        issue(it.kind(), &it.identity, severity, &it.plain_lines().join(" "), it.path, it.line)
    });
    super::document(&shortfall.into_iter().chain(findings).collect::<Value>())
}
