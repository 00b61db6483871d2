//! reviewdog's diagnostic format. reviewdog posts each message as Markdown.

use precedent_text::markdown;
use serde_json::{Value, json};

use super::annotation::{Annotation, INCOMPLETE, annotations, shortfall};
use super::markdown::comment;
use precedent_domain::{Review, Severity};

pub fn rdjson(review: &Review) -> String {
    let shortfall = shortfall(review).map(|(path, cause)| {
        json!({"message": markdown::text(&cause), "location": {"path": path}, "severity": "ERROR", "code": {"value": INCOMPLETE}})
    });
    let diagnostics: Value = shortfall.into_iter().chain(annotations(review).iter().map(diagnostic)).collect();
    super::document(&json!({"source": {"name": "Precedent"}, "diagnostics": diagnostics}))
}

fn diagnostic(annotation: &Annotation<'_>) -> Value {
    let finding = annotation.finding;
    // Without columns, a range is of whole lines and includes the last.
    let lines = |first: u32, last: u32| json!({"start": {"line": first}, "end": {"line": last}});
    let suggestions =
        finding.suggestion.iter().map(|it| json!({"range": lines(it.line, it.end_line), "text": it.text}));
    json!({
        "message": annotation.preface() + &comment(finding),
        "location": {"path": annotation.path, "range": lines(annotation.line, annotation.end_line)},
        "severity": match finding.severity {
            Severity::Critical => "ERROR",
            Severity::Warning => "WARNING",
            Severity::Info => "INFO",
        },
        "code": {"value": annotation.kind()},
        "suggestions": suggestions.collect::<Value>(),
    })
}
