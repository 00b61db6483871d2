//! The differences between two trees, by path.

use std::collections::{HashMap, VecDeque};

use precedent_text::{abbreviate, count};

use super::tree::Tree;

const MAX_VALUE_CHARS: usize = 50;
const MAX_KEY_CHARS: usize = 60;
/// A new or removed subtree with more values than this is one line.
const MAX_LEAVES: usize = 6;
/// A digest has no room for more, so the rest are only counted.
const MAX_LINES: usize = 300;

#[derive(Default)]
pub(super) struct Differences {
    pub(super) lines: Vec<String>,
    pub(super) unlisted: usize,
}

impl Differences {
    /// Manifests are matched by kind and name, and other documents by their order.
    pub(super) fn of_documents(&mut self, old: &[Tree], new: &[Tree]) {
        if old.len() <= 1 && new.len() <= 1 {
            return self.compare("", old.first(), new.first());
        }
        for (before, after) in matched(old, new, |it| identity(it).unwrap_or_default()) {
            let Some((index, tree)) = after.or(before) else { continue };
            let name =
                identity(tree).map_or_else(|| format!("document {}", index + 1), |it| abbreviate(&it, MAX_KEY_CHARS));
            match (before, after) {
                (Some((_, before)), Some((_, after))) => self.compare(&format!("{name}: "), Some(before), Some(after)),
                _ => self.push(|| format!("{} {name}", if after.is_some() { '+' } else { '-' })),
            }
        }
    }

    fn compare(&mut self, path: &str, old: Option<&Tree>, new: Option<&Tree>) {
        match (old, new) {
            (Some(Tree::Map(old)), Some(Tree::Map(new))) => {
                for (before, after) in matched(old, new, |(key, _)| key.to_string()) {
                    let key = after.or(before).map_or("", |(_, (key, _))| key);
                    self.compare(&below(path, key), before.map(|it| &it.1.1), after.map(|it| &it.1.1));
                }
            }
            (Some(Tree::List(old)), Some(Tree::List(new))) => self.compare_lists(path, old, new),
            (Some(old), Some(new)) if old == new => {}
            (Some(Tree::Text(old)), Some(Tree::Text(new))) if old.contains('\n') || new.contains('\n') => {
                let [old, new] = [old, new].map(|text| text.lines().count());
                self.push(|| format!("~ {path}: text changed ({old} → {})", count(new, "line")));
            }
            (Some(old), Some(new)) => self.push(|| format!("~ {path}: {}", change(old, new))),
            (Some(old), None) => self.one_sided('-', path, old),
            (None, Some(new)) => self.one_sided('+', path, new),
            (None, None) => {}
        }
    }

    /// An insertion must not make every later item look changed.
    fn compare_lists(&mut self, path: &str, old: &[Tree], new: &[Tree]) {
        let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
        let label = |item: &Tree| match item.get("name").unwrap_or(item).scalar() {
            Some(label) if old.len() + new.len() > 2 || item.scalar().is_none() => label.to_owned(),
            _ => String::new(),
        };
        let pairs = matched(old, new, label);
        let is_reordered = !pairs.iter().filter_map(|(before, after)| after.and(*before)).is_sorted_by_key(|it| it.0);
        if is_reordered {
            self.push(|| format!("~ {path}: reordered"));
        }
        for (before, after) in pairs {
            let index = start + after.or(before).map_or(0, |(index, _)| index);
            self.compare(&format!("{path}[{index}]"), before.map(|it| it.1), after.map(|it| it.1));
        }
    }

    fn one_sided(&mut self, sign: char, path: &str, tree: &Tree) {
        let is_spread = path.is_empty() || leaves(tree) <= MAX_LEAVES;
        match tree {
            Tree::Map(entries) if is_spread && !entries.is_empty() => {
                entries.iter().for_each(|(key, value)| self.one_sided(sign, &below(path, key), value));
            }
            Tree::List(items) if is_spread && !items.is_empty() => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| self.one_sided(sign, &format!("{path}[{index}]"), item));
            }
            _ => self.push(|| format!("{sign} {path} = {}", show(tree))),
        }
    }

    fn push(&mut self, line: impl FnOnce() -> String) {
        if self.lines.len() < MAX_LINES { self.lines.push(line()) } else { self.unlisted += 1 }
    }
}

