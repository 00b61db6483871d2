//! The requests that are made of a running language server.

use std::io;
use std::path::Path;

use lsp_types::notification::{DidOpenTextDocument, Initialized};
use lsp_types::request::{DocumentSymbolRequest, GotoDefinition, GotoTypeDefinition, Initialize, References};
use lsp_types::{
    ClientCapabilities, DidOpenTextDocumentParams, DocumentSymbolClientCapabilities, DocumentSymbolParams,
    GotoDefinitionParams, InitializeParams, InitializedParams, ReferenceContext, ReferenceParams,
    TextDocumentClientCapabilities, TextDocumentIdentifier, TextDocumentItem, TextDocumentPositionParams, Url,
    WorkspaceFolder,
};
use tokio::process::{Child, ChildStdin, ChildStdout};

use super::answers::{self, FilePosition, OutlineEntry};
use super::connection::Connection;
use super::error::LspError;
use super::process;

/// A language server that has been initialised. Dropping it ends its process.
pub(crate) struct LanguageServer {
    _process: Child,
    connection: Connection<ChildStdout, ChildStdin>,
}

impl LanguageServer {
    /// Starts `command`, a program and its arguments, with the checkout at `root` as its workspace.
    pub(crate) async fn start(command: &[String], root: &Path) -> Result<Self, LspError> {
        let mut process = process::spawn(command, root)?;
        let stdout = process.stdout.take().expect("the output is piped");
        let stdin = process.stdin.take().expect("the input is piped");
        let mut connection = Connection::new(stdout, stdin);
        connection.request::<Initialize>(initialize_params(file_uri(root)?)).await?;
        connection.notify::<Initialized>(InitializedParams {}).await?;
        Ok(Self { _process: process, connection })
    }

    pub(crate) async fn open(&mut self, path: &Path, text: &str) -> Result<(), LspError> {
        let text_document = TextDocumentItem {
            uri: file_uri(path)?,
            language_id: language_id(path).to_owned(),
            version: 1,
            text: text.to_owned(),
        };
        Ok(self.connection.notify::<DidOpenTextDocument>(DidOpenTextDocumentParams { text_document }).await?)
    }

    pub(crate) async fn definition(&mut self, at: &FilePosition) -> Result<Vec<FilePosition>, LspError> {
        self.connection.request::<GotoDefinition>(goto_params(at)?).await.map(answers::positions)
    }

    pub(crate) async fn type_definition(&mut self, at: &FilePosition) -> Result<Vec<FilePosition>, LspError> {
        self.connection.request::<GotoTypeDefinition>(goto_params(at)?).await.map(answers::positions)
    }

    /// Returns the uses of the symbol at `at`, without its declaration.
    pub(crate) async fn references(&mut self, at: &FilePosition) -> Result<Vec<FilePosition>, LspError> {
        let params = ReferenceParams {
            text_document_position: position_params(at)?,
            context: ReferenceContext { include_declaration: false },
            work_done_progress_params: Default::default(),
            partial_result_params: Default::default(),
        };
        self.connection.request::<References>(params).await.map(answers::positions)
    }

    /// Returns the types and functions of the file at `path`.
    pub(crate) async fn outline(&mut self, path: &Path) -> Result<Vec<OutlineEntry>, LspError> {
        let params = DocumentSymbolParams {
            text_document: TextDocumentIdentifier::new(file_uri(path)?),
            work_done_progress_params: Default::default(),
            partial_result_params: Default::default(),
        };
        self.connection.request::<DocumentSymbolRequest>(params).await.map(answers::outline)
    }
}

#[expect(deprecated, reason = "a server that knows no workspace folders needs `root_uri`")]
fn initialize_params(root: Url) -> InitializeParams {
    let symbols =
        DocumentSymbolClientCapabilities { hierarchical_document_symbol_support: Some(true), ..Default::default() };
    let text_document = TextDocumentClientCapabilities { document_symbol: Some(symbols), ..Default::default() };
    InitializeParams {
        process_id: Some(std::process::id()),
        root_uri: Some(root.clone()),
        workspace_folders: Some(vec![WorkspaceFolder { uri: root, name: "checkout".to_owned() }]),
        capabilities: ClientCapabilities { text_document: Some(text_document), ..Default::default() },
        ..Default::default()
    }
}

fn goto_params(at: &FilePosition) -> io::Result<GotoDefinitionParams> {
    Ok(GotoDefinitionParams {
        text_document_position_params: position_params(at)?,
        work_done_progress_params: Default::default(),
        partial_result_params: Default::default(),
    })
}

fn position_params(at: &FilePosition) -> io::Result<TextDocumentPositionParams> {
    let document = TextDocumentIdentifier::new(file_uri(&at.path)?);
    Ok(TextDocumentPositionParams::new(document, at.position))
}

fn file_uri(path: &Path) -> io::Result<Url> {
    Url::from_file_path(path).map_err(|()| io::Error::other("a path is not absolute"))
}

/// Returns the protocol's name for a file's language. Most languages are named by their extension.
fn language_id(path: &Path) -> &str {
    match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
        "py" | "pyi" => "python",
        "rs" => "rust",
        "js" | "mjs" | "cjs" => "javascript",
        "jsx" => "javascriptreact",
        "ts" | "mts" | "cts" => "typescript",
        "tsx" => "typescriptreact",
        "cc" | "cxx" | "h" | "hpp" => "cpp",
        "cs" => "csharp",
        "rb" => "ruby",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_only_capability_announced_is_nested_symbols() {
        let params = initialize_params(file_uri(Path::new("/my checkout")).unwrap());
        let expected = json!({
            "processId": std::process::id(),
            "rootUri": "file:///my%20checkout",
            "workspaceFolders": [{"uri": "file:///my%20checkout", "name": "checkout"}],
            "capabilities": {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}},
        });
        assert_eq!(serde_json::to_value(params).unwrap(), expected);
    }
}
