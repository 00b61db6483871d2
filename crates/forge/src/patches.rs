//! Builds one git diff from a forge's list of changed files.
//!
//! A forge leaves a file's hunks out of that list when they are large. They are then computed from the file's two
//! versions. A file for which that fails too is named in [`Diff::withheld`].

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use similar::TextDiff;

use crate::changes::{CONCURRENT_REQUESTS, Changes, Diff};
use crate::error::Error;

/// The most files whose hunks are computed here. Each costs two requests.
const MAX_REBUILT_FILES: usize = 300;

/// The time after which the comparison of one file settles for a diff that is not the shortest.
const COMPARISON_TIMEOUT: Duration = Duration::from_secs(2);

const REGULAR_FILE_MODE: &str = "100644";

/// One entry in a forge's list of changed files.
pub(crate) struct FilePatch {
    /// The path before the change, or `None` for an added file.
    pub(crate) old_path: Option<String>,
    /// The path after the change, or `None` for a deleted file.
    pub(crate) new_path: Option<String>,
    /// The file's git mode, if the forge gives it.
    pub(crate) mode: Option<String>,
    pub(crate) hunks: Hunks,
}

pub(crate) enum Hunks {
    /// The text from the first `@@` on. It is empty if the content has not changed.
    Text(String),
    Binary,
    /// The forge has left the hunks out.
    Withheld,
}

/// The ids of the two commits that a diff compares.
#[derive(Clone, Copy)]
pub(crate) struct ComparedCommits<'a> {
    pub(crate) merge_base: &'a str,
    pub(crate) head: &'a str,
}

pub(crate) async fn build_diff(
    forge: &dyn Changes,
    patches: Vec<FilePatch>,
    commits: ComparedCommits<'_>,
) -> Result<Diff, Error> {
    let mut withheld_count = 0;
    let completions = stream::iter(patches).map(|mut patch| {
        withheld_count += usize::from(patch.is_withheld());
        let should_rebuild = patch.is_withheld() && withheld_count <= MAX_REBUILT_FILES;
        async move {
            if should_rebuild {
                patch.hunks = rebuild_hunks(forge, &patch, commits).await?;
            }
            Ok(patch)
        }
    });
    let mut patches = completions.buffered(CONCURRENT_REQUESTS);
    let mut diff = Diff::default();
    while let Some(patch) = patches.try_next().await? {
        diff.bytes.extend(patch.to_git_format().bytes());
        if diff.bytes.len() > precedent_diff::MAX_BYTES {
            return Err(Error::Usage(precedent_diff::Error::TooLarge.to_string()));
        }
        if patch.is_withheld() {
            diff.withheld.extend(patch.new_path);
        }
    }
    Ok(diff)
}

async fn rebuild_hunks(forge: &dyn Changes, patch: &FilePatch, commits: ComparedCommits<'_>) -> Result<Hunks, Error> {
    let Some(old) = content_at(forge, patch.old_path.as_deref(), commits.merge_base).await? else {
        return Ok(Hunks::Withheld);
    };
    let Some(new) = content_at(forge, patch.new_path.as_deref(), commits.head).await? else {
        return Ok(Hunks::Withheld);
    };
    if old.contains(&0) || new.contains(&0) {
        return Ok(Hunks::Binary);
    }
    let comparison = tokio::task::spawn_blocking(move || compare(&old, &new));
    Ok(comparison.await.map_or(Hunks::Withheld, Hunks::Text))
}

/// Fetches one side of a change, which is empty if it has no path. Returns `None` if the forge does not give the file.
async fn content_at(forge: &dyn Changes, path: Option<&str>, commit: &str) -> Result<Option<Vec<u8>>, Error> {
    match path {
        Some(path) => forge.file(path, commit).await,
        None => Ok(Some(Vec::new())),
    }
}

/// Returns the hunks that git would write: a byte-order mark is content, and only a line feed ends a line.
fn compare(old: &[u8], new: &[u8]) -> String {
    let old = String::from_utf8_lossy(old);
    let new = String::from_utf8_lossy(new);
    let old_lines: Vec<_> = old.split_terminator('\n').collect();
    let new_lines: Vec<_> = new.split_terminator('\n').collect();
    TextDiff::configure().timeout(COMPARISON_TIMEOUT).diff_slices(&old_lines, &new_lines).unified_diff().to_string()
}

