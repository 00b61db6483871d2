//! Finding where a name is defined and where it is used.
//!
//! The uses are the lines that have the name as a word. In a language with a grammar, tree-sitter says which of those
//! define it. Only the top-level item around such a line is parsed, which costs far less than its file.

use std::ops::Range;

use precedent_domain::{FilePassage, Revision, SnapshotAnswer, short_code};
use precedent_git::Error;
use precedent_syntax::{DeclarationKind, Parser, indentation, join_lines, outline};
use precedent_text::identifiers;

use crate::search::{Candidates, Matches, NO_MATCH, Scope};
use crate::visible::VisibleFiles;

/// The most definitions that are shown with their bodies. Further ones are listed among the uses.
const MAX_DEFINITIONS: usize = 4;
const MAX_DEFINITION_LINES: usize = 40;
const MAX_DEFINITION_BYTES: usize = 2500;
const MAX_USES_PER_FILE: usize = 8;
/// The most text that one query parses.
const MAX_PARSED_BYTES: usize = 1 << 20;
/// The most files that one query reads.
const MAX_FILES: usize = 100;
/// The words after which a name is being defined, in the languages that have no grammar here.
const DEFINING_WORDS: [&str; 16] = [
    "class",
    "const",
    "def",
    "define",
    "defp",
    "enum",
    "fn",
    "fun",
    "func",
    "function",
    "interface",
    "module",
    "struct",
    "sub",
    "trait",
    "type",
];

pub(crate) async fn find(files: &VisibleFiles, qualified_name: &str) -> Result<SnapshotAnswer, Error> {
    let Some(name) = identifiers(qualified_name).last() else {
        return Ok(SnapshotAnswer::remark("This is not a name. Search for other text."));
    };
    let mut candidates = Candidates::new(files, Revision::Head, &[name.to_owned()], Scope::Within(""))?;
    let mut finder = DefinitionFinder { name, definitions: Vec::new(), parsed_bytes: 0 };
    let mut uses = Matches::new(MAX_USES_PER_FILE);
    let mut files_with_name = 0;
    while let Some((path, text)) = candidates.next().await? {
        let lines: Vec<_> = text.lines().collect();
        let has_name = |&row: &usize| lines[row].contains(name) && identifiers(lines[row]).any(|word| word == name);
        let mut rows: Vec<_> = (0..lines.len()).filter(has_name).collect();
        files_with_name += usize::from(!rows.is_empty());
        let defining_rows = finder.add_file(&path, &lines, &rows);
        rows.retain(|row| !defining_rows.contains(row));
        uses.add_file(&path, rows.into_iter().map(|row| (row as u32 + 1, lines[row])));
        uses.is_cut |= files_with_name == MAX_FILES;
        if uses.is_cut && (!finder.definitions.is_empty() || files_with_name == MAX_FILES) {
            break;
        }
    }

    let mut remarks = Vec::new();
    if files_with_name == 0 {
        remarks.push(NO_MATCH.to_owned());
    } else if finder.definitions.is_empty() {
        remarks.push("No definition was recognised. These lines have the name:".to_owned());
    }
    remarks.extend(uses.remark());
    remarks.extend(candidates.remarks());
    Ok(SnapshotAnswer { remarks, passages: [finder.definitions, uses.passages].concat() })
}

struct DefinitionFinder<'a> {
    name: &'a str,
    definitions: Vec<FilePassage>,
    parsed_bytes: usize,
}

impl DefinitionFinder<'_> {
    /// Adds the definitions that are among `rows`, which have the name, and returns their rows.
    fn add_file(&mut self, path: &str, lines: &[&str], rows: &[usize]) -> Vec<usize> {
        let mut defining_rows = match Parser::for_path(path) {
            Some(mut parser) => self.declared_rows(&mut parser, lines, rows),
            None => rows.iter().copied().filter(|&row| self.follows_defining_word(lines[row])).collect(),
        };
        defining_rows.truncate(MAX_DEFINITIONS - self.definitions.len());
        self.definitions.extend(defining_rows.iter().map(|&row| definition(path, lines, row)));
        defining_rows
    }

    fn declared_rows(&mut self, parser: &mut Parser, lines: &[&str], rows: &[usize]) -> Vec<usize> {
        let mut declared = Vec::new();
        let mut parsed_until = 0;
        for &row in rows {
            if lines[row].trim_start().starts_with('#') && self.follows_defining_word(lines[row]) {
                declared.push(row);
            } else if row >= parsed_until && self.parsed_bytes < MAX_PARSED_BYTES {
                let item = top_level_item(lines, row);
                let text = join_lines(lines[item.clone()].iter().copied());
                parsed_until = item.end;
                self.parsed_bytes += text.len();
                let declarations = parser.parse(&text).map(|tree| outline(&tree, &text)).unwrap_or_default();
                let named = declarations
                    .iter()
                    .filter(|declaration| declaration.name == self.name && declaration.kind != DeclarationKind::Import);
                declared.extend(named.map(|declaration| item.start + declaration.rows.start));
            }
        }
        declared.sort_unstable();
        declared.dedup();
        declared
    }

    /// Whether the line starts as in `local function M.name` or `#define NAME`.
    fn follows_defining_word(&self, line: &str) -> bool {
        let words: Vec<_> = identifiers(line).take_while(|&word| word != self.name).collect();
        let before_name = line.split(self.name).next().unwrap_or_default();
        let owners = usize::from(before_name.ends_with(['.', ':']));
        words.len() <= 4 && words.iter().rev().nth(owners).is_some_and(|word| DEFINING_WORDS.contains(word))
    }
}

/// Returns the rows from the unindented line at or above `row` that starts an item, up to the next such line.
fn top_level_item(lines: &[&str], row: usize) -> Range<usize> {
    let starts_item = |row: &usize| {
        let line = lines[*row];
        let is_label = line.trim_end().ends_with(':') && identifiers(line).count() == 1;
        let follows_gap = *row == 0 || lines[*row - 1].trim().is_empty() || lines[*row - 1].starts_with(['}', '/']);
        line.starts_with(char::is_alphabetic) && !is_label && follows_gap
    };
    let start = (0..=row).rev().find(starts_item).unwrap_or(0);
    start..(row + 1..lines.len()).find(starts_item).unwrap_or(lines.len())
}

/// Returns the definition at `row`, with the lines that are indented below it and the one that closes those.
fn definition(path: &str, lines: &[&str], row: usize) -> FilePassage {
    let depth = indentation(lines[row]);
    let mut shown = vec![short_code(lines[row])];
    let mut title = "definition";
    for line in &lines[row + 1..] {
        let code = line.trim();
        let is_inside = code.is_empty() || indentation(line) > depth || code.starts_with(['{', ')']);
        let is_closer = !is_inside && (code.starts_with('}') || code == "end") && indentation(line) == depth;
        if !is_inside && !is_closer {
            break;
        }
        if shown.len() == MAX_DEFINITION_LINES || shown.iter().map(String::len).sum::<usize>() > MAX_DEFINITION_BYTES {
            title = "definition, cut short";
            break;
        }
        shown.push(short_code(line));
        if is_closer {
            break;
        }
    }
    let text = shown.join("\n").trim_end().to_owned();
    FilePassage { path: path.to_owned(), title: title.to_owned(), line: row as u32 + 1, text }
}
