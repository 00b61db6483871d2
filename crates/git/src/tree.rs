//! Loads all the text files of a commit, or of a working tree, into memory.

use std::path::{Path, PathBuf};

use crate::blobs::Blob;
use crate::error::{Error, MAX_TREE_BYTES};
use crate::repository::Repository;
use crate::working_tree::regular_file_size;

/// The size at which a batch of blobs is full. Git's output is read whole, so it must stay below the limit on output.
const BATCH_BYTES: usize = 32 << 20;

/// The bytes that `cat-file` writes around each blob's content.
const BLOB_FRAMING_BYTES: usize = 3;

/// The text files of a commit or a working tree, in memory. They may add up to 512 MiB.
///
/// A file is text if it has no NUL byte. Symbolic links, submodules and paths that are not UTF-8 are left out.
#[derive(Debug, Default)]
pub struct Tree {
    files: Vec<TreeFile>,
    total_bytes: usize,
}

/// One file of a [`Tree`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeFile {
    /// The path from the repository's root.
    pub path: String,
    pub content: Vec<u8>,
}

impl Tree {
    /// Reads the files of `commit` that have at most `max_file_bytes`.
    pub async fn from_commit(repository: &Repository, commit: &str, max_file_bytes: usize) -> Result<Self, Error> {
        let args = ["ls-tree", "-r", "-z", "--long", "--full-tree", "--end-of-options", commit];
        let listing = repository.git(&args).bytes().await?;
        let entries: Vec<Entry> = listing
            .split(|&byte| byte == 0)
            .filter_map(Entry::parse)
            .filter(|entry| entry.blob.size <= max_file_bytes)
            .collect();

        let mut tree = Self::default();
        let mut unread = entries.as_slice();
        while !unread.is_empty() {
            let (batch, rest) = split_batch(unread);
            let blobs: Vec<Blob> = batch.iter().map(|entry| entry.blob).collect();
            for (Entry { path, .. }, content) in batch.iter().zip(repository.read_blobs(&blobs).await?) {
                let content = content.ok_or_else(|| Error::MissingBlob { path: path.to_string() })?;
                tree.add_if_text(path, content)?;
            }
            unread = rest;
        }
        Ok(tree)
    }

    /// Reads the files at `paths` below `root` that have at most `max_file_bytes`. This blocks on the disk.
    ///
    /// The paths usually come from [`Repository::working_paths`].
    pub fn from_disk(root: &Path, paths: &[PathBuf], max_file_bytes: usize) -> Result<Self, Error> {
        let mut tree = Self::default();
        for path in paths.iter().filter_map(|path| path.to_str()) {
            if regular_file_size(root, path.as_ref()).is_none_or(|size| size > max_file_bytes) {
                continue;
            }
            let content = std::fs::read(root.join(path))
                .map_err(|source| Error::UnreadableFile { path: path.to_owned(), source })?;
            tree.add_if_text(path, content)?;
        }
        Ok(tree)
    }

    /// Returns the files, in the order in which they were listed.
    pub fn into_files(self) -> Vec<TreeFile> {
        self.files
    }

    fn add_if_text(&mut self, path: &str, content: Vec<u8>) -> Result<(), Error> {
        if content.contains(&0) {
            return Ok(());
        }
        self.total_bytes += content.len();
        if self.total_bytes > MAX_TREE_BYTES {
            return Err(Error::TreeTooLarge);
        }
        self.files.push(TreeFile { path: path.to_owned(), content });
        Ok(())
    }
}

/// A regular file in the output of `ls-tree --long`.
struct Entry<'a> {
    path: &'a str,
    blob: Blob<'a>,
}

impl<'a> Entry<'a> {
    /// Parses `MODE TYPE ID SIZE`, a tab and a path. Returns `None` for anything but a regular file.
    fn parse(record: &'a [u8]) -> Option<Self> {
        let (fields, path) = str::from_utf8(record).ok()?.split_once('\t')?;
        let fields: Vec<&str> = fields.split_whitespace().collect();
        let [mode, _type, id, size] = fields[..] else { return None };
        if !mode.starts_with("100") {
            return None;
        }
        Some(Self { path, blob: Blob { id, size: size.parse().ok()? } })
    }
}

/// Splits `entries` into the next batch, which is not empty, and the rest.
fn split_batch<'a, 'b>(entries: &'a [Entry<'b>]) -> (&'a [Entry<'b>], &'a [Entry<'b>]) {
    let mut batch_bytes = 0;
    let mut count = 0;
    while count < entries.len() && batch_bytes < BATCH_BYTES {
        batch_bytes += entries[count].blob.size + BLOB_FRAMING_BYTES;
        count += 1;
    }
    entries.split_at(count)
}
