//! The parts of requests, checked and as the types that the gateway works with.

use std::ops::Range;

use precedent_context::semantic::{self, Findings, Lookup, LookupKind, Passage};
use precedent_history::ReviewComment;
use precedent_proto::{check_range, v1};
use precedent_review::BaseFile;

use crate::store::storable;

const MAX_COMMENT_ID_BYTES: usize = 256;
const MAX_COMMENT_BYTES: usize = 8 << 20;
const MAX_PASSAGES: usize = 100_000;
const MAX_LOOKUPS: usize = 10_000;

pub(crate) fn comment((index, mut comment): (usize, v1::ReviewComment)) -> Result<ReviewComment, tonic::Status> {
    let required = [("id", &comment.id), ("path", &comment.path), ("body", &comment.body)];
    if let Some((field, _)) = required.into_iter().find(|(_, it)| it.is_empty()) {
        return Err(tonic::Status::invalid_argument(format!("comments[{index}].{field} is missing")));
    }
    check_range(&format!("the size of comments[{index}].id"), comment.id.len(), 1..=MAX_COMMENT_ID_BYTES)?;
    check_range(
        &format!("the size of comments[{index}]"),
        prost::Message::encoded_len(&comment),
        0..=MAX_COMMENT_BYTES,
    )?;
    // It is shown as a link.
    if !["https://", "http://"].iter().any(|scheme| comment.url.to_lowercase().starts_with(scheme)) {
        comment.url.clear();
    }
    // As the store would keep them, so that the index has the same ids and texts.
    [&mut comment.id, &mut comment.body, &mut comment.diff_hunk].into_iter().for_each(|it| *it = storable(it));
    Ok(comment.into())
}

pub(crate) fn base_files(files: Vec<v1::BaseFile>) -> Result<Vec<(String, Vec<u8>)>, tonic::Status> {
    check_range("the number of base_files", files.len(), 0..=BaseFile::MOST)?;
    Ok(files.into_iter().map(|it| (it.path, it.content)).collect())
}

pub(crate) fn line_range(field: &str, range: v1::LineRange) -> Result<(String, Range<u32>), tonic::Status> {
    let v1::LineRange { path, line, end_line } = range;
    check_range(&format!("the size of {field}.path"), path.len(), 1..=4096)?;
    check_range(&format!("{field}.line"), line as usize, 1..=i32::MAX as usize)?;
    check_range(&format!("{field}.end_line"), end_line as usize, line as usize..=i32::MAX as usize)?;
    Ok((path, line..end_line + 1))
}

/// A lookup of a kind that this gateway does not know is left out.
pub(crate) fn semantic(
    v1::SemanticContext { passages, lookups }: v1::SemanticContext,
) -> Result<Findings, tonic::Status> {
    check_range("the number of passages", passages.len(), 0..=MAX_PASSAGES)?;
    check_range(
        "the number of places in lookups",
        lookups.iter().map(|it| it.positions.len().max(1)).sum(),
        0..=MAX_LOOKUPS,
    )?;
    lookups
        .iter()
        .try_for_each(|it| check_range("the number of a lookup's hits", it.hits.len(), 0..=semantic::MAX_HITS))?;
    for v1::Passage { text, .. } in &passages {
        check_range("the size of a passage", text.len(), 0..=semantic::MAX_PASSAGE_BYTES)?;
        check_range("the number of a passage's lines", text.lines().count(), 0..=semantic::MAX_PASSAGE_LINES)?;
    }
    let lookups = lookups.into_iter().filter_map(|lookup| {
        let kind = match lookup.kind() {
            v1::LookupKind::Definition => LookupKind::Definition,
            v1::LookupKind::TypeDefinition => LookupKind::TypeDefinition,
            v1::LookupKind::References => LookupKind::References,
            v1::LookupKind::Search => LookupKind::Search,
            v1::LookupKind::Unspecified => return None,
        };
        let places = lookup.positions.iter().map(|it| (it.line, it.column)).collect();
        let hits = lookup.hits.iter().map(|it| (it.passage as usize, it.line)).collect();
        Some(Lookup { path: lookup.path, places, kind, symbol: lookup.symbol, hits })
    });
    let passages = passages.into_iter().map(|v1::Passage { path, line, text }| Passage { path, line, text });
    Ok(Findings { passages: passages.collect(), lookups: lookups.collect() })
}
