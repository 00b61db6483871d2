//! Small helpers for text that is handled line by line.

/// Returns the length in bytes of a line's leading white space.
pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Joins lines into a text in which each of them, the last included, ends in a line feed.
pub fn join_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}
