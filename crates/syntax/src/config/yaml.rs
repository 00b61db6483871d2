//! Parsing YAML, with its aliases and merge keys resolved.
//!
//! Aliases let a small file stand for a huge one, so both the nesting and what the aliases add are limited.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::value::Value;

const MAX_DEPTH: usize = 64;
/// The most that aliases may add to a file, in nodes and bytes of text. Comparing two files costs as much.
const MAX_ALIAS_EXPANSION: usize = 2 << 20;
/// The id that the parser gives to a node without an anchor.
const NO_ANCHOR: usize = 0;

/// Returns the documents that are not empty, or `None` if the text is invalid or past a limit.
pub(super) fn parse(text: &str) -> Option<Vec<Value>> {
    let mut builder = Builder::default();
    for event in Parser::new_from_str(text) {
        let (event, _span) = event.ok()?;
        match event {
            Event::SequenceStart(anchor, _) => builder.open(Collection { anchor, is_map: false, items: Vec::new() })?,
            Event::MappingStart(anchor, _) => builder.open(Collection { anchor, is_map: true, items: Vec::new() })?,
            Event::SequenceEnd | Event::MappingEnd => builder.close()?,
            Event::Scalar(text, style, anchor, tag) => {
                let value = match tag {
                    // A local tag, such as CloudFormation's `!Ref`, gives a value its meaning.
                    Some(tag) if tag.handle == "!" => Value::Literal(format!("!{} {text}", tag.suffix).into()),
                    _ => scalar(&text, style),
                };
                builder.add(anchor, Node { value, size: text.len() + 1, height: 0 });
            }
            Event::Alias(anchor) => builder.add_alias(anchor)?,
            Event::StreamEnd => break,
            _ => {}
        }
    }
    builder.documents.retain(|document| *document != null());
    Some(builder.documents)
}

/// A value, with the size and height that it has once its aliases are expanded.
#[derive(Clone)]
struct Node {
    value: Value,
    size: usize,
    height: usize,
}

/// A list or a map whose end has not been read yet.
struct Collection {
    anchor: usize,
    is_map: bool,
    /// A list's items, or a map's keys and values in turn.
    items: Vec<Node>,
}

/// The documents that the parser's events have described so far. A method returns `None` to refuse the file.
#[derive(Default)]
struct Builder {
    documents: Vec<Value>,
    /// The collections around the next node, the outermost first.
    stack: Vec<Collection>,
    anchors: HashMap<usize, Node>,
    alias_expansion: usize,
}

impl Builder {
    fn open(&mut self, collection: Collection) -> Option<()> {
        if self.stack.len() >= MAX_DEPTH {
            return None;
        }
        self.stack.push(collection);
        Some(())
    }

    fn close(&mut self) -> Option<()> {
        let Collection { anchor, is_map, items } = self.stack.pop()?;
        let size = 1 + items.iter().map(|item| item.size).sum::<usize>();
        let height = 1 + items.iter().map(|item| item.height).max().unwrap_or(0);
        let values: Vec<_> = items.into_iter().map(|item| item.value).collect();
        let value = if is_map { map(&values)? } else { Value::List(values.into()) };
        self.add(anchor, Node { value, size, height });
        Some(())
    }

    fn add_alias(&mut self, anchor: usize) -> Option<()> {
        let node = self.anchors.get(&anchor)?.clone();
        self.alias_expansion += node.size;
        if self.alias_expansion > MAX_ALIAS_EXPANSION || self.stack.len() + node.height > MAX_DEPTH {
            return None;
        }
        self.add(NO_ANCHOR, node);
        Some(())
    }

    fn add(&mut self, anchor: usize, node: Node) {
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, node.clone());
        }
        match self.stack.last_mut() {
            Some(parent) => parent.items.push(node),
            None => self.documents.push(node.value),
        }
    }
}

fn null() -> Value {
    Value::Literal("null".into())
}

fn scalar(text: &str, style: ScalarStyle) -> Value {
    let is_number = text.ends_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    match text {
        _ if style != ScalarStyle::Plain => Value::Text(text.into()),
        "" | "~" | "null" | "Null" | "NULL" => null(),
        "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Value::Literal(text.to_lowercase().into()),
        _ if is_number => Value::Literal(text.into()),
        _ => Value::Text(text.into()),
    }
}

/// Builds a map, and resolves its merge keys. A key that is no scalar is refused: a template's `{{ … }}` parses as one.
fn map(keys_and_values: &[Value]) -> Option<Value> {
    let mut own = Vec::<(Rc<str>, Value)>::new();
    let mut merge_sources = Vec::new();
    for [key, value] in keys_and_values.as_chunks().0 {
        match (key.as_scalar()?, value) {
            ("<<", Value::List(sources)) => merge_sources.extend(sources.iter()),
            ("<<", Value::Map(_)) => merge_sources.push(value),
            (key, _) => own.push((key.into(), value.clone())),
        }
    }
    // When a key is written twice, the last one counts. Among merged keys, the first one does.
    let mut seen = HashSet::new();
    let mut entries: Vec<_> = own.into_iter().rev().filter(|(key, _)| seen.insert(key.clone())).collect();
    entries.reverse();
    for source in merge_sources {
        let Value::Map(merged) = source else { return None };
        entries.extend(merged.iter().filter(|(key, _)| seen.insert(key.clone())).cloned());
    }
    Some(Value::Map(entries.into()))
}
