//! A request for a repair, and checking and redacting it.

use std::collections::HashSet;
use std::sync::Arc;

use precedent_analysis::{Redactor, screen_files};
use precedent_domain::{Error, check_range};
use precedent_repair::{
    BugLocation, FailedAttempt, MAX_SOURCE_BYTES, MAX_SOURCE_FILES, MAX_TOTAL_SOURCE_BYTES, Recipe, RepairTask,
    SHORTLIST_FILES, SourceFile, check_path,
};
use precedent_text::{decode_text, invalid_bytes_note};

use crate::input::{FileContent, LineRange, read_policy, redacted_input_error};

const MAX_PROBLEM_BYTES: usize = 256 << 10;
const MAX_FAILURES: usize = 10;
const MAX_FAILURE_BYTES: usize = 64 << 10;
const MAX_LOCATIONS: usize = 1000;

/// A bug, and the files in which it may be. The API's `FixRequest` documents each field.
#[derive(Debug, Default)]
pub struct FixRequest {
    pub problem: String,
    /// The files, most likely first.
    pub files: Vec<FileContent>,
    /// Where the bug is, if the caller knows. Line 0 stands for a whole file.
    pub locations: Vec<LineRange>,
    pub recipe: String,
    pub failures: Vec<FailedAttempt>,
    pub base_files: Vec<FileContent>,
    pub locate_only: bool,
}

/// A request that has been checked and redacted.
pub(super) struct ValidFixRequest {
    pub(super) problem: String,
    pub(super) failures: Vec<FailedAttempt>,
    pub(super) recipe: Recipe,
    pub(super) sources: Vec<SourceFile>,
    /// The bytes of each of `sources`, to which a patch is applied. They are not redacted, and no model sees them.
    pub(super) originals: Vec<Vec<u8>>,
    pub(super) locations: Vec<BugLocation>,
    pub(super) locate_only: bool,
    /// What the user should know about how the repository's settings were read.
    pub(super) policy_notes: Vec<String>,
    pub(super) redactor: Arc<Redactor>,
}

impl FixRequest {
    fn check_limits(&self) -> Result<(), Error> {
        check_range("the size of the problem", self.problem.trim().len(), 1..=MAX_PROBLEM_BYTES)?;
        check_range("the number of files", self.files.len(), 0..=MAX_SOURCE_FILES)?;
        let total_bytes = self.files.iter().map(|(_, content)| content.len()).sum();
        check_range("the size of the files", total_bytes, 0..=MAX_TOTAL_SOURCE_BYTES)?;
        check_range("the number of places", self.locations.len(), 0..=MAX_LOCATIONS)?;
        check_range("the number of failures", self.failures.len(), 0..=MAX_FAILURES)?;
        let longest = self.failures.iter().map(|failure| failure.patch.len().max(failure.cause.len())).max();
        check_range("the size of a failure's patch or cause", longest.unwrap_or(0), 0..=MAX_FAILURE_BYTES)
    }
}

impl ValidFixRequest {
    /// Checks a request. Files that are ignored, repeated or not text are left out.
    pub(super) fn new(request: FixRequest) -> Result<Self, Error> {
        request.check_limits()?;
        let FixRequest { problem, files, locations, recipe, mut failures, base_files, locate_only } = request;
        let recipe =
            if recipe.is_empty() { Recipe::default() } else { recipe.parse().map_err(Error::invalid_input)? };
        let policy = read_policy(&base_files)?;

        let mut sources = Vec::new();
        let mut originals = Vec::new();
        let mut seen_paths = HashSet::new();
        for (path, content) in files {
            check_path(&path).map_err(redacted_input_error)?;
            check_range("the size of each file", content.len(), 0..=MAX_SOURCE_BYTES)?;
            if !policy.ignores(&path)
                && seen_paths.insert(path.clone())
                && let Some(source) = SourceFile::new(path, &content)
            {
                sources.push(source);
                originals.push(content);
            }
        }
        let locations = locations.iter().map(|lines| find_location(lines, &sources)).collect::<Result<_, _>>()?;

        let mut problem = problem.replace("\r\n", "\n");
        let code = sources.iter_mut().map(|source| (source.path.as_str(), &mut source.text));
        let prose = failures.iter_mut().flat_map(|failure| [&mut failure.patch, &mut failure.cause]);
        let screened = screen_files(code.collect(), prose.chain([&mut problem]).collect(), &policy);
        let redactor = screened.map_err(redacted_input_error)?.into();
        let policy_notes = policy.notes().to_vec();
        Ok(Self { problem, failures, recipe, sources, originals, locations, locate_only, policy_notes, redactor })
    }

    pub(super) fn task(&self) -> RepairTask<'_> {
        RepairTask { problem: &self.problem, failures: &self.failures }
    }

    /// Returns the first files, which are all that the models rank.
    pub(super) fn shortlist(&self) -> &[SourceFile] {
        &self.sources[..self.sources.len().min(SHORTLIST_FILES)]
    }

    /// Returns a note that names the files among `paths` that are not valid UTF-8, if there are any.
    pub(super) fn invalid_bytes_note(&self, paths: &[String]) -> Option<String> {
        let files = self.sources.iter().zip(&self.originals);
        let invalid: Vec<_> = files
            .filter(|(source, bytes)| paths.contains(&source.path) && decode_text(bytes).had_invalid_bytes)
            .map(|(source, _)| source.path.as_str())
            .collect();
        (!invalid.is_empty()).then(|| invalid_bytes_note(invalid.join(", ")))
    }

    /// Copies the files with these indices, each with its original bytes.
    pub(super) fn files_in_order(&self, order: &[usize]) -> (Vec<SourceFile>, Vec<Vec<u8>>) {
        order.iter().map(|&index| (self.sources[index].clone(), self.originals[index].clone())).unzip()
    }

    /// Puts the shortlist in this order. There must be no locations, because those refer to files by index.
    pub(super) fn reorder_shortlist(&mut self, order: &[usize]) {
        let (sources, originals) = self.files_in_order(order);
        self.sources.splice(..order.len(), sources);
        self.originals.splice(..order.len(), originals);
    }
}

fn find_location(range: &LineRange, sources: &[SourceFile]) -> Result<BugLocation, Error> {
    let LineRange { path, line, end_line } = range;
    let Some(file) = sources.iter().position(|source| source.path == *path) else {
        return Err(redacted_input_error(format!("{path:?} is not among the files, is not text, or is ignored")));
    };
    check_range("a place's line", *line as usize, 0..=sources[file].text.lines().count().max(1))?;
    let lines = (*line > 0).then(|| *line..=*end_line.max(line));
    Ok(BugLocation { file, lines })
}
