//! A repository's files on disk: reading them, copying them, and writing a patch.

use std::path::{Path, PathBuf};
use std::{fs, io};

use precedent_proto::v1::SourceFile;
use precedent_repair::{MAX_FILE_BYTES, check_path};

use super::Tree;
use crate::exit::Failure;
use crate::files;

#[derive(Clone)]
pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    /// Below the root.
    pub(crate) paths: Vec<PathBuf>,
}

impl Workspace {
    fn is_behind_link(&self, path: &Path) -> bool {
        path.ancestors().any(|it| !it.as_os_str().is_empty() && self.root.join(it).is_symlink())
    }

    pub(crate) fn read(&self) -> Result<Tree, Failure> {
        let mut tree = Tree::default();
        for (path, name) in self.paths.iter().filter_map(|path| Some((path, path.to_str()?))) {
            let is_small_file =
                self.root.join(path).metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES as u64);
            if is_small_file && !self.is_behind_link(path) {
                tree.add(
                    name,
                    fs::read(self.root.join(path))
                        .map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?,
                )?;
            }
        }
        Ok(tree)
    }

    /// Whether a patch may write there. A file that was not read must be new.
    pub(super) fn check(&self, path: &str, was_read: bool) -> Result<(), String> {
        check_path(path).map_err(|refusal| refusal.to_string())?;
        let mut folders =
            Path::new(path).ancestors().skip(1).filter(|it| !it.as_os_str().is_empty()).map(|it| self.root.join(it));
        match () {
            () if self.is_behind_link(Path::new(path)) => Err(format!("{path} is behind a symbolic link")),
            () if folders.any(|it| it.is_file() || it.join(".git").exists()) => {
                Err(format!("{path} is inside a file or another repository"))
            }
            () if !was_read && self.root.join(path).exists() => Err(format!("{path} exists, and was not shown")),
            () => Ok(()),
        }
    }

    /// With any submodules, and without `.git`.
    pub(super) fn copy_to(&self, scratch: &Path) -> io::Result<()> {
        let mut open = Vec::from_iter(
            self.paths.iter().filter(|it| !it.parent().is_some_and(|it| self.is_behind_link(it))).cloned(),
        );
        while let Some(path) = open.pop() {
            let (from, to) = (self.root.join(&path), scratch.join(&path));
            let Ok(kind) = from.symlink_metadata().map(|it| it.file_type()) else { continue };
            fs::create_dir_all(to.parent().unwrap_or(scratch))?;
            if kind.is_dir() {
                open.extend(
                    fs::read_dir(from)?
                        .flatten()
                        .map(|it| it.file_name())
                        .filter(|it| it != ".git")
                        .map(|it| path.join(it)),
                );
            } else if kind.is_symlink() && !to.is_symlink() {
                // One that leads back into the working tree would let the test write there.
                let target = fs::read_link(from)?;
                std::os::unix::fs::symlink(
                    target.strip_prefix(&self.root).map_or(target.clone(), |inside| scratch.join(inside)),
                    to,
                )?;
            } else if kind.is_file() {
                fs::copy(from, to)?;
            }
        }
        Ok(())
    }

    /// Writes every file or none. `tree` has them as the patch found them.
    pub(crate) fn apply(&self, tree: &Tree, edited: &[SourceFile]) -> Result<(), Failure> {
        for SourceFile { path, .. } in edited {
            self.check(path, tree.bytes(path).is_some()).map_err(Failure::failed)?;
            if fs::read(self.root.join(path)).ok().as_deref() != tree.bytes(path) {
                return Err(Failure::failed(format!(
                    "nothing was written, because {path} has changed in the meantime"
                )));
            }
        }
        let folders = edited.iter().flat_map(|it| Path::new(&it.path).ancestors().skip(1)).map(|it| self.root.join(it));
        let mut new_folders = Vec::from_iter(folders.filter(|it| !it.exists()));
        new_folders.sort();
        for (index, SourceFile { path, content }) in edited.iter().enumerate() {
            if let Err(failure) = files::write(&self.root.join(path), content) {
                for SourceFile { path, .. } in &edited[..index] {
                    match tree.bytes(path) {
                        Some(original) => files::write(&self.root.join(path), original)?,
                        None => fs::remove_file(self.root.join(path)).map_err(Failure::failed)?,
                    }
                }
                new_folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
                return Err(Failure::failed(format!("nothing was written: {}", failure.message)));
            }
        }
        Ok(())
    }
}
