//! Where a formatter would put each line, judging by the lines above it.

use super::style::Style;

/// Follows brackets through lines that start and end anywhere.
pub(super) struct Nesting<'a> {
    style: &'a Style,
    /// For each open bracket, the statement that opened it: its number and its indentation.
    open: Vec<(usize, String)>,
    /// Blocks that were opened above the first line, and have been closed.
    left: isize,
    lines: usize,
    /// The statement that the next line goes on with.
    continued: Option<(usize, String)>,
    /// The indentation of the next line, if it is an ordinary one.
    next: String,
    /// The indentation of the last `case`, and how many brackets were open there.
    label: Option<(String, usize)>,
}

impl<'a> Nesting<'a> {
    /// `margin` is the indentation of an ordinary first line.
    pub(super) fn new(style: &'a Style, margin: String) -> Self {
        Self { style, open: Vec::new(), left: 0, lines: 0, continued: None, next: margin, label: None }
    }

    /// How many blocks deeper than the first line `line` would be, if it came next.
    pub(super) fn depth(&self, line: &str) -> isize {
        let closers = self.style.code(line).chars().take_while(|&c| is_closer(c)).count();
        let mut open: Vec<_> = self.open[..self.open.len().saturating_sub(closers)].iter().map(|it| it.0).collect();
        open.dedup();
        open.len() as isize - self.left - isize::from(closers > self.open.len())
    }

    /// The indentation of `line`, if it came next.
    pub(super) fn expected(&self, line: &str) -> String {
        let (code, outer) = (self.style.code(line), self.open.last().map(|(_, indent)| indent));
        match (outer, &self.label) {
            (Some(outer), _) if code.starts_with(is_closer) => outer.clone(),
            (_, Some((indent, open))) if is_label(code) && *open == self.open.len() => indent.clone(),
            (Some(outer), _) if is_label(code) => self.style.shift(outer, isize::from(!self.style.is_go)),
            _ if is_label(code) || code.starts_with(is_closer) || is_other_branch(code) => {
                self.style.shift(&self.next, -1)
            }
            _ if line.trim_start().starts_with('*') && code.len() <= 2 && !self.style.is_indented => {
                format!("{} ", self.next)
            }
            _ => self.next.clone(),
        }
    }

    /// Takes in the next line, which is not blank.
    pub(super) fn read(&mut self, indent: &str, line: &str) {
        let code = self.style.code(line);
        self.lines += 1;
        if code.is_empty() {
            return;
        }
        let mut statement = self.continued.take().unwrap_or_else(|| (self.lines, indent.to_owned()));
        let (mut least_open, mut leaves) = (self.open.len(), false);
        for (c, _) in self.style.characters(code).filter(|(_, is_text)| !is_text) {
            if "([{".contains(c) {
                self.open.push(statement.clone());
            } else if is_closer(c) {
                match self.open.pop() {
                    Some(opener) => statement = opener,
                    None if leaves => {}
                    None if code.starts_with(is_closer) => leaves = true,
                    None => (leaves, statement.1) = (true, self.style.shift(indent, -1)),
                }
                least_open = least_open.min(self.open.len());
            }
        }
        self.left += isize::from(leaves);
        if is_label(code) {
            self.label = Some((indent.to_owned(), least_open));
        }
        let opens = self.open.len() > least_open || code.ends_with(':');
        let goes_on = !opens && ["&&", "||", " +", ".", " =", " |", "\\"].iter().any(|end| code.ends_with(end));
        let jumps =
            ["return", "raise", "break", "continue", "pass"].contains(&code.split(' ').next().unwrap_or_default());
        let levels = if self.style.is_indented && jumps && !opens { -1 } else { isize::from(opens || goes_on) };
        self.next = self.style.shift(&statement.1, levels);
        self.continued = goes_on.then_some(statement);
    }
}

pub(super) fn is_closer(c: char) -> bool {
    ")]}".contains(c)
}

fn is_label(code: &str) -> bool {
    code.starts_with("case ") || code.starts_with("default:")
}

/// Of Python's.
fn is_other_branch(code: &str) -> bool {
    code.ends_with(':')
        && ["else", "elif", "except", "finally"].contains(&code.split([' ', ':']).next().unwrap_or_default())
}
