//! Reading SARIF 2.1.0.

use percent_encoding::percent_decode_str;
use precedent_domain::{LintResult, MAX_LINE_CHARS};
use precedent_text::abbreviate;
use serde_json::Value;

use super::fields::{items, result};

/// The most base addresses that one address is resolved through. A file may make them refer to each other.
const MAX_BASES: usize = 8;
/// The most arguments of a message that are filled in.
const MAX_ARGUMENTS: usize = 10;

/// Returns `None` if `document` is in another format.
pub(super) fn read(document: &Value) -> Option<Vec<LintResult>> {
    let mut results = Vec::new();
    for run in items(document.get("runs")?) {
        results
            .extend(items(&run["results"]).filter(|entry| is_open(entry)).filter_map(|entry| read_result(run, entry)));
    }
    Some(results)
}

/// Whether the result is a problem that still exists, and that nobody has suppressed.
fn is_open(entry: &Value) -> bool {
    let is_problem = !matches!(entry["kind"].as_str(), Some("pass" | "notApplicable" | "informational"));
    let is_suppressed = items(&entry["suppressions"]).any(|suppression| suppression["status"] != "rejected");
    is_problem && !is_suppressed && entry["baselineState"] != "absent"
}

fn read_result(run: &Value, entry: &Value) -> Option<LintResult> {
    let driver = &run["tool"]["driver"];
    let rule = indexed(&driver["rules"], &entry["ruleIndex"]);
    let rule_id = [&entry["ruleId"], &entry["rule"]["id"]].into_iter().find(|id| id.is_string()).unwrap_or(&rule["id"]);
    let location = &entry["locations"][0]["physicalLocation"];
    let lines = ["startLine", "endLine"].map(|end| &location["region"][end]);
    result(
        &path(run, &location["artifactLocation"])?,
        lines,
        [&driver["name"], rule_id],
        message(&entry["message"], rule)?,
    )
}

/// Returns a message's own text or its rule's, with its arguments filled in.
fn message(message: &Value, rule: &Value) -> Option<String> {
    let of_rule = || rule["messageStrings"][message["id"].as_str()?]["text"].as_str();
    let mut text = message["text"].as_str().or_else(of_rule)?.to_owned();
    for (index, argument) in items(&message["arguments"]).take(MAX_ARGUMENTS).enumerate() {
        let argument = abbreviate(argument.as_str().unwrap_or_default(), MAX_LINE_CHARS);
        text = text.replacen(&format!("{{{index}}}"), &argument, 1);
    }
    Some(text)
}

/// Returns the path of an artifact. It is relative if its base is not given, as that of `%SRCROOT%` seldom is.
fn path(run: &Value, artifact: &Value) -> Option<String> {
    let mut location = if artifact["uri"].is_string() {
        artifact
    } else {
        &indexed(&run["artifacts"], &artifact["index"])["location"]
    };
    let mut uri = location["uri"].as_str()?.to_owned();
    for _ in 0..MAX_BASES {
        let Some(base_id) = location["uriBaseId"].as_str().filter(|_| !uri.starts_with("file:")) else { break };
        location = &run["originalUriBaseIds"][base_id];
        uri.insert_str(0, location["uri"].as_str().unwrap_or_default());
    }
    let path = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(&uri);
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned())
}

fn indexed<'a>(list: &'a Value, index: &Value) -> &'a Value {
    index.as_u64().map_or(&Value::Null, |index| &list[index as usize])
}
