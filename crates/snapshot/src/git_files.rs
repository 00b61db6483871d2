//! The files that git tracks at the two ends of a change.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, future, stream};
use precedent_domain::Revision;
use precedent_git::{
    ByteBudget, EntryKind, Error, LineCommit, ObjectReader, PathStream, Repository, TextFilter, is_behind_symlink,
};

use crate::files::{Files, MAX_FILE_BYTES, Node, Paths, name_below};

const LINK: &str = "a symbolic link, which is not followed";
const SUBMODULE: &str = "a submodule, whose files are not part of this repository";
const TOO_LARGE: &str = "too large to read";

/// Where a change ends.
#[derive(Debug, Clone)]
pub enum Head {
    /// The change ends in the commit with this id.
    Commit(String),
    /// The change ends in the working tree. Only the paths that it changes are read from disk, so no untracked file is.
    WorkingTree {
        /// The paths that the change adds or edits.
        written: BTreeSet<String>,
        /// The paths that the change deletes, or moves away.
        removed: BTreeSet<String>,
    },
}

/// A repository's files at a change's base and head. No link is followed, and no hook or filter is run.
pub struct GitFiles {
    repository: Repository,
    objects: ObjectReader,
    /// The id of the commit or the tree at which the change starts.
    base: String,
    head: Head,
    /// Whether the disk has all the files of the head. They are searched faster there than in git's objects.
    is_head_on_disk: bool,
}

impl GitFiles {
    pub async fn new(repository: Repository, base: String, head: Head) -> Self {
        let is_head_on_disk = matches!(head, Head::WorkingTree { .. }) && !repository.is_sparse().await;
        Self { objects: ObjectReader::new(repository.clone()), repository, base, head, is_head_on_disk }
    }

    /// Returns the id of what holds the files of `revision`, apart from the working tree's edits.
    fn object_id(&self, revision: Revision) -> &str {
        match (revision, &self.head) {
            (Revision::Head, Head::Commit(id)) => id,
            _ => &self.base,
        }
    }

    /// Returns the paths that the working tree has written and removed, if that is what `revision` means.
    fn edits(&self, revision: Revision) -> Option<(&BTreeSet<String>, &BTreeSet<String>)> {
        match (revision, &self.head) {
            (Revision::Head, Head::WorkingTree { written, removed }) => Some((written, removed)),
            _ => None,
        }
    }

    /// Returns what a commit or a tree has at `path`.
    async fn node_in(&self, object: &str, path: &str) -> Result<Node, Error> {
        let Some(entry) = self.objects.entry(object, path).await? else { return Ok(Node::Missing) };
        Ok(match entry.kind {
            EntryKind::File => {
                let content = self.objects.content(&entry, MAX_FILE_BYTES).await?;
                content.map_or(Node::Unreadable(TOO_LARGE), Node::File)
            }
            EntryKind::Folder => {
                let entries = self.objects.list(&entry).await?.into_iter();
                let names = entries.map(|entry| entry.name + if entry.kind == EntryKind::Folder { "/" } else { "" });
                Node::Folder(names.collect())
            }
            EntryKind::Link => Node::Unreadable(LINK),
            EntryKind::Submodule => Node::Unreadable(SUBMODULE),
        })
    }

    fn node_on_disk(&self, path: &str) -> Node {
        let root = self.repository.root();
        match self.repository.read_working_file(path, &mut ByteBudget::new(MAX_FILE_BYTES, MAX_FILE_BYTES)) {
            Some(content) => Node::File(content),
            None if is_behind_symlink(root, path.as_ref()) => Node::Unreadable(LINK),
            None if root.join(path).is_dir() => Node::Unreadable(SUBMODULE),
            None if root.join(path).exists() => Node::Unreadable(TOO_LARGE),
            None => Node::Missing,
        }
    }
}

#[async_trait]
impl Files for GitFiles {
    async fn node(&self, revision: Revision, path: &str) -> Result<Node, Error> {
        let id = self.object_id(revision);
        let Some((written, removed)) = self.edits(revision) else { return self.node_in(id, path).await };
        if written.contains(path) {
            return Ok(self.node_on_disk(path));
        }
        let mut names: BTreeSet<String> = match self.node_in(id, path).await? {
            Node::Folder(names) => names.into_iter().collect(),
            Node::Missing => BTreeSet::new(),
            _ if removed.contains(path) => BTreeSet::new(),
            untouched => return Ok(untouched),
        };
        for name in removed.iter().filter_map(|file| name_below(path, file)).filter(|name| !name.ends_with('/')) {
            names.remove(name);
        }
        names.extend(written.iter().filter_map(|file| name_below(path, file)).map(str::to_owned));
        Ok(if names.is_empty() { Node::Missing } else { Node::Folder(names.into_iter().collect()) })
    }

    fn paths(&self, revision: Revision, filter: Option<TextFilter<'_>>) -> Result<Paths<'_>, Error> {
        let id = self.object_id(revision);
        let committed = match filter {
            Some(filter) if revision == Revision::Head && self.is_head_on_disk => {
                return Ok(into_stream(self.repository.paths_holding(None, filter)?));
            }
            Some(filter) => into_stream(self.repository.paths_holding(Some(id), filter)?),
            None => into_stream(self.repository.all_paths(id)?),
        };
        let Some((written, removed)) = self.edits(revision) else { return Ok(committed) };
        let untouched = committed.try_filter(|path| future::ready(!written.contains(path) && !removed.contains(path)));
        Ok(stream::iter(written.iter().cloned().map(Ok)).chain(untouched).boxed())
    }

    async fn line_history(
        &self,
        revision: Revision,
        path: &str,
        lines: RangeInclusive<u32>,
        limit: usize,
    ) -> Result<(Vec<LineCommit>, Option<&'static str>), Error> {
        let is_written = self.edits(revision).is_some_and(|(written, _)| written.contains(path));
        if is_written && self.node_in("HEAD", path).await? != self.node_on_disk(path) {
            return Ok((Vec::new(), Some("This file's edits have no history yet. Ask about its lines at the base.")));
        }
        let start = if is_written { "HEAD" } else { self.object_id(revision) };
        let commits = self.repository.line_history(start, path, lines, limit).await?;
        let may_be_cut = commits.len() < limit && self.repository.is_shallow().await;
        let caveat = "The clone is shallow, so its oldest commit seems to have written all older lines.";
        Ok((commits, may_be_cut.then_some(caveat)))
    }
}

fn into_stream(paths: PathStream) -> Paths<'static> {
    stream::try_unfold(paths, |mut paths| async { Ok(paths.next().await?.map(|path| (path, paths))) }).boxed()
}
