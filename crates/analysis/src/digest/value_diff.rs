//! The differences between two configuration values, by the paths of their keys.
//!
//! Kubernetes manifests in one file are matched by kind, namespace and name, and other documents by their order. List
//! items are matched by their `name`, so that an insertion does not make every later item look changed.

use std::collections::{HashMap, VecDeque};
use std::iter;

use precedent_syntax::config::Value;
use precedent_text::{abbreviate, count};

use super::sign::Sign;

const MAX_VALUE_CHARS: usize = 50;
const MAX_KEY_CHARS: usize = 60;
/// The most values of an added or removed subtree that get a line each. A larger subtree is one line.
const MAX_LISTED_LEAVES: usize = 6;
/// The most lines that are written. A digest has no room for more, so the rest are only counted.
const MAX_LINES: usize = 300;

/// The differences that have been found so far.
#[derive(Default)]
pub(super) struct ValueDiff {
    /// One line for each difference, such as `~ spec.replicas: 2 → 3`.
    pub(super) lines: Vec<String>,
    /// The number of differences beyond `lines`.
    pub(super) unlisted: usize,
}

impl ValueDiff {
    /// Adds the differences between the documents of two versions of a file.
    pub(super) fn compare_documents(&mut self, old: &[Value], new: &[Value]) {
        if old.len() <= 1 && new.len() <= 1 {
            return self.compare("", old.first(), new.first());
        }
        let name_of = |document: &Value, index: usize| match manifest_name(document) {
            Some(name) => abbreviate(&name, MAX_KEY_CHARS),
            None => format!("document {}", index + 1),
        };
        for pair in pair_by_label(old, new, |document| manifest_name(document).unwrap_or_default()) {
            let name = name_of(pair.latest(), pair.index);
            match pair.sides() {
                (None, _) => self.push(|| format!("{} {name}", Sign::Added)),
                (_, None) => self.push(|| format!("{} {name}", Sign::Removed)),
                (old, new) => self.compare(&format!("{name}: "), old, new),
            }
        }
    }

    fn compare(&mut self, path: &str, old: Option<&Value>, new: Option<&Value>) {
        match (old, new) {
            (Some(Value::Map(old)), Some(Value::Map(new))) => {
                for pair in pair_by_label(old, new, |(key, _)| key.to_string()) {
                    let (key, _) = pair.latest();
                    let (old, new) = pair.sides();
                    self.compare(&child_path(path, key), old.map(|(_, value)| value), new.map(|(_, value)| value));
                }
            }
            (Some(Value::List(old)), Some(Value::List(new))) => self.compare_lists(path, old, new),
            (Some(old), Some(new)) if old == new => {}
            (Some(Value::Text(old)), Some(Value::Text(new))) if old.contains('\n') || new.contains('\n') => {
                let new_lines = count(new.lines().count(), "line");
                self.push(|| format!("~ {path}: text changed ({} → {new_lines})", old.lines().count()));
            }
            (Some(old), Some(new)) => self.push(|| format!("~ {path}: {}", describe_change(old, new))),
            (Some(old), None) => self.add_one_sided(Sign::Removed, path, old),
            (None, Some(new)) => self.add_one_sided(Sign::Added, path, new),
            (None, None) => {}
        }
    }

    fn compare_lists(&mut self, path: &str, old: &[Value], new: &[Value]) {
        let prefix = iter::zip(old, new).take_while(|(old, new)| old == new).count();
        let from_end = iter::zip(old[prefix..].iter().rev(), new[prefix..].iter().rev());
        let suffix = from_end.take_while(|(old, new)| old == new).count();
        let old = &old[prefix..old.len() - suffix];
        let new = &new[prefix..new.len() - suffix];

        // A scalar is its own label, unless it is the only item that differs: then it was edited.
        let is_single_edit = old.len() + new.len() <= 2;
        let label = |item: &Value| match item.as_scalar() {
            Some(_) if is_single_edit => String::new(),
            Some(scalar) => scalar.to_owned(),
            None => item.get("name").and_then(Value::as_scalar).unwrap_or_default().to_owned(),
        };
        let pairs = pair_by_label(old, new, label);
        if !pairs.iter().filter_map(Pair::old_index_if_kept).is_sorted() {
            self.push(|| format!("~ {path}: reordered"));
        }
        for pair in pairs {
            let (old, new) = pair.sides();
            self.compare(&format!("{path}[{}]", prefix + pair.index), old, new);
        }
    }

    fn add_one_sided(&mut self, sign: Sign, path: &str, value: &Value) {
        let lists_children = path.is_empty() || count_leaves(value) <= MAX_LISTED_LEAVES;
        match value {
            Value::Map(entries) if lists_children && !entries.is_empty() => {
                for (key, value) in entries.iter() {
                    self.add_one_sided(sign, &child_path(path, key), value);
                }
            }
            Value::List(items) if lists_children && !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    self.add_one_sided(sign, &format!("{path}[{index}]"), item);
                }
            }
            _ => self.push(|| format!("{sign} {path} = {}", describe(value))),
        }
    }

    fn push(&mut self, write_line: impl FnOnce() -> String) {
        if self.lines.len() < MAX_LINES {
            self.lines.push(write_line());
        } else {
            self.unlisted += 1;
        }
    }
}

