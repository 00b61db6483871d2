//! What a model is shown besides a hunk.
//!
//! A [`ContextIndex`] is made once for a change, and gives each excerpt its [`Snippet`]s. It does no I/O. What only a
//! checkout can tell is found by [`semantic::resolve`] in the client, and travels with the request.

mod compat;
mod file;
mod neighbouring;
mod random;
pub mod semantic;
mod similar;

use std::collections::HashMap;
use std::ops::Range;

pub use compat::*;
use file::File;
use precedent_analysis::Source;
use precedent_review::{Excerpt, Snippet, SnippetKind};
use rayon::prelude::*;

/// Files past this many lines, in the order of their priority, give no context.
pub const MAX_CONTEXT_LINES: usize = 250_000;

/// Which kinds of context are wanted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ContextKinds {
    pub neighbouring: bool,
    pub similar: bool,
    /// Blocks that are chosen blindly, to measure the others against.
    pub random: bool,
}

pub struct ContextIndex {
    kinds: ContextKinds,
    files: Vec<File>,
    by_path: HashMap<String, usize>,
    index: Option<similar::Index>,
    semantic: semantic::LspResults,
    /// How many files are past [`MAX_CONTEXT_LINES`].
    pub left_out: usize,
}

/// The lines that a prompt shows already.
struct Shown<'a>(Vec<(&'a str, Range<u32>)>);

impl ContextIndex {
    /// Parses and counts the terms of every file, so it does not belong on an async thread.
    pub fn new(sources: &[Source], semantic: semantic::LspResults, kinds: ContextKinds) -> Self {
        let mut room = MAX_CONTEXT_LINES;
        let fits = |source: &&Source| room.checked_sub(File::size(source)).map(|left| room = left).is_some();
        let taken: Vec<_> = sources.iter().filter(fits).collect();
        let files: Vec<_> =
            taken.par_iter().map(|source| File::new(source, kinds.neighbouring || kinds.similar)).collect();
        Self {
            kinds,
            by_path: files.iter().enumerate().map(|(index, file)| (file.path.clone(), index)).collect(),
            index: kinds.similar.then(|| similar::Index::new(&files)),
            left_out: sources.len() - files.len(),
            files,
            semantic,
        }
    }

    /// The most useful first. None repeats the excerpt or another, except that the neighbourhood holds the excerpt.
    pub fn gather(&self, excerpt: &Excerpt) -> Vec<Snippet> {
        let (mut snippets, mut shown) = (Vec::new(), Shown(vec![(&excerpt.path, excerpt.span())]));
        if let Some(file) = self.file(&excerpt.path).filter(|_| self.kinds.neighbouring) {
            for lines in neighbouring::blocks(file, excerpt) {
                snippets.push(file.snippet(SnippetKind::Neighbouring, String::new(), lines.clone()));
                shown.0.push((&file.path, lines));
            }
        }
        snippets.extend(self.semantic.select(excerpt, &mut shown, |path| self.file(path)));
        let similar = self.index.iter().flat_map(|index| index.best(&self.files, excerpt, &shown));
        snippets.extend(similar.map(|(file, lines)| file.snippet(SnippetKind::Similar, String::new(), lines)));
        if self.kinds.random {
            let blocks = random::blocks(&self.files, excerpt, &shown);
            snippets.extend(blocks.map(|(file, lines)| file.snippet(SnippetKind::Random, String::new(), lines)));
        }
        snippets
    }

    fn file(&self, path: &str) -> Option<&File> {
        self.by_path.get(path).map(|&index| &self.files[index])
    }
}

impl Shown<'_> {
    fn within<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Range<u32>> {
        self.0.iter().filter(move |(known, _)| *known == path).map(|(_, lines)| lines)
    }

    fn overlaps(&self, path: &str, lines: &Range<u32>) -> bool {
        self.within(path).any(|known| known.start < lines.end && lines.start < known.end)
    }
}

/// The edit distance between two paths, or between their ends if they are very long.
fn path_distance(one: &str, other: &str) -> usize {
    let [one, other] = [one, other].map(|path| &path[path.floor_char_boundary(path.len().saturating_sub(200))..]);
    strsim::levenshtein(one, other)
}
