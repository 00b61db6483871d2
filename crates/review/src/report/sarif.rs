//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use precedent_domain::{Citation, Review, Revision, Severity, Suggestion};
use serde_json::{Value, json};

use super::annotation::{Annotation, INCOMPLETE_RULE_ID, IncompleteNotice, annotations, incomplete_notice};
use super::json::log_safe_json;

/// The characters that are percent-encoded in a path. They include the colon, or the start of a path could pass for a URI's scheme.
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Writes the review as a SARIF log. A review that is not complete starts with an error that says so.
///
/// GitHub discards a run that did not succeed. So only an incomplete review without findings is marked as one.
pub fn sarif(review: &Review) -> String {
    let annotations = annotations(review);
    let notice = incomplete_notice(review);
    let rules: BTreeSet<_> =
        annotations.iter().map(Annotation::kind).chain(notice.iter().map(|_| INCOMPLETE_RULE_ID)).collect();
    let rule = |id: &&str| json!({"id": id, "shortDescription": message(&format!("Review comment: {id}"))});
    let incomplete = notice.as_ref().map(|notice| json!({"level": "error", "message": message(&notice.message)}));
    let notes = review.notes.iter().map(|note| json!({"level": "note", "message": message(note)}));
    log_safe_json(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Precedent", "rules": rules.iter().map(rule).collect::<Value>()}},
            "invocations": [{
                "executionSuccessful": notice.is_none() || !annotations.is_empty(),
                "toolExecutionNotifications": incomplete.into_iter().chain(notes).collect::<Value>(),
            }],
            "results": notice.iter().map(incomplete_result).chain(annotations.iter().map(result)).collect::<Value>(),
        }],
    }))
}

fn incomplete_result(notice: &IncompleteNotice<'_>) -> Value {
    let location = json!({"artifactLocation": artifact(notice.path), "region": {"startLine": notice.line}});
    json!({
        "ruleId": INCOMPLETE_RULE_ID,
        "level": "error",
        "message": message(&notice.message),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": fingerprints(INCOMPLETE_RULE_ID),
    })
}

/// GitHub reads only `primaryLocationLineHash`.
fn fingerprints(identity: &str) -> Value {
    json!({"precedent/v1": identity, "primaryLocationLineHash": identity})
}

fn result(annotation: &Annotation<'_>) -> Value {
    let finding = annotation.finding;
    let file = artifact(annotation.path);
    let region = json!({"startLine": annotation.line, "endLine": annotation.end_line});
    let mut result = json!({
        "ruleId": annotation.kind(),
        "level": match finding.severity {
            Severity::Critical => "error",
            Severity::Warning => "warning",
            Severity::Info => "note",
        },
        "message": message(&annotation.plain_lines().join("\n")),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "partialFingerprints": fingerprints(&annotation.identity),
    });
    // A reader of SARIF has only the head's files, so lines of the base are named in the message alone.
    let citations = finding.evidence.iter().chain(&finding.other_places);
    let related: Vec<_> = (1..).zip(citations.filter(|citation| citation.revision == Revision::Head)).collect();
    if !related.is_empty() {
        result["relatedLocations"] = related.into_iter().map(related_location).collect();
    }
    if let Some(suggestion) = &finding.suggestion {
        result["fixes"] =
            json!([{"artifactChanges": [{"artifactLocation": file, "replacements": [replacement(suggestion)]}]}]);
    }
    result
}

fn artifact(path: &str) -> Value {
    json!({"uri": utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_PATHS).to_string()})
}

fn related_location((id, citation): (u32, &Citation)) -> Value {
    let region = json!({"startLine": citation.line, "endLine": citation.end_line});
    let location = json!({"artifactLocation": artifact(&citation.path), "region": region});
    json!({"id": id, "physicalLocation": location, "message": message(&citation.why)})
}

/// Returns the replacement that a patch makes.
///
/// A region of whole lines stops before its last line ending, so a deletion must reach into the next line.
fn replacement(Suggestion { line, end_line, text, .. }: &Suggestion) -> Value {
    if text.is_empty() {
        json!({"deletedRegion": {"startLine": line, "endLine": end_line + 1, "endColumn": 1}})
    } else {
        json!({"deletedRegion": {"startLine": line, "endLine": end_line}, "insertedContent": {"text": text}})
    }
}

/// Escapes a message. Even in SARIF's plain text, braces are placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}
