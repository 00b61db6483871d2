//! Reading what linters write, and telling a finding that only repeats it.

mod fields;
mod rdjson;
mod sarif;

use precedent_domain::{Finding, LintResult};
use serde_json::{Deserializer, Value};

use crate::wording::message_similarity;

/// The size of the largest file of results.
pub const MAX_LINT_BYTES: usize = 64 << 20;
/// The least similarity at which a finding on a linter's line says what the linter says.
const MIN_REPEAT_SIMILARITY: f32 = 0.5;

/// The reason why a file of results cannot be used. The message follows the file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LintError {
    #[error("it is not JSON, or is cut off, at line {0}; ask the linter for SARIF or rdjson")]
    Syntax(usize),
    #[error("it is JSON, but neither SARIF nor rdjson; ask the linter for one of those")]
    Format,
}

/// Reads SARIF 2.1.0, rdjson or rdjsonl. Paths stay as the linter wrote them, and results without a line are left out.
///
/// A blank file has no results, as rdjsonl has none after a clean run.
pub fn parse_lint_results(text: &str) -> Result<Vec<LintResult>, LintError> {
    let mut results = Vec::new();
    for document in Deserializer::from_str(text).into_iter::<Value>() {
        let document = document.map_err(|error| LintError::Syntax(error.line()))?;
        results.extend(sarif::read(&document).or_else(|| rdjson::read(&document)).ok_or(LintError::Format)?);
    }
    Ok(results)
}

/// Whether `finding` is on the lines of `result`, and says the same.
pub fn repeats_lint_result(finding: &Finding, result: &LintResult) -> bool {
    let similarity = |ignored_code| message_similarity(&finding.message, &result.message, ignored_code);
    // A linter's message may be little more than a name from the code, so it is compared with those and without.
    finding.path == result.path
        && result.covers(finding.side, finding.line)
        && similarity(&finding.code).max(similarity("")) >= MIN_REPEAT_SIMILARITY
}

#[cfg(test)]
mod tests {
    use precedent_domain::Severity;
    use serde_json::json;

    use super::*;

    fn summaries(text: &str) -> Vec<String> {
        let summary = |result: LintResult| {
            format!("{}:{}-{} {}: {}", result.path, result.line, result.end_line, result.origin(), result.message)
        };
        parse_lint_results(text).unwrap().into_iter().map(summary).collect()
    }

    #[test]
    fn sarif_gives_its_open_results_however_it_spells_their_files_and_messages() {
        let at =
            |artifact: Value| json!([{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 3}}}]);
        let plain = |extra: Value| {
            let mut result =
                json!({"ruleId": "R1", "message": {"text": "Bad."}, "locations": at(json!({"uri": "a.py"}))});
            result.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
            result
        };
        let log = json!({"version": "2.1.0", "runs": [{
            "tool": {"driver": {"name": "lint", "rules": [{"id": "R2", "messageStrings": {"m": {"text": "No {0}."}}}]}},
            "originalUriBaseIds": {"ROOT": {"uri": "file:///work/"}, "SRC": {"uri": "src/", "uriBaseId": "ROOT"}},
            "artifacts": [{"location": {"uri": "c.py", "uriBaseId": "SRC"}}],
            "results": [
                plain(json!({"locations": at(json!({"uri": "file:///work/my%20file.py"}))})),
                plain(json!({"locations": at(json!({"uri": "b.py", "uriBaseId": "%SRCROOT%"}))})),
                {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}, "locations": at(json!({"index": 0}))},
                plain(json!({"suppressions": [{"kind": "inSource"}]})),
                plain(json!({"kind": "pass"})),
                plain(json!({"baselineState": "absent"})),
                plain(json!({"locations": []})),
            ],
        }]});
        assert_eq!(
            summaries(&log.to_string()),
            ["/work/my file.py:3-3 lint R1: Bad.", "b.py:3-3 lint R1: Bad.", "/work/src/c.py:3-3 lint R2: No x."]
        );
    }

    #[test]
    fn rdjson_is_read_whole_and_by_lines() {
        let range = json!({"start": {"line": 2}, "end": {"line": 4}});
        let diagnostic =
            json!({"message": "Bad.", "location": {"path": "a.go", "range": range}, "code": {"value": "R1"}});
        let whole = json!({"source": {"name": "lint"}, "diagnostics": [diagnostic]});
        assert_eq!(summaries(&whole.to_string()), ["a.go:2-4 lint R1: Bad."]);
        assert_eq!(summaries(&format!("{diagnostic}\r\n\r\n{diagnostic}")), ["a.go:2-4 R1: Bad."; 2]);
    }

    #[test]
    fn a_clean_run_has_no_results_and_another_format_is_refused() {
        for clean in ["", "{}", r#"{"source": {"name": "lint"}}"#, r#"{"version": "2.1.0", "runs": []}"#] {
            assert_eq!(parse_lint_results(clean), Ok(Vec::new()), "{clean}");
        }
        assert_eq!(parse_lint_results(r#"[{"code": "F821"}]"#), Err(LintError::Format));
        assert_eq!(parse_lint_results(r#"{"Issues": []}"#), Err(LintError::Format));
        assert_eq!(parse_lint_results("{\n\"runs\": ["), Err(LintError::Syntax(2)));
    }

    #[test]
    fn another_point_on_a_linters_line_is_no_repeat() {
        let message = "Local variable `tax` is assigned to but never used".to_owned();
        let lint = fields::result("a.py", [&json!(3), &Value::Null], [&Value::Null; 2], message).unwrap();
        let repeats = |message: &str, line| {
            let finding =
                Finding::from_rule("", Severity::Warning, message.to_owned(), "a.py", line, "tax = net * rate");
            repeats_lint_result(&finding, &lint)
        };
        assert!(repeats("The variable `tax` is assigned and not used.", 3));
        assert!(!repeats("The variable `tax` is assigned and not used.", 4));
        assert!(!repeats("The invoice leaves out `tax`, so every customer pays too little.", 3));
    }
}
