//! The one shape that YAML, JSON and TOML are compared in.

use std::rc::Rc;

/// An alias shares its anchor's nodes, so a small file stays small.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Tree {
    /// A number, a truth value, a date or null, as it is shown.
    Bare(Rc<str>),
    Text(Rc<str>),
    List(Rc<[Tree]>),
    /// Keys are unique.
    Map(Rc<[(Rc<str>, Tree)]>),
}

impl Tree {
    pub(super) fn get(&self, key: &str) -> Option<&Tree> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| &**name == key).map(|(_, value)| value)
    }

    pub(super) fn scalar(&self) -> Option<&str> {
        match self {
            Self::Bare(text) | Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl From<serde_json::Value> for Tree {
    fn from(value: serde_json::Value) -> Self {
        use serde_json::Value;
        match value {
            Value::String(text) => Self::Text(text.into()),
            Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Value::Object(entries) => Self::Map(entries.into_iter().map(|(key, it)| (key.into(), it.into())).collect()),
            other => Self::Bare(other.to_string().into()),
        }
    }
}

impl From<toml::Value> for Tree {
    fn from(value: toml::Value) -> Self {
        use toml::Value;
        match value {
            Value::String(text) => Self::Text(text.into()),
            Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Value::Table(entries) => Self::Map(entries.into_iter().map(|(key, it)| (key.into(), it.into())).collect()),
            other => Self::Bare(other.to_string().into()),
        }
    }
}
