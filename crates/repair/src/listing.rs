//! The chosen files' text within a budget. The least relevant pieces go first.

use std::ops::Range;

use precedent_review::MAX_LINE_CHARS;
use precedent_text::abbreviate;

use crate::Selection;
use crate::locate::words::Query;
use crate::selection::Chosen;

const MAX_PIECE_LINES: usize = 30;
const GAP: &str = "...";

/// An element or part of one, or what lies between two. Its lines count from 0.
struct Piece {
    file: usize,
    rows: Range<usize>,
    /// Lower is more relevant.
    tier: u8,
    /// Likewise, within a tier: lines from a primary line, or else the lack of the problem's words.
    distance: f32,
}

pub(crate) struct Listing<'a> {
    files: Vec<Vec<&'a str>>,
    /// Most relevant first.
    pieces: Vec<Piece>,
}

fn pieces(index: usize, file: &Chosen<'_>, count: usize) -> Vec<Piece> {
    let bounds = file.outline.iter().flat_map(|it| [*it.lines.start() as usize - 1, *it.lines.end() as usize]);
    let mut bounds = Vec::from_iter(bounds.chain([0, count]).filter(|&it| it <= count));
    bounds.sort_unstable();
    let spans = bounds
        .windows(2)
        .flat_map(|it| (it[0]..it[1]).step_by(MAX_PIECE_LINES).map(|start| start..it[1].min(start + MAX_PIECE_LINES)));
    let piece = |rows: Range<usize>| {
        let (first, last) = (rows.start as u32 + 1, rows.end as u32);
        let is_in = |elements: &std::collections::BTreeSet<usize>| {
            elements.iter().any(|&it| file.outline[it].lines.contains(&first))
        };
        let tiers = [
            file.lines.primary.range(first..=last).next().is_some(),
            is_in(&file.elements.primary) || file.lines.secondary.range(first..=last).next().is_some(),
            is_in(&file.elements.secondary),
            file.is_primary,
        ];
        let tier = tiers.iter().position(|it| *it).unwrap_or(tiers.len()) as u8;
        let (above, below) = (file.lines.primary.range(..first).next_back(), file.lines.primary.range(first..).next());
        let distance = above.into_iter().chain(below).map(|line| line.abs_diff(first)).min().filter(|_| tier == 1);
        Piece { file: index, rows, tier, distance: distance.unwrap_or(0) as f32 }
    };
    spans.map(piece).collect()
}

impl<'a> Listing<'a> {
    pub(crate) fn new(problem: &str, selection: &Selection<'a>) -> Self {
        let files = Vec::from_iter(selection.files.iter().map(|it| Vec::from_iter(it.source.text.lines())));
        let mut pieces =
            Vec::from_iter(selection.files.iter().enumerate().flat_map(|(at, it)| pieces(at, it, files[at].len())));
        let query = Query::of_problem(problem);
        let hits = Vec::from_iter(pieces.iter().map(|it| query.hits(&files[it.file][it.rows.clone()].join("\n"))));
        for (piece, score) in pieces.iter_mut().zip(query.scores(&hits)) {
            piece.distance -= score / (1.0 + 0.1 * piece.file as f32);
        }
        pieces.sort_by(|a, b| a.tier.cmp(&b.tier).then(a.distance.total_cmp(&b.distance)));
        Self { files, pieces }
    }

    /// Each file's text, which is empty if none of it fits, and whether anything was left out.
    pub(crate) fn within(&self, mut bytes: usize, is_numbered: bool) -> (Vec<String>, bool) {
        let mut shown = Vec::from_iter(self.files.iter().map(|lines| vec![None; lines.len()]));
        let mut is_cut = false;
        for Piece { file, rows, .. } in &self.pieces {
            let number = |row: usize| if is_numbered { format!("{} ", row + 1) } else { String::new() };
            let lines = Vec::from_iter(
                rows.clone().map(|row| number(row) + &abbreviate(self.files[*file][row], MAX_LINE_CHARS)),
            );
            let Some(left) = bytes.checked_sub(lines.iter().map(|line| line.len() + 1).sum()) else {
                is_cut = true;
                break;
            };
            bytes = left;
            shown[*file].splice(rows.clone(), lines.into_iter().map(Some));
        }
        let text = |mut lines: Vec<Option<String>>| {
            lines.dedup_by(|a, b| a.is_none() && b.is_none());
            if lines == [None] {
                String::new()
            } else {
                Vec::from_iter(lines.iter().map(|it| it.as_deref().unwrap_or(GAP))).join("\n")
            }
        };
        (shown.into_iter().map(text).collect(), is_cut)
    }
}
