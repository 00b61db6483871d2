//! Reads, copies and patches a repository's files on disk.

use std::path::{Path, PathBuf};
use std::{fs, io};

use precedent_git::{Repository, Tree, is_behind_symlink};
use precedent_proto::v1::SourceFile;
use precedent_repair::{MAX_SOURCE_BYTES, check_path};

use super::sources::SourceSet;
use crate::exit::Failure;
use crate::files;

/// A folder, and the files in it that a repair works on.
pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    /// The files' paths, relative to the root.
    pub(crate) paths: Vec<PathBuf>,
}

impl Workspace {
    /// Takes the files of a checkout's working tree that git does not ignore.
    pub(crate) async fn open(checkout: &Repository) -> Result<Self, Failure> {
        let root = checkout.root().canonicalize().map_err(Failure::usage)?;
        Ok(Self { root, paths: checkout.working_paths().await? })
    }

    /// Reads the text files that are small enough for a repair.
    pub(crate) fn read(&self) -> Result<SourceSet, Failure> {
        Ok(Tree::from_disk(&self.root, &self.paths, MAX_SOURCE_BYTES)?.into())
    }

    /// Checks that a patch may write to `path`. A file that was not read must not exist yet.
    pub(crate) fn check_writable(&self, path: &str, was_read: bool) -> Result<(), String> {
        check_path(path).map_err(|refusal| refusal.to_string())?;
        if is_behind_symlink(&self.root, Path::new(path)) {
            return Err(format!("{path} is behind a symbolic link"));
        }
        if self.folders_above(path).any(|folder| folder.is_file() || folder.join(".git").exists()) {
            return Err(format!("{path} is inside a file or another repository"));
        }
        if !was_read && self.root.join(path).exists() {
            return Err(format!("{path} exists, and was not shown"));
        }
        Ok(())
    }

    /// Copies the files to `scratch`, with the contents of any submodules and without `.git`.
    pub(super) fn copy_to(&self, scratch: &Path) -> io::Result<()> {
        let is_in_linked_folder =
            |path: &Path| path.parent().is_some_and(|folder| is_behind_symlink(&self.root, folder));
        let mut pending: Vec<PathBuf> = self.paths.iter().filter(|path| !is_in_linked_folder(path)).cloned().collect();
        while let Some(path) = pending.pop() {
            let source = self.root.join(&path);
            let destination = scratch.join(&path);
            let Ok(metadata) = source.symlink_metadata() else { continue };
            fs::create_dir_all(destination.parent().unwrap_or(scratch))?;
            if metadata.is_dir() {
                let names = fs::read_dir(source)?.flatten().map(|entry| entry.file_name());
                pending.extend(names.filter(|name| name != ".git").map(|name| path.join(name)));
            } else if metadata.is_symlink() && !destination.is_symlink() {
                let mut target = fs::read_link(source)?;
                // A link that leads back into the working tree would let the test write there.
                if let Ok(inside) = target.strip_prefix(&self.root) {
                    target = scratch.join(inside);
                }
                std::os::unix::fs::symlink(target, destination)?;
            } else if metadata.is_file() {
                fs::copy(source, destination)?;
            }
        }
        Ok(())
    }

    /// Writes every edited file, or none. `originals` has the files as they were when the patch was made.
    pub(crate) fn apply(&self, originals: &SourceSet, edited: &[SourceFile]) -> Result<(), Failure> {
        for SourceFile { path, .. } in edited {
            let original = originals.bytes(path);
            self.check_writable(path, original.is_some()).map_err(Failure::failed)?;
            if fs::read(self.root.join(path)).ok().as_deref() != original {
                let message = format!("nothing was written, because {path} has changed in the meantime");
                return Err(Failure::failed(message));
            }
        }
        let folders = edited.iter().flat_map(|file| self.folders_above(&file.path));
        let new_folders: Vec<PathBuf> = folders.filter(|folder| !folder.exists()).collect();
        for (index, file) in edited.iter().enumerate() {
            if let Err(failure) = files::write(&self.root.join(&file.path), &file.content) {
                self.roll_back(originals, &edited[..index], new_folders)?;
                return Err(Failure::failed(format!("nothing was written: {}", failure.message)));
            }
        }
        Ok(())
    }

    /// Restores or removes the `written` files, and removes the folders that were made for them.
    fn roll_back(
        &self,
        originals: &SourceSet,
        written: &[SourceFile],
        mut new_folders: Vec<PathBuf>,
    ) -> Result<(), Failure> {
        for file in written {
            let path = self.root.join(&file.path);
            match originals.bytes(&file.path) {
                Some(original) => files::write(&path, original)?,
                None => fs::remove_file(path).map_err(Failure::failed)?,
            }
        }
        // In reverse order, each folder comes before the one that contains it.
        new_folders.sort();
        for folder in new_folders.iter().rev() {
            // An error is ignored, because the write may have failed before it made this folder.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Returns the folders between the root and the file at `path`, innermost first.
    fn folders_above(&self, path: &str) -> impl Iterator<Item = PathBuf> {
        let folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        folders.map(|folder| self.root.join(folder))
    }
}
