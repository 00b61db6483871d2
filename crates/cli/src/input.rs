//! Reads a file or standard input up to a limit, and names such an input in messages.

use std::io::{self, IsTerminal};
use std::path::Path;

use precedent_text::{Decoded, decode_text, invalid_bytes_note};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::exit::Failure;
use crate::output;

/// The path that stands for standard input.
pub(crate) const STDIN: &str = "-";

/// Returns the bytes of a file or of standard input, or `None` if there are more than `limit`.
pub(crate) async fn read(path: &Path, limit: usize) -> Result<Option<Vec<u8>>, Failure> {
    let bytes = if path == STDIN { read_stdin(limit).await } else { read_file(path, limit).await };
    bytes.map_err(|error| Failure::usage(format!("cannot read {}: {error}", display_name(path))))
}

/// Returns the text of a file or of standard input. One of over `limit` bytes is refused, as too large for `what`.
pub(crate) async fn read_text(path: &Path, limit: usize, what: &str) -> Result<String, Failure> {
    let Some(bytes) = read(path, limit).await? else {
        return Err(Failure::usage(format!(
            "{} is over the limit of {} MiB for {what}",
            display_name(path),
            limit >> 20
        )));
    };
    let Decoded { text, had_invalid_bytes } = decode_text(&bytes);
    if had_invalid_bytes {
        note_invalid_bytes(path);
    }
    Ok(text)
}

/// Returns the name by which messages refer to an input.
pub(crate) fn display_name(path: &Path) -> String {
    if path == STDIN { "standard input".to_owned() } else { path.display().to_string() }
}

/// Tells the user that the input at `path` has bytes that are not valid text. The command goes on all the same.
pub(crate) fn note_invalid_bytes(path: &Path) {
    output::print_message(&format!("note: {}", invalid_bytes_note(display_name(path))));
}

async fn read_stdin(limit: usize) -> io::Result<Option<Vec<u8>>> {
    if io::stdin().is_terminal() {
        output::print_message("Reading standard input; end it with Ctrl-D.");
    }
    read_at_most(tokio::io::stdin(), limit).await
}

async fn read_file(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let file = tokio::fs::File::open(path).await?;
    if file.metadata().await?.len() > limit as u64 {
        return Ok(None);
    }
    read_at_most(file, limit).await
}

/// Reads `source` to its end, but stops and returns `None` as soon as `limit` is passed.
async fn read_at_most(source: impl AsyncRead + Unpin, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).await?;
    Ok((bytes.len() <= limit).then_some(bytes))
}
