//! The reasons for refusing a model's patch.

/// The reason why an answer gives no patch. The message is shown to the user, and to the model on its next attempt.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    #[error("the answer has no SEARCH/REPLACE block and no diff")]
    NoEdit,
    #[error("a block lacks its ======= or its >>>>>>> REPLACE")]
    Unfinished,
    #[error("a patch may not delete or rename a file")]
    Removal,
    /// The path fails [`check_path`](crate::check_path).
    #[error("`{0}` is not a path inside the repository and outside .git")]
    Outside(String),
    #[error("`{0}` is not one of the files")]
    UnknownFile(String),
    /// The lines to replace were not found. The fields are the path and the first of those lines.
    #[error("the lines that start with `{1}` are not in {0}")]
    Absent(String, String),
    /// The lines to replace were found more than once. The fields are the path, the first line and the count.
    #[error("the lines that start with `{1}` occur {2} times in {0}; more lines around them would tell which")]
    Ambiguous(String, String, usize),
    #[error("the patch adds a syntax error to {0}")]
    Syntax(String),
    /// A new line of the file holds the placeholder of a secret, whose value the model never saw.
    #[error("the patch writes a redacted secret into {0}")]
    Hidden(String),
    #[error("the patch writes a character into {0} that the file's encoding may not have; keep to ASCII")]
    Encoding(String),
    /// The new lines of the file leave out code, and put an ellipsis in its place.
    #[error("the new lines for {0} have `...` in place of code; write all of it")]
    Gap(String),
    #[error("the patch makes `{0}` both a file and a folder")]
    FileAndFolder(String),
    #[error("the patch changes nothing")]
    Unchanged,
}
