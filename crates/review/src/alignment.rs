//! Finds which part of a window a rewrite stands for.
//!
//! A window starts and ends in the middle of blocks. Asked to copy one, models leave out its ragged ends, or close its
//! open blocks. Neither is an edit.

use std::ops::Range;

/// The lines of `old` that `new` rewrites, and `new` without brackets that only complete the window.
///
/// The part always holds `focus`, the commented line. There is none if the rewrite would unbalance the file's brackets,
/// or is too short to be more than a quotation.
pub(crate) fn align<'a, 'b>(old: &[&str], new: &'a [&'b str], focus: usize) -> Option<(Range<usize>, &'a [&'b str])> {
    let same = |a: &str, b: &str| a.trim() == b.trim();
    // A line that is in the rewrite only because it was moved there has not been left out.
    let is_left_out = |part: Range<usize>| {
        let count = |lines: &[&str], line: &str| lines.iter().filter(|other| same(other, line)).count();
        old[part].iter().filter(|line| says_something(line)).all(|line| count(new, line) < count(old, line))
    };
    let first = new.first().and_then(|first| old[..=focus].iter().position(|line| same(line, first)));
    let start = first.filter(|&start| is_left_out(0..start)).unwrap_or(0);

    let shortened = new.iter().rposition(|line| says_something(line)).and_then(|last| {
        let mut ends = (focus + 1..=old.len()).filter(|&end| same(old[end - 1], new[last]));
        Some((start..ends.find(|&end| is_left_out(end..old.len()))?, &new[..=last]))
    });
    shortened.into_iter().chain([(start..old.len(), new)]).find(|(part, new)| {
        let size = |lines: &[&str]| lines.iter().filter(|line| !line.trim().is_empty()).count();
        let old = &old[part.clone()];
        balance(old) == balance(new) && size(new) * 2 + 1 >= size(old)
    })
}

/// Whether a line does more than close blocks.
fn says_something(line: &str) -> bool {
    !line.chars().all(|c| c.is_whitespace() || ")]},;".contains(c))
}

/// Opened less closed, for each kind of bracket.
fn balance(lines: &[&str]) -> [isize; 3] {
    let count = |bracket: char| lines.iter().map(|line| line.matches(bracket).count() as isize).sum::<isize>();
    [('(', ')'), ('[', ']'), ('{', '}')].map(|(open, close)| count(open) - count(close))
}

#[cfg(test)]
mod tests {
    /// Lines are separated by spaces. The result is `old` with the aligned part replaced.
    fn apply(old: &str, new: &str, focus: &str) -> Option<String> {
        let (mut old, new): (Vec<_>, Vec<_>) = (old.split(' ').collect(), new.split(' ').collect());
        let (part, new) = super::align(&old, &new, old.iter().position(|line| *line == focus).unwrap())?;
        old.splice(part, new.iter().copied());
        Some(old.join(" "))
    }

    #[test]
    fn ends_that_are_left_out_or_completed_stay_as_they_are() {
        let window = "}) } f{ a b if{ c } d";
        for rewrite in ["f{ a B if{ c } d }", "a B if{ c }", "}) } f{ a B if{ c } }"] {
            assert_eq!(apply(window, rewrite, "b").unwrap(), "}) } f{ a B if{ c } d", "{rewrite}");
        }
        assert_eq!(apply(window, "if{ c }", "c").unwrap(), window);
    }

    #[test]
    fn edits_at_the_ends_are_still_edits() {
        for (old, new, focus) in [
            ("a b c", "a b", "c"),
            ("a b c", "b c", "a"),
            ("a b c", "b a c", "b"),
            ("a b c", "a c b", "b"),
            ("a b", "a if{ b }", "b"),
            ("a b c b", "a b C b", "a"),
        ] {
            assert_eq!(apply(old, new, focus).unwrap(), new);
        }
    }

    #[test]
    fn a_rewrite_that_cannot_be_placed_has_no_part() {
        assert_eq!(apply("a b c d e", "C", "c"), None);
        assert_eq!(apply("a b c", "a if{ b c", "b"), None);
    }
}
