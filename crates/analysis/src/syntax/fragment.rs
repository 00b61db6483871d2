//! The declarations in one side of a hunk, when the rest of the file is not known.
//!
//! A hunk starts and ends anywhere, so it rarely parses. Instead each statement is parsed alone, inside the lines that
//! its indentation puts it under, with every open bracket closed. One that does not parse, or whose surroundings the
//! hunk does not show, declares nothing.

use std::collections::HashSet;

use precedent_diff::Hunk;

use super::language::{Language, Reader};
use super::outline::{Declaration, Kind, outline};
use super::prose;
use crate::file::Side;

/// The most lines of one statement, such as a signature with a line for each parameter.
const MAX_STATEMENT_LINES: usize = 40;
const MAX_STATEMENT_BYTES: usize = 4000;
const MAX_NESTING: usize = 8;
/// Each costs a parse, and no digest has room for more.
const MAX_STATEMENTS: usize = 2000;

#[derive(Default)]
pub(super) struct Fragments {
    /// Their `rows` are the file's.
    pub(super) declarations: Vec<Declaration>,
    /// The functions and values that have a changed line inside.
    pub(super) touched: Vec<Declaration>,
    /// The numbers of the changed lines that belong to none of these.
    pub(super) unplaced: HashSet<u32>,
    parsed: usize,
}

struct Statement {
    text: String,
    indent: usize,
    /// Of its first line. The heading has none.
    number: Option<u32>,
    is_changed: bool,
}

struct Block {
    statement: Statement,
    /// What it declares, if anything.
    declaration: Option<Declaration>,
    /// Whether what is directly inside can be a declaration.
    is_open: bool,
}

pub(super) fn read(reader: &mut Reader, hunks: &[Hunk], side: Side) -> Fragments {
    let mut found = Fragments::default();
    let step = indentation_step(hunks, side);
    for hunk in hunks {
        let mut blocks = Vec::<Block>::new();
        let heading = Statement { text: hunk.heading().to_owned(), indent: 0, number: None, is_changed: false };
        let lines: Vec<_> = [hunk.heading()].into_iter().chain(side.of(hunk).map(|line| line.text)).collect();
        let in_prose = prose::inside(reader.language, &lines);
        for statement in [heading].into_iter().filter(|it| !it.text.is_empty()).chain(statements(hunk, side)) {
            let row = statement.number.map_or(0, |number| 1 + (number - side.start(hunk)) as usize);
            blocks.truncate(blocks.iter().take_while(|block| block.statement.indent < statement.indent).count());
            // Between the heading and the hunk there may be blocks that neither shows.
            let is_placed = match blocks.last() {
                None => statement.indent == 0,
                Some(Block { statement: parent, is_open, .. }) => {
                    *is_open && (parent.number.is_some() || statement.indent <= step)
                }
            };
            let may_parse = is_placed && !in_prose[row] && blocks.len() < MAX_NESTING && found.parsed < MAX_STATEMENTS;
            found.parsed += usize::from(may_parse);
            let declared = may_parse.then(|| parse(reader, &blocks, &statement)).flatten();
            if statement.is_changed && declared.as_ref().is_none_or(Vec::is_empty) {
                match blocks.iter().rev().find_map(|it| it.declaration.as_ref()).filter(|it| it.kind != Kind::Type) {
                    Some(owner) => found.touched.push(owner.clone()),
                    None => {
                        let lines = (statement.number.unwrap_or_default()..).zip(statement.text.lines());
                        found
                            .unplaced
                            .extend(lines.filter(|(_, it)| it.contains(char::is_alphanumeric)).map(|(at, _)| at));
                    }
                }
            }
            let is_open = declared.as_ref().is_some_and(|all| all.iter().all(|it| it.kind == Kind::Type));
            let declaration = declared.as_ref().and_then(|all| all.first().cloned());
            found.declarations.extend(declared.into_iter().flatten().filter(|_| statement.number.is_some()));
            blocks.push(Block { statement, declaration, is_open });
        }
    }
    found
}

