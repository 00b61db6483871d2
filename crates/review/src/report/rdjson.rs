//! reviewdog's diagnostic format. reviewdog posts each message as Markdown.

use precedent_domain::{Review, Severity};
use precedent_text::markdown;
use serde_json::{Value, json};

use super::annotation::{Annotation, INCOMPLETE_RULE_ID, annotations, incomplete_notice};
use super::json::log_safe_json;
use super::markdown::{comment_block, proof_sentence};

/// Writes the review as reviewdog's diagnostics. A review that is not complete starts with an error that says so.
pub fn rdjson(review: &Review) -> String {
    let mut diagnostics = Vec::new();
    if let Some(notice) = incomplete_notice(review) {
        diagnostics.push(json!({
            "message": markdown::text(&notice.message),
            "location": {"path": notice.path, "range": {"start": {"line": notice.line}}},
            "severity": "ERROR",
            "code": {"value": INCOMPLETE_RULE_ID},
        }));
    }
    diagnostics.extend(annotations(review).iter().map(diagnostic));
    log_safe_json(&json!({"source": {"name": "Precedent"}, "diagnostics": diagnostics}))
}

fn diagnostic(annotation: &Annotation<'_>) -> Value {
    let finding = annotation.finding;
    // Without columns, a range is of whole lines and includes the last.
    let range = |first: u32, last: u32| json!({"start": {"line": first}, "end": {"line": last}});
    let suggestions =
        finding.suggestion.iter().map(|patch| json!({"range": range(patch.line, patch.end_line), "text": patch.text}));
    let proof = finding.proof.as_ref().map(|proof| format!("\n\n{}", proof_sentence(proof)));
    json!({
        "message": annotation.preface() + &comment_block(finding) + &proof.unwrap_or_default(),
        "location": {"path": annotation.path, "range": range(annotation.line, annotation.end_line)},
        "severity": match finding.severity {
            Severity::Critical => "ERROR",
            Severity::Warning => "WARNING",
            Severity::Info => "INFO",
        },
        "code": {"value": annotation.kind()},
        "suggestions": suggestions.collect::<Value>(),
    })
}
