//! Parses a forge's JSON into structs, with errors that name the field at fault.
//!
//! A struct lists only the fields that we act on. Serde skips all others without building them, which keeps a large
//! payload cheap. A field is an `Option` only where a real forge leaves it out or sends `null`, or where we can do
//! without it.

use std::ops::Deref;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// The reason why JSON does not fit a struct. It never quotes a value, which may be source code and would be logged.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum JsonError {
    #[error("it is not valid JSON")]
    Syntax,
    #[error("it has the wrong shape")]
    WrongShape,
    #[error("it has no `{0}`")]
    MissingField(String),
    #[error("its `{0}` has the wrong type or value")]
    InvalidField(String),
}

pub(crate) fn parse<T: DeserializeOwned>(json: impl AsRef<[u8]>) -> Result<T, JsonError> {
    let mut deserializer = serde_json::Deserializer::from_slice(json.as_ref());
    let value = serde_path_to_error::deserialize(&mut deserializer)?;
    deserializer.end().map_err(|_| JsonError::Syntax)?;
    Ok(value)
}

/// Parses JSON that must be an object. Serde alone would also fill a struct from an array.
pub(crate) fn parse_object<T: DeserializeOwned>(json: &[u8]) -> Result<T, JsonError> {
    if json.trim_ascii_start().starts_with(b"[") {
        return Err(JsonError::WrongShape);
    }
    parse(json)
}

impl From<serde_path_to_error::Error<serde_json::Error>> for JsonError {
    fn from(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        if !error.inner().is_data() {
            return Self::Syntax;
        }
        // The path of a missing field ends at the object that lacks it. Only serde's message has the field's name.
        let message = error.inner().to_string();
        let missing = message.strip_prefix("missing field `").and_then(|rest| rest.split('`').next());
        let path = error.path();
        let is_top_level = path.iter().next().is_none();
        match missing {
            Some(field) if is_top_level => Self::MissingField(field.to_owned()),
            Some(field) => Self::MissingField(format!("{path}.{field}")),
            None if is_top_level => Self::WrongShape,
            None => Self::InvalidField(path.to_string()),
        }
    }
}

/// A field that takes its default when it has any other shape than `T`, instead of failing the whole document.
#[derive(Default)]
pub(crate) struct Lenient<T>(T);

impl<'de, T: DeserializeOwned + Default> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        Ok(Self(serde_json::from_str(raw.get()).unwrap_or_default()))
    }
}

impl<T> Deref for Lenient<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A string or a number, as text. Any other value is the empty text.
#[derive(Default, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "Value")]
pub(crate) struct Scalar(String);

impl Scalar {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn text(&self) -> String {
        self.0.clone()
    }

    /// Returns the value as a whole number, or zero if it is none.
    pub(crate) fn number(&self) -> u32 {
        self.0.parse().unwrap_or(0)
    }
}

impl From<Value> for Scalar {
    fn from(value: Value) -> Self {
        match value {
            Value::String(text) => Self(text),
            // Tools that pass ids through a table of floats write them back as `12.0`.
            Value::Number(number) => Self(number.to_string().trim_end_matches(".0").to_owned()),
            _ => Self::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Outer {
        items: Vec<Inner>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    struct Inner {
        id: u32,
    }

    #[test]
    fn an_error_names_the_field_and_never_its_value() {
        for (json, message) in [
            ("{}", "it has no `items`"),
            (r#"{"items": [{"id": 1}, {}]}"#, "it has no `items[1].id`"),
            (r#"{"items": [{"id": "a secret"}]}"#, "its `items[0].id` has the wrong type or value"),
            (r#""a secret""#, "it has the wrong shape"),
            ("[[]]", "it has the wrong shape"),
            (r#"{"items": []} and more"#, "it is not valid JSON"),
            ("<html>", "it is not valid JSON"),
        ] {
            assert_eq!(parse_object::<Outer>(json.as_bytes()).unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn a_lenient_field_of_another_shape_takes_its_default() {
        let numbers: Vec<Lenient<u32>> = parse(r#"[7, "seven", null, {"a": []}]"#).unwrap();
        assert_eq!(Vec::from_iter(numbers.iter().map(|number| **number)), [7, 0, 0, 0]);
    }

    #[test]
    fn a_scalar_is_a_string_or_a_number() {
        let scalars: Vec<Scalar> = parse(r#"["12", 12, 12.0, 10, null, {}]"#).unwrap();
        assert_eq!(Vec::from_iter(scalars.iter().map(Scalar::as_str)), ["12", "12", "12", "10", "", ""]);
    }
}
