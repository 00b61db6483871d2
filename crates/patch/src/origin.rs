//! Which old line each line of a rewrite comes from.

use std::ops::Range;

use precedent_domain::MAX_LINE_CHARS;
use precedent_text::abbreviate;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::lines::non_blank_indices;
use crate::style::Style;

/// The least [`similarity`] of a line that was edited, and not replaced, to the line that it was.
pub(crate) const MIN_EDIT_SIMILARITY: f64 = 0.5;
/// The most old lines that a changed line is compared with.
const MAX_COMPARED_LINES: usize = 8;

/// The source of one line of a rewrite.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The line equals the old line at this index, but for layout.
    Copied(usize),
    /// The line resembles the old line at this index.
    Edited(usize),
    /// The line is new, or blank.
    New,
}

impl Origin {
    /// Returns the index of the old line, unless the line is new.
    pub(crate) fn old_index(self) -> Option<usize> {
        match self {
            Self::Copied(index) | Self::Edited(index) => Some(index),
            Self::New => None,
        }
    }
}

/// Returns the origin of each line of `new`. The old indices ascend, so a line that has moved counts as new.
pub(crate) fn origins(old: &[&str], new: &[&str], style: &Style) -> Vec<Origin> {
    let normalize = |lines: &[&str], indices: &[usize]| -> Vec<String> {
        indices.iter().map(|&index| style.normalize(&[lines[index].trim()])).collect()
    };
    let old_indices = non_blank_indices(old);
    let new_indices = non_blank_indices(new);
    let old_code = normalize(old, &old_indices);
    let new_code = normalize(new, &new_indices);

    let mut origins = vec![Origin::New; new.len()];
    for operation in capture_diff_slices(Algorithm::Myers, &old_code, &new_code) {
        let mut unclaimed = operation.old_range();
        for new_line in operation.new_range() {
            let source = if operation.tag() == DiffTag::Equal {
                Some(unclaimed.start)
            } else {
                most_similar(&old_code, unclaimed.clone(), &new_code[new_line])
            };
            let Some(old_line) = source else { continue };
            let origin = if old_code[old_line] == new_code[new_line] { Origin::Copied } else { Origin::Edited };
            origins[new_indices[new_line]] = origin(old_indices[old_line]);
            unclaimed.start = old_line + 1;
        }
    }
    origins
}

/// Returns the first of the `candidates` that `line` resembles most, if it resembles any enough to be an edit of it.
fn most_similar(old_code: &[String], candidates: Range<usize>, line: &str) -> Option<usize> {
    candidates
        .take(MAX_COMPARED_LINES)
        .map(|index| (index, similarity(&old_code[index], line)))
        .filter(|(_, score)| *score >= MIN_EDIT_SIMILARITY)
        .min_by(|(_, one), (_, other)| other.total_cmp(one))
        .map(|(index, _)| index)
}

/// Returns the share of characters that two lines have in common, by their edit distance.
pub(crate) fn similarity(one: &str, other: &str) -> f64 {
    strsim::normalized_levenshtein(&abbreviate(one.trim(), MAX_LINE_CHARS), &abbreviate(other.trim(), MAX_LINE_CHARS))
}
