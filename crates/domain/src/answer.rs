//! Finds the JSON in a model's answer, which may stand in a code fence or among prose.

use std::str::Chars;

use serde_json::Value;

/// The most opening braces that may turn out to start no JSON. Each can cost a scan to the end of the answer.
const MAX_FALSE_STARTS: usize = 200;
/// The deepest nesting that is repaired. The library's parser is recursive.
const MAX_REPAIRED_DEPTH: usize = 32;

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
    #[error("the model's answer holds no verdict")]
    NoVerdict,
    #[error("the model's refutation gives no reasoning")]
    NoReasoning,
    #[error("the model's answer holds no test")]
    NoTest,
    #[error("the model's answer holds no reply")]
    NoReply,
}

/// Returns the top-level JSON objects in `answer`, and ignores the text around them.
///
/// Slips such as a trailing comma, single quotes or a raw tab are repaired. A missing end is not: a brace that is followed
/// by a key must start a whole object, so that an answer that was cut off is an error. Any other is taken for quoted code.
pub fn json_objects(answer: &str) -> Result<Vec<Value>, UnreadableAnswer> {
    let mut objects = Vec::new();
    let mut false_starts = 0;
    let mut offset = 0;
    while let Some(distance) = answer[offset..].find('{') {
        let (before, rest) = answer.split_at(offset + distance);
        let is_meant_as_json = !ends_in_code(before) && starts_with_key(&rest[1..]);
        let found = parse_prefix(rest).or_else(|| is_meant_as_json.then(|| repair_prefix(rest)).flatten());
        if let Some((object, length)) = found {
            objects.push(object);
            offset = before.len() + length;
        } else if is_meant_as_json || false_starts == MAX_FALSE_STARTS {
            return Err(UnreadableAnswer::BrokenJson);
        } else {
            false_starts += 1;
            offset = before.len() + 1;
        }
    }
    Ok(objects)
}

/// Returns the readable objects at any depth of `answer` that are `wanted`, even if the JSON around them is broken.
pub fn nested_json_objects(answer: &str, is_wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
    let starts =
        answer.match_indices('{').map(|(index, _)| &answer[index..]).filter(|rest| starts_with_key(&rest[1..]));
    let objects = starts.take(MAX_FALSE_STARTS).filter_map(|rest| parse_prefix(rest).or_else(|| repair_prefix(rest)));
    objects.map(|(object, _)| object).filter(is_wanted).collect()
}

/// Returns the valid JSON at the start of `text`, and its length.
fn parse_prefix(text: &str) -> Option<(Value, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    Some((value, values.byte_offset()))
}

/// Reads the object at the start of `text` as JSON5, and returns it with its length.
///
/// Libraries that guess at a repair are not used: they cut a string at a comma or a brace, which quoted code is full of.
fn repair_prefix(text: &str) -> Option<(Value, usize)> {
    let (object, length) = copy_object(text)?;
    Some((json5::from_str(&object).ok()?, length))
}

/// Copies the object at the start of `text`, with the commas and escapes that it lacks. Also returns its length in `text`.
///
/// Only the object's last brace may be missing, and only after a list.
fn copy_object(text: &str) -> Option<(String, usize)> {
    let mut object = String::new();
    let mut depth = 0;
    let mut chars = text.chars();
    while let Some(char) = chars.next() {
        let starts_string = char == '"' || (char == '\'' && object.trim_end().ends_with(['{', '[', ',', ':']));
        let follows_value = || object.trim_end().ends_with(|last: char| last.is_ascii_digit() || "\"}]".contains(last));
        if (starts_string || char == '{') && follows_value() {
            object.push(',');
        }
        object.push(char);
        match char {
            _ if starts_string => copy_string(&mut chars, char, &mut object)?,
            '{' | '[' if depth == MAX_REPAIRED_DEPTH => return None,
            '{' | '[' => depth += 1,
            '}' | ']' => depth -= 1,
            _ => {}
        }
        let rest = chars.as_str();
        if depth == 1 && char == ']' && rest.trim_start().trim_start_matches('`').trim_start().is_empty() {
            return Some((object + "}", text.len()));
        }
        if depth == 0 {
            return Some((object, text.len() - rest.len()));
        }
    }
    None
}

