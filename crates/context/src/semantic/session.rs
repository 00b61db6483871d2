//! Putting the planned queries to one language server.

use std::collections::HashMap;

use lsp_types::Position;

use super::checkout::{Checkout, Hit};
use super::collector::ResultCollector;
use super::lsp::{FilePosition, LanguageServer, LspError, OutlineEntry};
use super::plan::PlannedFile;
use super::results::LookupKind;

/// Starts the server that `command` names, and asks it the queries of `files`.
///
/// Each answer is recorded at once, so a server that hangs costs only the answers that are still to come.
pub(super) async fn run(
    command: &[String],
    files: &[PlannedFile<'_>],
    collector: &mut ResultCollector,
) -> Result<(), LspError> {
    let mut session = Session::new(LanguageServer::start(command, &collector.checkout.root).await?);
    let mut first_refusal = None;
    let mut has_answered = false;
    for file in files {
        let path = collector.checkout.root.join(file.path);
        let lines: Vec<_> = file.text.split('\n').collect();
        session.server.open(&path, &file.text).await?;
        for query in file.queries.iter().filter(|query| query.kind != LookupKind::Search) {
            // The protocol counts columns in UTF-16 units.
            let character = lines[query.row][..query.column].encode_utf16().count();
            let at = FilePosition { path: path.clone(), position: Position::new(query.row as u32, character as u32) };
            match session.look_up(query.kind, at).await {
                Ok(targets) => {
                    has_answered = true;
                    let hits = session.hits(query.kind, &targets, &collector.checkout).await;
                    collector.record(file.path, query, hits);
                }
                Err(refusal @ LspError::Refused(_)) => first_refusal = first_refusal.or(Some(refusal)),
                Err(error) => return Err(error),
            }
        }
    }
    // Some names have no answer, such as the language's built-in ones. If no name has one, something is wrong.
    match first_refusal {
        Some(refusal) if !has_answered => Err(refusal),
        _ => Ok(()),
    }
}

/// A running server, with caches of its answers.
struct Session {
    server: LanguageServer,
    /// The definition of the name at each position that has been asked about.
    definitions: HashMap<FilePosition, FilePosition>,
    /// The references to each definition. They are the slowest thing to find, and all uses of a symbol share them.
    references: HashMap<FilePosition, Vec<FilePosition>>,
    /// The outline of each file, by its path from the root.
    outlines: HashMap<String, Vec<OutlineEntry>>,
}

impl Session {
    fn new(server: LanguageServer) -> Self {
        Self { server, definitions: HashMap::new(), references: HashMap::new(), outlines: HashMap::new() }
    }

    async fn look_up(&mut self, kind: LookupKind, at: FilePosition) -> Result<Vec<FilePosition>, LspError> {
        match kind {
            LookupKind::Definition => self.definition(at).await,
            LookupKind::TypeDefinition => self.server.type_definition(&at).await,
            LookupKind::References => self.references(&at).await,
            // The checkout answers a text search.
            LookupKind::Search => Ok(Vec::new()),
        }
    }

    async fn definition(&mut self, at: FilePosition) -> Result<Vec<FilePosition>, LspError> {
        let targets = self.server.definition(&at).await?;
        if let Some(first) = targets.first() {
            self.definitions.insert(at, first.clone());
        }
        Ok(targets)
    }

    async fn references(&mut self, at: &FilePosition) -> Result<Vec<FilePosition>, LspError> {
        let Some(definition) = self.definitions.get(at) else { return self.server.references(at).await };
        if !self.references.contains_key(definition) {
            let targets = self.server.references(at).await?;
            self.references.insert(definition.clone(), targets);
        }
        Ok(self.references[definition].clone())
    }

    /// Returns the targets that lie in tracked files. A definition is widened to its whole type or function.
    async fn hits(&mut self, kind: LookupKind, targets: &[FilePosition], checkout: &Checkout) -> Vec<Hit> {
        let mut hits = Vec::new();
        for target in targets {
            let Some(path) = checkout.tracked_path(&target.path) else { continue };
            let definition_rows = if kind.is_definition() { self.definition_rows(&path, target).await } else { None };
            hits.push(Hit { path, row: target.position.line as usize, definition_rows });
        }
        hits
    }

    /// Returns the first and last rows of the longest type or function whose name is on the row of `target`.
    ///
    /// A parameter is on the row of its function's name, so it is shown with the whole function.
    async fn definition_rows(&mut self, path: &str, target: &FilePosition) -> Option<(usize, usize)> {
        if !self.outlines.contains_key(path) {
            let outline = self.server.outline(&target.path).await.unwrap_or_default();
            self.outlines.insert(path.to_owned(), outline);
        }
        let named_here = self.outlines[path].iter().filter(|entry| entry.name_row == target.position.line);
        let longest = named_here.max_by_key(|entry| entry.last_row)?;
        Some((longest.first_row as usize, longest.last_row as usize))
    }
}
