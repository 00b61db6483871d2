//! Searching the files' text. Git narrows down the files, and the pattern is then matched on their redacted text.

use std::sync::Arc;

use futures::TryStreamExt;
use globset::{Glob, GlobMatcher};
use precedent_domain::{FilePassage, Revision, SnapshotAnswer, short_code};
use precedent_git::{Error, TextFilter};
use precedent_text::count;

use crate::files::{Node, Paths, name_below};
use crate::pattern::Pattern;
use crate::read::{MAX_ANSWER_BYTES, describe};
use crate::visible::{VisibleFiles, is_plain};

/// The answer to a search that finds nothing. It does not say whether an unread file holds the text, which may be a secret.
pub(crate) const NO_MATCH: &str = "No line matches. Files in UTF-16 or over 4 MiB are not searched.";
pub(crate) const TAKEN_AS_TEXT: &str =
    "The pattern is no regular expression, or is too costly, so it was taken as plain text.";

/// The most lines that a search shows.
const MAX_MATCHES: usize = 60;
/// The most lines of one file that a search of several files shows, so that one file cannot hide the others.
const MAX_MATCHES_PER_FILE: usize = 12;
/// The most text that one search reads.
const MAX_SEARCHED_BYTES: usize = 32 << 20;

pub(crate) async fn search(
    files: &VisibleFiles,
    revision: Revision,
    source: &str,
    path: &str,
) -> Result<SnapshotAnswer, Error> {
    let mut remarks = Vec::new();
    let pattern = Pattern::new(source).or_else(|| {
        remarks.push(TAKEN_AS_TEXT.to_owned());
        Pattern::new(&regex::escape(source))
    });
    let (Some(pattern), false) = (pattern, source.is_empty()) else {
        return Ok(SnapshotAnswer::remark("The pattern is empty, or too long."));
    };
    let (scope, max_per_file) = match Glob::new(path).ok().filter(|_| path.contains(['*', '{'])) {
        Some(glob) => (Scope::Glob(glob.compile_matcher()), MAX_MATCHES_PER_FILE),
        None => match files.node(revision, path).await? {
            Node::File(_) => (Scope::Within(path), MAX_MATCHES),
            Node::Folder(_) => (Scope::Within(path), MAX_MATCHES_PER_FILE),
            other => return describe(files, revision, path, other).await,
        },
    };

    let mut candidates = Candidates::new(files, revision, &pattern.required_texts, scope)?;
    let mut matches = Matches::new(max_per_file);
    while !matches.is_cut
        && let Some((path, text)) = candidates.next().await?
    {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| pattern.regex.is_match(line));
        matches.add_file(&path, lines);
    }
    if matches.passages.is_empty() {
        remarks.push(NO_MATCH.to_owned());
    }
    remarks.extend(matches.remark());
    remarks.extend(candidates.remarks());
    Ok(SnapshotAnswer { remarks, passages: matches.passages })
}

/// The files that a search is limited to.
pub(crate) enum Scope<'a> {
    /// The file or the folder at this path. The root's is empty.
    Within(&'a str),
    Glob(GlobMatcher),
}

/// The files that may hold a match, each with its redacted text.
pub(crate) struct Candidates<'a> {
    files: &'a VisibleFiles,
    revision: Revision,
    scope: Scope<'a>,
    paths: Paths<'a>,
    searched_bytes: usize,
}

impl<'a> Candidates<'a> {
    /// Starts to look for the files in `scope` that hold one of `texts`.
    pub(crate) fn new(
        files: &'a VisibleFiles,
        revision: Revision,
        texts: &[String],
        scope: Scope<'a>,
    ) -> Result<Self, Error> {
        let within = match scope {
            Scope::Within(path) if is_plain(path) => path,
            _ => "",
        };
        let paths = files.paths(revision, Some(TextFilter { texts, within }))?;
        Ok(Self { files, revision, scope, paths, searched_bytes: 0 })
    }

    pub(crate) async fn next(&mut self) -> Result<Option<(String, Arc<str>)>, Error> {
        while self.searched_bytes <= MAX_SEARCHED_BYTES
            && let Some(path) = self.paths.try_next().await?
        {
            let is_in_scope = match &self.scope {
                Scope::Within(within) => path == *within || name_below(within, &path).is_some(),
                Scope::Glob(glob) => glob.is_match(&path),
            };
            if is_in_scope && let Node::File(text) = self.files.node(self.revision, &path).await? {
                self.searched_bytes += text.len();
                return Ok(Some((path, text)));
            }
        }
        Ok(None)
    }

    pub(crate) fn remarks(&self) -> Option<String> {
        let is_cut = self.searched_bytes > MAX_SEARCHED_BYTES;
        is_cut.then(|| "The search was cut before it had read every file. Name a folder, or more text.".to_owned())
    }
}

/// The matching lines that an answer has room for.
pub(crate) struct Matches {
    pub(crate) passages: Vec<FilePassage>,
    /// Whether a line has found no room, so that further files need not be read.
    pub(crate) is_cut: bool,
    max_per_file: usize,
    lines: usize,
    bytes: usize,
}

impl Matches {
    pub(crate) fn new(max_per_file: usize) -> Self {
        Self { passages: Vec::new(), is_cut: false, max_per_file, lines: 0, bytes: 0 }
    }

    /// Adds a file's matching lines, each with its number.
    pub(crate) fn add_file<'a>(&mut self, path: &str, mut lines: impl Iterator<Item = (u32, &'a str)>) {
        for (line, text) in lines.by_ref().take(self.max_per_file) {
            let text = short_code(text.trim());
            self.lines += 1;
            self.bytes += text.len();
            if self.lines > MAX_MATCHES || self.bytes > MAX_ANSWER_BYTES {
                self.is_cut = true;
                return;
            }
            self.passages.push(FilePassage { line, text, ..FilePassage::path_only(path.to_owned()) });
        }
        let more = lines.count();
        if more > 0 {
            let text = format!("The file's list was cut, and lacks {}.", count(more, "more line"));
            self.passages.push(FilePassage { text, ..FilePassage::path_only(path.to_owned()) });
        }
    }

    pub(crate) fn remark(&self) -> Option<String> {
        self.is_cut.then(|| "The list was cut, and more lines match. Search one folder, or for more text.".to_owned())
    }
}
