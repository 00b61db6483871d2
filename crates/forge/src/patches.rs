//! One diff from a forge's list of files. Hunks that the list leaves out are worked out from the two versions.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use similar::TextDiff;

use crate::change::AT_ONCE;
use crate::{Changes, Diff, Error};

/// Each costs two requests.
const MAX_REBUILT_FILES: usize = 300;

pub(crate) struct Patch {
    /// None if the file is absent on that side.
    pub(crate) old_path: Option<String>,
    pub(crate) new_path: Option<String>,
    /// That of git, if it is known.
    pub(crate) mode: String,
    pub(crate) hunks: Hunks,
}

pub(crate) enum Hunks {
    /// From the first `@@`. Empty if the content is the same.
    Text(String),
    Binary,
    LeftOut,
}

/// `commits` are the merge base and the head.
pub(crate) async fn join(forge: &dyn Changes, patches: Vec<Patch>, commits: [&str; 2]) -> Result<Diff, Error> {
    let mut rebuilt = 0;
    let patches = stream::iter(patches).map(|mut patch| {
        let is_left_out = matches!(patch.hunks, Hunks::LeftOut);
        rebuilt += usize::from(is_left_out);
        let rebuilds = is_left_out && rebuilt <= MAX_REBUILT_FILES;
        async move {
            if rebuilds {
                patch.hunks = rebuild(forge, &patch, commits).await?;
            }
            Ok(patch)
        }
    });
    let (mut patches, mut diff) = (patches.buffered(AT_ONCE), Diff::default());
    while let Some(patch) = patches.try_next().await? {
        diff.bytes.extend(patch.as_git_writes_it().bytes());
        if diff.bytes.len() > precedent_diff::MAX_BYTES {
            return Err(Error::Usage(precedent_diff::Error::TooLarge.to_string()));
        }
        diff.withheld.extend(patch.new_path.filter(|_| matches!(patch.hunks, Hunks::LeftOut)));
    }
    Ok(diff)
}

async fn rebuild(forge: &dyn Changes, patch: &Patch, commits: [&str; 2]) -> Result<Hunks, Error> {
    let mut versions = [Vec::new(), Vec::new()];
    for ((version, path), commit) in versions.iter_mut().zip([&patch.old_path, &patch.new_path]).zip(commits) {
        let Some(path) = path else { continue };
        let Some(bytes) = forge.file(path, commit).await? else { return Ok(Hunks::LeftOut) };
        *version = bytes;
    }
    if versions.iter().any(|bytes| bytes.contains(&0)) {
        return Ok(Hunks::Binary);
    }
    let comparing = tokio::task::spawn_blocking(move || {
        let [old, new] = versions.each_ref().map(|bytes| String::from_utf8_lossy(bytes));
        // As for git, only a line feed ends a line.
        let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.split_terminator('\n')));
        TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&old, &new).unified_diff().to_string()
    });
    Ok(comparing.await.map_or(Hunks::LeftOut, Hunks::Text))
}

impl Patch {
    fn as_git_writes_it(&self) -> String {
        let (old, new) = (self.old_path.as_deref(), self.new_path.as_deref());
        let [from, to] = [old.or(new), new.or(old)].map(Option::unwrap_or_default);
        let mode = Some(self.mode.as_str()).filter(|it| it.len() == 6).unwrap_or("100644");
        let mut lines = vec![format!("diff --git {} {}", quoted("a/", from), quoted("b/", to))];
        lines.push(match (old, new) {
            (None, _) => format!("new file mode {mode}"),
            (_, None) => format!("deleted file mode {mode}"),
            _ if from != to => format!("rename from {}\nrename to {}", quoted("", from), quoted("", to)),
            _ => format!("old mode {mode}\nnew mode {mode}"),
        });
        let [old, new] =
            [("a/", old), ("b/", new)].map(|(side, it)| it.map_or("/dev/null".into(), |it| quoted(side, it)));
        match &self.hunks {
            Hunks::Text(hunks) if !hunks.is_empty() => {
                lines.push(format!("--- {old}\n+++ {new}\n{}", hunks.strip_suffix('\n').unwrap_or(hunks)));
            }
            Hunks::Binary => lines.push(format!("Binary files {old} and {new} differ")),
            _ => {}
        }
        lines.join("\n") + "\n"
    }
}

/// A path may hold anything, such as a line feed and the header of another file.
fn quoted(side: &str, path: &str) -> String {
    let escape =
        |c: char| if c.is_ascii_control() || "\"\\".contains(c) { format!("\\{:03o}", c as u8) } else { c.into() };
    format!("\"{side}{}\"", String::from_iter(path.chars().map(escape)))
}

#[cfg(test)]
mod tests {
    use precedent_diff::{Change, Content};

    use super::*;

    #[test]
    fn every_kind_of_file_is_read_back_whatever_its_name() {
        let odd = "dü r/\"a\\\ndiff --git a/x b/x";
        let patch = |old: Option<&str>, new: Option<&str>, hunks| Patch {
            old_path: old.map(Into::into),
            new_path: new.map(Into::into),
            mode: String::new(),
            hunks,
        };
        let patches = [
            patch(Some(odd), Some(odd), Hunks::Text("@@ -1 +1 @@\n-a\n+b".into())),
            patch(None, Some("new"), Hunks::Binary),
            patch(Some("gone"), None, Hunks::Text("@@ -1 +0,0 @@\n-a\n".into())),
            patch(Some("here"), Some("there"), Hunks::Text(String::new())),
            patch(Some("large"), Some("large"), Hunks::LeftOut),
        ];
        let files = precedent_diff::parse(patches.map(|it| it.as_git_writes_it()).concat().as_bytes()).unwrap().files;
        let read: Vec<_> = files.iter().map(|it| (it.path.as_str(), it.change, it.content, it.hunks.len())).collect();
        let expected = [
            (odd, Change::Modified, Content::Text, 1),
            ("new", Change::Added, Content::Binary, 0),
            ("gone", Change::Deleted, Content::Text, 1),
            ("there", Change::Renamed, Content::Text, 0),
            ("large", Change::Modified, Content::Text, 0),
        ];
        assert_eq!(read, expected);
    }
}
