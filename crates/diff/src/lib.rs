//! Bytes in, change set out.
//!
//! [`parse`] reads the unified diffs that git, `diff -u` and the forges write, also after an editor, a mail program or
//! Windows has had them. It does no I/O. When it cannot be sure of a line's number it refuses the diff, because a
//! review of half a change would pass for a review of all of it.

mod change;
mod compose;
mod envelope;
mod error;
mod header;
mod hunk;
mod hunk_reader;
mod lines;
mod parser;
mod paths;
mod series;

pub use change::{Change, ChangeSet, Content, FileChange};
pub use error::Error;
pub use hunk::{Hunk, Line, NewLine, OldLine, Place, code_of};

/// The largest diff that is read.
pub const MAX_BYTES: usize = 64 << 20;

/// The most files that one diff may change.
pub const MAX_FILES: usize = 100_000;

/// Reads a diff. A series of commits becomes the one change that they add up to. Blank input is an empty change.
pub fn parse(bytes: &[u8]) -> Result<ChangeSet, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let text = envelope::open(bytes)?;
    let mut parsed = parser::read(&text)?;
    if parsed.is_empty()
        && let Some(unquoted) = envelope::unquote(&text)
    {
        parsed = parser::read(&unquoted)?;
    }
    if parsed.is_empty() && !text.trim_ascii().is_empty() {
        return Err(Error::not_a_diff(&text));
    }
    Ok(ChangeSet { files: series::combine(parsed.commits)?, only_in: parsed.only_in })
}
