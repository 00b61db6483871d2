//! Finds which part of a window a rewrite stands for.
//!
//! A window starts and ends in the middle of blocks. Asked to copy one, models leave out its ends, close its open
//! blocks, or write only the lines that they changed. None of that is an edit, and taking it for one would delete code.

use std::ops::Range;

use super::lineage::{Origin, origins};
use super::style::Style;

/// A longer rewrite of one window is no small edit, and would be slow to compare.
const MAX_LINES: usize = 400;
/// The most lines of closing brackets that are tried at each end.
const MAX_CLOSERS: usize = 8;

/// Parts of some lines that an edit may cover, the smallest first.
type Spans = Vec<Range<usize>>;

struct Pairing<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    style: &'a Style,
    origins: Vec<Origin>,
    /// The rewrite without blank lines and marks of omission at its ends.
    written: Range<usize>,
    /// The old and the new index of each line that both have, apart from those that only close blocks.
    shared: Vec<(usize, usize)>,
    focus: Option<usize>,
    may_shrink: bool,
}

/// One end of the window and of the rewrite: what lies beyond the outermost line that they share, nearest first.
struct End {
    old: Vec<usize>,
    new: Vec<usize>,
}

/// The lines of `old` that are rewritten, and the lines of `new` that replace them.
///
/// `focus` is the commented line, if the comment is not on all. There is no answer if the rewrite would unbalance the
/// file's brackets, has a gap in it, or loses code at an end when the comment does not say that it `may_shrink`.
pub(super) fn align(
    old: &[&str],
    new: &[&str],
    focus: Option<usize>,
    may_shrink: bool,
    style: &Style,
) -> Option<(Range<usize>, Range<usize>)> {
    let is_gap = |line: &&str| is_elision(line) && !old.iter().any(|known| same(known, line));
    let is_code = |line: &&str| !is_gap(line) && !line.trim().is_empty();
    let written = new.iter().position(is_code).unwrap_or(0)..new.iter().rposition(is_code).map_or(0, |last| last + 1);
    if written.len() > MAX_LINES || new[written.clone()].iter().any(is_gap) {
        return None;
    }
    let origins = origins(old, new, style);
    let shared =
        written.clone().filter(|&at| says_something(new[at])).filter_map(|at| Some((origins[at].index()?, at)));
    let pairing = Pairing { old, new, style, shared: shared.collect(), origins, written, focus, may_shrink };
    let (old_spans, new_spans) = if pairing.shared.is_empty() { pairing.whole() } else { pairing.around_shared() }?;
    let (old_sums, new_sums) = (balances(old, style), balances(new, style));
    let balance =
        |sums: &[[isize; 3]], span: &Range<usize>| [0, 1, 2].map(|kind| sums[span.end][kind] - sums[span.start][kind]);
    old_spans.into_iter().find_map(|part| {
        let fitting = new_spans.iter().find(|span| balance(&new_sums, span) == balance(&old_sums, &part))?;
        Some((part, fitting.clone()))
    })
}

