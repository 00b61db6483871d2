//! Random context: blocks of the changed files that are chosen without regard to the hunk.
//!
//! This is a baseline for evaluations. If random blocks help as much as chosen ones, the choosing is worth nothing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use precedent_domain::Excerpt;

use crate::file::ChangedFile;
use crate::shown::ShownLines;

/// The number of blocks. Together they have about as many lines as neighbouring and similar context.
const BLOCKS: usize = 8;
const BLOCK_LINES: u32 = 20;

/// Returns blocks that are not yet shown. In one build, an excerpt of a change always gets the same ones.
pub(crate) fn blocks<'a>(
    files: &'a [ChangedFile],
    excerpt: &Excerpt,
    shown: &ShownLines<'_>,
) -> Vec<(&'a ChangedFile, Range<u32>)> {
    let mut blocks = Vec::new();
    for file in files {
        for known in file.known_ranges() {
            let starts = known.clone().step_by(BLOCK_LINES as usize);
            blocks.extend(starts.map(|start| (file, start..known.end.min(start + BLOCK_LINES))));
        }
    }
    blocks.retain(|(file, lines)| !shown.overlaps(&file.path, lines));

    let mut seeded = DefaultHasher::new();
    (&excerpt.path, excerpt.new_lines()).hash(&mut seeded);
    blocks.sort_by_cached_key(|(file, lines)| {
        let mut hasher = seeded.clone();
        (&file.path, lines.start).hash(&mut hasher);
        hasher.finish()
    });
    blocks.truncate(BLOCKS);
    blocks
}
