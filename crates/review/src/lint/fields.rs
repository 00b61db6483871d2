//! Reading the fields that both formats have.

use precedent_domain::{LintResult, Side};
use serde_json::Value;

/// Makes a result from the fields that both formats have. Returns `None` without a file or a line.
pub(super) fn result(
    path: &str,
    [line, end_line]: [&Value; 2],
    [tool, rule]: [&Value; 2],
    message: String,
) -> Option<LintResult> {
    let number = |value: &Value| u32::try_from(value.as_u64()?).ok().filter(|&number| number > 0);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let line = number(line).filter(|_| !path.is_empty())?;
    let end_line = number(end_line).unwrap_or(line).max(line);
    Some(LintResult {
        path: path.to_owned(),
        line,
        end_line,
        side: Side::New,
        tool: text(tool),
        rule: text(rule),
        message,
    })
}

/// Returns the items of a list that may be absent.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
