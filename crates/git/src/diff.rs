//! Produces unified diffs that are the same whatever the user's git settings.

use crate::error::Error;
use crate::repository::Repository;

/// Git's default diff options, spelled out wherever a setting or an attribute could change them.
const DIFF_OPTIONS: [&str; 9] = [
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
        let args = match head {
            Some(head) => [&["diff-tree", "-r"], &DIFF_OPTIONS[..], &[base, head, "--"]].concat(),
            None => [&["diff-index"], &DIFF_OPTIONS[..], &[base, "--"]].concat(),
        };
        self.git(&args).bytes().await
    }
}
