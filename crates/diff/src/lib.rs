//! Parsing a unified diff into a [`ChangeSet`].
//!
//! [`parse`] reads the diffs that git, `diff -u` and the forges write:
//!
//! - with any one-folder prefixes or none, quoted paths, colour codes, renames, copies, modes, binaries and submodules;
//! - as `git show`, `git log -p` and `git format-patch` write them. A series becomes the one change that it adds up to,
//!   and a merge's combined diff is read against its first parent;
//! - saved with CRLF, as UTF-8 or UTF-16 with a byte-order mark, or mailed as quoted-printable, base64 or flowed text.
//!
//! When it cannot be sure of a line's number it refuses the diff, because a review of half a change would pass for a
//! review of all of it. Only a cut between two hunks, or inside the very last line, leaves a valid diff and goes
//! unseen. The crate does no I/O.

mod change;
mod compat;
mod compose;
mod cursor;
mod envelope;
mod error;
mod git_header;
mod hunk;
mod hunk_reader;
mod limits;
mod parser;
mod patch;
mod paths;
mod section;
mod series;

pub use change::{Change, ChangeSet, Content, FileChange};
pub use compat::*;
pub use error::Error;
pub use hunk::{Hunk, Line, LinePosition, NewLine, OldLine, trim_bom_and_cr};
pub use limits::{MAX_BYTES, MAX_FILES};

/// Parses a diff. A series of commits becomes the one change that they add up to. Blank input is an empty change.
pub fn parse(bytes: &[u8]) -> Result<ChangeSet, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let text = envelope::open(bytes)?;
    let mut sections = parser::read(&text)?;
    if sections.is_empty()
        && let Some(unquoted) = envelope::unquote(&text)
    {
        sections = parser::read(&unquoted)?;
    }
    if sections.is_empty() && !text.trim_ascii().is_empty() {
        return Err(Error::not_a_diff(&text));
    }
    Ok(ChangeSet { files: series::combine(sections.commits)?, only_in: sections.only_in })
}
