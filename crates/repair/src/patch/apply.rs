//! Applying an answer's blocks to the files, and checking the result.

use std::collections::BTreeMap;

use precedent_syntax::adds_syntax_error;
use precedent_text::{abbreviate, inline};

use super::blocks::{self, Block};
use super::bytes::restore_bytes;
use super::error::PatchError;
use super::matching::{self, MatchError};
use super::path::check_path;
use super::rewrites::rewritten_functions;
use super::unified::EditedFile;
use crate::source::SourceFile;

const MAX_QUOTED_LINE_CHARS: usize = 80;

/// The lines of each file that the answer touches, by its path.
type Edits<'a> = BTreeMap<&'a str, Vec<String>>;

/// Reads the edits in a model's `answer`, and returns the files that they change or create.
///
/// `shown` is what the model may have seen of each file, with the primary file first. `originals` are the same files'
/// bytes, before decoding and redaction.
pub fn read_patch(answer: &str, shown: &[SourceFile], originals: &[Vec<u8>]) -> Result<Vec<EditedFile>, PatchError> {
    let code_blocks = blocks::fenced_code(answer);
    let blocks = find_blocks(answer, &code_blocks, shown)?;
    let mut edits = Edits::new();
    for block in &blocks {
        apply_block(block, shown, &mut edits)?;
    }
    check_no_file_is_a_folder(&edits)?;

    let mut files = Vec::new();
    for (path, after) in edits {
        let index = index_of(path, shown);
        let before = index.map(|index| owned_lines(&shown[index].text)).unwrap_or_default();
        if index.is_some() && before == after {
            continue;
        }
        if adds_syntax_error(path, &borrowed(&before), &borrowed(&after), true) {
            return Err(PatchError::Syntax(path.to_owned()));
        }
        let old = index.map(|index| originals[index].clone());
        let new = restore_bytes(path, old.as_deref().unwrap_or_default(), &before, &after)?;
        files.push(EditedFile { path: path.to_owned(), old, new });
    }
    if files.is_empty() {
        return Err(PatchError::Unchanged);
    }
    Ok(files)
}

/// Returns the answer's edits in the first of the three forms that it has.
fn find_blocks<'a>(
    answer: &'a str,
    code_blocks: &'a [String],
    shown: &'a [SourceFile],
) -> Result<Vec<Block<'a>>, PatchError> {
    let is_known = |path: &str| index_of(path, shown).is_some();
    let is_present = |block: &Block<'_>| match block.normalised_path().and_then(|path| index_of(path, shown)) {
        Some(index) => has_search_lines(&shown[index], block),
        None => shown.iter().any(|source| has_search_lines(source, block)),
    };
    let mut blocks = blocks::search_replace_blocks(answer, is_known, is_present)?;
    if blocks.is_empty() {
        blocks = blocks::diff_blocks(answer)?;
    }
    if blocks.is_empty()
        && let Some(primary) = shown.first()
    {
        blocks = rewritten_functions(primary, code_blocks);
    }
    if blocks.is_empty() {
        return Err(PatchError::NoEdit);
    }
    Ok(blocks)
}

fn apply_block<'a>(block: &Block<'a>, shown: &'a [SourceFile], edits: &mut Edits<'a>) -> Result<(), PatchError> {
    let path = match block.normalised_path() {
        Some(path) => path,
        None => &only_file_with(block, shown)?.path,
    };
    check_path(path)?;
    if block.elides_code() {
        return Err(PatchError::Gap(path.to_owned()));
    }
    let original = match index_of(path, shown) {
        Some(index) => shown[index].text.as_str(),
        None if block.is_creation() || edits.contains_key(path) => "",
        None => return Err(PatchError::UnknownFile(path.to_owned())),
    };

    let lines = edits.entry(path).or_insert_with(|| owned_lines(original));
    if block.is_creation() && lines.is_empty() {
        lines.extend(block.replace.iter().map(|&line| line.to_owned()));
    } else {
        let replacement =
            matching::find_replacement(lines, block).map_err(|error| match_failure(path, block, error))?;
        lines.splice(replacement.rows, replacement.lines);
    }
    Ok(())
}

fn check_no_file_is_a_folder(edits: &Edits<'_>) -> Result<(), PatchError> {
    let mut folders = edits.keys().flat_map(|path| path.match_indices('/').map(|(slash, _)| &path[..slash]));
    match folders.find(|folder| edits.contains_key(folder)) {
        Some(both) => Err(PatchError::FileAndFolder(both.to_owned())),
        None => Ok(()),
    }
}

/// Finds the file of a block that names none.
fn only_file_with<'a>(block: &Block<'_>, shown: &'a [SourceFile]) -> Result<&'a SourceFile, PatchError> {
    let candidates: Vec<_> = shown.iter().filter(|source| has_search_lines(source, block)).collect();
    let error = match candidates[..] {
        [only] => return Ok(only),
        [] => MatchError::Absent,
        _ => MatchError::Ambiguous(candidates.len()),
    };
    Err(match_failure("the files", block, error))
}

fn has_search_lines(source: &SourceFile, block: &Block<'_>) -> bool {
    !matches!(matching::find_replacement(&owned_lines(&source.text), block), Err(MatchError::Absent))
}

fn match_failure(path: &str, block: &Block<'_>, error: MatchError) -> PatchError {
    let first_line = block.search.iter().map(|line| line.trim()).find(|line| !line.is_empty()).unwrap_or_default();
    let quoted = inline(&abbreviate(first_line, MAX_QUOTED_LINE_CHARS));
    match error {
        MatchError::Absent => PatchError::Absent(path.to_owned(), quoted),
        MatchError::Ambiguous(count) => PatchError::Ambiguous(path.to_owned(), quoted, count),
    }
}

fn index_of(path: &str, shown: &[SourceFile]) -> Option<usize> {
    shown.iter().position(|source| source.path == path)
}

fn owned_lines(text: &str) -> Vec<String> {
    text.split_terminator('\n').map(str::to_owned).collect()
}

fn borrowed(lines: &[String]) -> Vec<&str> {
    lines.iter().map(String::as_str).collect()
}
