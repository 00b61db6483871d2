//! The declarations in one side of a file's hunks, when the rest of the file is not known.
//!
//! A hunk starts and ends anywhere, so it rarely parses. Instead each statement is parsed alone, inside the lines that
//! its indentation and the hunk's heading put it under, with every open bracket closed. A statement declares nothing if
//! it does not parse, if it is inside a comment or a string, or if the hunk does not show its surroundings.

use std::collections::HashSet;

use precedent_diff::Hunk;
use precedent_syntax::{
    Declaration, DeclarationKind, Language, Parser, indentation, missing_closers, outline, starts_in_comment_or_string,
};

use crate::side::{Side, row_of};

/// The most lines of one statement, such as a signature with a line for each parameter.
const MAX_STATEMENT_LINES: usize = 40;
const MAX_STATEMENT_BYTES: usize = 4000;
const MAX_NESTING: usize = 8;
/// The most statements of a file that are parsed. Each costs a parse, and no digest has room for more.
const MAX_PARSED_STATEMENTS: usize = 2000;
const MAX_INDENT_STEP: usize = 4;

/// What one side of a file's hunks declares.
#[derive(Default)]
pub(super) struct HunkOutline {
    /// The declarations, with the rows that they have in the file.
    pub(super) declarations: Vec<Declaration>,
    /// The functions and values that have a changed line inside.
    pub(super) edited: Vec<Declaration>,
    /// The numbers of the changed lines that belong to none of these.
    pub(super) unexplained_lines: HashSet<u32>,
}

struct Statement {
    text: String,
    indent: usize,
    /// The number of the statement's first line. The hunk's heading has none.
    first_line: Option<u32>,
    is_changed: bool,
}

/// A statement that the following ones may be nested in.
struct Block {
    opener: Statement,
    /// The first thing that the opener declares.
    declaration: Option<Declaration>,
    /// Whether a statement directly inside can be a declaration, as in a type, but not in a function.
    may_hold_declarations: bool,
}

struct Reader<'a> {
    parser: &'a mut Parser,
    side: Side,
    /// The width of one level of indentation.
    indent_step: usize,
    statements_parsed: usize,
    outline: HunkOutline,
}

impl HunkOutline {
    pub(super) fn read(parser: &mut Parser, hunks: &[Hunk], side: Side) -> Self {
        let indent_step = indent_step(hunks, side);
        let mut reader = Reader { parser, side, indent_step, statements_parsed: 0, outline: Self::default() };
        for hunk in hunks {
            reader.read_hunk(hunk);
        }
        reader.outline
    }

    /// Records a changed statement that declares nothing, as part of the innermost declaration around it if there is
    /// one.
    fn add_plain_change(&mut self, statement: &Statement, blocks: &[Block]) {
        let innermost = blocks.iter().rev().find_map(|block| block.declaration.as_ref());
        if let Some(declaration) = innermost.filter(|declaration| declaration.kind != DeclarationKind::Type) {
            self.edited.push(declaration.clone());
            return;
        }
        for (number, line) in (statement.first_line.unwrap_or_default()..).zip(statement.text.lines()) {
            if line.contains(char::is_alphanumeric) {
                self.unexplained_lines.insert(number);
            }
        }
    }
}

impl Reader<'_> {
    fn read_hunk(&mut self, hunk: &Hunk) {
        let lines: Vec<_> = [hunk.heading()].into_iter().chain(self.side.texts(hunk)).collect();
        let is_in_comment_or_string = starts_in_comment_or_string(self.parser.language(), &lines);
        let hunk_start = self.side.first_line(hunk);

        let mut blocks = Vec::<Block>::new();
        for statement in heading(hunk).into_iter().chain(statements(hunk, self.side)) {
            let enclosing = blocks.iter().take_while(|block| block.opener.indent < statement.indent).count();
            blocks.truncate(enclosing);
            let row = statement.first_line.map_or(0, |line| 1 + (line - hunk_start) as usize);
            let declared = if !is_in_comment_or_string[row] && self.may_declare(&statement, &blocks) {
                self.parse_statement(&statement, &blocks)
            } else {
                None
            };

            let is_parsed = declared.is_some();
            let declared = declared.unwrap_or_default();
            if statement.is_changed && declared.is_empty() {
                self.outline.add_plain_change(&statement, &blocks);
            }
            let declares_only_types = declared.iter().all(|declaration| declaration.kind == DeclarationKind::Type);
            let declaration = declared.first().cloned();
            if statement.first_line.is_some() {
                self.outline.declarations.extend(declared);
            }
            blocks.push(Block {
                opener: statement,
                declaration,
                may_hold_declarations: is_parsed && declares_only_types,
            });
        }
    }

    /// Returns whether `statement` is known to stand where a declaration can, and is within the limits.
    fn may_declare(&self, statement: &Statement, blocks: &[Block]) -> bool {
        if blocks.len() >= MAX_NESTING || self.statements_parsed >= MAX_PARSED_STATEMENTS {
            return false;
        }
        let Some(parent) = blocks.last() else { return statement.indent == 0 };
        // Between the heading and the hunk there may be blocks that neither shows.
        let is_direct_child = parent.opener.first_line.is_some() || statement.indent <= self.indent_step;
        parent.may_hold_declarations && is_direct_child
    }

    /// Returns what `statement` declares inside `blocks`, or `None` if that does not parse.
    fn parse_statement(&mut self, statement: &Statement, blocks: &[Block]) -> Option<Vec<Declaration>> {
        self.statements_parsed += 1;
        let language = self.parser.language();
        let openers: String = blocks.iter().map(|block| opening_text(language, &block.opener.text)).collect();
        // The brace may be on the next line, and git cuts a heading short.
        let endings: &[&str] =
            if language == Language::Python { &["", " pass", "): pass"] } else { &["", " {", ") {", ";"] };
        let mut declarations = endings.iter().find_map(|ending| {
            let text = close_brackets(language, format!("{openers}{}{ending}\n", statement.text));
            let tree = self.parser.parse(&text).filter(|tree| !tree.root_node().has_error())?;
            Some(outline(&tree, &text))
        })?;

        let opener_rows = openers.matches('\n').count();
        let row_in_file = |row: usize| row - opener_rows + statement.first_line.map_or(0, row_of);
        declarations.retain(|declaration| declaration.rows.start >= opener_rows);
        for declaration in &mut declarations {
            declaration.rows = row_in_file(declaration.rows.start)..row_in_file(declaration.rows.end);
        }
        Some(declarations)
    }
}