/// What `statement` declares inside `blocks`, unless that does not parse.
fn parse(reader: &mut Reader, blocks: &[Block], statement: &Statement) -> Option<Vec<Declaration>> {
    let above: String =
        blocks.iter().flat_map(|block| [block.statement.text.as_str(), opener(reader, block), "\n"]).collect();
    let first_row = above.matches('\n').count();
    // The brace may be on the next line, and git cuts a heading short.
    let endings: &[&str] =
        if reader.language == Language::Python { &["", " pass", "): pass"] } else { &["", " {", ") {", ";"] };
    let (tree, text) = endings.iter().find_map(|ending| {
        let mut text = format!("{above}{}{ending}\n", statement.text);
        text.extend(unclosed(&text).into_iter().rev());
        let semicolon =
            if matches!(reader.language, Language::C | Language::Cpp) && text.ends_with('}') { ";" } else { "" };
        text += &format!("{semicolon}\n");
        Some((reader.parse(&text).filter(|tree| !tree.root_node().has_error())?, text))
    })?;
    let own = outline(tree.root_node(), &text).into_iter().filter(|it| it.rows.start >= first_row);
    let start = (statement.number.unwrap_or(1) as usize).saturating_sub(1);
    let placed =
        own.map(|it| Declaration { rows: start + it.rows.start - first_row..start + it.rows.end - first_row, ..it });
    Some(placed.collect())
}

fn opener(reader: &Reader, block: &Block) -> &'static str {
    if reader.language == Language::Python || !unclosed(&block.statement.text).is_empty() { "" } else { " {" }
}

/// The hunk's lines, joined where a round or square bracket is open, and without comments, labels and blank ones.
fn statements(hunk: &Hunk, side: Side) -> Vec<Statement> {
    let (mut all, mut continued) = (Vec::<Statement>::new(), 0);
    for line in side.of(hunk) {
        let code = line.text.trim();
        let indent = line.text.len() - line.text.trim_start().len();
        if let Some(last) = all
            .last_mut()
            .filter(|last| (1..MAX_STATEMENT_LINES).contains(&continued) && last.text.len() < MAX_STATEMENT_BYTES)
        {
            last.text += &format!("\n{}", line.text);
            last.is_changed |= line.is_changed;
        } else if is_aside(code) || code.len() > MAX_STATEMENT_BYTES {
            continued = 0;
            continue;
        } else {
            continued = 0;
            all.push(Statement {
                text: line.text.to_owned(),
                indent,
                number: Some(line.number),
                is_changed: line.is_changed,
            });
        }
        let text = &all[all.len() - 1].text;
        let is_group = ["import (", "const (", "var (", "type ("].contains(&text.trim());
        let open = unclosed(text);
        let is_import = text.starts_with("import ") || text.trim_start_matches("pub ").starts_with("use ");
        continued = if !is_group && open.last().is_some_and(|&it| it != '}' || is_import) { continued + 1 } else { 0 };
    }
    all
}

fn is_aside(code: &str) -> bool {
    ["", "{", "public:", "private:", "protected:"].contains(&code)
        || ["//", "/*", "* ", "*/", "# ", "#[", "#if", "#el", "#endif"].iter().any(|start| code.starts_with(start))
        || (code.starts_with('@') && !code.contains(['(', ' ']))
        || code == "*"
}

/// The brackets that would close the open ones, outermost first. Those in strings and comments do not count.
pub(super) fn unclosed(text: &str) -> Vec<char> {
    let mut open = Vec::new();
    for line in text.lines() {
        let (mut chars, mut quote) = (line.char_indices(), None);
        while let Some((at, c)) = chars.next() {
            match (quote, c) {
                (Some(_), '\\') => drop(chars.next()),
                (Some(end), _) => quote = quote.filter(|_| c != end),
                (None, '"' | '`') => quote = Some(c),
                // A lifetime has no closing quote, and follows one of these.
                (None, '\'') if !line[..at].trim_end().ends_with(['&', '<', '+']) && line[at + 1..].contains('\'') => {
                    quote = Some(c)
                }
                (None, '/' | '#') if line[at..].starts_with("//") || line[at..].starts_with("# ") => break,
                (None, '(') => open.push(')'),
                (None, '[') => open.push(']'),
                (None, '{') => open.push('}'),
                (None, ')' | ']' | '}') => drop(open.pop()),
                _ => {}
            }
        }
    }
    open
}

/// One level of indentation: the smallest step that the hunks show, and no more than four columns.
fn indentation_step(hunks: &[Hunk], side: Side) -> usize {
    let mut step = 4;
    for hunk in hunks {
        let mut above = 0;
        for line in side.of(hunk).filter(|line| !is_aside(line.text.trim())) {
            let indent = line.text.len() - line.text.trim_start().len();
            match indent.abs_diff(above) {
                _ if line.text.starts_with('\t') => return 1,
                difference @ 2.. => step = step.min(difference),
                _ => {}
            }
            above = indent;
        }
    }
    step
}
