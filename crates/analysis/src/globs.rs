//! Path patterns in gitignore's syntax, wherever a repository's settings name files.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

const MAX_PATTERNS: usize = 2000;
const MAX_PATTERN_BYTES: usize = 500;
/// The most `{a,b}` groups in one pattern. The compiler of patterns recurses on them.
const MAX_BRACE_GROUPS: usize = 16;

/// A list of patterns, in which a later one overrules an earlier one.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Globs {
    lines: Vec<String>,
    matcher: Gitignore,
}

impl Globs {
    pub(crate) fn new<'a>(lines: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let lines: Vec<_> = lines.into_iter().collect();
        if lines.len() > MAX_PATTERNS || lines.iter().any(|line| line.len() > MAX_PATTERN_BYTES) {
            return Err(format!("the limits are {MAX_PATTERNS} patterns, of {MAX_PATTERN_BYTES} bytes each"));
        }
        let mut builder = GitignoreBuilder::new("");
        for line in &lines {
            if line.matches('{').count() > MAX_BRACE_GROUPS {
                return Err(format!("the pattern {line:?} has more than {MAX_BRACE_GROUPS} groups in braces"));
            }
            builder.add_line(None, line).map_err(|error| error.to_string())?;
        }
        let matcher = builder.build().map_err(|error| error.to_string())?;
        Ok(Self { lines: lines.into_iter().map(str::to_owned).collect(), matcher })
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    /// Returns whether the file or one of its folders matches. As in git, a `!` pattern cannot take a file back out of
    /// a folder that matches.
    pub(crate) fn matches(&self, path: &str) -> bool {
        if self.matcher.is_empty() {
            return false;
        }
        let path = path.trim_start_matches('/');
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.any(|folder| self.matcher.matched(folder, true).is_ignore())
            || self.matcher.matched(path, false).is_ignore()
    }
}

impl Default for Globs {
    fn default() -> Self {
        Self { lines: Vec::new(), matcher: Gitignore::empty() }
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        Self::new(lines.iter().map(String::as_str))
    }
}