/// Returns the statement that opens a block, with the brace that it may have on its next line.
fn opening_text(language: Language, opener: &str) -> String {
    let needs_brace = language != Language::Python && missing_closers(opener).is_empty();
    format!("{opener}{}\n", if needs_brace { " {" } else { "" })
}

fn close_brackets(language: Language, mut text: String) -> String {
    text.extend(missing_closers(&text).into_iter().rev());
    if language.is_c_or_cpp() && text.ends_with('}') {
        text.push(';');
    }
    text + "\n"
}

fn heading(hunk: &Hunk) -> Option<Statement> {
    let text = hunk.heading().to_owned();
    (!text.is_empty()).then_some(Statement { text, indent: 0, first_line: None, is_changed: false })
}

/// Returns the hunk's statements: its lines of code, each joined with those that continue it.
fn statements(hunk: &Hunk, side: Side) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut lines = side.lines(hunk);
    while let Some(first) = lines.next() {
        let code = first.text.trim();
        if is_trivia(code) || code.len() > MAX_STATEMENT_BYTES {
            continue;
        }
        let mut text = first.text.to_owned();
        let mut is_changed = first.is_changed;
        let mut line_count = 1;
        while line_count < MAX_STATEMENT_LINES
            && text.len() < MAX_STATEMENT_BYTES
            && is_unfinished(&text)
            && let Some(next) = lines.next()
        {
            text.extend(["\n", next.text]);
            is_changed |= next.is_changed;
            line_count += 1;
        }
        statements.push(Statement {
            text,
            indent: indentation(first.text),
            first_line: Some(first.number),
            is_changed,
        });
    }
    statements
}

/// Returns whether the statement goes on in the next line, because a round or square bracket is open.
///
/// A brace starts a block instead, except in an import. So does the bracket of a group of declarations in Go.
fn is_unfinished(statement: &str) -> bool {
    let is_go_group = ["import (", "const (", "var (", "type ("].contains(&statement.trim());
    let is_import = statement.starts_with("import ") || statement.trim_start_matches("pub ").starts_with("use ");
    !is_go_group && missing_closers(statement).last().is_some_and(|&closer| closer != '}' || is_import)
}

/// Returns whether a trimmed line is blank, a lone brace, a label, a comment, an attribute or a preprocessor condition.
fn is_trivia(code: &str) -> bool {
    let is_annotation = code.starts_with('@') && !code.contains(['(', ' ']);
    is_annotation
        || ["", "{", "*", "public:", "private:", "protected:"].contains(&code)
        || ["//", "/*", "* ", "*/", "# ", "#[", "#if", "#el", "#endif"].iter().any(|start| code.starts_with(start))
}

/// Returns the width of one level of indentation: the smallest step that the hunks show, or 1 for tabs.
fn indent_step(hunks: &[Hunk], side: Side) -> usize {
    let mut step = MAX_INDENT_STEP;
    for hunk in hunks {
        let mut previous_indent = 0;
        for line in side.texts(hunk).filter(|line| !is_trivia(line.trim())) {
            if line.starts_with('\t') {
                return 1;
            }
            let indent = indentation(line);
            // A step of one column is alignment, and not nesting.
            if let difference @ 2.. = indent.abs_diff(previous_indent) {
                step = step.min(difference);
            }
            previous_indent = indent;
        }
    }
    step
}
