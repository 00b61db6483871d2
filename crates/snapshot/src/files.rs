//! The raw files behind a snapshot, before the ignore list and redaction.

use std::ops::RangeInclusive;

use async_trait::async_trait;
use futures::stream::BoxStream;
use precedent_domain::Revision;
use precedent_git::{Error, LineCommit, TextFilter};

/// The size of the largest file that is read.
pub(crate) const MAX_FILE_BYTES: usize = 4 << 20;

pub(crate) type Paths<'a> = BoxStream<'a, Result<String, Error>>;

/// What a revision has at a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Node<T = Vec<u8>> {
    File(T),
    /// The names in a folder. That of a folder within it ends in a slash.
    Folder(Vec<String>),
    /// Something is there that cannot be read, for a reason that follows "it is".
    Unreadable(&'static str),
    Missing,
}

/// The files of a repository at two revisions. A path has no empty, `.` or `..` part, and the root's is empty.
#[async_trait]
pub trait Files: Send + Sync {
    async fn node(&self, revision: Revision, path: &str) -> Result<Node, Error>;

    /// Lists the files. With a filter, some or all of those that do not pass it are left out.
    fn paths(&self, revision: Revision, filter: Option<TextFilter<'_>>) -> Result<Paths<'_>, Error>;

    /// Returns the latest `limit` commits that changed some lines, and what keeps that list from being whole, if anything.
    async fn line_history(
        &self,
        revision: Revision,
        path: &str,
        lines: RangeInclusive<u32>,
        limit: usize,
    ) -> Result<(Vec<LineCommit>, Option<&'static str>), Error>;
}

/// Returns the name in `folder` that leads to `path`, with a final slash if that name is a folder's.
pub(crate) fn name_below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = if folder.is_empty() { path } else { path.strip_prefix(folder)?.strip_prefix('/')? };
    rest.split_inclusive('/').next()
}