impl Pairing<'_> {
    /// A rewrite that shares no line stands for all of the window, unless it is too short for that.
    fn whole(&self) -> Option<(Spans, Spans)> {
        let (written, before) = (&self.written, self.code_lines(self.old));
        let after = self.code_lines(&self.new[written.clone()]);
        let is_short = after * 2 + 1 < before || (after == 0 && before > 0);
        let least = written.clone().rfind(|&at| says_something(self.new[at])).map_or(written.start, |last| last + 1);
        let ends = (least..=written.end).take(MAX_CLOSERS).map(|end| written.start..end).collect();
        let may_be_short = self.may_shrink && (self.focus.is_none() || before == 1);
        (!is_short || may_be_short).then(|| (vec![Range { start: 0, end: self.old.len() }], ends))
    }

    fn around_shared(&self) -> Option<(Spans, Spans)> {
        let Self { old, written, shared, .. } = self;
        let ((old_first, new_first), (old_last, new_last)) = (shared[0], shared[shared.len() - 1]);
        if !self.may_shrink
            && shared.len() > 1
            && (self.is_far_fetched(0, 0) || self.is_far_fetched(shared.len() - 2, 1))
        {
            return None;
        }
        // No model makes up the closing brackets that a window starts with.
        let (has_start, only_deletes) = (self.origins[written.start] == Origin::Copied(0), self.only_deletes());
        let head = End { old: (0..old_first).rev().collect(), new: (written.start..new_first).rev().collect() };
        let tail = End { old: (old_last + 1..old.len()).collect(), new: (new_last + 1..written.end).collect() };
        let (old_head, new_head) =
            head.reaches(self, |at| has_start || only_deletes || self.has_moved(at, shared[0]))?;
        let (old_tail, new_tail) = tail.reaches(self, |at| only_deletes || self.has_moved(at, (old_last, new_last)))?;
        let spans = |first: usize, above: Range<usize>, last: usize, below: Range<usize>| {
            below.flat_map(|after| above.clone().map(move |before| first - before..last + 1 + after)).collect()
        };
        Some((spans(old_first, old_head, old_last, old_tail), spans(new_first, new_head, new_last, new_tail)))
    }

    /// With no commented line to go by, a missing end is a deletion only if it is all that the model did.
    fn only_deletes(&self) -> bool {
        let is_copy = |at: usize| matches!(self.origins[at], Origin::Copied(_)) || !says_something(self.new[at]);
        let kept = &self.old[self.shared[0].0..=self.shared[self.shared.len() - 1].0];
        let has_no_gap = kept.iter().filter(|line| says_something(line)).count() == self.shared.len();
        self.focus.is_none() && self.may_shrink && self.written.clone().all(is_copy) && has_no_gap
    }

    /// Whether an old line is elsewhere in the rewrite, or has been joined to the outermost shared one.
    fn has_moved(&self, line: usize, (old_edge, new_edge): (usize, usize)) -> bool {
        let code = self.old[line].trim().trim_end_matches(',');
        let is_it = |at: usize| self.origins[at] == Origin::New && same(self.old[line], self.new[at]);
        (self.new[new_edge].contains(code) && !self.old[old_edge].contains(code)) || self.written.clone().any(is_it)
    }

    /// New code may happen to look like a distant line. Taking it for that line would delete what lies between.
    fn is_far_fetched(&self, pair: usize, outer: usize) -> bool {
        let [one, other] = [self.shared[pair], self.shared[pair + 1]];
        matches!(self.origins[self.shared[pair + outer].1], Origin::Edited(_))
            && self.code_lines(&self.old[one.0 + 1..other.0]) > self.code_lines(&self.new[one.1 + 1..other.1])
    }

    fn code_lines(&self, lines: &[&str]) -> usize {
        lines.iter().filter(|line| says_something(self.style.code(line))).count()
    }
}

impl End {
    /// How many of its old lines, and of its new ones, the edit may take in: the fewest first.
    fn reaches(
        &self,
        &Pairing { old, new, focus, may_shrink, .. }: &Pairing<'_>,
        is_meant: impl Fn(usize) -> bool,
    ) -> Option<(Range<usize>, Range<usize>)> {
        let code = |lines: &[&str], at: &[usize]| {
            (1..=at.len()).filter(|&reach| says_something(lines[at[reach - 1]])).collect::<Vec<_>>()
        };
        let (lost, gained) = (code(old, &self.old), code(new, &self.new));
        let to_focus = self.old.iter().position(|&at| Some(at) == focus).map(|at| at + 1);
        // Old lines are replaced if there are as many new ones. Otherwise they were left out, but for the commented one.
        let replaced = lost.iter().rfind(|&&reach| lost.len() <= gained.len() || is_meant(self.old[reach - 1]));
        let least = replaced.copied().max(to_focus).unwrap_or(0);
        let deleted = lost
            .iter()
            .filter(|&&reach| reach <= least && !is_meant(self.old[reach - 1]))
            .count()
            .saturating_sub(gained.len());
        let closers = self.old[least..].iter().take_while(|&&at| !says_something(old[at])).take(MAX_CLOSERS).count();
        // A block that starts on the commented line goes with it.
        let most = if may_shrink && to_focus.is_some() { self.old.len() } else { least + closers };
        let written = gained.last().copied().unwrap_or(0);
        (deleted == 0 || (may_shrink && deleted == 1))
            .then(|| (least..most + 1, written..self.new.len().min(written + MAX_CLOSERS) + 1))
    }
}

