//! Reading TOML that people wrote.

use serde::de::DeserializeOwned;
use toml::{Table, Value};

/// Keys may be in any letter case. The error is the cause alone. It repeats no value, because one might be a secret.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let explain = |lead: &str, error: toml::de::Error| {
        let line = text.as_bytes()[..error.span().map_or(0, |span| span.start)].split(|&it| it == b'\n').count();
        // serde quotes a value of the wrong type before it says what it expected.
        let quotes_value = ["invalid type", "invalid value"].iter().any(|start| error.message().starts_with(start));
        let start = error.message().rfind("expected").filter(|_| quotes_value).unwrap_or(0);
        let cause = error.message()[start..].replace("a nonzero usize", "a whole number above zero");
        format!("{lead} at line {line}: {}", cause.replace("expected usize", "expected a whole number"))
    };
    let table: Table = text.parse().map_err(|error| explain("it is not valid TOML", error))?;
    toml::from_str(text).or_else(|error| {
        let lower = lower_keys(Value::Table(table.clone()));
        let retried = (lower.as_table() != Some(&table)).then(|| lower.try_into().ok()).flatten();
        retried.ok_or_else(|| explain("there is a fault", error))
    })
}

fn lower_keys(value: Value) -> Value {
    match value {
        Value::Table(table) => {
            Value::Table(table.into_iter().map(|(key, it)| (key.to_lowercase(), lower_keys(it))).collect())
        }
        Value::Array(items) => Value::Array(items.into_iter().map(lower_keys).collect()),
        other => other,
    }
}
