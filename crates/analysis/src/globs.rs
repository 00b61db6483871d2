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
    /// The number of a folder's last names that decide whether it matches, which is more than any pattern spans.
    deciding_names: usize,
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
        let deciding_names = lines.iter().map(|line| names_spanned(line).saturating_add(1)).max().unwrap_or(1);
        Ok(Self { lines: lines.into_iter().map(str::to_owned).collect(), matcher, deciding_names })
    }

    /// Makes a list of those lines that are valid patterns, up to the limit on their number.
    pub(crate) fn from_valid<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let valid = lines.into_iter().take(MAX_PATTERNS).filter(|&line| Self::new([line]).is_ok());
        Self::new(valid).unwrap_or_default()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.matcher.is_empty()
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    /// Returns whether the file or one of its folders matches. As in git, a `!` pattern cannot take a file back out of
    /// a folder that matches.
    pub(crate) fn matches(&self, path: &str) -> bool {
        !self.is_empty() && self.verdicts(path).any(|verdict| verdict == Some(true))
    }

    /// Says what the patterns make of the file, and then of each of its folders from the nearest upwards.
    ///
    /// A verdict is false if a `!` pattern has the last word, and `None` if no pattern matches.
    pub(crate) fn verdicts<'a>(&'a self, path: &'a str) -> impl Iterator<Item = Option<bool>> {
        let path = path.trim_start_matches('/');
        let ends: Vec<_> = path.match_indices('/').map(|(end, _)| end).collect();
        let folders = (0..ends.len()).rev().map(move |index| {
            // Matching each folder's whole path would take time with the square of the depth.
            let start = index.checked_sub(self.deciding_names).map_or(0, |before| ends[before] + 1);
            self.matcher.matched(&path[start..ends[index]], true)
        });
        let matches = std::iter::once(self.matcher.matched(path, false)).chain(folders);
        matches.map(|found| (!found.is_none()).then(|| found.is_ignore()))
    }
}

/// Returns the most names of a path that a pattern can span, apart from those that a leading `**` stands for.
fn names_spanned(pattern: &str) -> usize {
    let rest = pattern.trim_start_matches('!').trim_start_matches("**/");
    // A class of characters, such as `[!a]`, may match a slash.
    if rest.contains("**") { usize::MAX } else { rest.matches(['/', '[']).count() + 1 }
}

impl Default for Globs {
    fn default() -> Self {
        Self { lines: Vec::new(), matcher: Gitignore::empty(), deciding_names: 1 }
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        Self::new(lines.iter().map(String::as_str))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deep_folder_matches_only_the_patterns_that_are_not_anchored() {
        for (pattern, matches) in
            [("e", true), ("**/d/e", true), ("a/**/e", true), ("/e", false), ("d/e", false), ("/*/*/e", false)]
        {
            assert_eq!(Globs::new([pattern]).unwrap().matches("a/b/c/d/e/f.go"), matches, "{pattern}");
        }
    }
}
