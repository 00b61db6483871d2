//! Decoding a language server's answers.
//!
//! Each entry of an answer is decoded on its own, so that one which is malformed does not cost the others.

use std::path::PathBuf;

use lsp_types::{DocumentSymbol, Location, LocationLink, Position, Range, SymbolInformation, SymbolKind};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The kinds of symbol that are shown whole: types and functions.
const OUTLINED_KINDS: [SymbolKind; 7] = [
    SymbolKind::CLASS,
    SymbolKind::METHOD,
    SymbolKind::CONSTRUCTOR,
    SymbolKind::ENUM,
    SymbolKind::INTERFACE,
    SymbolKind::FUNCTION,
    SymbolKind::STRUCT,
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FilePosition {
    /// The file's absolute path.
    pub(crate) path: PathBuf,
    pub(crate) position: Position,
}

/// A type or a function in a file. Rows are counted from 0.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct OutlineEntry {
    pub(crate) name_row: u32,
    pub(crate) first_row: u32,
    pub(crate) last_row: u32,
}

/// The two forms in which a server points at code.
#[derive(Deserialize)]
#[serde(untagged)]
enum Target {
    Location(Location),
    Link(LocationLink),
}

/// The two forms in which a server describes a symbol.
#[derive(Deserialize)]
#[serde(untagged)]
enum Symbol {
    Nested(DocumentSymbol),
    Flat(SymbolInformation),
}

/// Decodes the answer to a request for definitions or references. Targets that are not local files are left out.
pub(super) fn positions(answer: Value) -> Vec<FilePosition> {
    let positions = entries(answer).filter_map(|target| {
        let (uri, range) = match target {
            Target::Location(location) => (location.uri, location.range),
            Target::Link(link) => (link.target_uri, link.target_selection_range),
        };
        Some(FilePosition { path: uri.to_file_path().ok()?, position: range.start })
    });
    positions.collect()
}

/// Decodes the answer to a request for a document's symbols, and returns the types and functions at any depth.
pub(super) fn outline(answer: Value) -> Vec<OutlineEntry> {
    let mut outline = Vec::new();
    let mut add = |kind, name: Range, whole: Range| {
        if OUTLINED_KINDS.contains(&kind) {
            outline.push(OutlineEntry {
                name_row: name.start.line,
                first_row: whole.start.line,
                last_row: whole.end.line,
            });
        }
    };
    let mut pending: Vec<Symbol> = entries(answer).collect();
    while let Some(symbol) = pending.pop() {
        match symbol {
            Symbol::Flat(symbol) => add(symbol.kind, symbol.location.range, symbol.location.range),
            Symbol::Nested(symbol) => {
                add(symbol.kind, symbol.selection_range, symbol.range);
                pending.extend(symbol.children.into_iter().flatten().map(Symbol::Nested));
            }
        }
    }
    outline
}

/// Returns the well-formed entries of an answer, which may be a list, a single entry or null.
fn entries<T: DeserializeOwned>(answer: Value) -> impl Iterator<Item = T> {
    let entries = match answer {
        Value::Array(entries) => entries,
        single => vec![single],
    };
    entries.into_iter().filter_map(|entry| serde_json::from_value(entry).ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rows(first: u32, last: u32) -> Range {
        Range::new(Position::new(first, 0), Position::new(last, 0))
    }

    fn at(path: &str, row: u32) -> FilePosition {
        FilePosition { path: path.into(), position: Position::new(row, 0) }
    }

    #[test]
    fn an_answer_may_be_null_or_a_single_location() {
        assert_eq!(positions(Value::Null), []);
        assert_eq!(positions(json!({"uri": "file:///a%20b.go", "range": rows(1, 2)})), [at("/a b.go", 1)]);
    }

    #[test]
    fn links_and_unescaped_paths_are_read_and_unusable_entries_are_skipped() {
        let answer = json!([
            {"targetUri": "file:///a.ts", "targetRange": rows(1, 9), "targetSelectionRange": rows(2, 2)},
            {"uri": "jdt://contents/rt.jar/String.class", "range": rows(1, 1)},
            {"uri": "file:///no-range.ts"},
            {"uri": "file:///größe [id].ts", "range": rows(3, 3)},
        ]);
        assert_eq!(positions(answer), [at("/a.ts", 2), at("/größe [id].ts", 3)]);
    }

    #[test]
    fn an_outline_has_the_types_and_functions_of_nested_and_flat_symbols() {
        let method =
            json!({"name": "m", "kind": SymbolKind::METHOD, "range": rows(2, 5), "selectionRange": rows(3, 3)});
        let answer = json!([
            {"name": "n", "kind": 255, "range": rows(0, 6), "selectionRange": rows(0, 0), "children": [method]},
            {"name": "f", "kind": SymbolKind::FUNCTION, "location": {"uri": "file:///a", "range": rows(7, 9)}},
        ]);
        let expected = [
            OutlineEntry { name_row: 7, first_row: 7, last_row: 9 },
            OutlineEntry { name_row: 3, first_row: 2, last_row: 5 },
        ];
        assert_eq!(outline(answer), expected);
    }
}
