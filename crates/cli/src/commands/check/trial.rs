//! Tries a team's rules on the working tree, by analysing its files as if a change had added them.

use std::collections::HashSet;

use precedent_analysis::{Input, Policy, analyse};
use precedent_domain::{BaseFile, Finding};
use precedent_git::{ByteBudget, Repository};
use precedent_platform::terminal;
use precedent_repair::{EditedFile, unified_diff};
use precedent_text::to_ascii_compatible;

use crate::exit::Failure;

const MAX_FILE_BYTES: usize = 1 << 20;
/// The number of files that are analysed together. At their largest, they stay within the limit on a diff.
const FILES_PER_BATCH: usize = 24;

#[derive(Default)]
pub(super) struct Trial {
    /// The number of files that were read.
    pub(super) files: usize,
    pub(super) ignored: usize,
    pub(super) findings: Vec<Finding>,
}

/// Runs the rules with these `ids` on the files at `paths`. `policy` is what `base_files` give.
pub(super) fn run(
    checkout: &Repository,
    paths: &[String],
    base_files: &[(String, Vec<u8>)],
    policy: &Policy,
    ids: &HashSet<&str>,
) -> Result<Trial, Failure> {
    let (ignored, paths): (Vec<_>, Vec<_>) = paths.iter().partition(|path| policy.ignores(path));
    let mut trial = Trial { ignored: ignored.len(), ..Trial::default() };
    if ids.is_empty() {
        return Ok(trial);
    }
    let bar = terminal::progress("Checking", paths.len() as u64, "files");
    for batch in paths.chunks(FILES_PER_BATCH) {
        let files: Vec<_> = batch.iter().filter_map(|path| read_as_added(checkout, path)).collect();
        let change = precedent_diff::parse(&unified_diff(&files)).map_err(Failure::failed)?;
        let governs = |(path, _): &&(String, Vec<u8>)| {
            BaseFile::classify(path).is_some_and(|(_, folder)| batch.iter().any(|file| file.starts_with(folder)))
        };
        let base_files = base_files.iter().filter(governs).cloned().collect();
        let analysis = analyse(Input { change, base_files, ..Input::default() }).map_err(Failure::usage)?;
        trial.findings.extend(analysis.findings.into_iter().filter(|finding| ids.contains(finding.kind())));
        trial.files += files.len();
        bar.inc(batch.len() as u64);
    }
    trial.findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(trial)
}

/// Returns `None` for a file that is binary or too large, or whose name a diff would have to quote.
fn read_as_added(checkout: &Repository, path: &str) -> Option<EditedFile> {
    let bytes = checkout.read_working_file(path, &mut ByteBudget::new(MAX_FILE_BYTES, MAX_FILE_BYTES))?;
    let new = to_ascii_compatible(&bytes).into_owned();
    let is_plain = !new.contains(&0) && !path.contains(char::is_control);
    is_plain.then(|| EditedFile { path: path.to_owned(), old: None, new })
}
