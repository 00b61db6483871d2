//! Which of a checkout's changes a user has chosen.

use std::path::{Component, Path, PathBuf};

use precedent_diff::ChangeSet;
use precedent_git::{ChangeRange, Repository};
use precedent_text::abbreviate;

use crate::exit::Failure;

/// The most characters that a note spends on a list of paths.
pub(super) const MAX_PATH_LIST_CHARS: usize = 200;

/// By default, this is everything since the default branch, with the uncommitted edits.
#[derive(Default)]
pub(crate) struct Selection<'a> {
    pub(crate) base: Option<&'a str>,
    pub(crate) head: Option<&'a str>,
    /// Whether the change ends in the index. It then starts at `HEAD`, unless there is a `base`.
    pub(crate) is_staged: bool,
    /// The only files and folders that count, from the repository's root. Without any, all do.
    pub(crate) paths: Vec<String>,
}

impl<'a> Selection<'a> {
    pub(crate) fn range(base: Option<&'a str>, head: Option<&'a str>) -> Self {
        Self { base, head, ..Self::default() }
    }

    /// Limits the selection to `paths`, which start at `folder`.
    pub(crate) fn within(self, checkout: &Repository, folder: &Path, paths: &[PathBuf]) -> Result<Self, Failure> {
        let paths: Vec<_> =
            paths.iter().map(|path| path_from_root(checkout, folder, path)).collect::<Result<_, _>>()?;
        let has_root = paths.iter().any(String::is_empty);
        Ok(Self { paths: if has_root { Vec::new() } else { paths }, ..self })
    }

    /// Returns the change's commits, and the commit in which it ends unless it ends in the working tree.
    pub(super) async fn resolve(&self, checkout: &Repository) -> Result<(ChangeRange, Option<String>), Failure> {
        if self.is_staged {
            let base = self.base.or(checkout.has_head().await.then_some("HEAD"));
            let range = checkout.change_range(base, None).await?;
            let staged = checkout.commit_index(range.head.as_deref()).await?;
            return Ok((range, Some(staged)));
        }
        let range = checkout.change_range(self.base, self.head).await?;
        let ends_in_working_tree = self.head.is_none() && checkout.has_working_tree();
        let end = range.head.clone().filter(|_| !ends_in_working_tree);
        Ok((range, end))
    }

    /// Whether `path` is one of the chosen paths, lies below one, or is a folder that holds one.
    pub(super) fn touches(&self, path: &str) -> bool {
        let is_related = |chosen: &String| Path::new(path).starts_with(chosen) || Path::new(chosen).starts_with(path);
        self.paths.is_empty() || self.paths.iter().any(is_related)
    }

    /// Returns the notes on the chosen paths. One that neither exists nor has changed is refused, since it may be mistyped.
    pub(super) fn notes_on_paths(&self, checkout: &Repository, change: &ChangeSet) -> Result<Vec<String>, Failure> {
        let has_change = |chosen: &&str| {
            let mut changed = change.files.iter().flat_map(|file| file.old_path.iter().chain([&file.path]));
            changed.any(|path| Path::new(path).starts_with(chosen))
        };
        let (changed, unchanged): (Vec<_>, Vec<_>) = self.paths.iter().map(String::as_str).partition(has_change);
        if let Some(missing) = unchanged.iter().find(|path| checkout.root().join(path).symlink_metadata().is_err()) {
            return Err(Failure::usage(format!(
                "{missing} is neither in the change nor in the checkout; give a file or folder, or a revision as the base"
            )));
        }
        let note = |start: &str, paths: Vec<&str>| {
            (!paths.is_empty()).then(|| format!("{start} {}.", abbreviate(&paths.join(", "), MAX_PATH_LIST_CHARS)))
        };
        Ok(note("The review is limited to", changed)
            .into_iter()
            .chain(note("Nothing has changed in", unchanged))
            .collect())
    }
}

/// Returns `path`, which starts at `folder`, from the checkout's root. It need not exist, and no link in it is followed.
pub(crate) fn path_from_root(checkout: &Repository, folder: &Path, path: &Path) -> Result<String, Failure> {
    let mut absolute = folder.canonicalize().map_err(Failure::usage)?;
    for component in path.components() {
        match component {
            Component::ParentDir => drop(absolute.pop()),
            Component::CurDir => {}
            _ => absolute.push(component),
        }
    }
    match absolute.strip_prefix(checkout.root().canonicalize().map_err(Failure::usage)?) {
        Ok(relative) => Ok(relative.to_string_lossy().into_owned()),
        Err(_) => Err(Failure::usage(format!("{} is outside the repository", path.display()))),
    }
}
