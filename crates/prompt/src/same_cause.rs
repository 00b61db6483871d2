//! Asks a model which findings have one cause.

use precedent_domain::{Finding, UnreadableAnswer, json_objects, short_line};
use serde_json::{Value, json};

use crate::issue_reader::field;
use crate::prompt::Prompt;
use crate::schema::{MAX_MESSAGE_CHARS, closed_object};
use crate::template::render;

const MAX_SHOWN_CHARS: usize = 120;
const MAX_CAUSE_CHARS: usize = 80;
/// The tokens that one finding adds to the longest answer, in which each group has two.
const TOKENS_PER_FINDING: usize = MAX_CAUSE_CHARS / 4 + 15;

impl Prompt {
    /// Asks for the groups among `findings`. The prompt has no line numbers, so its answer still serves when lines move.
    pub fn same_cause(findings: &[&Finding]) -> Self {
        let comments = findings.iter().map(|finding| {
            json!({
                "path": short_line(&finding.path, MAX_SHOWN_CHARS),
                "code": short_line(&finding.code, MAX_SHOWN_CHARS),
                "message": short_line(&finding.message, MAX_MESSAGE_CHARS),
            })
        });
        let number = json!({"type": "integer", "minimum": 1, "maximum": findings.len()});
        let group = closed_object(json!({
            "cause": {"type": "string", "maxLength": MAX_CAUSE_CHARS},
            "comments": {"type": "array", "items": number, "maxItems": findings.len()},
        }));
        Self::from_parts(
            render(include_str!("../prompts/same_cause_instructions.j2"), &json!({})),
            render(include_str!("../prompts/same_cause.j2"), &json!({"comments": comments.collect::<Value>()})),
            &closed_object(json!({"groups": {"type": "array", "items": group, "maxItems": findings.len() / 2}})),
            (findings.len() + 2) * TOKENS_PER_FINDING,
        )
    }
}

/// Returns the groups in `answer`, each as indices into the `count` findings that were shown.
pub fn read_same_cause(count: usize, answer: &str) -> Result<Vec<Vec<usize>>, UnreadableAnswer> {
    let object = json_objects(answer)?.pop().unwrap_or_default();
    let groups = field(&object, &["groups"]).as_array().ok_or(UnreadableAnswer::NoList)?;
    let indices = |group: &Value| {
        let numbers = group.as_array().or(field(group, &["comments"]).as_array()).into_iter().flatten();
        let indices = numbers.filter_map(|number| usize::try_from(number.as_u64()?).ok()?.checked_sub(1));
        indices.filter(|&index| index < count).collect()
    };
    Ok(groups.iter().map(indices).collect())
}
