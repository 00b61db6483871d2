//! Finds the JSON in a model's answer, which may stand in a code fence or among prose.

use serde_json::Value;

/// The most opening braces that may turn out to start no JSON. Each can cost a scan to the end of the answer.
const MAX_FALSE_STARTS: usize = 200;

/// The reason why a model's answer is unusable. No message repeats the answer, because it may quote source code.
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

/// Returns the top-level JSON objects in `answer`, and ignores the text around them.
///
/// A brace that is followed by a quoted key must start a whole object, so that an answer that was cut off is an error.
/// Any other brace is taken to be quoted code.
pub fn json_objects(answer: &str) -> Result<Vec<Value>, UnreadableAnswer> {
    let mut objects = Vec::new();
    let mut false_starts = 0;
    let mut rest = answer;
    while let Some(brace) = rest.find('{') {
        rest = &rest[brace..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        if let Some(Ok(object)) = values.next() {
            objects.push(object);
            rest = &rest[values.byte_offset()..];
            continue;
        }
        rest = &rest[1..];
        if rest.trim_start().starts_with('"') || false_starts == MAX_FALSE_STARTS {
            return Err(UnreadableAnswer::BrokenJson);
        }
        false_starts += 1;
    }
    Ok(objects)
}
