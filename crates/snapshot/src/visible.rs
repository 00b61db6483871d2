//! The files as a model may see them. No query reaches [`Files`] but through here.

use std::ops::RangeInclusive;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, future};
use hashlink::LruCache;
use parking_lot::Mutex;
use precedent_analysis::{Policy, redact_files};
use precedent_domain::Revision;
use precedent_git::{Error, LineCommit, TextFilter};
use precedent_text::decode_text;

use crate::files::{Files, Node, Paths};

/// The total size of the redacted files that are kept for the next query.
const MAX_CACHED_BYTES: usize = 4 << 20;
const MAX_CACHED_FILES: usize = 256;
/// A file is binary if its first bytes have more NULs than a slip would leave in a text.
const BINARY_PROBE_BYTES: usize = 8000;
const MAX_STRAY_NULS: usize = 2;

/// Some files without the ignored ones, and without their secrets.
pub(crate) struct VisibleFiles {
    files: Box<dyn Files>,
    policy: Arc<Policy>,
    recent: Mutex<LruCache<(Revision, String), Arc<str>>>,
}

impl VisibleFiles {
    pub(crate) fn new(files: Box<dyn Files>, policy: Arc<Policy>) -> Self {
        Self { files, policy, recent: Mutex::new(LruCache::new_unbounded()) }
    }

    /// Returns what is at `path`. A file is decoded and redacted.
    pub(crate) async fn node(&self, revision: Revision, path: &str) -> Result<Node<Arc<str>>, Error> {
        if !is_plain(path) || self.policy.ignores(path) {
            return Ok(Node::Missing);
        }
        let key = (revision, path.to_owned());
        if let Some(text) = self.recent.lock().get(&key) {
            return Ok(Node::File(text.clone()));
        }
        Ok(match self.files.node(revision, path).await? {
            Node::File(bytes) => match self.redact(path, bytes).await {
                Some(text) => Node::File(self.remember(key, text)),
                None => Node::Unreadable("a binary file"),
            },
            Node::Folder(mut names) => {
                names.retain(|name| !self.policy.ignores(&join(path, name)));
                if names.is_empty() { Node::Missing } else { Node::Folder(names) }
            }
            Node::Unreadable(reason) => Node::Unreadable(reason),
            Node::Missing => Node::Missing,
        })
    }

    /// Lists the files that may pass `filter`. That is tried on their raw text, so the list itself must not be shown.
    pub(crate) fn paths(&self, revision: Revision, filter: Option<TextFilter<'_>>) -> Result<Paths<'_>, Error> {
        let paths = self.files.paths(revision, filter)?;
        Ok(paths.try_filter(|path| future::ready(!self.policy.ignores(path))).boxed())
    }

    /// Does as [`Files::line_history`] for a file that is visible, and redacts the messages.
    pub(crate) async fn line_history(
        &self,
        revision: Revision,
        path: &str,
        lines: RangeInclusive<u32>,
        limit: usize,
    ) -> Result<(Vec<LineCommit>, Option<&'static str>), Error> {
        let (mut commits, caveat) = self.files.line_history(revision, path, lines, limit).await?;
        redact_files(Vec::new(), commits.iter_mut().map(|commit| &mut commit.message).collect(), &self.policy);
        Ok((commits, caveat))
    }

    /// Returns `None` for a binary file.
    async fn redact(&self, path: &str, bytes: Vec<u8>) -> Option<Arc<str>> {
        let path = path.to_owned();
        let policy = self.policy.clone();
        let redacting = tokio::task::spawn_blocking(move || {
            let text = decode_text(&bytes).text;
            if text.bytes().take(BINARY_PROBE_BYTES).filter(|&byte| byte == 0).count() > MAX_STRAY_NULS {
                return None;
            }
            let mut text = text.replace('\0', "\u{fffd}");
            redact_files(vec![(&path, &mut text)], Vec::new(), &policy);
            Some(text.into())
        });
        redacting.await.ok().flatten()
    }

    fn remember(&self, key: (Revision, String), text: Arc<str>) -> Arc<str> {
        let mut recent = self.recent.lock();
        recent.insert(key, text.clone());
        let mut bytes: usize = recent.iter().map(|(_, text)| text.len()).sum();
        while (bytes > MAX_CACHED_BYTES || recent.len() > MAX_CACHED_FILES)
            && let Some((_, oldest)) = recent.remove_lru()
        {
            bytes -= oldest.len();
        }
        text
    }
}

/// Returns a path as models write it in the form that git has. One that leaves the repository stays as it is.
pub(crate) fn normalise(path: &str) -> &str {
    let path = path.trim().trim_start_matches("./").trim_end_matches('/');
    if path == "." { "" } else { path }
}

/// Whether a path is the root's, or leads down from the root one name at a time.
pub(crate) fn is_plain(path: &str) -> bool {
    path.is_empty() || (!path.contains('\0') && path.split('/').all(|name| !["", ".", ".."].contains(&name)))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}
