//! Where a formatter would put each line, judging by the lines above it.

use crate::lines::{indent, is_closing_bracket, is_opening_bracket};
use crate::style::{Style, unquoted_chars};

/// The endings of a line whose statement goes on in the next one.
const CONTINUATION_ENDINGS: [&str; 7] = ["&&", "||", " +", ".", " =", " |", "\\"];
/// The keywords after which a Python block ends.
const BLOCK_ENDING_KEYWORDS: [&str; 5] = ["return", "raise", "break", "continue", "pass"];
/// The keywords that start a further branch of a Python statement.
const BRANCH_KEYWORDS: [&str; 4] = ["else", "elif", "except", "finally"];

/// Tracks the open blocks through lines that may start and end in the middle of any block.
pub(crate) struct Nesting<'a> {
    style: &'a Style,
    /// The statement that opened each bracket that is still open, the outermost first.
    open: Vec<Statement>,
    /// The number of blocks that were opened above the first line, and have been closed.
    outer_blocks_closed: isize,
    lines_read: usize,
    /// The statement that the next line continues, if any.
    continued: Option<Statement>,
    /// The indentation of the next line, if that is an ordinary one.
    next_indent: String,
    last_case: Option<CaseLabel>,
}

#[derive(Clone)]
struct Statement {
    first_line: usize,
    indent: String,
}

struct CaseLabel {
    indent: String,
    /// The number of brackets that were open at the label.
    open_brackets: usize,
}

impl<'a> Nesting<'a> {
    /// Starts above the first line. `margin` is the indentation that an ordinary first line has.
    pub(crate) fn new(style: &'a Style, margin: String) -> Self {
        Self {
            style,
            open: Vec::new(),
            outer_blocks_closed: 0,
            lines_read: 0,
            continued: None,
            next_indent: margin,
            last_case: None,
        }
    }

    /// Returns how many blocks deeper than the first line `line` would be, if it came next.
    ///
    /// The brackets that one statement opens count as one block.
    pub(crate) fn depth(&self, line: &str) -> isize {
        let closed = self.style.code(line).chars().take_while(|&c| is_closing_bracket(c)).count();
        let still_open = &self.open[..self.open.len().saturating_sub(closed)];
        let blocks = still_open.chunk_by(|one, other| one.first_line == other.first_line).count();
        let closes_outer_block = closed > self.open.len();
        blocks as isize - self.outer_blocks_closed - isize::from(closes_outer_block)
    }

    /// Returns the indentation that `line` would have, if it came next.
    pub(crate) fn expected_indent(&self, line: &str) -> String {
        let code = self.style.code(line);
        let block_indent = self.open.last().map(|statement| &statement.indent);
        let outdented = || self.style.shift(&self.next_indent, -1);
        if code.starts_with(is_closing_bracket) {
            return block_indent.cloned().unwrap_or_else(outdented);
        }
        if is_case_label(code) {
            let sibling = self.last_case.as_ref().filter(|label| label.open_brackets == self.open.len());
            return match (sibling, block_indent) {
                (Some(sibling), _) => sibling.indent.clone(),
                // Go aligns a `case` with its `switch`.
                (None, Some(indent)) if self.style.is_go => indent.clone(),
                (None, Some(indent)) => self.style.shift(indent, 1),
                (None, None) => outdented(),
            };
        }
        if is_further_branch(code) {
            return outdented();
        }
        let continues_block_comment =
            line.trim_start().starts_with('*') && code.len() <= 2 && !self.style.has_significant_indent;
        if continues_block_comment { format!("{} ", self.next_indent) } else { self.next_indent.clone() }
    }

    /// Reads the next line, which stands at `indent`.
    pub(crate) fn read(&mut self, indent: &str, line: &str) {
        let code = self.style.code(line);
        self.lines_read += 1;
        if code.is_empty() {
            return;
        }
        let new_statement = || Statement { first_line: self.lines_read, indent: indent.to_owned() };
        let mut statement = self.continued.take().unwrap_or_else(new_statement);
        let fewest_open = self.read_brackets(indent, code, &mut statement);
        if is_case_label(code) {
            self.last_case = Some(CaseLabel { indent: indent.to_owned(), open_brackets: fewest_open });
        }
        let opens_block = self.open.len() > fewest_open || code.ends_with(':');
        let is_continued = !opens_block && CONTINUATION_ENDINGS.iter().any(|ending| code.ends_with(ending));
        let first_word = code.split(' ').next().unwrap_or_default();
        let ends_block =
            !opens_block && self.style.has_significant_indent && BLOCK_ENDING_KEYWORDS.contains(&first_word);
        let levels = if ends_block { -1 } else { isize::from(opens_block || is_continued) };
        self.next_indent = self.style.shift(&statement.indent, levels);
        self.continued = is_continued.then_some(statement);
    }

    /// Opens and closes the brackets of one line, and returns the fewest that were open at any point in it.
    ///
    /// A closing bracket makes the rest of the line part of the `statement` that opened it.
    fn read_brackets(&mut self, indent: &str, code: &str, statement: &mut Statement) -> usize {
        let mut fewest_open = self.open.len();
        let mut closes_outer_block = false;
        for c in unquoted_chars(code) {
            if is_opening_bracket(c) {
                self.open.push(statement.clone());
            } else if is_closing_bracket(c) {
                if let Some(opener) = self.open.pop() {
                    *statement = opener;
                } else if !closes_outer_block {
                    closes_outer_block = true;
                    // A line that starts with the bracket already stands at the outer level.
                    if !code.starts_with(is_closing_bracket) {
                        statement.indent = self.style.shift(indent, -1);
                    }
                }
                fewest_open = fewest_open.min(self.open.len());
            }
        }
        self.outer_blocks_closed += isize::from(closes_outer_block);
        fewest_open
    }
}

/// Counts the lines that close a block, but stand further out than the statement that opened it.
///
/// Such a bracket was written for an outer block, so the inner one was left open.
pub(crate) fn count_outdented_closers(lines: &[&str], style: &Style) -> usize {
    let mut nesting = Nesting::new(style, String::new());
    let mut count = 0;
    for &line in lines {
        // A refiner that returns no indentation may still start a line with one space.
        if let Some(opener) = nesting.open.last().filter(|opener| opener.indent != " ")
            && style.code(line).starts_with(is_closing_bracket)
            && indent(line).len() < opener.indent.len()
        {
            count += 1;
        }
        nesting.read(indent(line), line);
    }
    count
}

fn is_case_label(code: &str) -> bool {
    code.starts_with("case ") || code.starts_with("default:")
}

/// Returns whether a line starts a further branch of a Python statement, as `else:` does.
fn is_further_branch(code: &str) -> bool {
    let first_word = code.split([' ', ':']).next().unwrap_or_default();
    code.ends_with(':') && BRANCH_KEYWORDS.contains(&first_word)
}
