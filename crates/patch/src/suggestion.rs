//! Trims an edit to the lines that it changes.

use precedent_diff::trim_bom_and_cr;
use precedent_domain::Suggestion;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Returns the suggestion that replaces the fewest lines of `old` to give `new`.
///
/// `start` is the number of the first line. `old` has the lines as the file does, with any carriage return or
/// byte-order mark.
pub(crate) fn smallest_suggestion(start: u32, old: &[&str], new: &[String], line_ending: &str) -> Suggestion {
    let is_unchanged = |(old, new): &(&&str, &String)| trim_bom_and_cr(old) == *new;
    let mut prefix = old.iter().zip(new).take_while(is_unchanged).count();
    let mut suffix = old[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(is_unchanged).count();

    // A suggestion replaces at least one line, and an empty text means deletion rather than one empty line.
    let only_inserts = prefix + suffix == old.len();
    let is_one_empty_line = new[prefix..new.len() - suffix] == [""];
    if only_inserts || is_one_empty_line {
        if prefix > 0 {
            prefix -= 1;
        } else {
            suffix = suffix.saturating_sub(1);
        }
    }

    let replaced = &old[prefix..old.len() - suffix];
    let mut text = new[prefix..new.len() - suffix].join(line_ending);
    if replaced[0].starts_with(BYTE_ORDER_MARK) && !text.is_empty() {
        text.insert(0, BYTE_ORDER_MARK);
    }
    Suggestion {
        line: start + prefix as u32,
        end_line: start + (prefix + replaced.len()) as u32 - 1,
        text,
        original: replaced.join("\n").trim_end_matches('\r').to_owned(),
    }
}
