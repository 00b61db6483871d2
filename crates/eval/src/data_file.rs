//! Reading a file of labelled data: JSON Lines or one JSON array, which may be gzipped.

use precedent_text::{abbreviate, decode_text, unpack};
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

/// The size of the largest data file, both before and after unpacking.
pub const MAX_DATA_BYTES: usize = 256 << 20;
/// The length at which a parser's message is cut off, because it may quote a whole field.
const MAX_CAUSE_CHARS: usize = 200;
/// The end-of-file character that some Windows tools append.
const CONTROL_Z: char = '\x1a';

/// The rows of a data file.
#[derive(Debug, Clone, PartialEq)]
pub struct DataFile<T> {
    pub rows: Vec<T>,
    /// Whether bytes that are not valid text were replaced. The caller should then name the file in a warning.
    pub had_invalid_bytes: bool,
}

/// The reason why a data file cannot be used. The message follows the file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DataError {
    #[error("it is over the limit of 256 MiB")]
    TooLarge,
    #[error("it cannot be unpacked: {0}")]
    Archive(String),
    #[error("it is not JSON Lines: {0}")]
    Syntax(String),
    /// The row with this number, counted from 1, is JSON of the wrong shape.
    #[error("row {0} is not valid: {1}")]
    Row(usize, String),
}

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<DataFile<T>, DataError> {
    let bytes = unpack(bytes, MAX_DATA_BYTES).map_err(DataError::Archive)?;
    if bytes.len() > MAX_DATA_BYTES {
        return Err(DataError::TooLarge);
    }
    let decoded = decode_text(&bytes);

    let mut rows = Vec::new();
    for value in Deserializer::from_str(decoded.text.trim_end_matches(CONTROL_Z)).into_iter() {
        let values = match value {
            Ok(Value::Array(values)) => values,
            Ok(value) => vec![value],
            Err(error) => {
                let number = rows.len() + 1;
                return Err(DataError::Syntax(format!("row {number} is broken or cut off ({:?})", error.classify())));
            }
        };
        for value in values {
            let row = parse_row(value).map_err(|cause| DataError::Row(rows.len() + 1, cause))?;
            rows.push(row);
        }
    }
    Ok(DataFile { rows, had_invalid_bytes: decoded.had_invalid_bytes })
}

fn parse_row<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    if !value.is_object() {
        return Err("it is not an object".to_owned());
    }
    T::deserialize(normalised(value)).map_err(|error| abbreviate(&error.to_string(), MAX_CAUSE_CHARS))
}

/// Data sets differ in the case of their field names, and write null for a missing field, at any depth.
fn normalised(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let present = fields.into_iter().filter(|(_, value)| !value.is_null());
            present.map(|(name, value)| (name.to_lowercase(), normalised(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(normalised).collect(),
        scalar => scalar,
    }
}

/// Returns a row's id as text, whatever its type in JSON.
pub(crate) fn id_text(id: &Value) -> String {
    match id {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
