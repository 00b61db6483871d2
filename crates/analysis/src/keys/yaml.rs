//! YAML documents as trees, with aliases and merge keys resolved.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::tree::Tree;

const MAX_DEPTH: usize = 64;
/// What aliases may add to a file once they are expanded, in nodes and bytes of text. Comparing costs as much.
const MAX_EXPANSION: usize = 2 << 20;

/// A tree, with the measures that it has once its aliases are expanded.
#[derive(Clone)]
struct Measured {
    tree: Tree,
    size: usize,
    height: usize,
}

struct Open {
    anchor: usize,
    is_map: bool,
    items: Vec<Measured>,
}

/// `None` for a file that is broken, or past a limit.
pub(super) fn read(text: &str) -> Option<Vec<Tree>> {
    let (mut documents, mut open, mut anchors) = (Vec::new(), Vec::<Open>::new(), HashMap::<usize, Measured>::new());
    let mut expansion = 0;
    for event in Parser::new_from_str(text) {
        let (anchor, node) = match event.ok()?.0 {
            event @ (Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _)) if open.len() < MAX_DEPTH => {
                open.push(Open { anchor, is_map: matches!(event, Event::MappingStart(..)), items: Vec::new() });
                continue;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => return None,
            Event::SequenceEnd | Event::MappingEnd => open.pop().and_then(|it| Some((it.anchor, close(it)?)))?,
            Event::Scalar(value, style, anchor, tag) => {
                // Such as CloudFormation's `!Ref`, which gives a value its meaning.
                let tree = match tag.filter(|tag| tag.handle == "!") {
                    Some(tag) => Tree::Bare(format!("!{} {value}", tag.suffix).into()),
                    None => scalar(&value, style),
                };
                (anchor, Measured { tree, size: value.len() + 1, height: 0 })
            }
            Event::Alias(anchor) => {
                let node = anchors.get(&anchor)?.clone();
                expansion += node.size;
                (expansion <= MAX_EXPANSION && open.len() + node.height <= MAX_DEPTH).then_some((0, node))?
            }
            Event::StreamEnd => break,
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.items.push(node),
            None => documents.push(node.tree),
        }
    }
    documents.retain(|document| *document != Tree::Bare("null".into()));
    Some(documents)
}

fn scalar(value: &str, style: ScalarStyle) -> Tree {
    let is_number = value.ends_with(|c: char| c.is_ascii_digit()) && value.parse::<f64>().is_ok();
    match value {
        _ if style != ScalarStyle::Plain => Tree::Text(value.into()),
        "" | "~" | "null" | "Null" | "NULL" => Tree::Bare("null".into()),
        "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Tree::Bare(value.to_lowercase().into()),
        _ if is_number => Tree::Bare(value.into()),
        _ => Tree::Text(value.into()),
    }
}

fn close(Open { is_map, items, .. }: Open) -> Option<Measured> {
    let size = 1 + items.iter().map(|it| it.size).sum::<usize>();
    let height = 1 + items.iter().map(|it| it.height).max().unwrap_or(0);
    let items: Vec<_> = items.into_iter().map(|it| it.tree).collect();
    Some(Measured { tree: if is_map { map(&items)? } else { Tree::List(items.into()) }, size, height })
}

/// A key that is itself a map is what a template's `{{ … }}` parses as, and is refused.
fn map(keys_and_values: &[Tree]) -> Option<Tree> {
    let (mut own, mut merged) = (Vec::<(Rc<str>, Tree)>::new(), Vec::new());
    for [key, value] in keys_and_values.as_chunks().0 {
        let sources = match (key.scalar()?, value) {
            ("<<", Tree::List(sources)) => sources,
            ("<<", source @ Tree::Map(_)) => std::slice::from_ref(source),
            (key, value) => {
                own.push((key.into(), value.clone()));
                continue;
            }
        };
        for source in sources {
            let Tree::Map(entries) = source else { return None };
            merged.extend(entries.iter().cloned());
        }
    }
    // Of a key that is written twice the last counts, and of merged ones the first.
    let mut seen = HashSet::new();
    let mut entries: Vec<_> = own.into_iter().rev().filter(|(key, _)| seen.insert(key.clone())).collect();
    entries.reverse();
    entries.extend(merged.into_iter().filter(|(key, _)| seen.insert(key.clone())));
    Some(Tree::Map(entries.into()))
}
