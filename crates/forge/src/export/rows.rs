//! Splits an export's text into rows.
//!
//! The text is a sequence of JSON values, which covers JSON Lines, one array, and arrays back to back. An array stands
//! for its items. A line that is not JSON is one broken row, but a broken array fails the file, because nobody can tell
//! how many rows it held.

use serde_json::value::RawValue;

use super::error::ExportError;

/// The most broken lines that a file of JSON Lines may have. Each may cost a scan to the end.
const MAX_BROKEN_LINES: usize = 100;

/// The depth to which arrays are opened. A page is an array, and `gh api --slurp` wraps the pages in another.
const MAX_ARRAY_DEPTH: usize = 2;

pub(super) struct Row<'a> {
    /// The line on which the row starts, counted from 1.
    pub(super) line: usize,
    /// The row's text, or `None` if it is not valid JSON.
    pub(super) json: Option<&'a str>,
}

/// Calls `visit` with each row in order.
pub(super) fn for_each_row<'a>(text: &'a str, mut visit: impl FnMut(Row<'a>)) -> Result<(), ExportError> {
    let mut lines = LineCounter { rest: text, line: 1 };
    let mut broken_lines = Vec::new();
    let mut rest = skip_padding(text);
    while let Some(value) = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next() {
        let line = lines.advance_to(rest);
        rest = match value {
            Ok(value) => {
                for_each_item(value.get(), 0, &mut |json| {
                    visit(Row { line: lines.advance_to(json), json: Some(json) })
                });
                &rest[value.get().len()..]
            }
            Err(error) if rest.starts_with('[') && error.is_eof() => return Err(ExportError::Truncated(line)),
            Err(error) if rest.starts_with('[') => return Err(ExportError::Syntax(line + error.line() - 1)),
            Err(_) => {
                broken_lines.push(line);
                if broken_lines.len() > MAX_BROKEN_LINES {
                    return Err(ExportError::Syntax(broken_lines[0]));
                }
                visit(Row { line, json: None });
                rest.split_once('\n').map_or("", |(_, next_lines)| next_lines)
            }
        };
        rest = skip_padding(rest);
    }
    Ok(())
}

/// Skips white space, and the byte-order marks that files keep when they are joined.
fn skip_padding(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Calls `visit` with each item of an array, or with any other value itself.
fn for_each_item<'a>(json: &'a str, depth: usize, visit: &mut impl FnMut(&'a str)) {
    if depth < MAX_ARRAY_DEPTH
        && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json)
    {
        for item in items {
            for_each_item(item.get(), depth + 1, visit);
        }
    } else {
        visit(json);
    }
}

/// Finds the line numbers of slices of a text, in one pass over it.
struct LineCounter<'a> {
    /// The text whose line feeds have not been counted yet.
    rest: &'a str,
    /// The line on which `rest` starts.
    line: usize,
}

impl LineCounter<'_> {
    /// Returns the line on which `slice` starts. The slice must lie within `rest`.
    fn advance_to(&mut self, slice: &str) -> usize {
        let (passed, rest) = self.rest.split_at(slice.as_ptr().addr() - self.rest.as_ptr().addr());
        self.line += passed.matches('\n').count();
        self.rest = rest;
        self.line
    }
}