/// `new` without the lines by which it runs on into `below`, or fills a Python block that `old` only opens.
pub(super) fn without_overrun<'a>(old: &[&str], new: Vec<&'a str>, below: &[&str]) -> Vec<&'a str> {
    let filled = |lines: &[&str]| (0..lines.len()).filter(|&at| !lines[at].trim().is_empty()).collect::<Vec<_>>();
    let (ours, theirs) = (filled(&new), filled(&below[..below.len().min(MAX_LINES)]));
    let repeats = |count: usize| ours[ours.len() - count..].iter().zip(&theirs).all(|(&a, &b)| same(new[a], below[b]));
    let is_own = |count: usize| old.iter().any(|line| same(line, new[ours[ours.len() - count]]));
    let overrun = (1..ours.len().min(theirs.len() + 1)).rev().find(|&count| repeats(count) && !is_own(count));
    let opens = old.last().is_some_and(|line| line.trim_end().ends_with(':'));
    let filler = ours.last().filter(|&&at| opens && new[at].trim() == "pass").map(|_| 1);
    let kept = overrun.or(filler).map_or(new.len(), |count| ours[ours.len() - count]);
    new[..kept].to_vec()
}

fn same(one: &str, other: &str) -> bool {
    one.trim() == other.trim()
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

/// Above each line and below the last: opened less closed, for each kind of bracket outside strings and comments.
fn balances(lines: &[&str], style: &Style) -> Vec<[isize; 3]> {
    let mut sums = vec![[0; 3]];
    for line in lines {
        let mut sum = sums[sums.len() - 1];
        for (c, _) in style.characters(style.code(line)).filter(|(_, is_text)| !is_text) {
            "([{".find(c).inspect(|&kind| sum[kind] += 1);
            ")]}".find(c).inspect(|&kind| sum[kind] -= 1);
        }
        sums.push(sum);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines are separated by spaces. The result is `old` with the aligned part replaced. An empty focus is none.
    fn edit(old: &str, new: &str, focus: &str, may_shrink: bool) -> Option<String> {
        let (mut old, new): (Vec<_>, Vec<_>) = (old.split(' ').collect(), new.split(' ').collect());
        let focus = old.iter().position(|line| *line == focus);
        let (part, written) = align(&old, &new, focus, may_shrink, &Style::of("a.c", &[]))?;
        old.splice(part, new[written].iter().copied());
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
        let (old, new) = ("f{ a for{ t-=x } save audit } g{ b", "f{ a for{ t+=x } save audit } g{ b");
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
            assert!(apply(old, new, focus).is_none_or(|it| it == old), "{old}");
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
    fn a_rewrite_that_cannot_be_placed_has_no_part() {
        assert_eq!(apply("a b c d e", "C", "c"), None);
        assert_eq!(apply("a b c", "a if{ b c", "b"), None);
        assert_eq!(apply("_=open() use(f) return(nil)", "e=open() return(err)", ""), None);
        assert_eq!(apply("a b c d", "A //... d", "a"), None);
    }

    #[test]
    fn running_on_past_the_window_is_no_edit() {
        let cut = |old: &str, new: &'static str| {
            without_overrun(&[old], new.split(' ').collect(), &["", "b", "c", "d"]).join(" ")
        };
        assert_eq!(
            [cut("a", "A b c"), cut("if:", "IF: pass"), cut("a", "A c"), cut("b", "A b")],
            ["A", "IF:", "A c", "A b"]
        );
    }
}
