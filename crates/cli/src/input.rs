//! Reading a file or standard input, up to a limit.

use std::io::IsTerminal;
use std::path::Path;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::exit::Failure;
use crate::output;

/// The bytes at `path`, where `-` is standard input, or `None` if there are more than `limit`.
pub(crate) async fn read(path: &Path, limit: usize) -> Result<Option<Vec<u8>>, Failure> {
    let unreadable = |error| Failure::usage(format!("cannot read {}: {error}", name(path)));
    if path == "-" {
        if std::io::stdin().is_terminal() {
            output::tell("Reading standard input; end it with Ctrl-D.");
        }
        return at_most(tokio::io::stdin(), limit).await.map_err(unreadable);
    }
    let file = tokio::fs::File::open(path).await.map_err(unreadable)?;
    if file.metadata().await.map_err(unreadable)?.len() > limit as u64 {
        return Ok(None);
    }
    at_most(file, limit).await.map_err(unreadable)
}

pub(crate) fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// Stops reading as soon as `limit` is passed.
pub(crate) async fn at_most(source: impl AsyncRead + Unpin, limit: usize) -> std::io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).await?;
    Ok((bytes.len() <= limit).then_some(bytes))
}
