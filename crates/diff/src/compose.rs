//! Composes two successive edits of one file, knowing only the lines that their hunks show.

use std::iter;

use crate::{Hunk, NewLine, OldLine, Place};

#[derive(Clone, Copy)]
enum Step<'a> {
    /// Unchanged lines that no hunk shows.
    Skip(u32),
    Keep(&'a str),
    Remove(&'a str),
    Add(&'a str),
}

/// The hunks that lead from the start of `first` to the end of `second`, or `None` if the two disagree on a line.
pub(crate) fn hunks(first: &[Hunk], second: &[Hunk]) -> Option<Vec<Hunk>> {
    use Step::{Add, Keep, Remove, Skip};

    let (mut first, mut second) = (steps(first), steps(second));
    let (mut a, mut b) = (first.next(), second.next());
    let mut output = Output::default();
    while a.is_some() || b.is_some() {
        if let Some(step @ Remove(_)) = a {
            output.push(step)?;
            a = first.next();
            continue;
        }
        if let Some(step @ Add(_)) = b {
            output.push(step)?;
            b = second.next();
            continue;
        }
        // Both now stand on the same line of the file between the edits. Past its last hunk, an edit skips for ever.
        let pair = (a.unwrap_or(Skip(u32::MAX)), b.unwrap_or(Skip(u32::MAX)));
        let length = if let (Skip(m), Skip(n)) = pair { m.min(n) } else { 1 };
        match pair {
            (Skip(_), Skip(_)) => output.push(Skip(length))?,
            (Skip(_), step) | (step, Skip(_)) => output.push(step)?,
            (Keep(left) | Add(left), Keep(right) | Remove(right)) if left != right => return None,
            (Add(_), Remove(_)) => {}
            (Keep(_), step) | (step, _) => output.push(step)?,
        }
        a = shortened(a, length).or_else(|| first.next());
        b = shortened(b, length).or_else(|| second.next());
    }
    output.push(Skip(0))?;
    Some(output.hunks)
}

fn steps(hunks: &[Hunk]) -> impl Iterator<Item = Step<'_>> {
    let mut next_old = 1;
    hunks.iter().flat_map(move |hunk| {
        let gap = hunk.old_start().0 - next_old;
        next_old = hunk.old_start().0 + hunk.lines().filter(|line| line.place.marker() != '+').count() as u32;
        let lines = hunk.lines().map(|line| match line.place {
            Place::Context(..) => Step::Keep(line.text),
            Place::Removed(_) => Step::Remove(line.text),
            Place::Added(_) => Step::Add(line.text),
        });
        (gap > 0).then_some(Step::Skip(gap)).into_iter().chain(lines)
    })
}

/// What is left of a step once `length` of its lines are used.
fn shortened(step: Option<Step<'_>>, length: u32) -> Option<Step<'_>> {
    match step {
        Some(Step::Skip(lines)) if lines > length => Some(Step::Skip(lines - length)),
        _ => None,
    }
}

/// Gathers steps into hunks.
#[derive(Default)]
struct Output<'a> {
    hunks: Vec<Hunk>,
    open: Option<Hunk>,
    removed: Vec<&'a str>,
    added: Vec<&'a str>,
    old_lines: u32,
    new_lines: u32,
}

impl<'a> Output<'a> {
    /// Fails only if line numbers grow past any real file's.
    fn push(&mut self, step: Step<'a>) -> Option<()> {
        match step {
            Step::Remove(text) => self.removed.push(text),
            Step::Add(text) => self.added.push(text),
            Step::Keep(text) => {
                self.flush_change();
                self.write(' ', text);
            }
            Step::Skip(lines) => {
                self.flush_change();
                self.hunks.extend(self.open.take().filter(Hunk::has_changes));
                let grown = |count: u32| count.checked_add(lines).filter(|count| *count < u32::MAX / 2);
                (self.old_lines, self.new_lines) = (grown(self.old_lines)?, grown(self.new_lines)?);
            }
        }
        Some(())
    }

    /// Writes the pending change. Lines at its ends that were removed and put back become context.
    fn flush_change(&mut self) {
        let (removed, added) = (std::mem::take(&mut self.removed), std::mem::take(&mut self.added));
        let head = iter::zip(&removed, &added).take_while(|(a, b)| a == b).count();
        let tails = iter::zip(removed[head..].iter().rev(), added[head..].iter().rev());
        let tail = tails.take_while(|(a, b)| a == b).count();
        let runs = [
            (' ', &added[..head]),
            ('-', &removed[head..removed.len() - tail]),
            ('+', &added[head..added.len() - tail]),
            (' ', &added[added.len() - tail..]),
        ];
        for (marker, lines) in runs {
            lines.iter().for_each(|text| self.write(marker, text));
        }
    }

    fn write(&mut self, marker: char, text: &str) {
        let start = (OldLine(self.old_lines + 1), NewLine(self.new_lines + 1));
        self.open.get_or_insert_with(|| Hunk::new(start.0, start.1, "")).push(marker, text);
        self.old_lines += u32::from(marker != '+');
        self.new_lines += u32::from(marker != '-');
    }
}
