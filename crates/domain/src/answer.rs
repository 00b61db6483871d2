//! Finds the JSON in a model's answer.

use serde_json::Value;

/// Each brace that opens no JSON may cost a scan to the end of the answer.
const MAX_FALSE_STARTS: usize = 200;

/// The answer is not repeated, because it may quote source code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum UnreadableAnswer {
    #[error("the model's answer holds no issue list")]
    NoList,
    #[error("the model's JSON is cut off or malformed")]
    BrokenJson,
    #[error("an issue in the model's answer has no line or no message")]
    Incomplete,
    #[error("the model's answer names no line that the diff changes")]
    OffDiff,
}

/// The JSON objects in an answer, whatever is around them.
pub fn json_objects(answer: &str) -> Result<Vec<Value>, UnreadableAnswer> {
    let (mut rest, mut found, mut false_starts) = (answer, Vec::new(), 0);
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        match values.next() {
            Some(Ok(object)) => {
                found.push(object);
                rest = &rest[values.byte_offset()..];
            }
            _ if rest[1..].trim_start().starts_with('"') || false_starts == MAX_FALSE_STARTS => {
                return Err(UnreadableAnswer::BrokenJson);
            }
            _ => (rest, false_starts) = (&rest[1..], false_starts + 1),
        }
    }
    Ok(found)
}
