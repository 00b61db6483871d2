//! JSON-RPC with the protocol's `Content-Length` framing.
//!
//! One request is open at a time, and the size of every incoming header and message is bounded.

use std::io;

use lsp_types::notification::Notification;
use lsp_types::request::Request;
use precedent_text::{abbreviate, one_line};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::error::LspError;

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const MAX_HEADER_BYTES: u64 = 1024;
const MAX_ERROR_CHARS: usize = 200;

pub(super) struct Connection<Reader, Writer> {
    reader: BufReader<Reader>,
    writer: Writer,
    last_id: u64,
}

/// A server's request, response or notification.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Incoming {
    id: Option<Value>,
    method: Option<String>,
    params: Value,
    result: Value,
    error: Option<ResponseError>,
}

#[derive(Deserialize)]
struct ResponseError {
    message: Option<String>,
}

/// The parameters of a server's request for settings. Only the number of items matters.
#[derive(Deserialize)]
struct RequestedSettings {
    items: Vec<IgnoredAny>,
}

impl<Reader: AsyncRead + Unpin, Writer: AsyncWrite + Unpin> Connection<Reader, Writer> {
    pub(super) fn new(reader: Reader, writer: Writer) -> Self {
        Self { reader: BufReader::new(reader), writer, last_id: 0 }
    }

    pub(super) async fn notify<N: Notification>(&mut self, params: N::Params) -> io::Result<()> {
        self.send(json!({"jsonrpc": "2.0", "method": N::METHOD, "params": params})).await
    }

    /// Sends a request and waits for its result, which [`answers`](super::answers) decodes entry by entry.
    pub(super) async fn request<R: Request>(&mut self, params: R::Params) -> Result<Value, LspError> {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": R::METHOD, "params": params})).await?;
        loop {
            let message = self.receive().await?;
            let Some(id) = message.id else { continue };
            if message.method.is_some() {
                self.reply_with_nothing(id, message.params).await?;
            } else if id == self.last_id {
                return match message.error.and_then(|error| error.message) {
                    Some(cause) => Err(LspError::Refused(abbreviate(&one_line(&cause), MAX_ERROR_CHARS))),
                    None => Ok(message.result),
                };
            }
        }
    }

    /// Answers a request from the server, which asks for settings or a progress bar and may wait until it hears back.
    async fn reply_with_nothing(&mut self, id: Value, params: Value) -> io::Result<()> {
        let result = match RequestedSettings::deserialize(params) {
            Ok(settings) => Value::Array(vec![Value::Null; settings.items.len()]),
            Err(_) => Value::Null,
        };
        self.send(json!({"jsonrpc": "2.0", "id": id, "result": result})).await
    }

    async fn send(&mut self, message: Value) -> io::Result<()> {
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.writer.write_all(frame.as_bytes()).await
    }

    /// Reads the next message. JSON of an unknown shape gives an empty message, which is ignored.
    async fn receive(&mut self) -> io::Result<Incoming> {
        let length = match self.read_content_length().await? {
            Some(length) if length <= MAX_MESSAGE_BYTES => length,
            _ => return Err(io::Error::other("no message came")),
        };
        let mut body = vec![0; length];
        self.reader.read_exact(&mut body).await?;
        let json: Value = serde_json::from_slice(&body)?;
        Ok(Incoming::deserialize(json).unwrap_or_default())
    }

    /// Reads a message's headers, and returns the length that they announce.
    async fn read_content_length(&mut self) -> io::Result<Option<usize>> {
        let mut length = None;
        loop {
            let mut header = String::new();
            (&mut self.reader).take(MAX_HEADER_BYTES).read_line(&mut header).await?;
            let Some((name, value)) = header.split_once(':') else { return Ok(length) };
            if name.eq_ignore_ascii_case("content-length") {
                length = value.trim().parse().ok();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use lsp_types::request::Shutdown;

    use super::*;

    fn frame(body: &str) -> String {
        format!("content-length: {}\r\nContent-Type: x\r\n\r\n{body}", body.len())
    }

    /// Makes one request of a server that sends `incoming`. Returns the outcome, and all that the client sent.
    async fn exchange(incoming: &str) -> (Result<Value, LspError>, String) {
        let mut connection = Connection::new(incoming.as_bytes(), Vec::new());
        let outcome = connection.request::<Shutdown>(()).await;
        (outcome, String::from_utf8(connection.writer).unwrap())
    }

    #[tokio::test]
    async fn the_servers_requests_are_answered_and_its_other_messages_are_ignored() {
        let incoming = [
            r#"{"method": "window/logMessage", "params": {}}"#,
            r#"{"id": 1, "method": "workspace/configuration", "params": {"items": [{}, {"scopeUri": ""}]}}"#,
            r#"{"id": "a", "method": "window/workDoneProgress/create"}"#,
            r#""unknown""#,
            r#"{"id": 7, "result": "stale"}"#,
            r#"{"id": 1, "result": "done", "error": null}"#,
        ];
        let (outcome, sent) = exchange(&incoming.map(frame).concat()).await;
        assert_eq!(outcome.unwrap(), "done");
        assert!(sent.contains(r#""id":1,"result":[null,null]"#), "{sent}");
        assert!(sent.contains(r#""id":"a","result":null"#), "{sent}");
    }

    #[tokio::test]
    async fn an_error_response_is_a_refusal_on_one_line() {
        let (outcome, _) = exchange(&frame(r#"{"id": 1, "error": {"message": "no\nviews"}}"#)).await;
        assert_eq!(outcome.unwrap_err().to_string(), "answered: no views");
    }

    #[tokio::test]
    async fn an_oversized_or_missing_message_breaks_the_connection() {
        for incoming in [&format!("Content-Length: {}\r\n\r\n", MAX_MESSAGE_BYTES + 1), "hello\n", ""] {
            let (outcome, _) = exchange(incoming).await;
            assert!(outcome.unwrap_err().to_string().contains("no message came"), "{incoming}");
        }
    }
}
