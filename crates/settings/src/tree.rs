//! The settings as a tree of JSON values, in which one dotted key is set at a time.
//!
//! The tree starts as the serialised defaults, which also give the list of keys and each key's type. After every
//! change it is deserialised again, so an error belongs to the key that was just set, and can name it and its origin.

use precedent_text::{abbreviate, printable};
use serde::Deserialize;
use serde_json::Value;

use crate::error::Error;
use crate::sections::Settings;

/// The most characters of an unknown key that are compared with the known keys.
const MAX_COMPARED_CHARS: usize = 100;
/// The edit distance that a key counts as if it has the right name, but is in the wrong section or in none.
const WRONG_SECTION_DISTANCE: usize = 3;

pub(crate) struct SettingsTree {
    keys: Vec<String>,
    values: Value,
    /// The typed form of `values`.
    settings: Settings,
    /// The keys that some source has set.
    set_keys: Vec<String>,
}

impl SettingsTree {
    pub(crate) fn with_defaults() -> Self {
        let settings = Settings::default();
        let values = serde_json::to_value(&settings).expect("every key is a string");
        let keys = flatten(values.clone()).into_iter().map(|(key, _)| key).collect();
        Self { keys, values, settings, set_keys: Vec::new() }
    }

    /// Returns the dotted key of every setting.
    pub(crate) fn keys(&self) -> &[String] {
        &self.keys
    }

    pub(crate) fn has_key(&self, key: &str) -> bool {
        self.keys.iter().any(|known| known == key)
    }

    /// Returns the known key that `key` was most likely meant to be.
    pub(crate) fn nearest_key(&self, key: &str) -> &str {
        let key = abbreviate(key, MAX_COMPARED_CHARS);
        let nearest = self.keys.iter().min_by_key(|known| {
            let edits = strsim::damerau_levenshtein(known, &key);
            let has_same_name = without_section(known) == without_section(&key);
            let distance = if has_same_name { edits.min(WRONG_SECTION_DISTANCE) } else { edits };
            (distance, edits)
        });
        nearest.map_or("", String::as_str)
    }

    /// Sets one key. `origin` says where the value came from, for error messages.
    pub(crate) fn set(&mut self, origin: &str, key: &str, value: Value) -> Result<(), Error> {
        if !self.has_key(key) {
            let nearest = self.nearest_key(key).to_owned();
            return Err(Error::UnknownKey { origin: origin.to_owned(), key: printable(key), nearest });
        }
        let bad_value = |cause| Error::BadValue { origin: origin.to_owned(), key: key.to_owned(), cause };
        let slot = key.split('.').fold(&mut self.values, |table, name| &mut table[name]);
        *slot = coerce(value, slot).map_err(|cause| bad_value(cause.to_owned()))?;
        self.settings = Settings::deserialize(&self.values).map_err(|error| bad_value(explain(&error)))?;
        self.set_keys.push(key.to_owned());
        Ok(())
    }

    pub(crate) fn into_settings(mut self) -> Settings {
        let is_set = |wanted: &str| self.set_keys.iter().any(|key| key == wanted);
        self.settings.generation.is_context_tokens_set = is_set("generation.context_tokens");
        self.settings.refinement.decoder.is_context_tokens_set = is_set("refinement.context_tokens");
        self.settings
    }
}

/// Lists every value that is not itself a table, under its dotted key in lower case.
pub(crate) fn flatten(table: Value) -> Vec<(String, Value)> {
    flatten_below("", table)
}

fn flatten_below(prefix: &str, value: Value) -> Vec<(String, Value)> {
    let Value::Object(table) = value else {
        return vec![(prefix.to_owned(), value)];
    };
    let dot = if prefix.is_empty() { "" } else { "." };
    let mut entries = Vec::new();
    for (name, value) in table {
        let key = format!("{prefix}{dot}{}", name.to_lowercase());
        entries.extend(flatten_below(&key, value));
    }
    entries
}

fn without_section(key: &str) -> &str {
    key.rsplit_once('.').map_or(key, |(_, name)| name)
}

/// Converts `value` to the JSON type of the value that it replaces.
///
/// Every optional setting is text, and empty text unsets it.
fn coerce(value: Value, current: &Value) -> Result<Value, &'static str> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Array(_) => return Err("it must be one value, not a list"),
        other => other.to_string(),
    };
    match current {
        Value::Bool(_) => match text.to_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(true.into()),
            "false" | "0" | "no" | "off" => Ok(false.into()),
            _ => Err("it must be true or false"),
        },
        Value::Number(number) if number.is_f64() => text.parse::<f64>().map(Value::from).or(Err("it must be a number")),
        Value::Number(_) => text.replace('_', "").parse::<u32>().map(Value::from).or(Err("it must be a whole number")),
        _ if text.is_empty() => Ok(Value::Null),
        _ => Ok(text.into()),
    }
}

/// Rewords serde's messages about integers, which name Rust's types.
fn explain(error: &serde_json::Error) -> String {
    let cause = error.to_string();
    if cause.contains("`0`, expected a nonzero") {
        "it must be above zero".to_owned()
    } else if cause.ends_with("u16") {
        "it must be 65535 or less".to_owned()
    } else if cause.ends_with("u8") {
        "it must be 255 or less".to_owned()
    } else {
        cause
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANUAL: &str = include_str!("../../../docs/settings.md");

    /// Returns the keys in the first cell of each row of the manual's tables.
    fn documented_keys() -> Vec<&'static str> {
        let rows = MANUAL.lines().filter_map(|line| line.strip_prefix("| `"));
        let first_cells = rows.map(|row| row.split(" |").next().unwrap());
        first_cells.flat_map(|cell| cell.split(", ")).map(|key| key.trim_matches('`')).collect()
    }

    #[test]
    fn the_manual_lists_exactly_the_settings_that_exist() {
        let mut documented = documented_keys();
        let mut keys = SettingsTree::with_defaults().keys;
        documented.sort_unstable();
        keys.sort_unstable();
        assert_eq!(documented, keys);
    }

    #[test]
    fn every_optional_setting_is_read_from_text() {
        for key in SettingsTree::with_defaults().keys {
            if let Err(error) = SettingsTree::with_defaults().set("the test", &key, "1".into()) {
                assert!(!error.to_string().contains("invalid type"), "{error}");
            }
        }
        let mut tree = SettingsTree::with_defaults();
        tree.set("the test", "review.daily_tokens", 5_000_000_000_u64.into()).unwrap();
        assert_eq!(tree.settings.review.daily_tokens.unwrap().0.get(), 5_000_000_000);
    }
}
