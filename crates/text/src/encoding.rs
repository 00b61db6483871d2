//! Turning bytes into text, and back.
//!
//! Bytes are UTF-8 unless a byte-order mark says that they are UTF-16. Nothing is guessed, because a wrong guess turns
//! a file into other text without a word.

use std::borrow::Cow;
use std::fmt::Display;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use crate::quoting::inline;

/// The text that [`decode_text`] read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decoded {
    /// The text, without its byte-order mark. Line endings are unchanged.
    pub text: String,
    /// Whether any bytes were replaced with U+FFFD. If a person wrote the file, show [`invalid_bytes_note`].
    pub had_invalid_bytes: bool,
}

/// Decodes UTF-8, or UTF-16 that starts with a byte-order mark.
pub fn decode_text(bytes: &[u8]) -> Decoded {
    let (text, _encoding, had_invalid_bytes) = UTF_8.decode(bytes);
    Decoded { text: text.into_owned(), had_invalid_bytes }
}

/// Returns the sentence that tells a user of invalid bytes in `files`, which names one file or lists several.
pub fn invalid_bytes_note(files: impl Display) -> String {
    format!("Invalid bytes in {} were read as U+FFFD; save the text as UTF-8.", inline(&files.to_string()))
}

/// Drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
///
/// Unlike [`decode_text`], this keeps invalid UTF-8 as it is, so that a file can be patched without damage to the rest.
pub fn to_ascii_compatible(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => Cow::Borrowed(bytes),
        Some((encoding, mark_length)) if encoding == UTF_8 => Cow::Borrowed(&bytes[mark_length..]),
        Some(_) => Cow::Owned(decode_text(bytes).text.into_bytes()),
    }
}

/// Undoes [`to_ascii_compatible`]: writes `text` with the byte-order mark of `original`, and in its encoding.
pub fn encode_like(original: &[u8], text: &[u8]) -> Vec<u8> {
    let (encoding, mark_length) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let mut encoded = original[..mark_length].to_vec();
    if encoding == UTF_8 {
        encoded.extend(text);
    } else {
        // `encoding_rs` has no encoder for UTF-16.
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        encoded.extend(String::from_utf8_lossy(text).encode_utf16().flat_map(to_bytes));
    }
    encoded
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "name = \"größe €\"\r\n";
    const LATIN_1: &[u8] = b"caf\xe9\n";

    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    fn supported_encodings() -> [Vec<u8>; 4] {
        let marked = format!("\u{feff}{TEXT}");
        [TEXT.into(), marked.clone().into(), utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)]
    }

    #[test]
    fn every_supported_encoding_gives_the_same_text() {
        for bytes in supported_encodings() {
            assert_eq!(decode_text(&bytes), Decoded { text: TEXT.to_owned(), had_invalid_bytes: false }, "{bytes:?}");
            assert_eq!(to_ascii_compatible(&bytes), TEXT.as_bytes(), "{bytes:?}");
        }
    }

    #[test]
    fn invalid_bytes_are_replaced_and_reported() {
        assert_eq!(decode_text(LATIN_1), Decoded { text: "caf\u{fffd}\n".to_owned(), had_invalid_bytes: true });
    }

    #[test]
    fn utf16_without_a_mark_is_not_guessed() {
        assert_eq!(decode_text(&utf16("ab", u16::to_le_bytes)).text, "a\0b\0");
    }

    #[test]
    fn a_file_is_written_back_byte_for_byte() {
        let marked_and_invalid = [b"\xef\xbb\xbf", LATIN_1].concat();
        for bytes in supported_encodings().into_iter().chain([LATIN_1.to_vec(), marked_and_invalid]) {
            assert_eq!(encode_like(&bytes, &to_ascii_compatible(&bytes)), bytes);
        }
    }

    #[test]
    fn the_note_names_the_file_without_its_escape_codes() {
        let note = invalid_bytes_note("a\x1b.md");
        assert_eq!(note, "Invalid bytes in a\\u{1b}.md were read as U+FFFD; save the text as UTF-8.");
    }
}
