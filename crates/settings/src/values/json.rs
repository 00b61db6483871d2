//! Fields to merge into a request, written as one JSON object.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::values::text::serde_as_text;

serde_as_text!(JsonObject);

/// The fields without which a request would not be the one that was meant.
const FIXED_FIELDS: [&str; 3] = ["model", "messages", "tools"];

/// The value of an `extra_body` setting.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct JsonObject(pub Map<String, Value>);

impl FromStr for JsonObject {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fields: Map<_, _> = serde_json::from_str(text)
            .map_err(|_| r#"it must be a JSON object in a string, such as '{"top_k": 20}'"#)?;
        match FIXED_FIELDS.iter().find(|&&field| fields.contains_key(field)) {
            Some(field) => Err(format!("it cannot change `{field}`")),
            None => Ok(Self(fields)),
        }
    }
}

impl fmt::Display for JsonObject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::Object(self.0.clone()).fmt(formatter)
    }
}
