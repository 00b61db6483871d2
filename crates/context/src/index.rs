//! Gathering every kind of context for an excerpt.

use std::collections::HashMap;

use precedent_analysis::SourceFile;
use precedent_diff::Hunk;
use precedent_domain::{Excerpt, Snippet, SnippetKind};
use precedent_syntax::MAX_TOTAL_PARSED_BYTES;
use rayon::prelude::*;

use crate::file::ChangedFile;
use crate::semantic::LspResults;
use crate::shown::ShownLines;
use crate::similar::SimilarityIndex;
use crate::{neighbouring, random};

/// The most lines of changed files that context is drawn from. Files are admitted in the order of their priority.
pub const MAX_CONTEXT_LINES: usize = 250_000;
/// A line counts towards that limit once for each of this many bytes, so that long lines cannot escape it.
const BYTES_PER_LINE: usize = 64;

/// The kinds of context to gather from the changed files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ContextKinds {
    /// Whether to show the functions that a hunk changes.
    pub neighbouring: bool,
    /// Whether to show the blocks that are most like a hunk.
    pub similar: bool,
    /// Whether to show blocks chosen at random, which is the baseline for evaluating the other kinds.
    pub random: bool,
}

impl ContextKinds {
    /// Whether no kind is wanted.
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

/// A change's files and language-server results, prepared for gathering the context of any of its excerpts.
pub struct ContextIndex {
    kinds: ContextKinds,
    files: Vec<ChangedFile>,
    file_by_path: HashMap<String, usize>,
    similarity: Option<SimilarityIndex>,
    semantic: LspResults,
    /// The number of files that give no context, because they did not fit within [`MAX_CONTEXT_LINES`].
    pub left_out: usize,
}

impl ContextIndex {
    /// Builds the index. This parses the files and counts their terms, so do not call it on an async thread.
    pub fn new(sources: &[SourceFile], semantic: LspResults, kinds: ContextKinds) -> Self {
        let needs_functions = kinds.neighbouring || kinds.similar;
        let mut bytes_so_far = 0;
        let mut admitted = Vec::new();
        for source in within_line_limit(sources) {
            admitted.push((source, needs_functions && bytes_so_far < MAX_TOTAL_PARSED_BYTES));
            bytes_so_far += source.text.as_ref().map_or(0, String::len);
        }
        let files: Vec<_> =
            admitted.par_iter().map(|&(source, is_parsed)| ChangedFile::new(source, is_parsed)).collect();
        Self {
            kinds,
            file_by_path: files.iter().enumerate().map(|(index, file)| (file.path.clone(), index)).collect(),
            similarity: kinds.similar.then(|| SimilarityIndex::new(&files)),
            left_out: sources.len() - files.len(),
            files,
            semantic,
        }
    }

    /// Returns the context for `excerpt`, most useful first: neighbouring, semantic, similar, and then random.
    ///
    /// A neighbouring snippet contains the excerpt. No other snippet repeats the excerpt or a more useful kind.
    pub fn gather(&self, excerpt: &Excerpt) -> Vec<Snippet> {
        let mut snippets = Vec::new();
        let mut shown = ShownLines::default();
        shown.add(&excerpt.path, excerpt.span());

        if self.kinds.neighbouring
            && let Some(file) = self.file(&excerpt.path)
        {
            for lines in neighbouring::blocks(file, excerpt) {
                snippets.push(file.snippet(SnippetKind::Neighbouring, String::new(), lines.clone()));
                shown.add(&file.path, lines);
            }
        }
        snippets.extend(self.semantic.select(excerpt, &mut shown, |path| self.file(path)));
        if let Some(similarity) = &self.similarity {
            let own_file = self.file_by_path.get(&excerpt.path).copied().unwrap_or(0);
            for (file, lines) in similarity.best_blocks(&self.files, own_file, excerpt, &shown) {
                snippets.push(file.snippet(SnippetKind::Similar, String::new(), lines));
            }
        }
        if self.kinds.random {
            for (file, lines) in random::blocks(&self.files, excerpt, &shown) {
                snippets.push(file.snippet(SnippetKind::Random, String::new(), lines));
            }
        }
        snippets
    }

    fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.file_by_path.get(path).map(|&index| &self.files[index])
    }
}

/// Returns the sources that fit within [`MAX_CONTEXT_LINES`]. A small file may still fit after a large one did not.
fn within_line_limit(sources: &[SourceFile]) -> Vec<&SourceFile> {
    let mut lines_left = MAX_CONTEXT_LINES;
    let mut admitted = Vec::new();
    for source in sources {
        let bytes =
            source.hunks.iter().map(Hunk::byte_len).sum::<usize>().max(source.text.as_ref().map_or(0, String::len));
        let lines = ChangedFile::estimate_rows(source).max(bytes / BYTES_PER_LINE);
        if lines <= lines_left {
            lines_left -= lines;
            admitted.push(source);
        }
    }
    admitted
}
