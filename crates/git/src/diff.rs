//! Produces unified diffs that are the same whatever the user's git settings.

use std::collections::BTreeSet;

use crate::error::Error;
use crate::repository::Repository;

/// Git's default diff options, spelled out wherever a setting or an attribute could change them.
pub(crate) const DIFF_OPTIONS: [&str; 9] = [
    "--patch",
    "--unified=3",
    "--find-renames",
    "-l1000",
    "--indent-heuristic",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=dirty",
];

/// The paths at which the working tree may differ from a revision. A file that was only touched can be among them.
#[derive(Debug, Default)]
pub struct ChangedPaths {
    pub written: BTreeSet<String>,
    pub removed: BTreeSet<String>,
}

impl Repository {
    /// Returns the unified diff from `base` to `head` or, without a `head`, to the tracked files of the working tree.
    ///
    /// Both ends must be object ids, such as those of a [`ChangeRange`](crate::ChangeRange).
    pub async fn diff(&self, base: &str, head: Option<&str>) -> Result<Vec<u8>, Error> {
        self.diff_with(base, head, &[], &[]).await
    }

    /// Does as [`Self::diff`] for the files and folders `within`, or for all if there are none.
    ///
    /// It gives the lines of the files at `text_paths` even if git takes them for binary. Those files come last. To keep
    /// a rename, give both its paths.
    pub async fn diff_within(
        &self,
        base: &str,
        head: Option<&str>,
        within: &[String],
        text_paths: &[&str],
    ) -> Result<Vec<u8>, Error> {
        let text_pathspecs = |magic: &'static str| text_paths.iter().map(move |path| format!(":({magic}){path}"));
        let included = within.iter().map(|path| format!(":(literal){path}"));
        let pathspecs: Vec<_> = included.chain(text_pathspecs("literal,exclude")).collect();
        let mut diff = self.diff_with(base, head, &[], &pathspecs).await?;
        if !text_paths.is_empty() {
            diff.extend(self.diff_with(base, head, &["--text"], &Vec::from_iter(text_pathspecs("literal"))).await?);
        }
        Ok(diff)
    }

    /// Lists the tracked paths that the working tree has changed since `base`. A rename removes one and writes another.
    pub async fn changed_paths(&self, base: &str) -> Result<ChangedPaths, Error> {
        let args = ["diff-index", "--name-status", "-z", "--no-renames", "--ignore-submodules=dirty", base, "--"];
        let listing = self.git(&args).bytes().await?;
        let listing = String::from_utf8_lossy(&listing);
        let mut fields = listing.split_terminator('\0');
        let mut changed = ChangedPaths::default();
        while let Some((status, path)) = fields.next().zip(fields.next()) {
            let paths = if status == "D" { &mut changed.removed } else { &mut changed.written };
            paths.insert(path.to_owned());
        }
        Ok(changed)
    }

    async fn diff_with(
        &self,
        base: &str,
        head: Option<&str>,
        options: &[&str],
        pathspecs: &[String],
    ) -> Result<Vec<u8>, Error> {
        let mut args = if head.is_some() { vec!["diff-tree", "-r"] } else { vec!["diff-index"] };
        args.extend(DIFF_OPTIONS);
        args.extend(options);
        args.push(base);
        args.extend(head);
        args.push("--");
        args.extend(pathspecs.iter().map(String::as_str));
        self.git(&args).bytes().await
    }
}
