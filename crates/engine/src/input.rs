//! The parts that several kinds of request have in common, and their checks.

use std::ops::Range;

use precedent_analysis::Policy;
use precedent_domain::{BaseFile, Error, check_range};

const MAX_PATH_BYTES: usize = 4096;
const MAX_LINE_NUMBER: usize = i32::MAX as usize;

/// A file's path in its repository, and its bytes.
pub type FileContent = (String, Vec<u8>);

/// Lines of a file as a caller names them: counted from 1, and with the last included.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LineRange {
    pub path: String,
    pub line: u32,
    pub end_line: u32,
}

impl LineRange {
    /// Checks the range, which the request calls `field`, and returns its path and its line numbers.
    pub(crate) fn validate(self, field: &str) -> Result<(String, Range<u32>), Error> {
        let Self { path, line, end_line } = self;
        check_range(&format!("the size of {field}.path"), path.len(), 1..=MAX_PATH_BYTES)?;
        check_range(&format!("{field}.line"), line as usize, 1..=MAX_LINE_NUMBER)?;
        check_range(&format!("{field}.end_line"), end_line as usize, line as usize..=MAX_LINE_NUMBER)?;
        Ok((path, line..end_line + 1))
    }
}

/// Refuses a request for a cause that may quote it, and so may hold a secret.
pub fn redacted_input_error(cause: impl ToString) -> Error {
    Error::invalid_input(precedent_analysis::redact(&cause.to_string()))
}

pub(crate) fn check_base_files(base_files: &[FileContent]) -> Result<(), Error> {
    check_range("the number of base_files", base_files.len(), 0..=BaseFile::MAX_PER_REQUEST)
}

/// Reads the repository's settings and ignore list from the base revision's files.
pub fn read_policy(base_files: &[FileContent]) -> Result<Policy, Error> {
    check_base_files(base_files)?;
    Policy::read(base_files).map_err(redacted_input_error)
}
