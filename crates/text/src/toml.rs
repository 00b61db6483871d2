//! Reading TOML that people wrote.

use serde::de::DeserializeOwned;
use toml::{Table, Value};

/// Parses `text`, whose keys may be in any letter case.
///
/// The error is the cause alone, without the file's name. It repeats no value, because one might be a secret.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    if text.contains('\0') {
        return Err("it has NUL bytes; save it as UTF-8".to_owned());
    }
    let table: Table = text.parse().map_err(|error| describe_error("it is not valid TOML", &error, text))?;
    // The text is tried as it stands first, because only an error in the text itself has a line number.
    toml::from_str(text).or_else(|error| {
        parse_with_lowercase_keys(Value::Table(table)).ok_or_else(|| describe_error("there is a fault", &error, text))
    })
}

/// Tries `document` again with its keys in lower case, unless they all were already.
fn parse_with_lowercase_keys<T: DeserializeOwned>(document: Value) -> Option<T> {
    let lowered = lowercase_keys(document.clone());
    if lowered == document { None } else { lowered.try_into().ok() }
}

fn lowercase_keys(value: Value) -> Value {
    match value {
        Value::Table(table) => {
            Value::Table(table.into_iter().map(|(key, value)| (key.to_lowercase(), lowercase_keys(value))).collect())
        }
        Value::Array(items) => Value::Array(items.into_iter().map(lowercase_keys).collect()),
        other => other,
    }
}

fn describe_error(summary: &str, error: &toml::de::Error, text: &str) -> String {
    let offset = error.span().map_or(0, |span| span.start);
    let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    let cause = without_quoted_value(error.message())
        .replace("a nonzero usize", "a whole number above zero")
        .replace("expected usize", "expected a whole number");
    format!("{summary} at line {line}: {cause}")
}

/// Drops the start of a message in which serde quotes the wrong value before it says what it expected.
fn without_quoted_value(message: &str) -> &str {
    let quotes_value = message.starts_with("invalid type") || message.starts_with("invalid value");
    match message.rfind("expected") {
        Some(start) if quotes_value => &message[start..],
        _ => message,
    }
}
