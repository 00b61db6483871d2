//! Keeping a patch's paths inside the repository and out of `.git`.

use precedent_text::{abbreviate, inline};

use super::error::PatchError;

const MAX_PATH_BYTES: usize = 1024;
const MAX_QUOTED_PATH_CHARS: usize = 200;

/// Checks that `path` is relative, stays inside the repository and does not enter `.git`.
///
/// Only the path's text is checked. Whoever holds the files must also check for symbolic links.
pub fn check_path(path: &str) -> Result<(), PatchError> {
    let has_bad_part = path.split('/').any(|part| matches!(part, "" | "." | "..") || could_be_git_folder(part));
    let has_bad_character = path.contains(|c: char| c.is_control() || matches!(c, '\\' | '"' | ':'));
    if has_bad_part || has_bad_character || path.len() > MAX_PATH_BYTES {
        return Err(PatchError::Outside(inline(&abbreviate(path, MAX_QUOTED_PATH_CHARS))));
    }
    Ok(())
}

/// Returns whether some file system could take `name` for `.git`.
///
/// Some ignore case, trailing dots and spaces, or invisible characters, and some have short names.
fn could_be_git_folder(name: &str) -> bool {
    let ascii: String = name.chars().filter(char::is_ascii).collect();
    let trimmed = ascii.trim_end_matches(['.', ' ']);
    trimmed.eq_ignore_ascii_case(".git") || trimmed.eq_ignore_ascii_case("git~1")
}
