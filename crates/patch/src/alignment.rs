//! Finds which part of a window a rewrite stands for.
//!
//! A window starts and ends in the middle of blocks. Asked to copy one, models leave out its ends, close its open
//! blocks, or write only the lines that they changed. None of that is an edit, and taking it for one would delete code.
//!
//! The lines that both sides share fix the core of the alignment. Each end then extends as far as the rewrite
//! replaces old lines there, and further over closing brackets until both sides have the same balance of brackets.

use std::ops::{Range, RangeInclusive};

use crate::lines::{eq_trimmed, is_blank, trimmed_range};
use crate::origin::{Origin, origins};
use crate::style::{Style, unquoted_chars};

/// The most lines in a rewrite. A longer one is no small edit, and would be slow to compare.
const MAX_REWRITE_LINES: usize = 400;
/// The most lines of closing brackets that are tried at each end.
const MAX_CLOSING_LINES: usize = 8;
/// The phrases that start or end a comment which stands for omitted code.
const ELISION_PHRASES: [&str; 6] = ["...", "…", "rest of", "existing code", "remaining code", "unchanged"];

/// The lines of a window that are rewritten, and the lines of the rewrite that replace them.
pub(crate) struct Alignment {
    pub(crate) old: Range<usize>,
    pub(crate) new: Range<usize>,
}

/// Aligns the rewrite `new` with the window `old`. `focus` is the commented line, unless the comment is on all of them.
///
/// Returns `None` if the rewrite would unbalance the file's brackets, has an elision in the middle, or loses code at an
/// end although the comment does not say that the code `may_shrink`.
pub(crate) fn align(
    old: &[&str],
    new: &[&str],
    focus: Option<usize>,
    may_shrink: bool,
    style: &Style,
) -> Option<Alignment> {
    let is_new_elision = |line: &str| is_elision(line) && !old.iter().any(|old_line| eq_trimmed(old_line, line));
    let written = trimmed_range(new, |line| is_blank(line) || is_new_elision(line));
    if written.len() > MAX_REWRITE_LINES || new[written.clone()].iter().any(|line| is_new_elision(line)) {
        return None;
    }
    let origins = origins(old, new, style);
    let shared: Vec<_> = written
        .clone()
        .filter(|&index| is_substantive(new[index]))
        .filter_map(|index| Some(SharedLine { old: origins[index].old_index()?, new: index }))
        .collect();
    let rewrite = Rewrite { old, new, style, origins, written, shared, focus, may_shrink };
    let spans = if rewrite.shared.is_empty() { rewrite.spans_of_whole()? } else { rewrite.spans_around_shared()? };

    let old_brackets = BracketCounts::new(old, style);
    let new_brackets = BracketCounts::new(new, style);
    spans.old.into_iter().find_map(|old_span| {
        let balance = old_brackets.balance(&old_span);
        let new_span = spans.new.iter().find(|span| new_brackets.balance(span) == balance)?;
        Some(Alignment { old: old_span, new: new_span.clone() })
    })
}

/// A rewrite, matched line by line with its window.
struct Rewrite<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    style: &'a Style,
    /// The origin of each line of `new`.
    origins: Vec<Origin>,
    /// The lines of `new` without the blank lines and elisions at its ends.
    written: Range<usize>,
    /// The substantive lines that both sides have, in order.
    shared: Vec<SharedLine>,
    focus: Option<usize>,
    may_shrink: bool,
}

/// The two indices of a line that the rewrite has copied or edited.
#[derive(Clone, Copy)]
struct SharedLine {
    old: usize,
    new: usize,
}

/// The ranges that an alignment may cover on each side, in the order in which they are tried.
struct Spans {
    old: Vec<Range<usize>>,
    new: Vec<Range<usize>>,
}

/// The indices of the lines that lie beyond the outermost shared line at one end, the nearest first.
struct End {
    old: Vec<usize>,
    new: Vec<usize>,
}

/// The numbers of an [`End`]'s lines that an alignment may take in on each side.
struct Extent {
    old: RangeInclusive<usize>,
    new: RangeInclusive<usize>,
}

