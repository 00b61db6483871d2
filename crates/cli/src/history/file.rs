//! Reads a file of review comments.

use std::path::Path;

use precedent_forge::export::{ExportError, MAX_EXPORT_BYTES, ParsedExport, parse_export};

use crate::exit::Failure;
use crate::input;

/// Reads the comments in a forge's JSON or in an export, either of which may be gzipped.
pub(crate) async fn read_comments(path: &Path) -> Result<ParsedExport, Failure> {
    let unreadable = |cause: ExportError| {
        Failure::usage(format!("cannot read the comments in {}: {cause}", input::display_name(path)))
    };
    let bytes = input::read(path, MAX_EXPORT_BYTES).await?.ok_or(ExportError::TooLarge).map_err(unreadable)?;
    let export = parse_export(&bytes).map_err(unreadable)?;
    if export.had_invalid_bytes {
        input::note_invalid_bytes(path);
    }
    Ok(export)
}