impl FilePatch {
    pub(crate) fn is_withheld(&self) -> bool {
        matches!(self.hunks, Hunks::Withheld)
    }

    /// Returns both paths of a renamed file whose hunks are missing, which may be because it has none.
    pub(crate) fn unexplained_rename(&self) -> Option<(&str, &str)> {
        let paths = self.old_path.as_deref().zip(self.new_path.as_deref());
        paths.filter(|(old, new)| old != new && self.is_withheld())
    }

    fn to_git_format(&self) -> String {
        self.git_header() + &self.git_body()
    }

    fn git_header(&self) -> String {
        let old = self.old_path.as_deref();
        let new = self.new_path.as_deref();
        let from = old.or(new).unwrap_or_default();
        let to = new.or(old).unwrap_or_default();
        let mode = self.mode.as_deref().filter(|mode| mode.len() == REGULAR_FILE_MODE.len());
        let mode = mode.unwrap_or(REGULAR_FILE_MODE);
        let change = match (old, new) {
            (None, _) => format!("new file mode {mode}"),
            (_, None) => format!("deleted file mode {mode}"),
            _ if from != to => format!("rename from {}\nrename to {}", quote_path("", from), quote_path("", to)),
            _ => format!("old mode {mode}\nnew mode {mode}"),
        };
        format!("diff --git {} {}\n{change}\n", quote_path("a/", from), quote_path("b/", to))
    }

    fn git_body(&self) -> String {
        let label = |prefix, path: Option<&str>| path.map_or("/dev/null".to_owned(), |path| quote_path(prefix, path));
        let old = label("a/", self.old_path.as_deref());
        let new = label("b/", self.new_path.as_deref());
        match &self.hunks {
            Hunks::Text(hunks) if !hunks.is_empty() => {
                format!("--- {old}\n+++ {new}\n{}\n", hunks.strip_suffix('\n').unwrap_or(hunks))
            }
            Hunks::Binary => format!("Binary files {old} and {new} differ\n"),
            Hunks::Text(_) | Hunks::Withheld => String::new(),
        }
    }
}

/// Quotes a path as git does. A path may hold anything, such as a line feed and the header of another file.
fn quote_path(prefix: &str, path: &str) -> String {
    let mut quoted = format!("\"{prefix}");
    for c in path.chars() {
        if c.is_ascii_control() || c == '"' || c == '\\' {
            quoted += &format!("\\{:03o}", c as u8);
        } else {
            quoted.push(c);
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use precedent_diff::{Change, Content};

    use super::*;

    fn patch(old_path: Option<&str>, new_path: Option<&str>, hunks: Hunks) -> FilePatch {
        FilePatch { old_path: old_path.map(Into::into), new_path: new_path.map(Into::into), mode: None, hunks }
    }

    #[test]
    fn every_kind_of_file_is_read_back_whatever_its_name() {
        let odd_name = "dü r/\"a\\\ndiff --git a/x b/x";
        let patches = [
            patch(Some(odd_name), Some(odd_name), Hunks::Text("@@ -1 +1 @@\n-a\n+b".into())),
            patch(None, Some("new"), Hunks::Binary),
            patch(Some("gone"), None, Hunks::Text("@@ -1 +0,0 @@\n-a\n".into())),
            patch(Some("here"), Some("there"), Hunks::Text(String::new())),
            patch(Some("large"), Some("large"), Hunks::Withheld),
        ];
        let diff = patches.map(|patch| patch.to_git_format()).concat();

        let files = precedent_diff::parse(diff.as_bytes()).unwrap().files;
        let parsed: Vec<_> =
            files.iter().map(|file| (file.path.as_str(), file.change, file.content, file.hunks.len())).collect();
        let expected = [
            (odd_name, Change::Modified, Content::Text, 1),
            ("new", Change::Added, Content::Binary, 0),
            ("gone", Change::Deleted, Content::Text, 1),
            ("there", Change::Renamed, Content::Text, 0),
            ("large", Change::Modified, Content::Text, 0),
        ];
        assert_eq!(parsed, expected);
    }
}