/// An item of a list, before and after the change.
struct Pair<'a, T> {
    /// The item's index in the new list or, if it was removed, in the old one.
    index: usize,
    fate: Fate<'a, T>,
}

enum Fate<'a, T> {
    Kept { old_index: usize, old: &'a T, new: &'a T },
    Added(&'a T),
    Removed(&'a T),
}

impl<'a, T> Pair<'a, T> {
    /// Returns the old item and the new one.
    fn sides(&self) -> (Option<&'a T>, Option<&'a T>) {
        match self.fate {
            Fate::Kept { old, new, .. } => (Some(old), Some(new)),
            Fate::Added(new) => (None, Some(new)),
            Fate::Removed(old) => (Some(old), None),
        }
    }

    /// Returns the new item or, if it was removed, the old one.
    fn latest(&self) -> &'a T {
        match self.fate {
            Fate::Kept { new: item, .. } | Fate::Added(item) | Fate::Removed(item) => item,
        }
    }

    fn old_index_if_kept(&self) -> Option<usize> {
        match self.fate {
            Fate::Kept { old_index, .. } => Some(old_index),
            Fate::Added(_) | Fate::Removed(_) => None,
        }
    }
}

/// Pairs the items that have the same label, in order. The new list's items come first, and then the removed ones.
fn pair_by_label<'a, T>(old: &'a [T], new: &'a [T], label: impl Fn(&T) -> String) -> Vec<Pair<'a, T>> {
    let mut unpaired_by_label = HashMap::<String, VecDeque<usize>>::new();
    for (old_index, item) in old.iter().enumerate() {
        unpaired_by_label.entry(label(item)).or_default().push_back(old_index);
    }
    let mut pairs = Vec::new();
    for (index, item) in new.iter().enumerate() {
        let fate = match unpaired_by_label.get_mut(&label(item)).and_then(VecDeque::pop_front) {
            Some(old_index) => Fate::Kept { old_index, old: &old[old_index], new: item },
            None => Fate::Added(item),
        };
        pairs.push(Pair { index, fate });
    }
    let mut removed: Vec<_> = unpaired_by_label.into_values().flatten().collect();
    removed.sort_unstable();
    pairs.extend(removed.into_iter().map(|index| Pair { index, fate: Fate::Removed(&old[index]) }));
    pairs
}

/// Returns the kind, namespace and name of a Kubernetes manifest: `Deployment shop/web`.
fn manifest_name(document: &Value) -> Option<String> {
    let kind = document.get("kind")?.as_scalar()?;
    let metadata = document.get("metadata")?;
    let name = metadata.get("name")?.as_scalar()?;
    Some(match metadata.get("namespace").and_then(Value::as_scalar) {
        Some(namespace) => format!("{kind} {namespace}/{name}"),
        None => format!("{kind} {name}"),
    })
}

/// Appends a key to a path, in quotes if it could be misread.
fn child_path(path: &str, key: &str) -> String {
    let key = abbreviate(key, MAX_KEY_CHARS);
    let key = if key.is_empty() || key.contains(['.', ' ', '[', '\n']) { format!("{key:?}") } else { key };
    let is_document_root = path.is_empty() || path.ends_with(": ");
    if is_document_root { format!("{path}{key}") } else { format!("{path}.{key}") }
}

fn count_leaves(value: &Value) -> usize {
    match value {
        Value::List(items) => items.iter().map(count_leaves).sum(),
        Value::Map(entries) => entries.iter().map(|(_, value)| count_leaves(value)).sum(),
        Value::Literal(_) | Value::Text(_) => 1,
    }
}

/// Shows both values. Long texts are shown from near where they differ, as an image's tag does at its end.
fn describe_change(old: &Value, new: &Value) -> String {
    let shared_chars = match (old, new) {
        (Value::Text(old), Value::Text(new)) => {
            iter::zip(old.chars(), new.chars()).take_while(|(old, new)| old == new).count()
        }
        _ => 0,
    };
    let describe_side = |value: &Value| match value {
        Value::Text(text) if shared_chars > MAX_VALUE_CHARS / 2 && text.chars().nth(MAX_VALUE_CHARS).is_some() => {
            let ending: String = text.chars().skip(shared_chars - MAX_VALUE_CHARS / 4).collect();
            describe(&Value::Text(format!("…{ending}").into()))
        }
        _ => describe(value),
    };
    format!("{} → {}", describe_side(old), describe_side(new))
}

fn describe(value: &Value) -> String {
    match value {
        Value::Literal(text) => abbreviate(text, MAX_VALUE_CHARS),
        Value::Text(text) if text.trim_end().contains('\n') => {
            format!("({} of text)", count(text.lines().count(), "line"))
        }
        Value::Text(text) => format!("{:?}", abbreviate(text, MAX_VALUE_CHARS)),
        Value::List(items) => format!("[{}]", count(items.len(), "item")),
        Value::Map(entries) => {
            let size = count(count_leaves(value).max(entries.len()), "value");
            match value.get("name").and_then(Value::as_scalar) {
                Some(name) => format!("{{name: {}, {size}}}", abbreviate(name, MAX_VALUE_CHARS)),
                None => format!("{{{size}}}"),
            }
        }
    }
}
