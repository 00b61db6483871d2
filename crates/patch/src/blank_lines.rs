//! Puts a file's blank lines back into a rewrite, along with the comments that the model only forgot to copy.

use crate::lines::{is_blank, is_closing_bracket};
use crate::origin::Origin;
use crate::style::Style;

/// Returns `lines` with the blank lines of `original`. `origins` has the origin of each of `lines`.
///
/// Between two lines that come from `original`, the old blank lines stand unless the model has written other code there
/// with blank lines of its own. Comments that it has merely left out stand too, unless it `may_drop_comments`.
pub(crate) fn restore_blank_lines(
    original: &[&str],
    lines: Vec<String>,
    origins: &[Origin],
    style: &Style,
    may_drop_comments: bool,
) -> Vec<String> {
    let mut result = Vec::new();
    // New lines wait here until the next line that comes from `original`.
    let mut added = Vec::new();
    let mut next_old = 0;
    for (line, origin) in lines.into_iter().zip(origins) {
        let Some(old_index) = origin.old_index() else {
            added.push(line);
            continue;
        };
        let skipped = &original[next_old..old_index];
        result.extend(merge_gap(skipped, std::mem::take(&mut added), &line, style, may_drop_comments));
        result.push(line);
        next_old = old_index + 1;
    }
    // Code that replaces the last paragraph stays apart from the paragraph above.
    if !added.is_empty() && !added.iter().any(String::is_empty) {
        result.extend(leading_blank_lines(&original[next_old..]));
    }
    result.extend(added);
    result
}

/// Returns the lines that go above `line_below`, where the model has `skipped` some old lines and `added` some new ones.
fn merge_gap(
    skipped: &[&str],
    mut added: Vec<String>,
    line_below: &str,
    style: &Style,
    may_drop_comments: bool,
) -> Vec<String> {
    let adds_code = !added.iter().all(String::is_empty);
    if adds_code && added.iter().any(String::is_empty) {
        return added;
    }
    if !adds_code && !may_drop_comments && skipped.iter().all(|line| style.has_no_code(line)) {
        return skipped.iter().map(|&line| line.to_owned()).collect();
    }
    added.retain(|line| !line.is_empty());
    let drops_paragraph_start = skipped.last().is_some_and(|line| !is_blank(line));
    let drops_last_paragraph_of_block =
        drops_paragraph_start && !adds_code && line_below.trim().starts_with(is_closing_bracket);
    if drops_last_paragraph_of_block {
        return added;
    }
    // New lines join the paragraph above, unless they replace the start of the one below or introduce it.
    let is_preamble = |line: &String| style.has_no_code(line) || line.trim().starts_with(['@', '#']);
    let introduces_below = added.iter().all(is_preamble) || added.last().is_some_and(|line| line.ends_with(['{', ':']));
    let position = if drops_paragraph_start || introduces_below { 0 } else { added.len() };
    let first_blank = skipped.iter().position(|line| is_blank(line)).unwrap_or(skipped.len());
    added.splice(position..position, leading_blank_lines(&skipped[first_blank..]));
    added
}

fn leading_blank_lines(lines: &[&str]) -> impl Iterator<Item = String> {
    lines.iter().take_while(|line| is_blank(line)).map(|&line| line.to_owned())
}
