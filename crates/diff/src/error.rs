//! Why a diff was refused, and what to do about it.

use crate::limits::{MAX_BYTES, MAX_FILES, MAX_PATH_BYTES};

/// The length of the start of the input that is examined to say what it is.
const SAMPLE_BYTES: usize = 4096;

/// The reason why a diff was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the diff is larger than the limit of {} MiB; review a smaller range", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the diff changes more than the limit of {MAX_FILES} files; review a smaller range")]
    TooManyFiles,
    #[error("the diff has a path that is longer than the limit of {MAX_PATH_BYTES} bytes")]
    PathTooLong,
    /// The input is something else. The string says what it is, and what to do.
    #[error("the input is not a unified diff: {0}")]
    NotADiff(String),
    /// The input stops too early. The string says where.
    #[error("the diff is truncated: it ends {0}; fetch or generate it again")]
    Truncated(String),
    /// Part of the input is UTF-8 and part is UTF-16, as after Windows PowerShell's `>>`.
    #[error("the diff is partly UTF-8 and partly UTF-16, so some of its files cannot be read; save it as UTF-8")]
    MixedEncodings,
    #[error("the diff is malformed at line {line}: {cause}")]
    Malformed { line: usize, cause: String },
    /// The commits of a series do not fit together. The string is the path of the file.
    #[error(
        "the diff changes {0} more than once, and the changes do not follow from each other; \
         send one diff for the whole range, such as `git diff BASE...HEAD`"
    )]
    BrokenSeries(String),
    #[error("the series has too many commits to combine; send one diff for the whole range: `git diff BASE...HEAD`")]
    SeriesTooLong,
}

impl Error {
    /// Returns the error for text without a single file header, which says what the text seems to be.
    pub(crate) fn not_a_diff(text: &[u8]) -> Self {
        let start = String::from_utf8_lossy(&text[..text.len().min(SAMPLE_BYTES)]);
        let start = start.trim_start();
        let has_line = |prefix: &str| start.lines().any(|line| line.starts_with(prefix));
        let cause = if start.contains('\0') {
            "it has NUL bytes, so it is binary, UTF-32, or UTF-16 without a byte-order mark; save it as UTF-8"
        } else if start.starts_with(['{', '[']) {
            "it looks like JSON, perhaps an API's error; ask the forge for the diff itself"
        } else if has_line("***************") {
            "it is a context diff; generate it with `diff -u`"
        } else if start.starts_with(|c: char| c.is_ascii_digit()) && (has_line("< ") || has_line("> ")) {
            "it is in diff's default format; generate it with `diff -u`"
        } else if has_line("| diff --git ") {
            "its lines carry the graph of `git log --graph`; leave that option out"
        } else if has_line("Only in ") {
            "it names files without their content; generate it with `diff -ruN`"
        } else {
            "it has no `diff --git` line and no `---` and `+++` pair; generate it with `git diff` or `diff -u`"
        };
        Self::NotADiff(cause.to_owned())
    }
}
