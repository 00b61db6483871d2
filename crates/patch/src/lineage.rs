//! Which old line each line of a rewrite comes from.

use precedent_text::abbreviate;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::style::Style;
use precedent_domain::MAX_LINE_CHARS;

/// The share of a line's characters that survives when it is edited rather than replaced.
pub(super) const ALIKE: f64 = 0.5;
/// How many old lines an edited one is compared with.
const REACH: usize = 8;

/// With the old line's index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Copied(usize),
    Edited(usize),
    /// Blank lines too.
    New,
}

impl Origin {
    pub(super) fn index(self) -> Option<usize> {
        match self {
            Self::Copied(index) | Self::Edited(index) => Some(index),
            Self::New => None,
        }
    }
}

/// One for each line of `new`. The indices ascend.
pub(super) fn origins(old: &[&str], new: &[&str], style: &Style) -> Vec<Origin> {
    let code = |lines: &[&str]| -> (Vec<usize>, Vec<String>) {
        let filled = lines.iter().enumerate().filter(|(_, line)| !line.trim().is_empty());
        filled.map(|(index, line)| (index, style.essence(&[line.trim()]))).unzip()
    };
    let ((old_indices, old_code), (new_indices, new_code)) = (code(old), code(new));
    let mut origins = vec![Origin::New; new.len()];
    for step in capture_diff_slices(Algorithm::Myers, &old_code, &new_code) {
        let mut unclaimed = step.old_range();
        for at in step.new_range() {
            let scores = unclaimed.clone().take(REACH).map(|other| (likeness(&old_code[other], &new_code[at]), other));
            let best = match step {
                DiffOp::Equal { .. } => Some(unclaimed.start),
                _ => scores.filter(|(score, _)| *score >= ALIKE).min_by(|a, b| b.0.total_cmp(&a.0)).map(|it| it.1),
            };
            if let Some(best) = best {
                let origin = if old_code[best] == new_code[at] { Origin::Copied } else { Origin::Edited };
                (origins[new_indices[at]], unclaimed.start) = (origin(old_indices[best]), best + 1);
            }
        }
    }
    origins
}

pub(super) fn likeness(one: &str, other: &str) -> f64 {
    strsim::normalized_levenshtein(&abbreviate(one.trim(), MAX_LINE_CHARS), &abbreviate(other.trim(), MAX_LINE_CHARS))
}
