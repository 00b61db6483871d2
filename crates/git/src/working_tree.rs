//! Lists and reads the files of the working tree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::blobs::ByteBudget;
use crate::error::Error;
use crate::repository::Repository;

/// The ways in which the working tree differs from `HEAD`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Status {
    /// Whether any tracked file differs from `HEAD`, in the index or on disk.
    pub has_uncommitted_edits: bool,
    /// The paths that are neither tracked nor ignored. A wholly untracked folder is listed once, with a final slash.
    pub untracked: Vec<String>,
    /// The submodules whose tracked files have uncommitted edits. No diff of this repository shows those.
    pub edited_submodules: Vec<String>,
}

impl Status {
    /// Takes in one entry of `git status --porcelain=v2`.
    fn add_entry(&mut self, entry: &str) {
        if let Some(path) = entry.strip_prefix("? ") {
            self.untracked.push(path.to_owned());
            return;
        }
        // An ordinary entry has its kind, two letters of state, the state of a submodule, five more fields and a path.
        let fields: Vec<&str> = entry.splitn(9, ' ').collect();
        match fields[..] {
            ["#", ..] => {}
            ["1", state, submodule_state @ ("S.M." | "SCM."), .., path] => {
                self.edited_submodules.push(path.to_owned());
                let has_other_commit = state != ".M" || submodule_state == "SCM.";
                self.has_uncommitted_edits |= has_other_commit;
            }
            _ => self.has_uncommitted_edits = true,
        }
    }
}

impl Repository {
    pub async fn status(&self) -> Result<Status, Error> {
        let args = [
            "status",
            "--porcelain=v2",
            "-z",
            "--no-renames",
            "--untracked-files=normal",
            "--ignore-submodules=untracked",
        ];
        let listing = self.git(&args).text().await?;
        let mut status = Status::default();
        for entry in listing.split_terminator('\0') {
            status.add_entry(entry);
        }
        Ok(status)
    }

    /// Returns the paths that git tracks, relative to the root. Bytes that are not UTF-8 become U+FFFD.
    pub async fn tracked_paths(&self) -> Result<Vec<String>, Error> {
        let listing = self.git(&["ls-files", "-z"]).bytes().await?;
        Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(str::to_owned).collect())
    }

    /// Returns the tracked paths and the untracked ones that git does not ignore, sorted and relative to the root.
    ///
    /// A path need not lead to a file: the file may have been deleted, and a submodule is listed as its folder.
    pub async fn working_paths(&self) -> Result<Vec<PathBuf>, Error> {
        if !self.has_working_tree() {
            return Err(Error::NoWorkingTree);
        }
        let listing = self.git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).bytes().await?;
        let names = listing.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        let mut paths: Vec<PathBuf> = names.map(|name| OsStr::from_bytes(name).into()).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Reads the working tree's file at `path`, which must be a path that git has listed.
    ///
    /// Returns `None` if that is not a readable regular file, if it is behind a symbolic link, or if it does not fit
    /// what is left of `budget`.
    pub fn read_working_file(&self, path: &str, budget: &mut ByteBudget) -> Option<Vec<u8>> {
        let size = regular_file_size(self.root(), path.as_ref())?;
        if !budget.try_spend(size) {
            return None;
        }
        std::fs::read(self.root().join(path)).ok()
    }
}

/// Returns whether `path`, or any folder between it and `root`, is a symbolic link, which could lead out of `root`.
pub fn is_behind_symlink(root: &Path, path: &Path) -> bool {
    path.ancestors().any(|ancestor| !ancestor.as_os_str().is_empty() && root.join(ancestor).is_symlink())
}

/// Returns the size of the file at `path` below `root`, if it is a regular file and no symbolic link leads to it.
pub(crate) fn regular_file_size(root: &Path, path: &Path) -> Option<usize> {
    let metadata = root.join(path).metadata().ok()?;
    if !metadata.is_file() || is_behind_symlink(root, path) {
        return None;
    }
    metadata.len().try_into().ok()
}
