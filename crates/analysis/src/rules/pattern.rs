//! The regular expressions of rules, and searching with them in bounded time.

use std::ops::Range;

use regex::bytes::{Captures, Regex, RegexBuilder};
use serde::Deserialize;

const MAX_COMPILED_BYTES: usize = 1 << 20;
/// The most of one line that is searched at once.
const WINDOW_BYTES: usize = 12 << 10;
/// The part of a window that the next one searches again, so that a match at the edge is not lost.
const WINDOW_OVERLAP_BYTES: usize = 4 << 10;

/// A regular expression in which `^` and `$` match at each line.
///
/// Its classes are ASCII, so that a word boundary costs the same in any text.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern(Regex);

/// One match of a [`Pattern`]. Its ranges are offsets into the whole text, and may split a character.
pub(super) struct PatternMatch<'a> {
    regex: &'a Regex,
    captures: Captures<'a>,
    /// The offset in the text of the part that was searched.
    offset: usize,
}

impl Pattern {
    pub(super) fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    pub(super) fn has_group_starting_with(&self, prefix: &str) -> bool {
        self.0.capture_names().flatten().any(|name| name.starts_with(prefix))
    }

    /// Returns the matches within one `range` of the text.
    pub(super) fn find_in<'a>(&'a self, text: &'a str, range: Range<usize>) -> impl Iterator<Item = PatternMatch<'a>> {
        let offset = range.start;
        let all_captures = self.0.captures_iter(&text.as_bytes()[range]);
        all_captures.map(move |captures| PatternMatch { regex: &self.0, captures, offset })
    }
}

impl PatternMatch<'_> {
    pub(super) fn range(&self) -> Range<usize> {
        self.in_text(self.captures.get_match().range())
    }

    /// Returns the range of the group called `name`, unless it is empty.
    ///
    /// A pattern cannot use a name twice, so digits may follow it: of `secret` and `secret2`, the one that matched
    /// counts.
    pub(super) fn group(&self, name: &str) -> Option<Range<usize>> {
        let all_names = self.regex.capture_names().flatten();
        let mut names = all_names.filter(|candidate| candidate.trim_end_matches(|c: char| c.is_ascii_digit()) == name);
        let group = names.find_map(|name| self.captures.name(name))?;
        (!group.is_empty()).then(|| self.in_text(group.range()))
    }

    fn in_text(&self, range: Range<usize>) -> Range<usize> {
        self.offset + range.start..self.offset + range.end
    }
}

/// Splits `region` into the overlapping windows to search. Only a very long line is cut.
///
/// Each match may cost a scan to the end of its line, and a line may have thousands of matches.
pub(super) fn search_windows(text: &str, region: Range<usize>) -> Vec<Range<usize>> {
    let mut windows = Vec::new();
    let mut window_start = region.start;
    let mut offset = region.start;
    while offset + WINDOW_BYTES < region.end {
        let ahead = &text.as_bytes()[offset..offset + WINDOW_BYTES];
        if let Some(line_feed) = ahead.iter().rposition(|&byte| byte == b'\n') {
            offset += line_feed + 1;
        } else {
            windows.push(window_start..offset + WINDOW_BYTES);
            offset += WINDOW_BYTES - WINDOW_OVERLAP_BYTES;
            window_start = offset;
        }
    }
    windows.push(window_start..region.end);
    windows
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let compiled =
            RegexBuilder::new(&source).unicode(false).multi_line(true).size_limit(MAX_COMPILED_BYTES).build();
        compiled.map(Self).map_err(|error| {
            // The lines of the error before its last one only repeat the pattern.
            let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
            format!("the pattern cannot be used: {cause}")
        })
    }
}