type Numbered<'a, T> = Option<(usize, &'a T)>;

/// Pairs the items that have the same label, in order. The new ones come first, and then those that are gone.
fn matched<'a, T>(old: &'a [T], new: &'a [T], label: impl Fn(&T) -> String) -> Vec<(Numbered<'a, T>, Numbered<'a, T>)> {
    let mut waiting = HashMap::<_, VecDeque<_>>::new();
    old.iter().enumerate().for_each(|it| waiting.entry(label(it.1)).or_default().push_back(it));
    let take = |it: (usize, &'a T)| (waiting.get_mut(&label(it.1)).and_then(VecDeque::pop_front), Some(it));
    let mut pairs: Vec<_> = new.iter().enumerate().map(take).collect();
    let mut gone: Vec<_> = waiting.into_values().flatten().collect();
    gone.sort_by_key(|(index, _)| *index);
    pairs.extend(gone.into_iter().map(|it| (Some(it), None)));
    pairs
}

fn identity(document: &Tree) -> Option<String> {
    let (kind, metadata) = (document.get("kind")?.scalar()?, document.get("metadata")?);
    let namespace = metadata.get("namespace").and_then(Tree::scalar).map(|it| format!("{it}/")).unwrap_or_default();
    Some(format!("{kind} {namespace}{}", metadata.get("name")?.scalar()?))
}

fn below(path: &str, key: &str) -> String {
    let key = abbreviate(key, MAX_KEY_CHARS);
    let key = if key.is_empty() || key.contains(['.', ' ', '[', '\n']) { format!("{key:?}") } else { key };
    if path.is_empty() || path.ends_with(": ") { format!("{path}{key}") } else { format!("{path}.{key}") }
}

fn leaves(tree: &Tree) -> usize {
    match tree {
        Tree::List(items) => items.iter().map(leaves).sum(),
        Tree::Map(entries) => entries.iter().map(|(_, value)| leaves(value)).sum(),
        _ => 1,
    }
}

/// Long values are shown from near where they differ, as an image's tag does.
fn change(old: &Tree, new: &Tree) -> String {
    let (Tree::Text(before), Tree::Text(after)) = (old, new) else { return format!("{} → {}", show(old), show(new)) };
    let shared = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared > MAX_VALUE_CHARS / 2 { shared - MAX_VALUE_CHARS / 4 } else { 0 };
    let [old, new] = [before, after].map(|text| match skipped {
        _ if text.chars().nth(MAX_VALUE_CHARS).is_none() || skipped == 0 => Tree::Text(text.clone()),
        _ => Tree::Text("…".chars().chain(text.chars().skip(skipped)).collect::<String>().into()),
    });
    format!("{} → {}", show(&old), show(&new))
}

fn show(tree: &Tree) -> String {
    match tree {
        Tree::Bare(text) => abbreviate(text, MAX_VALUE_CHARS),
        Tree::Text(text) if text.trim_end().contains('\n') => {
            format!("({} of text)", count(text.lines().count(), "line"))
        }
        Tree::Text(text) => format!("{:?}", abbreviate(text, MAX_VALUE_CHARS)),
        Tree::List(items) => format!("[{}]", count(items.len(), "item")),
        Tree::Map(entries) => {
            let name = tree
                .get("name")
                .and_then(Tree::scalar)
                .map(|it| format!("name: {}, ", abbreviate(it, MAX_VALUE_CHARS)));
            format!("{{{}{}}}", name.unwrap_or_default(), count(leaves(tree).max(entries.len()), "value"))
        }
    }
}