impl Rewrite<'_> {
    /// Takes a rewrite that shares no line for all of the window, unless it is too short for that.
    fn spans_of_whole(&self) -> Option<Spans> {
        let written = &self.written;
        let before = self.count_code_lines(self.old);
        let after = self.count_code_lines(&self.new[written.clone()]);
        let is_short = after * 2 + 1 < before || (after == 0 && before > 0);
        let may_be_short = self.may_shrink && (self.focus.is_none() || before == 1);
        if is_short && !may_be_short {
            return None;
        }
        let last_substantive = written.clone().rfind(|&index| is_substantive(self.new[index]));
        let min_end = last_substantive.map_or(written.start, |last| last + 1);
        let new = (min_end..=written.end).take(MAX_CLOSING_LINES).map(|end| written.start..end).collect();
        let whole_window = 0..self.old.len();
        Some(Spans { old: vec![whole_window], new })
    }

    /// Extends the shared lines at both ends.
    fn spans_around_shared(&self) -> Option<Spans> {
        if !self.may_shrink && self.has_doubtful_end() {
            return None;
        }
        let first = *self.shared.first()?;
        let last = *self.shared.last()?;
        // No model makes up the closing brackets that a window starts with, so copying them shows where it started.
        let copies_start = self.origins[self.written.start] == Origin::Copied(0);
        let only_deletes = self.only_deletes_ends(first, last);

        let head = End { old: (0..first.old).rev().collect(), new: (self.written.start..first.new).rev().collect() };
        let tail =
            End { old: (last.old + 1..self.old.len()).collect(), new: (last.new + 1..self.written.end).collect() };
        let above = self.extent(&head, |line| copies_start || only_deletes || self.has_moved(line, first))?;
        let below = self.extent(&tail, |line| only_deletes || self.has_moved(line, last))?;
        Some(Spans {
            old: extensions(first.old..last.old + 1, above.old, below.old),
            new: extensions(first.new..last.new + 1, above.new, below.new),
        })
    }

    /// Returns how far an alignment may extend into `end`, or `None` if it would delete code unasked.
    ///
    /// `is_deliberate` says whether the model meant to drop an old line, and did not merely leave it out.
    fn extent(&self, end: &End, is_deliberate: impl Fn(usize) -> bool) -> Option<Extent> {
        let lost = substantive_distances(self.old, &end.old);
        let gained = substantive_distances(self.new, &end.new);
        let is_deliberate_at = |distance: usize| is_deliberate(end.old[distance - 1]);
        let focus_distance = end.old.iter().position(|&line| Some(line) == self.focus).map(|offset| offset + 1);

        // Old lines are replaced if there are as many new ones. Otherwise they were left out, but for the commented one.
        let replaces_all = lost.len() <= gained.len();
        let farthest_replaced = lost.iter().copied().rfind(|&distance| replaces_all || is_deliberate_at(distance));
        let min_old = farthest_replaced.max(focus_distance).unwrap_or(0);

        let unexplained = lost.iter().filter(|&&distance| distance <= min_old && !is_deliberate_at(distance)).count();
        let deleted = unexplained.saturating_sub(gained.len());
        let max_deleted = usize::from(self.may_shrink);
        if deleted > max_deleted {
            return None;
        }
        let max_old = if self.may_shrink && focus_distance.is_some() {
            // A block that starts on the commented line is deleted with that line.
            end.old.len()
        } else {
            let closing_lines = end.old[min_old..].iter().take_while(|&&line| !is_substantive(self.old[line]));
            min_old + closing_lines.take(MAX_CLOSING_LINES).count()
        };
        let min_new = gained.last().copied().unwrap_or(0);
        let max_new = end.new.len().min(min_new + MAX_CLOSING_LINES);
        Some(Extent { old: min_old..=max_old, new: min_new..=max_new })
    }

    /// Returns whether the comment asks for less code, and the model has done nothing but leave out the ends.
    ///
    /// With no commented line to go by, only that makes a missing end a deletion.
    fn only_deletes_ends(&self, first: SharedLine, last: SharedLine) -> bool {
        let is_copy = |line: usize| matches!(self.origins[line], Origin::Copied(_)) || !is_substantive(self.new[line]);
        let covered = self.old[first.old..=last.old].iter().filter(|line| is_substantive(line)).count();
        self.focus.is_none() && self.may_shrink && self.written.clone().all(is_copy) && covered == self.shared.len()
    }

    /// Returns whether an old line is elsewhere in the rewrite, or has been joined to the outermost shared line.
    fn has_moved(&self, old_line: usize, outermost: SharedLine) -> bool {
        let text = self.old[old_line];
        let code = text.trim().trim_end_matches(',');
        let is_joined = self.new[outermost.new].contains(code) && !self.old[outermost.old].contains(code);
        let is_moved_copy = |line: usize| self.origins[line] == Origin::New && eq_trimmed(text, self.new[line]);
        is_joined || self.written.clone().any(is_moved_copy)
    }

    /// Returns whether the first or the last shared line only resembles its old line, and code is lost beside it.
    ///
    /// New code may happen to look like a distant line. Taking it for that line would delete what lies between.
    fn has_doubtful_end(&self) -> bool {
        let (&[first, second, ..], &[.., second_last, last]) = (&self.shared[..], &self.shared[..]) else {
            return false;
        };
        let is_edited = |line: SharedLine| matches!(self.origins[line.new], Origin::Edited(_));
        (is_edited(first) && self.loses_code_between(first, second))
            || (is_edited(last) && self.loses_code_between(second_last, last))
    }

    fn loses_code_between(&self, above: SharedLine, below: SharedLine) -> bool {
        let before = self.count_code_lines(&self.old[above.old + 1..below.old]);
        let after = self.count_code_lines(&self.new[above.new + 1..below.new]);
        before > after
    }

    /// Counts the lines that are substantive without their comments.
    fn count_code_lines(&self, lines: &[&str]) -> usize {
        lines.iter().filter(|line| is_substantive(self.style.code(line))).count()
    }
}

