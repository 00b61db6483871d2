//! Composing two successive edits of one file, knowing only the lines that their hunks show.

use std::iter;

use crate::hunk::{Hunk, LinePosition, NewLine, OldLine};

/// What an edit does next on its way through a file.
#[derive(Clone, Copy)]
enum Step<'a> {
    /// A number of unchanged lines that no hunk shows.
    Skip(u32),
    Keep(&'a str),
    Remove(&'a str),
    Add(&'a str),
}

/// Returns the hunks that lead from the start of `first` to the end of `second`, or `None` if the two disagree on a
/// line.
pub(crate) fn compose(first: &[Hunk], second: &[Hunk]) -> Option<Vec<Hunk>> {
    use Step::{Add, Keep, Remove, Skip};

    let mut first_steps = steps(first);
    let mut second_steps = steps(second);
    let mut first_step = first_steps.next();
    let mut second_step = second_steps.next();
    let mut builder = HunkBuilder::default();
    while first_step.is_some() || second_step.is_some() {
        if let Some(step @ Remove(_)) = first_step {
            builder.push(step)?;
            first_step = first_steps.next();
            continue;
        }
        if let Some(step @ Add(_)) = second_step {
            builder.push(step)?;
            second_step = second_steps.next();
            continue;
        }
        // Both steps are at the same line of the file between the edits. Past its last hunk, an edit skips for ever.
        let pair = (first_step.unwrap_or(Skip(u32::MAX)), second_step.unwrap_or(Skip(u32::MAX)));
        let lines_used = if let (Skip(first_gap), Skip(second_gap)) = pair { first_gap.min(second_gap) } else { 1 };
        match pair {
            (Skip(_), Skip(_)) => builder.push(Skip(lines_used))?,
            (Skip(_), step) | (step, Skip(_)) => builder.push(step)?,
            (Keep(left) | Add(left), Keep(right) | Remove(right)) if left != right => return None,
            (Add(_), Remove(_)) => {}
            (Keep(_), step) | (step, _) => builder.push(step)?,
        }
        first_step = remainder(first_step, lines_used).or_else(|| first_steps.next());
        second_step = remainder(second_step, lines_used).or_else(|| second_steps.next());
    }
    let is_lossy = first.iter().chain(second).any(|hunk| hunk.is_lossy);
    builder.finish(is_lossy)
}

fn steps(hunks: &[Hunk]) -> impl Iterator<Item = Step<'_>> {
    let mut next_old_line = 1;
    hunks.iter().flat_map(move |hunk| {
        let gap = hunk.old_start().0 - next_old_line;
        let old_line_count = hunk.lines().filter_map(|line| line.place.old_line()).count();
        next_old_line = hunk.old_start().0 + old_line_count as u32;
        let lines = hunk.lines().map(|line| match line.place {
            LinePosition::Context(..) => Step::Keep(line.text),
            LinePosition::Removed(_) => Step::Remove(line.text),
            LinePosition::Added(_) => Step::Add(line.text),
        });
        (gap > 0).then_some(Step::Skip(gap)).into_iter().chain(lines)
    })
}

/// Returns what is left of a step once `lines_used` of its lines are used.
fn remainder(step: Option<Step<'_>>, lines_used: u32) -> Option<Step<'_>> {
    match step {
        Some(Step::Skip(lines)) if lines > lines_used => Some(Step::Skip(lines - lines_used)),
        _ => None,
    }
}

/// The hunks that the steps so far add up to.
#[derive(Default)]
struct HunkBuilder<'a> {
    finished: Vec<Hunk>,
    current: Option<Hunk>,
    pending_removed: Vec<&'a str>,
    pending_added: Vec<&'a str>,
    old_lines_passed: u32,
    new_lines_passed: u32,
}

impl<'a> HunkBuilder<'a> {
    /// Adds a step. Returns `None` only if the line numbers grow past any real file's.
    fn push(&mut self, step: Step<'a>) -> Option<()> {
        match step {
            Step::Remove(text) => self.pending_removed.push(text),
            Step::Add(text) => self.pending_added.push(text),
            Step::Keep(text) => {
                self.flush_pending();
                self.write(' ', text);
            }
            Step::Skip(lines) => {
                self.flush_pending();
                self.finished.extend(self.current.take().filter(Hunk::has_changes));
                let advanced = |passed: u32| passed.checked_add(lines).filter(|&passed| passed < u32::MAX / 2);
                self.old_lines_passed = advanced(self.old_lines_passed)?;
                self.new_lines_passed = advanced(self.new_lines_passed)?;
            }
        }
        Some(())
    }

    fn finish(mut self, is_lossy: bool) -> Option<Vec<Hunk>> {
        // Skipping ends the current hunk.
        self.push(Step::Skip(0))?;
        for hunk in &mut self.finished {
            hunk.is_lossy = is_lossy;
        }
        Some(self.finished)
    }

    /// Writes the pending change. Lines at its ends that were removed and put back become context.
    fn flush_pending(&mut self) {
        let removed = std::mem::take(&mut self.pending_removed);
        let added = std::mem::take(&mut self.pending_added);
        let prefix = iter::zip(&removed, &added).take_while(|(old, new)| old == new).count();
        let from_end = iter::zip(removed[prefix..].iter().rev(), added[prefix..].iter().rev());
        let suffix = from_end.take_while(|(old, new)| old == new).count();
        let runs = [
            (' ', &added[..prefix]),
            ('-', &removed[prefix..removed.len() - suffix]),
            ('+', &added[prefix..added.len() - suffix]),
            (' ', &added[added.len() - suffix..]),
        ];
        for (marker, lines) in runs {
            for text in lines {
                self.write(marker, text);
            }
        }
    }

    fn write(&mut self, marker: char, text: &str) {
        let old_line = OldLine(self.old_lines_passed + 1);
        let new_line = NewLine(self.new_lines_passed + 1);
        self.current.get_or_insert_with(|| Hunk::new(old_line, new_line, "")).push(marker, text);
        self.old_lines_passed += u32::from(marker != '+');
        self.new_lines_passed += u32::from(marker != '-');
    }
}
