//! Byte order marks, UTF-16 and legacy code pages.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Drops a byte order mark and turns UTF-16 or UTF-32 into UTF-8. Any other bytes are left as they are, valid or not.
pub fn to_ascii_compatible(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (encoding, body) = match bytes {
        [0xFF, 0xFE, 0, 0, body @ ..] => return from_utf32(body, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, body @ ..] => return from_utf32(body, u32::from_be_bytes),
        // Every format that we read starts with ASCII, so zero bytes give away UTF-16 without a mark.
        [1..=127, 0, 1..=127, 0, ..] => (UTF_16LE, bytes),
        [0, 1..=127, 0, 1..=127, ..] => (UTF_16BE, bytes),
        _ => Encoding::for_bom(bytes).map_or((UTF_8, bytes), |(encoding, mark)| (encoding, &bytes[mark..])),
    };
    if encoding == UTF_8 {
        return Cow::Borrowed(body);
    }
    Cow::Owned(encoding.decode_without_bom_handling(body).0.into_owned().into_bytes())
}

fn from_utf32(body: &[u8], unit: fn([u8; 4]) -> u32) -> Cow<'static, [u8]> {
    let chars = body.as_chunks().0.iter().map(|&bytes| char::from_u32(unit(bytes)));
    Cow::Owned(chars.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect::<String>().into_bytes())
}

/// Undoes [`to_ascii_compatible`]: writes `text` with the mark of `original`, and in its encoding.
pub fn encode_like(original: &[u8], text: &[u8]) -> Vec<u8> {
    let utf16 =
        |unit: fn(u16) -> [u8; 2]| String::from_utf8_lossy(text).encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let utf32 =
        |unit: fn(u32) -> [u8; 4]| String::from_utf8_lossy(text).chars().map(u32::from).flat_map(unit).collect();
    let (mark, body) = match original {
        [0xFF, 0xFE, 0, 0, ..] => (4, utf32(u32::to_le_bytes)),
        [0, 0, 0xFE, 0xFF, ..] => (4, utf32(u32::to_be_bytes)),
        [0xFF, 0xFE, ..] => (2, utf16(u16::to_le_bytes)),
        [0xFE, 0xFF, ..] => (2, utf16(u16::to_be_bytes)),
        [1..=127, 0, 1..=127, 0, ..] => (0, utf16(u16::to_le_bytes)),
        [0, 1..=127, 0, 1..=127, ..] => (0, utf16(u16::to_be_bytes)),
        [0xEF, 0xBB, 0xBF, ..] => (3, text.to_vec()),
        _ => (0, text.to_vec()),
    };
    [&original[..mark], &body].concat()
}

/// Reads a text file in any of the encodings that editors save. Bytes that are not UTF-8 are taken as Windows-1252.
pub fn decode(bytes: &[u8]) -> String {
    let bytes = to_ascii_compatible(bytes);
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text
}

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

/// The bytes themselves or, if they are gzipped, their content. That is cut off one byte past `limit`.
pub fn unpack(bytes: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, String> {
    match archive_kind(bytes) {
        None => Ok(Cow::Borrowed(bytes)),
        Some("gzip") => {
            let (mut reader, mut unpacked) =
                (flate2::read::MultiGzDecoder::new(bytes).take(limit as u64 + 1), Vec::new());
            reader.read_to_end(&mut unpacked).map(|_| Cow::Owned(unpacked)).map_err(|error| error.to_string())
        }
        Some(kind) => Err(format!("it is {kind}, and only gzip is read")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "name = \"größe €\"\n";
        let utf16 = |unit: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
        let marked = format!("\u{feff}{text}");
        let saved = [
            text.as_bytes().to_vec(),
            marked.as_bytes().to_vec(),
            utf16(u16::to_le_bytes, &marked),
            utf16(u16::to_be_bytes, &marked),
            utf16(u16::to_le_bytes, text),
            utf16(u16::to_be_bytes, text),
            marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
            WINDOWS_1252.encode(text).0.into_owned(),
        ];
        for bytes in saved {
            assert_eq!(decode(&bytes), text, "{bytes:?}");
        }
    }
}
