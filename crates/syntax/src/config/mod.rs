//! Reading YAML, JSON and TOML into one shape, whole or by the hunk.

mod format;
mod hunk;
mod value;
mod yaml;

pub use format::{Format, parse};
pub use hunk::{UNKNOWN_KEY, parse_hunk};
pub use value::Value;

use crate::lines::join_lines;

/// Returns whether `lines` are valid in the format of `path`. Unless they are a `whole` file, they are one side of a
/// hunk.
pub(crate) fn is_valid(path: &str, lines: &[&str], whole: bool) -> bool {
    let Some(format) = Format::from_path(path) else { return false };
    let is_valid_file = parse(format, &join_lines(lines.iter().copied())).is_some();
    is_valid_file || (!whole && parse_hunk(format, lines, lines, true).is_some())
}
