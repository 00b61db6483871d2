//! Small questions about lines of code that do not depend on their language.

use std::ops::Range;

/// The usual widths of one level of indentation. Of two that are equally common in a file, the later one wins.
const USUAL_INDENT_WIDTHS: [usize; 4] = [8, 3, 2, 4];

pub(crate) fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// Returns whether two lines are equal but for the white space at their ends.
pub(crate) fn eq_trimmed(one: &str, other: &str) -> bool {
    one.trim() == other.trim()
}

pub(crate) fn is_opening_bracket(c: char) -> bool {
    matches!(c, '(' | '[' | '{')
}

pub(crate) fn is_closing_bracket(c: char) -> bool {
    matches!(c, ')' | ']' | '}')
}

/// Returns the spaces and tabs at the start of `line`.
pub(crate) fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Returns the indentation of each line that is not blank.
pub(crate) fn indents(lines: &[impl AsRef<str>]) -> impl Iterator<Item = &str> {
    lines.iter().map(AsRef::as_ref).filter(|line| !is_blank(line)).map(indent)
}

/// Returns the most common of the usual widths by which the indentation changes from one line to the next.
pub(crate) fn indent_width(lines: &[&str]) -> Option<usize> {
    let widths: Vec<_> = indents(lines).map(str::len).collect();
    let uses = |step| widths.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) == step).count();
    USUAL_INDENT_WIDTHS.into_iter().filter(|&step| uses(step) > 0).max_by_key(|&step| uses(step))
}

/// Returns the indices of the lines that are not blank.
pub(crate) fn non_blank_indices(lines: &[&str]) -> Vec<usize> {
    (0..lines.len()).filter(|&index| !is_blank(lines[index])).collect()
}

/// Returns the range that remains of `lines` when those that are `is_padding` are cut from both ends.
pub(crate) fn trimmed_range(lines: &[&str], is_padding: impl Fn(&str) -> bool) -> Range<usize> {
    let start = lines.iter().position(|line| !is_padding(line)).unwrap_or(0);
    let end = lines.iter().rposition(|line| !is_padding(line)).map_or(0, |last| last + 1);
    start..end
}
