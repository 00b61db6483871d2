//! Blocks of the changed files that are chosen blindly. If they help as much as the others, choosing is worth nothing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use precedent_review::Excerpt;

use crate::Shown;
use crate::file::File;

/// Together, about as many lines as neighbouring and similar context have.
const BLOCKS: usize = 8;
const BLOCK_LINES: u32 = 20;

/// The same excerpt of the same change always gets the same ones.
pub(crate) fn blocks<'a>(
    files: &'a [File],
    excerpt: &Excerpt,
    shown: &Shown<'_>,
) -> impl Iterator<Item = (&'a File, Range<u32>)> {
    let mut all = Vec::new();
    for (file, known) in files.iter().flat_map(|file| file.stretches().into_iter().map(move |it| (file, it))) {
        let starts = known.clone().step_by(BLOCK_LINES as usize);
        all.extend(starts.map(|start| (file, start..known.end.min(start + BLOCK_LINES))));
    }
    all.retain(|(file, lines)| !shown.overlaps(&file.path, lines));
    let mut seed = DefaultHasher::new();
    (&excerpt.path, excerpt.new_lines()).hash(&mut seed);
    all.sort_by_cached_key(|(file, lines)| {
        let mut lot = seed.clone();
        (&file.path, lines.start).hash(&mut lot);
        lot.finish()
    });
    all.into_iter().take(BLOCKS)
}
