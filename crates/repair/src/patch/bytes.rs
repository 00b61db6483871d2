//! Turning a file's edited text back into bytes.
//!
//! The model saw the file decoded and redacted. Each line that it left alone is therefore copied from the original
//! bytes, which keeps its line ending, its encoding and its secrets.

use precedent_domain::REDACTED;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::error::PatchError;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Splits `bytes` into lines, each with its ending.
pub(super) fn byte_lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

/// Returns the bytes of the `edited` lines. `shown` holds the lines of `original` as the model saw them.
pub(super) fn restore_bytes(
    path: &str,
    original: &[u8],
    shown: &[String],
    edited: &[String],
) -> Result<Vec<u8>, PatchError> {
    let mark_length = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let (mark, body) = original.split_at(mark_length);
    let original_lines = byte_lines(body);
    let ending = usual_ending(&original_lines);
    let is_utf8 = str::from_utf8(body).is_ok();

    let mut bytes = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, shown, edited) {
        if operation.tag() == DiffTag::Equal {
            let kept = original_lines.get(operation.old_range()).ok_or_else(|| PatchError::Hidden(path.to_owned()))?;
            bytes.extend(kept.concat());
            if !bytes.ends_with(b"\n") {
                bytes.extend(ending);
            }
        } else {
            for line in &edited[operation.new_range()] {
                check_new_line(path, line, is_utf8)?;
                bytes.extend(line.as_bytes());
                bytes.extend(ending);
            }
        }
    }

    let lacked_final_newline = !body.is_empty() && !body.ends_with(b"\n");
    if lacked_final_newline && bytes.ends_with(ending) {
        bytes.truncate(bytes.len() - ending.len());
    }
    Ok([mark, &bytes].concat())
}

/// Returns the ending that most of the lines have.
fn usual_ending(lines: &[&[u8]]) -> &'static [u8] {
    let crlf_lines = lines.iter().filter(|line| line.ends_with(b"\r\n")).count();
    if crlf_lines * 2 > lines.len() { b"\r\n" } else { b"\n" }
}

/// Refuses a line that would write a placeholder into the file, or a character that its unknown encoding may lack.
fn check_new_line(path: &str, line: &str, file_is_utf8: bool) -> Result<(), PatchError> {
    if line.contains(REDACTED) {
        return Err(PatchError::Hidden(path.to_owned()));
    }
    let is_encodable = file_is_utf8 || line.is_ascii();
    if !is_encodable || line.contains([char::REPLACEMENT_CHARACTER, '\0']) {
        return Err(PatchError::Encoding(path.to_owned()));
    }
    Ok(())
}
