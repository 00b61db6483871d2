//! Produces unified diffs that are the same whatever the user's git settings.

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

impl Repository {
    /// Returns the unified diff from `base` to `head` or, without a `head`, to the tracked files of the working tree.
    ///
    /// Both ends must be object ids, such as those of a [`ChangeRange`](crate::ChangeRange).
    pub async fn diff(&self, base: &str, head: Option<&str>) -> Result<Vec<u8>, Error> {
        self.diff_with(base, head, &[], &[]).await
    }

    /// Does as [`Self::diff`], but gives the lines of the files at `text_paths` even if git takes them for binary.
    ///
    /// Those files come last. To keep a rename, give both its paths.
    pub async fn diff_forcing_text(
        &self,
        base: &str,
        head: Option<&str>,
        text_paths: &[&str],
    ) -> Result<Vec<u8>, Error> {
        if text_paths.is_empty() {
            return self.diff(base, head).await;
        }
        let pathspecs = |magic: &str| text_paths.iter().map(|path| format!(":({magic}){path}")).collect::<Vec<_>>();
        let mut diff = self.diff_with(base, head, &[], &pathspecs("literal,exclude")).await?;
        diff.extend(self.diff_with(base, head, &["--text"], &pathspecs("literal")).await?);
        Ok(diff)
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
