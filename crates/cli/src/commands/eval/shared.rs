//! The steps that the evaluations share: reading the data, opening and closing the artefact, and printing the report.

use std::num::NonZeroUsize;
use std::path::Path;

use precedent_eval::{DataError, DataFile, MAX_DATA_BYTES, Page};
use precedent_settings::Settings;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::args::{EvalOptions, ReportOptions};
use crate::evaluation::artefact::{Artefact, Setup};
use crate::exit::{Exit, Failure};
use crate::{files, input, output};

/// The content of a data file.
pub(super) struct Dataset<R> {
    /// The file as it was read, by which an artefact recognises its data.
    pub(super) bytes: Vec<u8>,
    pub(super) rows: Vec<R>,
}

/// Reads a data file, which may be gzipped, with the parser for its kind of row.
pub(super) async fn read_dataset<R>(
    path: &Path,
    parse: fn(&[u8]) -> Result<DataFile<R>, DataError>,
) -> Result<Dataset<R>, Failure> {
    let unusable = |cause: DataError| Failure::usage(format!("cannot use {}: {cause}", input::display_name(path)));
    let bytes = input::read(path, MAX_DATA_BYTES).await?.ok_or(DataError::TooLarge).map_err(unusable)?;
    let DataFile { rows, had_invalid_bytes } = parse(&bytes).map_err(unusable)?;
    if had_invalid_bytes {
        input::note_invalid_bytes(path);
    }
    Ok(Dataset { bytes, rows })
}

/// Keeps only the rows that `--limit` allows.
pub(super) fn apply_limit<R>(rows: &mut Vec<R>, limit: Option<NonZeroUsize>) {
    if let Some(limit) = limit {
        rows.truncate(limit.get());
    }
}

/// Opens the artefact that `--artefact` names, or the default one. `flags` describes the task's own flags.
pub(super) fn open_artefact<C: Serialize + DeserializeOwned>(
    task: &str,
    data: &[u8],
    flags: String,
    options: &EvalOptions,
    settings: &Settings,
) -> Result<Artefact<C>, Failure> {
    let setup = Setup { task, data, repo: options.repo.as_ref(), flags, settings };
    let path = match &options.artefact {
        Some(path) => path.clone(),
        None => setup.default_path()?,
    };
    Artefact::open(path, &setup, options.restart)
}

/// Saves the artefact with its report, and tells the user where it is.
pub(super) fn close_artefact<C: Serialize>(artefact: Artefact<C>, report: &impl Serialize) -> Result<(), Failure> {
    let path = artefact.finish(report)?;
    output::print_escaped_message(&format!("Every case is in {}", path.display()));
    Ok(())
}

/// Prints a report, writes its HTML page if `--html` asks for one, and returns the exit status.
pub(super) fn print_report(
    report: &impl Serialize,
    page: &Page,
    is_complete: bool,
    options: &ReportOptions,
) -> Result<Exit, Failure> {
    output::print_result(options.common.output.format, &page.text(), report)?;
    if let Some(path) = &options.html {
        files::write(path, page.html().as_bytes())?;
    }
    Ok(if is_complete { Exit::Complete } else { Exit::Incomplete })
}
