//! The one shape that YAML, JSON and TOML are read into.

use std::rc::Rc;

/// A value in a configuration file. Cloning is cheap, so a YAML alias shares its anchor's nodes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    /// A number, a boolean, a date or null, as it is shown.
    Literal(Rc<str>),
    Text(Rc<str>),
    List(Rc<[Value]>),
    /// A map's entries, whose keys are unique.
    Map(Rc<[(Rc<str>, Value)]>),
}

impl Value {
    /// Returns the value under `key`, if this is a map.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| &**name == key).map(|(_, value)| value)
    }

    /// Returns the text of anything but a list or a map.
    pub fn as_scalar(&self) -> Option<&str> {
        match self {
            Self::Literal(text) | Self::Text(text) => Some(text),
            Self::List(_) | Self::Map(_) => None,
        }
    }

    fn map(entries: impl IntoIterator<Item = (String, impl Into<Self>)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl From<serde_json::Value> for Value {
    fn from(value: serde_json::Value) -> Self {
        match value {
            serde_json::Value::String(text) => Self::Text(text.into()),
            serde_json::Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            serde_json::Value::Object(entries) => Self::map(entries),
            other => Self::Literal(other.to_string().into()),
        }
    }
}

impl From<toml::Value> for Value {
    fn from(value: toml::Value) -> Self {
        match value {
            toml::Value::String(text) => Self::Text(text.into()),
            toml::Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            toml::Value::Table(entries) => Self::map(entries),
            other => Self::Literal(other.to_string().into()),
        }
    }
}