/// Copies the rest of a string. It ends at a `quote` that is followed by what may follow a string.
fn copy_string(chars: &mut Chars<'_>, quote: char, object: &mut String) -> Option<()> {
    loop {
        let char = chars.next()?;
        let rest = chars.as_str();
        match char {
            '\\' if rest.starts_with(['"', '\'', '\\', '/', 'n', 'r', 't']) || starts_with_code_point(rest) => {
                object.extend([char, chars.next()?])
            }
            '\\' | '\n' | '\r' => object.extend(char.escape_default()),
            _ if char != quote => object.push(char),
            _ if may_follow_string(rest) => {
                object.push(char);
                return Some(());
            }
            _ => object.extend(['\\', char]),
        }
    }
}

/// Whether `text` starts as the part of `\u00e9` after the backslash does.
fn starts_with_code_point(text: &str) -> bool {
    text.starts_with('u') && text.get(1..5).is_some_and(|digits| digits.chars().all(|digit| digit.is_ascii_hexdigit()))
}

fn may_follow_string(text: &str) -> bool {
    let next = text.trim_start();
    let is_next_key = text[..text.len() - next.len()].contains('\n') && next.starts_with('"');
    is_next_key || next.starts_with([',', ':', '}', ']']) || next.starts_with("//")
}

/// Whether a brace after `text` is part of quoted code, as in `[]string{` or just after a backtick.
fn ends_in_code(text: &str) -> bool {
    let ends_in_fence = text.ends_with("```") || text.ends_with("json") || text.ends_with("JSON");
    !ends_in_fence && text.ends_with(|char: char| char.is_ascii_alphanumeric() || "`_$]".contains(char))
}

/// Whether `text` starts with a key and its colon, or with a quoted key at which it was cut off.
fn starts_with_key(text: &str) -> bool {
    let text = text.trim_start();
    if let Some(quoted) = text.strip_prefix(['"', '\'']) {
        let after_key = quoted.split_once(['"', '\'']).map_or("", |(_, after)| after.trim_start());
        return after_key.is_empty() || after_key.starts_with(':');
    }
    let after_key = text.trim_start_matches(|char: char| char.is_ascii_alphabetic() || char == '_');
    after_key.len() < text.len() && after_key.starts_with(':') && !after_key.starts_with(":=")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn slips_are_repaired_and_lose_no_text() {
        for (answer, message) in [
            (r#"{"a": [{"m": "f(a, b): x{1} } ]"},],}"#, "f(a, b): x{1} } ]"),
            ("{\"a\": [{\"m\": \"x\ty\nz\"}]}", "x\ty\nz"),
            ("{'a': [{'m': 'x \"y\" }'}]}", "x \"y\" }"),
            ("{a: [{m: \"x // y # z\"}] // That is all.\n}", "x // y # z"),
            (r#"{"a": [{"m": "C:\users \u00e9"}]}"#, r"C:\users é"),
            ("{\"a\": [{\"m\": \"y\"\n\"m\": \"x\"}]}", "x"),
            (r#"{"a": [{"m": "It's x."}]"#, "It's x."),
            (r#"{"a": [{"m": "The "x" is y."}]}"#, r#"The "x" is y."#),
            (r#"{"a": [{"m": "Use \d+ here."}]}"#, r"Use \d+ here."),
        ] {
            assert_eq!(json_objects(answer), Ok(vec![json!({"a": [{"m": message}]})]), "{answer}");
        }
    }

    #[test]
    fn quoted_code_is_not_taken_for_broken_json() {
        for code in
            [r#"[]string{"a", "b"}"#, r#"the set {"a", "b"}"#, r#"`{"a": f(`"#, r#"map[string]int{"a": f(x"#, "${a:-b}"]
        {
            assert_eq!(json_objects(&format!("In {code} I found: {{\"a\": 1}}")), Ok(vec![json!({"a": 1})]), "{code}");
        }
    }

    #[test]
    fn nothing_is_made_up_and_deep_nesting_is_refused() {
        let deep = format!("{}1,{}", r#"{"a": "#.repeat(50_000), "}".repeat(50_000));
        for answer in [r#"{"a": [{"m": "x"}"#, "{a: [", r#"{"a": [...]}"#, r#"{"a": [ … ]}"#, &deep] {
            assert_eq!(json_objects(answer), Err(UnreadableAnswer::BrokenJson), "{:.20}", answer);
        }
    }
}
