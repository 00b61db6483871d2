//! The reasons for which a whole export is refused.

/// The size of the largest export that is read, before and after unpacking.
pub const MAX_EXPORT_BYTES: usize = 512 << 20;

/// The reason why no row of a file can be trusted.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ExportError {
    /// The file is larger than [`MAX_EXPORT_BYTES`].
    #[error("it is larger than the limit of {} MiB; split it and import the parts", MAX_EXPORT_BYTES >> 20)]
    TooLarge,
    /// The file is a damaged archive, or one of another kind than gzip.
    #[error("it cannot be unpacked: {0}")]
    Archive(String),
    /// The file is a web page, such as a login form.
    #[error("it is an HTML page, not JSON; check the URL and the credentials used to fetch it")]
    Html,
    /// The file is UTF-32, or UTF-16 without a byte-order mark.
    #[error("it has NUL bytes; save it as UTF-8")]
    Encoding,
    /// The file ends within the array that starts on this line.
    #[error("the JSON array that starts on line {0} is cut off; export it again")]
    Truncated(usize),
    /// An array is broken on this line, or too many lines are broken and this is the first.
    #[error("it is not valid JSON at line {0}")]
    Syntax(usize),
}
