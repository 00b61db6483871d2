//! The attributes in `.gitattributes` by which forges tell generated and vendored files.

use globset::{GlobBuilder, GlobMatcher};

const MAX_ENTRIES: usize = 2000;

/// The entry that decides comes first.
#[derive(Debug, Default)]
pub(super) struct Attributes(Vec<Entry>);

#[derive(Debug)]
struct Entry {
    folder: String,
    pattern: GlobMatcher,
    name: String,
    /// `None` takes back what an earlier line said.
    value: Option<bool>,
}

impl Attributes {
    /// Deeper folders must be added first. The file is git's, so a line that cannot be read is passed over.
    pub(super) fn add(&mut self, folder: &str, text: &str) {
        for line in text.lines().rev().map(str::trim).filter(|line| !line.starts_with('#') && line.len() < 1000) {
            let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
            let Some((pattern, words)) = quoted.or(line.split_once(char::is_whitespace)) else { continue };
            for (name, value) in words.split_whitespace().rev().filter_map(attribute) {
                if self.0.len() < MAX_ENTRIES
                    && let Some(pattern) = matcher(pattern)
                {
                    self.0.push(Entry { folder: folder.to_owned(), pattern, name, value });
                }
            }
        }
    }

    pub(super) fn get(&self, path: &str, name: &str) -> Option<bool> {
        let applies = |it: &&Entry| {
            it.name == name && path.strip_prefix(&it.folder).is_some_and(|rest| it.pattern.is_match(rest))
        };
        self.0.iter().find(applies)?.value
    }
}

fn attribute(word: &str) -> Option<(String, Option<bool>)> {
    let word = word.to_lowercase();
    let (name, value) = match (word.strip_prefix('-'), word.strip_prefix('!'), word.split_once('=')) {
        (Some(name), ..) => (name, Some(false)),
        (_, Some(name), _) => (name, None),
        (.., Some((name, value))) => (name, Some(value != "false")),
        _ => (word.as_str(), Some(true)),
    };
    match name {
        "linguist-generated" | "gitlab-generated" => Some(("linguist-generated".to_owned(), value)),
        "linguist-vendored" => Some((name.to_owned(), value)),
        _ => None,
    }
}

/// Unlike in an ignore file, a pattern that matches a folder says nothing of the files in it.
fn matcher(pattern: &str) -> Option<GlobMatcher> {
    let anywhere = if pattern.contains('/') { "" } else { "**/" };
    let pattern = format!("{anywhere}{}", pattern.trim_start_matches('/').replace('{', "[{]").replace('}', "[}]"));
    Some(GlobBuilder::new(&pattern).literal_separator(true).build().ok()?.compile_matcher())
}
