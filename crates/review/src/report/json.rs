//! The report for programs.

use precedent_domain::Review;
use precedent_text::without_runner_commands;
use serde::Serialize;

/// The version of the JSON output. It is raised only if a field's meaning changes, and not when a field is added.
const SCHEMA_VERSION: u32 = 1;

/// Writes the review as one JSON object.
pub fn json(review: &Review) -> String {
    versioned(review)
}

/// Writes `fields` as one JSON object with a `schema_version`. Every command's `--format json` has this form.
pub fn versioned(fields: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<T> {
        schema_version: u32,
        #[serde(flatten)]
        fields: T,
    }
    log_safe_json(&Versioned { schema_version: SCHEMA_VERSION, fields })
}

/// Writes JSON in which a CI runner can find no command. The escapes do not change the parsed value.
pub(super) fn log_safe_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("every key is a string");
    without_runner_commands(&json, "\\u005b") + "\n"
}
