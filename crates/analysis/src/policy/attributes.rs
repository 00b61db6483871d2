//! The attributes in `.gitattributes` that tell generated, vendored and binary files.

use globset::{GlobBuilder, GlobMatcher};

const MAX_ENTRIES: usize = 2000;
const MAX_LINE_BYTES: usize = 1000;

/// An attribute that bears on a review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attribute {
    /// `linguist-generated` or `gitlab-generated`.
    Generated,
    /// `linguist-vendored`.
    Vendored,
    /// `binary` or `-diff`.
    Binary,
}

/// The entries of a repository's `.gitattributes` files. The first one that matches a file decides.
#[derive(Debug, Clone, Default)]
pub(super) struct Attributes(Vec<Entry>);

#[derive(Debug, Clone)]
struct Entry {
    folder: String,
    pattern: GlobMatcher,
    attribute: Attribute,
    /// The value that the line gives. `None` takes back what an earlier line said.
    value: Option<bool>,
}

impl Attributes {
    /// Adds the entries of one folder's file. Deeper folders must be added first, because they overrule the others.
    ///
    /// The file is git's, so a line that cannot be read is passed over.
    pub(super) fn add_file(&mut self, folder: &str, text: &str) {
        let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#') && line.len() < MAX_LINE_BYTES);
        // A later line overrules an earlier one, and so does a later word.
        for (pattern, words) in lines.rev().filter_map(split_line) {
            for (attribute, value) in words.split_whitespace().rev().filter_map(parse_attribute) {
                if self.0.len() < MAX_ENTRIES
                    && let Some(pattern) = compile_pattern(pattern)
                {
                    self.0.push(Entry { folder: folder.to_owned(), pattern, attribute, value });
                }
            }
        }
    }

    /// Returns whether the attribute is set or unset for the file, or `None` if it is neither.
    pub(super) fn get(&self, path: &str, attribute: Attribute) -> Option<bool> {
        self.0.iter().find(|entry| entry.attribute == attribute && entry.matches(path))?.value
    }
}

impl Entry {
    fn matches(&self, path: &str) -> bool {
        path.strip_prefix(&self.folder).is_some_and(|relative_path| self.pattern.is_match(relative_path))
    }
}

/// Splits a line into its pattern, which may be quoted, and its attributes.
fn split_line(line: &str) -> Option<(&str, &str)> {
    let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    quoted.or(line.split_once(char::is_whitespace))
}

/// Parses `name`, `-name`, `!name` or `name=value`.
fn parse_attribute(word: &str) -> Option<(Attribute, Option<bool>)> {
    let word = word.to_lowercase();
    let (name, value) = if let Some(name) = word.strip_prefix('-') {
        (name, Some(false))
    } else if let Some(name) = word.strip_prefix('!') {
        (name, None)
    } else if let Some((name, value)) = word.split_once('=') {
        (name, Some(value != "false"))
    } else {
        (word.as_str(), Some(true))
    };
    match name {
        "linguist-generated" | "gitlab-generated" => Some((Attribute::Generated, value)),
        "linguist-vendored" => Some((Attribute::Vendored, value)),
        "binary" => Some((Attribute::Binary, value)),
        "diff" => Some((Attribute::Binary, value.map(|has_diff| !has_diff))),
        _ => None,
    }
}

/// Compiles a pattern. Unlike in an ignore file, one that matches a folder says nothing of the files in it.
fn compile_pattern(pattern: &str) -> Option<GlobMatcher> {
    let any_folder = if pattern.contains('/') { "" } else { "**/" };
    let with_literal_braces = pattern.trim_start_matches('/').replace('{', "[{]").replace('}', "[}]");
    let glob = GlobBuilder::new(&format!("{any_folder}{with_literal_braces}")).literal_separator(true).build().ok()?;
    Some(glob.compile_matcher())
}
