//! Reading reviewdog's formats: rdjson, which is a list of diagnostics, and rdjsonl, which has one on each line.

use precedent_domain::LintResult;
use serde_json::Value;

use super::fields::{items, result};

/// The fields of a list. The format leaves out those that are empty, so a clean run may have none of them.
const LIST_FIELDS: [&str; 3] = ["diagnostics", "source", "severity"];

/// Returns `None` if `document` is in another format.
pub(super) fn read(document: &Value) -> Option<Vec<LintResult>> {
    let fields = document.as_object()?;
    if document["message"].is_string() {
        return Some(Vec::from_iter(read_diagnostic(document, &Value::Null)));
    }
    if !document["diagnostics"].is_array() && !fields.keys().all(|name| LIST_FIELDS.contains(&name.as_str())) {
        return None;
    }
    let diagnostics = items(&document["diagnostics"]);
    Some(diagnostics.filter_map(|diagnostic| read_diagnostic(diagnostic, &document["source"])).collect())
}

fn read_diagnostic(diagnostic: &Value, default_source: &Value) -> Option<LintResult> {
    let location = &diagnostic["location"];
    let lines = ["start", "end"].map(|end| &location["range"][end]["line"]);
    let source = diagnostic.get("source").unwrap_or(default_source);
    let message = diagnostic["message"].as_str()?.to_owned();
    result(location["path"].as_str()?, lines, [&source["name"], &diagnostic["code"]["value"]], message)
}
