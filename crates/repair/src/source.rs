//! The files that a repair reads, and the limits on them.

use precedent_text::decode_text;

/// The number of best-matching files that the models rank again.
pub const SHORTLIST_FILES: usize = 30;
/// The most files that one attempt may be given.
pub const MAX_SOURCE_FILES: usize = 100;
/// The size of the largest file that a repair reads.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;
/// The most bytes that the files of one attempt may have together.
pub const MAX_TOTAL_SOURCE_BYTES: usize = 16 << 20;

/// A text file of the repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceFile {
    /// The path from the repository's root.
    pub path: String,
    /// The text, with a bare line feed at the end of each line and no byte-order mark.
    pub text: String,
}

impl SourceFile {
    /// Decodes a file. Returns `None` if it is binary or UTF-16, which the caller must convert first.
    ///
    /// The text has exactly the lines of `bytes`, so that a patch can keep the bytes of each untouched line.
    pub fn new(path: String, bytes: &[u8]) -> Option<Self> {
        let is_utf16 = matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        if is_utf16 || bytes.contains(&0) {
            return None;
        }
        Some(Self { path, text: decode_text(bytes).text.replace("\r\n", "\n") })
    }

    pub(crate) fn line_count(&self) -> u32 {
        self.text.lines().count() as u32
    }

    pub(crate) fn is_python(&self) -> bool {
        self.path.ends_with(".py") || self.path.ends_with(".pyi")
    }

    pub(crate) fn is_go(&self) -> bool {
        self.path.ends_with(".go")
    }

    /// Returns whether the file's imports, calls and data flow can be followed.
    pub(crate) fn is_analysable(&self) -> bool {
        self.is_python() || self.is_go()
    }
}

/// Builds a source file from each path and text.
#[cfg(test)]
pub(crate) fn sources(files: &[(&str, &str)]) -> Vec<SourceFile> {
    files.iter().map(|&(path, text)| SourceFile { path: path.to_owned(), text: text.to_owned() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(bytes: &[u8]) -> Option<String> {
        SourceFile::new("a".to_owned(), bytes).map(|source| source.text)
    }

    #[test]
    fn invalid_bytes_leave_the_lines_as_they_are() {
        assert_eq!(text_of(b"\xef\xbb\xbfcaf\xe9\r\nb\n").unwrap(), "caf\u{fffd}\nb\n");
    }

    #[test]
    fn binary_files_and_utf16_are_not_sources() {
        assert_eq!(text_of(b"a\0"), None);
        assert_eq!(text_of(b"\xff\xfe\x0a\x4e"), None);
    }
}
