//! Fitting the text of the selected files into a budget.
//!
//! Files are cut into chunks at the bounds of their elements. Chunks are admitted in the order of their [`Relevance`],
//! until one does not fit. Of equally relevant chunks, those that match the problem's words best come first.

use std::collections::BTreeSet;
use std::ops::Range;

use precedent_domain::MAX_LINE_CHARS;
use precedent_text::abbreviate;

use crate::locate::words::Query;
use crate::selection::{SelectedFile, Selection};

const MAX_CHUNK_LINES: usize = 30;
/// The line that stands for code that is left out.
const GAP: &str = "...";
/// The share by which each place further down the list of files discounts a chunk's match with the problem.
const FILE_RANK_DISCOUNT: f32 = 0.1;

/// Whether each line of code is shown with its number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineNumbers {
    Shown,
    Hidden,
}

/// Why a chunk is worth showing, most important first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    PrimaryLine,
    /// The chunk is in a primary element, or has a secondary line.
    NearPrimaryLine,
    SecondaryElement,
    PrimaryFile,
    SecondaryFile,
}

/// An element, a part of a long one, or the lines between two.
struct Chunk {
    /// The index of the chunk's file in the selection.
    file: usize,
    /// The chunk's rows, counted from 0.
    rows: Range<usize>,
    relevance: Relevance,
    /// The order among equally relevant chunks, lowest first: any distance from a primary line, less the words' score.
    cost: f32,
}

pub(crate) struct Listing<'a> {
    lines_by_file: Vec<Vec<&'a str>>,
    /// The chunks of all files, most relevant first.
    chunks: Vec<Chunk>,
}

/// The part of a [`Listing`] that fits a budget.
pub(crate) struct FittedListing {
    /// The text of each selected file. It is empty if nothing of the file fits.
    pub(crate) texts: Vec<String>,
    pub(crate) is_truncated: bool,
}

impl<'a> Listing<'a> {
    pub(crate) fn new(problem: &str, selection: &Selection<'a>) -> Self {
        let lines_by_file: Vec<Vec<_>> =
            selection.files.iter().map(|file| file.source.text.lines().collect()).collect();
        let mut chunks = Vec::new();
        for (index, file) in selection.files.iter().enumerate() {
            let rows = chunk_rows(file, lines_by_file[index].len());
            chunks.extend(rows.into_iter().map(|rows| Chunk::new(index, file, rows)));
        }

        let query = Query::for_problem(problem);
        let documents: Vec<_> = chunks
            .iter()
            .map(|chunk| query.document(&lines_by_file[chunk.file][chunk.rows.clone()].join("\n")))
            .collect();
        for (chunk, score) in chunks.iter_mut().zip(query.scores(&documents)) {
            chunk.cost -= score / (1.0 + FILE_RANK_DISCOUNT * chunk.file as f32);
        }
        chunks.sort_by(|a, b| a.relevance.cmp(&b.relevance).then(a.cost.total_cmp(&b.cost)));
        Self { lines_by_file, chunks }
    }

    pub(crate) fn fit(&self, budget_bytes: usize, numbers: LineNumbers) -> FittedListing {
        let mut shown: Vec<_> = self.lines_by_file.iter().map(|lines| vec![None; lines.len()]).collect();
        let mut bytes_left = budget_bytes;
        let mut is_truncated = false;
        for Chunk { file, rows, .. } in &self.chunks {
            let lines: Vec<_> = rows.clone().map(|row| self.format_line(*file, row, numbers)).collect();
            let bytes: usize = lines.iter().map(|line| line.len() + 1).sum();
            if bytes > bytes_left {
                is_truncated = true;
                break;
            }
            bytes_left -= bytes;
            shown[*file].splice(rows.clone(), lines.into_iter().map(Some));
        }
        FittedListing { texts: shown.into_iter().map(join_with_gaps).collect(), is_truncated }
    }

    fn format_line(&self, file: usize, row: usize, numbers: LineNumbers) -> String {
        let code = abbreviate(self.lines_by_file[file][row], MAX_LINE_CHARS);
        match numbers {
            LineNumbers::Shown => format!("{} {code}", row + 1),
            LineNumbers::Hidden => code,
        }
    }
}

/// Joins the lines that are shown, with one [`GAP`] for each run of the others. If none is shown, the text is empty.
fn join_with_gaps(mut lines: Vec<Option<String>>) -> String {
    if lines.iter().all(Option::is_none) {
        return String::new();
    }
    lines.dedup_by(|a, b| a.is_none() && b.is_none());
    let lines: Vec<_> = lines.iter().map(|line| line.as_deref().unwrap_or(GAP)).collect();
    lines.join("\n")
}

/// Cuts a file at the bounds of its elements, and then into runs of at most [`MAX_CHUNK_LINES`].
fn chunk_rows(file: &SelectedFile<'_>, row_count: usize) -> Vec<Range<usize>> {
    let mut bounds = vec![0, row_count];
    for element in &file.outline {
        bounds.extend([*element.lines.start() as usize - 1, *element.lines.end() as usize]);
    }
    bounds.retain(|&bound| bound <= row_count);
    bounds.sort_unstable();

    let mut chunks = Vec::new();
    for pair in bounds.windows(2) {
        let starts = (pair[0]..pair[1]).step_by(MAX_CHUNK_LINES);
        chunks.extend(starts.map(|start| start..pair[1].min(start + MAX_CHUNK_LINES)));
    }
    chunks
}

impl Chunk {
    fn new(index: usize, file: &SelectedFile<'_>, rows: Range<usize>) -> Self {
        let first_line = rows.start as u32 + 1;
        let last_line = rows.end as u32;
        let has_any = |lines: &BTreeSet<u32>| lines.range(first_line..=last_line).next().is_some();
        let is_in_any = |elements: &BTreeSet<usize>| {
            elements.iter().any(|&element| file.outline[element].lines.contains(&first_line))
        };

        let relevance = if has_any(&file.lines.primary) {
            Relevance::PrimaryLine
        } else if is_in_any(&file.elements.primary) || has_any(&file.lines.secondary) {
            Relevance::NearPrimaryLine
        } else if is_in_any(&file.elements.secondary) {
            Relevance::SecondaryElement
        } else if file.is_primary() {
            Relevance::PrimaryFile
        } else {
            Relevance::SecondaryFile
        };
        let distance = match relevance {
            Relevance::NearPrimaryLine => distance_to_nearest(first_line, &file.lines.primary).unwrap_or(0),
            _ => 0,
        };
        Self { file: index, rows, relevance, cost: distance as f32 }
    }
}

fn distance_to_nearest(line: u32, others: &BTreeSet<u32>) -> Option<u32> {
    let above = others.range(..line).next_back();
    let below = others.range(line..).next();
    above.into_iter().chain(below).map(|other| other.abs_diff(line)).min()
}
