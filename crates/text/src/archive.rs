//! Recognising compressed input, and unpacking gzip.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::MultiGzDecoder;

/// Names the compressed format that `bytes` start with, so that a reader can say why it found no text.
pub fn archive_kind(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x1F, 0x8B, ..] => Some("gzip"),
        [b'P', b'K', 3, 4, ..] => Some("zip"),
        [0xFD, b'7', b'z', b'X', b'Z', ..] => Some("xz"),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => Some("zstd"),
        _ => None,
    }
}

/// Returns the content of gzipped bytes, and uncompressed bytes as they are. Any other archive is an error.
///
/// Unpacking stops one byte past `limit`, so that the caller can tell that the content is too large.
pub fn unpack(bytes: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, String> {
    match archive_kind(bytes) {
        None => Ok(Cow::Borrowed(bytes)),
        Some("gzip") => {
            let mut reader = MultiGzDecoder::new(bytes).take(limit as u64 + 1);
            let mut unpacked = Vec::new();
            reader.read_to_end(&mut unpacked).map_err(|error| error.to_string())?;
            Ok(Cow::Owned(unpacked))
        }
        Some(kind) => Err(format!("it is {kind}, and only gzip is read")),
    }
}
