//! The edits of a diff that change code. Layout, comments, imports and lone brackets are not code here.

use precedent_diff::{FileChange, Line, LinePosition};

use crate::patterns::patterns;

patterns! {
    NO_CODE = r"^\s*(?://|/\*|\*(?:\s|/|$)|#(?:\s|$)|--\s|#\s*include\b|import\s|from\s+\S+\s+import\s|use\s+\S+::)";
}

/// A line of code, with its text in the form in which lines are compared.
#[derive(Debug, Clone)]
pub struct CodeLine<'a> {
    pub line: Line<'a>,
    /// The line without any white space.
    pub(super) key: String,
}

/// A run of changed lines, without those that it only indents or reorders. It removes or adds at least one.
#[derive(Debug, Clone)]
pub struct Edit<'a> {
    pub removed: Vec<CodeLine<'a>>,
    pub added: Vec<CodeLine<'a>>,
    /// The nearest unchanged line of code above the run, if the hunk has one.
    pub above: Option<CodeLine<'a>>,
    pub below: Option<CodeLine<'a>>,
    /// The line of the new file just above the run, or 1 at the file's top.
    pub(super) near_line: u32,
    /// Every line of the run, code or not.
    pub(super) lines: Vec<Line<'a>>,
}

impl<'a> CodeLine<'a> {
    fn new(line: Line<'a>) -> Option<Self> {
        let code = line.code();
        let is_code = code.contains(char::is_alphanumeric) && !NO_CODE.is_match(code);
        is_code.then(|| Self { line, key: code.split_whitespace().collect() })
    }
}

impl Edit<'_> {
    /// Returns the number of lines of code that the edit removes and adds.
    pub fn size(&self) -> usize {
        self.removed.len() + self.added.len()
    }
}

/// Returns the edits of one file, in order. Only an unchanged line of code ends one.
pub fn edits(file: &FileChange) -> Vec<Edit<'_>> {
    let mut edits = Vec::new();
    for hunk in &file.hunks {
        let mut above = None;
        let mut lines = Vec::new();
        for line in hunk.lines() {
            match CodeLine::new(line) {
                Some(unchanged) if !line.place.is_changed() => {
                    let above = above.replace(unchanged.clone());
                    edits.extend(edit(std::mem::take(&mut lines), above, Some(unchanged), hunk.new_start().0));
                }
                _ => lines.push(line),
            }
        }
        edits.extend(edit(lines, above, None, hunk.new_start().0));
    }
    edits
}

fn edit<'a>(
    mut lines: Vec<Line<'a>>,
    above: Option<CodeLine<'a>>,
    below: Option<CodeLine<'a>>,
    hunk_start: u32,
) -> Option<Edit<'a>> {
    let first = lines.iter().position(|line| line.place.is_changed())?;
    let last = lines.iter().rposition(|line| line.place.is_changed())?;
    let line_above = lines[..first].last().or(above.as_ref().map(|above| &above.line));
    let near_line =
        line_above.and_then(|line| line.place.new_line()).map_or(hunk_start.saturating_sub(1), |line| line.0);
    lines.truncate(last + 1);
    lines.drain(..first);

    let (added, removed): (Vec<_>, Vec<_>) = lines
        .iter()
        .copied()
        .filter_map(CodeLine::new)
        .partition(|code| matches!(code.line.place, LinePosition::Added(_)));
    let edit = Edit {
        removed: without(&removed, &added).into_iter().cloned().collect(),
        added: without(&added, &removed).into_iter().cloned().collect(),
        above,
        below,
        near_line: near_line.max(1),
        lines,
    };
    (edit.size() > 0).then_some(edit)
}

/// Returns `lines` without one equal line for each of `others`.
pub(super) fn without<'l, 'a>(lines: &'l [CodeLine<'a>], others: &[CodeLine<'_>]) -> Vec<&'l CodeLine<'a>> {
    let mut unmatched = std::collections::HashMap::<&str, usize>::new();
    for other in others {
        *unmatched.entry(&other.key).or_default() += 1;
    }
    let is_left = |line: &&CodeLine<'_>| match unmatched.get_mut(line.key.as_str()) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    lines.iter().filter(is_left).collect()
}
