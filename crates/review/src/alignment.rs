//! Finds which part of a window a rewrite stands for.
//!
//! A window starts and ends in the middle of blocks. Asked to copy one, models leave out its ragged ends, close its open
//! blocks, or write only the lines that they changed. None of that is an edit.

use std::ops::Range;

use precedent_text::abbreviate;

use crate::excerpt::MAX_LINE_CHARS;

/// A longer rewrite of one window is no small edit, and would be slow to compare.
const MAX_LINES: usize = 200;
/// The share of a line's characters that survives when it is edited rather than replaced.
const ALIKE: f64 = 0.5;

/// The lines of `old` that `new` rewrites, and `new` without what only completes the window.
///
/// The part always holds `focus`, the commented line. There is none if the rewrite would unbalance the file's brackets,
/// has a gap in it, or is too short for what it would replace.
pub(crate) fn align<'a, 'b>(old: &[&str], new: &'a [&'b str], focus: usize) -> Option<(Range<usize>, &'a [&'b str])> {
    let same = |a: &str, b: &str| a.trim() == b.trim();
    let is_gap = |line: &&str| is_elision(line) && !old.iter().any(|known| same(known, line));
    let is_code = |line: &&str| !is_gap(line) && !line.trim().is_empty();
    let new = &new[new.iter().position(is_code).unwrap_or(0)..new.iter().rposition(is_code).map_or(0, |last| last + 1)];
    if new.len() > MAX_LINES || new.iter().any(is_gap) {
        return None;
    }

    // A line that is in the rewrite only because it was moved there has not been left out.
    let is_left_out = |part: Range<usize>| {
        let count = |lines: &[&str], line: &str| lines.iter().filter(|other| same(other, line)).count();
        old[part].iter().filter(|line| says_something(line)).all(|line| count(new, line) < count(old, line))
    };
    // Which old line each new one descends from. A new line beside the focus may be one neighbour, rewritten beyond
    // recognition; but if several neighbours have no descendant, they were left out.
    let sources: Vec<_> = new.iter().filter(|it| says_something(it)).map(|it| source(old, it, focus)).collect();
    let stops_at_focus = |outermost: Option<&usize>, edge: Option<&Option<usize>>, beyond: &[&str]| {
        outermost == Some(&focus)
            && (edge == Some(&Some(focus)) || beyond.iter().filter(|it| says_something(it)).count() > 1)
    };
    let starts_at_focus = stops_at_focus(sources.iter().flatten().min(), sources.first(), &old[..focus]);
    let ends_at_focus = stops_at_focus(sources.iter().flatten().max(), sources.last(), &old[focus + 1..]);

    let copied = new.first().and_then(|first| old[..=focus].iter().position(|line| same(line, first)));
    let start = copied.filter(|&start| is_left_out(0..start)).or(starts_at_focus.then_some(focus)).unwrap_or(0);
    let to_last_copy = new.iter().rposition(|line| says_something(line)).and_then(|last| {
        let mut ends = (focus + 1..=old.len()).filter(|&end| same(old[end - 1], new[last]));
        Some((start..ends.find(|&end| is_left_out(end..old.len()))?, &new[..=last]))
    });
    let to_focus = ends_at_focus.then_some((start..focus + 1, new));
    [to_last_copy, to_focus, Some((start..old.len(), new))].into_iter().flatten().find(|(part, new)| {
        let size = |lines: &[&str]| lines.iter().filter(|line| !line.trim().is_empty()).count();
        let old = &old[part.clone()];
        balance(old) == balance(new) && size(new) * 2 + 1 >= size(old)
    })
}

/// The old line that is most like `line`, and of equals the one nearest to `focus`.
fn source(old: &[&str], line: &str, focus: usize) -> Option<usize> {
    let line = abbreviate(line.trim(), MAX_LINE_CHARS);
    let scores = old.iter().map(|known| strsim::normalized_levenshtein(known.trim(), &line)).zip(0_usize..);
    let best = scores.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.abs_diff(focus).cmp(&a.1.abs_diff(focus))));
    best.filter(|(score, _)| *score >= ALIKE).map(|(_, index)| index)
}

/// Whether a line stands for code that was not written out, as `// ... rest unchanged ...` does.
fn is_elision(line: &str) -> bool {
    let line = line.trim();
    let words = line.trim_start_matches(|c: char| c.is_whitespace() || "/#*-;<!%(".contains(c)).to_lowercase();
    let is_comment = words.len() < line.len();
    let phrases = ["...", "…", "rest of", "existing code", "remaining code", "unchanged"];
    matches!(line, "..." | "…") || (is_comment && phrases.iter().any(|it| words.starts_with(it) || words.ends_with(it)))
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
    fn the_changed_line_alone_replaces_only_itself() {
        for rewrite in ["x=open()", "//...existing... x=open() #unchanged", "... before x=open()"] {
            assert_eq!(apply("f{ before _=open() after }", rewrite, "_=open()").unwrap(), "f{ before x=open() after }");
        }
        assert_eq!(apply("one=1 two=2 end=3", "one=0 two=0 end=0", "two=2").unwrap(), "one=0 two=0 end=0");
        assert_eq!(apply("one two=2 end", "first two=2 last", "two=2").unwrap(), "first two=2 last");
    }

    #[test]
    fn a_rewrite_that_cannot_be_placed_has_no_part() {
        assert_eq!(apply("a b c d e", "C", "c"), None);
        assert_eq!(apply("a b c", "a if{ b c", "b"), None);
        assert_eq!(apply("a b c d", "A //... d", "a"), None);
    }
}
