//! Drops what a model writes beyond the end of its window.

use crate::lines::{eq_trimmed, non_blank_indices};

/// The most lines below the window that a rewrite is compared with.
const MAX_LINES_BELOW: usize = 400;

/// Returns `new` without the last lines that only repeat the lines `below` the window.
///
/// A final `pass` goes too, if it fills a Python block that `old` only opens.
pub(crate) fn without_overrun<'a, 'line>(old: &[&str], new: &'a [&'line str], below: &[&str]) -> &'a [&'line str] {
    let new_indices = non_blank_indices(new);
    let below_indices = non_blank_indices(&below[..below.len().min(MAX_LINES_BELOW)]);
    // The longest overrun is tried first. At least one line of the rewrite stays.
    let longest = new_indices.len().saturating_sub(1).min(below_indices.len());
    for length in (1..=longest).rev() {
        let tail = &new_indices[new_indices.len() - length..];
        let repeats_below =
            tail.iter().zip(&below_indices).all(|(&ours, &theirs)| eq_trimmed(new[ours], below[theirs]));
        if repeats_below && !old.iter().any(|line| eq_trimmed(line, new[tail[0]])) {
            return &new[..tail[0]];
        }
    }
    let ends_in_open_block = old.last().is_some_and(|line| line.trim_end().ends_with(':'));
    match new_indices.last() {
        Some(&last) if ends_in_open_block && new[last].trim() == "pass" => &new[..last],
        _ => new,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cuts the rewrite of a one-line window above the lines `b`, `c` and `d`. Spaces separate the rewrite's lines.
    fn cut(old: &str, new: &str) -> String {
        let new: Vec<_> = new.split(' ').collect();
        without_overrun(&[old], &new, &["", "b", "c", "d"]).join(" ")
    }

    #[test]
    fn running_on_past_the_window_is_no_edit() {
        assert_eq!(cut("a", "A b c"), "A");
        assert_eq!(cut("if:", "IF: pass"), "IF:");
        assert_eq!(cut("a", "A c"), "A c");
        assert_eq!(cut("b", "A b"), "A b");
    }
}
