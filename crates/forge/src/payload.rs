//! The few fields of a webhook that are read. Building all the others would take most of the time to acknowledge it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// At any depth.
fn is_read(key: &str) -> bool {
    let about = matches!(key, "action" | "object_kind" | "object_attributes" | "installation" | "account" | "login");
    about
        || matches!(key, "repository" | "full_name" | "project" | "path_with_namespace")
        || matches!(key, "pull_request" | "issue" | "number" | "merge_request" | "iid" | "oldrev")
        || matches!(key, "changes" | "base" | "ref" | "title" | "draft" | "target_branch")
        || matches!(key, "comment" | "review" | "body" | "content" | "note")
}

/// None unless it is a JSON object.
pub(crate) fn read(payload: &[u8]) -> Option<Value> {
    serde_json::from_slice(payload).ok().map(|Pruned(value)| value).filter(Value::is_object)
}

struct Pruned(Value);

impl<'de> Deserialize<'de> for Pruned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Pruner).map(Self)
    }
}

struct Pruner;

macro_rules! keep {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method<E: Error>(self, value: $kind) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Pruner {
    type Value = Value;

    keep!(visit_bool: bool, visit_u64: u64, visit_i64: i64, visit_f64: f64, visit_str: &str);

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Value, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| Value::Null)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(key) = fields.next_key::<String>()? {
            if is_read(&key) {
                kept.insert(key, fields.next_value::<Pruned>()?.0);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(kept.into())
    }
}
