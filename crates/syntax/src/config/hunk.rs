//! Parsing one side of a hunk of a configuration file, when the rest of the file is not known.
//!
//! The hunk becomes a document by being put under an unknown key for each level of nesting that it does not show. JSON
//! is first rewritten as YAML, which needs no closing brackets.

use super::format::{Format, parse};
use super::value::Value;
use super::yaml;
use crate::lines::{indentation, join_lines};

/// The key that stands for one that is above the hunk.
pub const UNKNOWN_KEY: &str = "…";

/// The usual indentation of the keys at JSON's top level.
const JSON_TOP_LEVEL_INDENT: usize = 2;

/// A level of nesting, as a line of YAML shows it.
#[derive(Clone, Copy)]
struct Level {
    indent: usize,
    is_list_item: bool,
}

/// Returns the documents in `lines`, which are one side of a hunk.
///
/// `both_sides` are all the hunk's lines. The levels are taken from them, because two sides under different levels
/// would differ in every key. `starts_mid_file` says whether there are lines above the hunk.
pub fn parse_hunk(format: Format, lines: &[&str], both_sides: &[&str], starts_mid_file: bool) -> Option<Vec<Value>> {
    if format == Format::Toml {
        let table_header = if starts_mid_file { format!("[\"{UNKNOWN_KEY}\"]\n") } else { String::new() };
        return parse(format, &(table_header + &join_lines(lines.iter().copied())));
    }

    let mut levels = enclosing_levels(both_sides);
    // A hunk that shows no key of the top level has one above it.
    let top_level_indent = if format == Format::Json { JSON_TOP_LEVEL_INDENT } else { 0 };
    if starts_mid_file && levels.last().is_some_and(|level| level.indent > top_level_indent) {
        levels.push(Level { indent: 0, is_list_item: false });
    }
    let openers = levels.iter().skip(1).rev().map(|level| level.opener());
    let body = lines.iter().map(|&line| if format == Format::Json { json_as_yaml(line) } else { line.to_owned() });
    let text: String = openers.chain(body).map(|line| line + "\n").collect();

    // Any prose parses as one scalar, which says nothing about keys.
    yaml::parse(&text).filter(|documents| documents.iter().all(|document| document.as_scalar().is_none()))
}

/// Returns the level of the first entry in `lines`, and then each outer level that they return to.
fn enclosing_levels(lines: &[&str]) -> Vec<Level> {
    let is_entry = |line: &str| line.trim_start().starts_with(|c| !"#}]{[".contains(c));
    let mut levels = Vec::<Level>::new();
    for line in lines.iter().filter(|line| is_entry(line)) {
        let level = Level { indent: indentation(line), is_list_item: line.trim_start().starts_with("- ") };
        if levels.last().is_none_or(|&inner| level.encloses(inner)) {
            levels.push(level);
        }
    }
    levels
}

impl Level {
    /// Returns whether this level is outside `inner`. A list's items may be indented no more than its key.
    fn encloses(self, inner: Self) -> bool {
        self.indent < inner.indent || (self.indent == inner.indent && inner.is_list_item && !self.is_list_item)
    }

    /// Returns a line of YAML that opens an entry at this level.
    fn opener(self) -> String {
        let margin = " ".repeat(self.indent);
        if self.is_list_item { format!("{margin}-") } else { format!("{margin}{UNKNOWN_KEY}:") }
    }
}

/// Rewrites a line of indented JSON as YAML, by dropping its brackets and its comma.
fn json_as_yaml(line: &str) -> String {
    let margin = " ".repeat(indentation(line));
    let code = line.trim().trim_end_matches(',');
    let has_key = code.starts_with('"') && code.contains("\":");
    match code {
        "}" | "]" | "" => String::new(),
        "{" | "[" if margin.is_empty() => String::new(),
        "{" | "[" => format!("{margin}-"),
        _ if has_key => format!("{margin}{}", code.strip_suffix(['{', '[']).unwrap_or(code)),
        _ => format!("{margin}- {code}"),
    }
}
