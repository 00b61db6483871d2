//! The formats of configuration files, and parsing a whole file.

use super::value::Value;
use super::yaml;
use crate::parser::MAX_PARSED_BYTES;

/// A format of configuration files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Yaml,
    Json,
    Toml,
}

impl Format {
    /// Tells a file's format by its extension, in any letter case.
    pub fn from_path(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        match extension.to_lowercase().as_str() {
            "yaml" | "yml" => Some(Self::Yaml),
            "json" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            _ => None,
        }
    }
}

/// Returns a file's documents, or `None` if it is invalid or past a limit. Only YAML can hold several.
pub fn parse(format: Format, text: &str) -> Option<Vec<Value>> {
    if text.len() > MAX_PARSED_BYTES {
        return None;
    }
    if text.trim().is_empty() {
        return Some(Vec::new());
    }
    match format {
        Format::Yaml => yaml::parse(text),
        Format::Json => Some(vec![serde_json::from_str::<serde_json::Value>(text).ok()?.into()]),
        Format::Toml => Some(vec![toml::Value::Table(text.parse().ok()?).into()]),
    }
}
