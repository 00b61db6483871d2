//! The JSON Schemas that constrain a model's answers.

use precedent_domain::{Category, Severity};
use serde_json::{Value, json};

/// The most characters that a model is asked to write for an issue's message.
pub(crate) const MAX_MESSAGE_CHARS: usize = 400;
/// The most characters that a model is asked to write for an issue's check.
pub(crate) const MAX_CHECK_CHARS: usize = 160;
/// The most characters that a model is asked to write before it gives a verdict.
pub(crate) const MAX_REASONING_CHARS: usize = 700;

pub(crate) fn text_schema(max_chars: usize) -> Value {
    json!({"type": "string", "maxLength": max_chars})
}

pub(crate) fn word_schema(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

/// Returns the schema of an object that has all of these `properties` and no others.
pub fn closed_object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|object| object.keys().cloned()).collect();
    let mut object = json!({"type": "object", "properties": null, "required": required, "additionalProperties": false});
    object["properties"] = properties;
    object
}

/// Returns the schema of a list of up to `max_issues` issues, each of which is on one of `lines`.
///
/// A model writes the properties in their order, so it states a problem before it rates it.
pub(crate) fn issue_list_schema(max_issues: usize, lines: &[u32]) -> Value {
    list_schema(max_issues, json!({"line": {"type": "integer", "enum": lines}}))
}

/// Returns the schema of a list of up to `max_issues` issues, each of which starts with the properties of `place`.
pub(crate) fn list_schema(max_issues: usize, place: Value) -> Value {
    let details = json!({
        "category": {"type": "string", "enum": Category::CHECKLIST.map(|(category, _)| category.name())},
        "message": {"type": "string", "minLength": 10, "maxLength": MAX_MESSAGE_CHARS},
        "check": {"type": "string", "maxLength": MAX_CHECK_CHARS},
        "severity": {"type": "string", "enum": Severity::ALL.map(Severity::name)},
        "confidence": {"type": "string", "enum": ["low", "medium", "high"]},
    });
    let properties = [place, details].into_iter().flat_map(|part| part.as_object().cloned().unwrap_or_default());
    let issue = closed_object(Value::Object(properties.collect()));
    closed_object(json!({"issues": {"type": "array", "maxItems": max_issues, "items": issue}}))
}