/// Returns `core` extended by each allowed number of lines above and below, starting with the fewest.
fn extensions(core: Range<usize>, above: RangeInclusive<usize>, below: RangeInclusive<usize>) -> Vec<Range<usize>> {
    below.flat_map(|after| above.clone().map(move |before| core.start - before..core.end + after)).collect()
}

/// Returns the positions in `indices`, counted from 1, of the substantive lines.
fn substantive_distances(lines: &[&str], indices: &[usize]) -> Vec<usize> {
    (1..).zip(indices).filter(|&(_, &index)| is_substantive(lines[index])).map(|(distance, _)| distance).collect()
}

/// Returns whether a line does more than close blocks.
fn is_substantive(line: &str) -> bool {
    !line.chars().all(|c| c.is_whitespace() || ")]},;".contains(c))
}

/// Returns whether a line stands for code that was not written out, as `// ... rest unchanged ...` does.
fn is_elision(line: &str) -> bool {
    let line = line.trim();
    let words = line.trim_start_matches(|c: char| c.is_whitespace() || "/#*-;<!%(".contains(c)).to_lowercase();
    let is_comment = words.len() < line.len();
    let has_phrase = ELISION_PHRASES.iter().any(|phrase| words.starts_with(phrase) || words.ends_with(phrase));
    matches!(line, "..." | "…") || (is_comment && has_phrase)
}

/// The number of opened less closed brackets, for each of the three kinds.
type Balance = [isize; 3];

/// The running balance of the brackets outside strings and comments, above each line and below the last.
struct BracketCounts(Vec<Balance>);

impl BracketCounts {
    fn new(lines: &[&str], style: &Style) -> Self {
        let mut balance = Balance::default();
        let mut running = vec![balance];
        for line in lines {
            for c in unquoted_chars(style.code(line)) {
                if let Some(kind) = "([{".find(c) {
                    balance[kind] += 1;
                } else if let Some(kind) = ")]}".find(c) {
                    balance[kind] -= 1;
                }
            }
            running.push(balance);
        }
        Self(running)
    }

    fn balance(&self, lines: &Range<usize>) -> Balance {
        std::array::from_fn(|kind| self.0[lines.end][kind] - self.0[lines.start][kind])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns `old` with the aligned part replaced. Spaces separate the lines, and an empty `focus` stands for none.
    fn edit(old: &str, new: &str, focus: &str, may_shrink: bool) -> Option<String> {
        let mut old: Vec<_> = old.split(' ').collect();
        let new: Vec<_> = new.split(' ').collect();
        let focus = old.iter().position(|line| *line == focus);
        let alignment = align(&old, &new, focus, may_shrink, &Style::detect("a.c", &[]))?;
        old.splice(alignment.old, new[alignment.new].iter().copied());
        Some(old.join(" "))
    }

    fn apply(old: &str, new: &str, focus: &str) -> Option<String> {
        edit(old, new, focus, false)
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
    fn no_part_of_a_window_is_lost_wherever_its_copy_starts_or_stops() {
        let old = "f{ a for{ t-=x } save audit } g{ b";
        let new = "f{ a for{ t+=x } save audit } g{ b";
        let lines: Vec<_> = new.split(' ').collect();
        for (start, end) in (0..=3).flat_map(|start| (4..=lines.len()).map(move |end| (start, end))) {
            for (focus, may_shrink, closers) in
                [("t-=x", false, ""), ("t-=x", true, " }"), ("", false, " } }"), ("", true, "")]
            {
                let rewrite = lines[start..end].join(" ") + closers;
                assert_eq!(edit(old, &rewrite, focus, may_shrink).unwrap(), new, "{rewrite}");
            }
        }
    }

    #[test]
    fn edits_at_the_ends_are_still_edits() {
        for (old, new, focus) in [
            ("a b c", "b a c", "b"),
            ("a b c", "a c b", "b"),
            ("a b", "a if{ b }", "b"),
            ("a b c b", "a b C b", "a"),
            ("if{ a }", "if{ a } b", "a"),
            ("f{ return(one, two); }", "f{ return(one,two); }", ""),
            ("} a b c", "} c", "c"),
            ("a b", "a b(\"{\")//)", "b"),
        ] {
            assert_eq!(apply(old, new, focus).unwrap(), new);
        }
    }

    #[test]
    fn an_end_is_deleted_only_if_the_comment_asks_for_less() {
        for (old, new, focus) in [
            ("a b c", "a b", "c"),
            ("a b c", "b c", "a"),
            ("a if{ b }", "a", "if{"),
            ("a b c d", "a", ""),
            ("a", "", ""),
        ] {
            assert_eq!(edit(old, new, focus, true).unwrap(), new);
            assert!(apply(old, new, focus).is_none_or(|edited| edited == old), "{old}");
        }
        assert_eq!(apply("use(f)", "//fine", ""), None);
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
    fn a_rewrite_that_cannot_be_placed_has_no_alignment() {
        assert_eq!(apply("a b c d e", "C", "c"), None);
        assert_eq!(apply("a b c", "a if{ b c", "b"), None);
        assert_eq!(apply("_=open() use(f) return(nil)", "e=open() return(err)", ""), None);
        assert_eq!(apply("a b c d", "A //... d", "a"), None);
    }
}
