//! The folders that hold a user's settings, data and cached models.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use directories::ProjectDirs;

use crate::error::Error;

/// Returns the platform's usual folders for this program, or `None` if the user has no home folder.
pub(crate) fn user_folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "precedent")
}

/// Returns the folder that the setting `key` names, with a leading `~` expanded, or else its `default`.
pub(crate) fn resolve_folder(
    configured: Option<&Path>,
    key: &'static str,
    default: fn(ProjectDirs) -> PathBuf,
) -> Result<PathBuf, Error> {
    let folder = match configured {
        Some(path) => expand_home(path),
        None => user_folders().map(default),
    };
    folder.ok_or(Error::NoHome(key))
}

fn expand_home(path: &Path) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(below_home) => Some(std::env::home_dir()?.join(below_home)),
        Err(_) => Some(path.to_owned()),
    }
}

/// Creates a lock file, not yet locked, in the data folder or below it.
///
/// Whichever role comes first makes the folders. Only their owner may enter them, because the store holds source code.
pub fn data_lock_file(folder: &Path, name: &str) -> io::Result<File> {
    DirBuilder::new().mode(0o700).recursive(true).create(folder)?;
    File::create(folder.join(name))
}
