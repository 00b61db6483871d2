//! All the files of the working tree, or of a commit.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use precedent_repair::MAX_FILE_BYTES;

use super::Checkout;
use crate::exit::Failure;
use crate::repair::Tree;

/// Git's answers are read whole.
const BYTES_AT_ONCE: usize = 32 << 20;

impl Checkout {
    /// Tracked or not, but not ignored. One may have been deleted, or be a submodule's folder.
    pub(crate) async fn working_paths(&self) -> Result<Vec<PathBuf>, Failure> {
        if !self.has_working_tree {
            return Err(Failure::usage("this repository has no working tree"));
        }
        let listing =
            self.output(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"], Vec::new()).await?;
        let mut paths = Vec::from_iter(
            listing.split(|&byte| byte == 0).filter(|it| !it.is_empty()).map(|it| PathBuf::from(OsStr::from_bytes(it))),
        );
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    pub(crate) async fn tree_at(&self, commit: &str) -> Result<Tree, Failure> {
        let listing = self
            .output(&["ls-tree", "-r", "-z", "--long", "--full-tree", "--end-of-options", commit], Vec::new())
            .await?;
        let files = listing.split(|&byte| byte == 0).filter_map(|entry| {
            let (about, path) = str::from_utf8(entry).ok()?.split_once('\t')?;
            let [mode, _, id, size] = Vec::from_iter(about.split_whitespace())[..] else { return None };
            Some((
                path,
                id,
                size.parse::<usize>().ok().filter(|&size| mode.starts_with("100") && size <= MAX_FILE_BYTES)?,
            ))
        });
        let (mut files, mut tree) = (files.peekable(), Tree::default());
        while files.peek().is_some() {
            let mut total = 0;
            let batch = Vec::from_iter(std::iter::from_fn(|| {
                files.next_if(|_| total < BYTES_AT_ONCE).inspect(|it| total += it.2 + 1)
            }));
            let ids: String = batch.iter().map(|(_, id, _)| format!("{id}\n")).collect();
            let contents = self.output(&["cat-file", "--batch="], ids.into_bytes()).await?;
            // Each has a line feed before it and after it.
            let mut rest = contents.as_slice();
            for (path, _, size) in batch {
                let (own, others) =
                    rest.split_at_checked(size + 2).ok_or_else(|| Failure::usage(format!("the clone lacks {path}")))?;
                tree.add(path, own[1..=size].to_vec())?;
                rest = others;
            }
        }
        Ok(tree)
    }
}
