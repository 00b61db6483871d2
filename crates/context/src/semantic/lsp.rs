//! As much of the Language Server Protocol as looking up names needs. One request is open at a time.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use url::Url;

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const MAX_HEADER_BYTES: u64 = 1024;
/// A change's `go.mod` must not make Go download anything, or run a C compiler.
const GO_VARIABLES: [(&str, &str); 4] =
    [("GOPROXY", "off"), ("GONOPROXY", "none"), ("GOTOOLCHAIN", "local"), ("CGO_ENABLED", "0")];

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("is not installed outside the checkout")]
    Missing,
    #[error("stopped, or does not speak the protocol ({0})")]
    Broken(#[from] io::Error),
    /// It can go on to the next request.
    #[error("answered: {0}")]
    Refused(String),
}

/// Counted from 0, the character in UTF-16 units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub(super) struct Position {
    pub(super) line: u32,
    pub(super) character: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub(super) path: PathBuf,
    pub(super) position: Position,
}

/// Dropping it ends its process.
pub(super) struct Server {
    _process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    requests: u64,
}

impl Server {
    pub(super) async fn start(command: &[String], root: &Path) -> Result<Self, Error> {
        // Neither the server, nor a program that it runs by name, may come from the change under review.
        let is_outside =
            |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|it| !it.starts_with(root));
        let folders: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).filter(is_outside).collect();
        let (name, arguments) = command.split_first().ok_or(Error::Missing)?;
        let program = folders.iter().map(|folder| folder.join(name)).find(|it| is_outside(it) && it.is_file());
        let mut command = Command::new(program.ok_or(Error::Missing)?);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PRECEDENT_")) {
            command.env_remove(name);
        }
        command
            .args(arguments)
            .current_dir(root)
            .envs(GO_VARIABLES)
            .env("PATH", std::env::join_paths(folders).map_err(io::Error::other)?);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let mut server = Self { _process: process, input, output: BufReader::new(output), requests: 0 };

        let capabilities = json!({"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}});
        let folders = json!([{"uri": uri(root), "name": "checkout"}]);
        let greeting = json!({"processId": std::process::id(), "rootUri": uri(root), "workspaceFolders": folders, "capabilities": capabilities});
        server.request("initialize", greeting).await?;
        server.send(json!({"method": "initialized", "params": {}})).await?;
        Ok(server)
    }

    pub(super) async fn open(&mut self, path: &Path, text: &str) -> Result<(), Error> {
        let language = match path.extension().and_then(|it| it.to_str()).unwrap_or_default() {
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
        };
        let document = json!({"uri": uri(path), "languageId": language, "version": 1, "text": text});
        Ok(self.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}})).await?)
    }

    /// `method` is `definition`, `typeDefinition` or `references`.
    pub(super) async fn locate(&mut self, method: &str, at: &Location) -> Result<Vec<Location>, Error> {
        let position = json!({"line": at.position.line, "character": at.position.character});
        let question = json!({"textDocument": {"uri": uri(&at.path)}, "position": position, "context": {"includeDeclaration": false}});
        let answer = self.request(&format!("textDocument/{method}"), question).await?;
        let location = |it: &Value| {
            let (uri, range) =
                it.get("uri").zip(it.get("range")).or(it.get("targetUri").zip(it.get("targetSelectionRange")))?;
            let path = Url::parse(uri.as_str()?).ok()?.to_file_path().ok()?;
            Some(Location { path, position: Position::deserialize(&range["start"]).ok()? })
        };
        Ok(answer.as_array().map_or(std::slice::from_ref(&answer), Vec::as_slice).iter().filter_map(location).collect())
    }

    /// The file's types and functions: for each, the line of its name, and its first and last lines.
    pub(super) async fn outline(&mut self, path: &Path) -> Result<Vec<[u32; 3]>, Error> {
        // Class, method, constructor, enum, interface, function and struct.
        const KINDS: [u64; 7] = [5, 6, 9, 10, 11, 12, 23];
        let answer = self.request("textDocument/documentSymbol", json!({"textDocument": {"uri": uri(path)}})).await?;
        let (mut found, mut waiting): (_, Vec<_>) = (Vec::new(), answer.as_array().into_iter().flatten().collect());
        while let Some(symbol) = waiting.pop() {
            let range = symbol.get("range").unwrap_or(&symbol["location"]["range"]);
            let places = [&symbol.get("selectionRange").unwrap_or(range)["start"], &range["start"], &range["end"]];
            if symbol["kind"].as_u64().is_some_and(|kind| KINDS.contains(&kind)) {
                found.push(places.map(|it| Position::deserialize(it).map_or(0, |it| it.line)));
            }
            waiting.extend(symbol["children"].as_array().into_iter().flatten());
        }
        Ok(found)
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value, Error> {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params})).await?;
        loop {
            let mut message = self.receive().await?;
            match (message.get("id"), message.get("method")) {
                // Its own requests are for settings and progress bars, and it may wait for an answer.
                (Some(id), Some(_)) => {
                    let nothing = message["params"]["items"].as_array().map(|items| vec![Value::Null; items.len()]);
                    self.send(json!({"id": id, "result": nothing})).await?;
                }
                (Some(id), None) if *id == self.requests => {
                    return match message["error"]["message"].as_str() {
                        Some(cause) => {
                            Err(Error::Refused(precedent_text::abbreviate(&precedent_text::one_line(cause), 200)))
                        }
                        None => Ok(message["result"].take()),
                    };
                }
                _ => {}
            }
        }
    }

    async fn send(&mut self, mut message: Value) -> io::Result<()> {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await
    }

    async fn receive(&mut self) -> io::Result<Value> {
        let mut length = None;
        loop {
            let mut header = String::new();
            (&mut self.output).take(MAX_HEADER_BYTES).read_line(&mut header).await?;
            match header.split_once(':') {
                Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                    length = value.trim().parse().ok()
                }
                Some(_) => {}
                None => break,
            }
        }
        let length = length.filter(|&it| it <= MAX_MESSAGE_BYTES).ok_or_else(|| io::Error::other("no message came"))?;
        let mut body = vec![0; length];
        self.output.read_exact(&mut body).await?;
        Ok(serde_json::from_slice(&body)?)
    }
}

fn uri(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}
