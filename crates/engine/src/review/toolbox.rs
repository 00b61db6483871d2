//! Carrying out a model's calls of tools, and looking up the lines that it quotes.
//!
//! A snapshot may be served by any client. So whatever it says goes through the ignore list and the redaction here too.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use precedent_analysis::{Policy, redact_files};
use precedent_diff::Hunk;
use precedent_domain::{
    Citation, Error, FileReport, Revision, SkipReason, SnapshotAnswer, SnapshotQuery, Stage, short_code,
};
use precedent_prompt::{ToolRequest, numbered_diff, tool_result};
use precedent_review::{lines_to_search, locate_quote};
use precedent_snapshot::{KnownFiles, SnapshotReader, screen_answer};

use super::analyse::ChangeDetails;
use super::run::ReviewRun;
use crate::ports::Snapshot;

/// The size beyond which no further hunk is added to the diff that a tool shows.
const MAX_DIFF_BYTES: usize = 12_000;

pub(super) struct Toolbox {
    snapshot: Arc<dyn Snapshot>,
    has_repository: bool,
    policy: Arc<Policy>,
    /// The paths that the change moves onto the ignore list or off it. No model may read them under either name.
    moved_paths: HashSet<String>,
    /// The cause of the snapshot's first failure.
    failure: OnceLock<String>,
}

impl Toolbox {
    pub(super) fn new(change: &ChangeDetails, repository: Option<Arc<dyn Snapshot>>, files: &[FileReport]) -> Self {
        let ignored = files.iter().filter(|file| file.reason.as_deref() == Some(SkipReason::Ignored.name()));
        let known_files = || SnapshotReader::new(KnownFiles(change.sources.clone()), change.policy.clone());
        Self {
            has_repository: repository.is_some(),
            snapshot: repository.unwrap_or_else(|| Arc::new(known_files())),
            policy: change.policy.clone(),
            moved_paths: ignored.flat_map(|file| file.old_path.iter().chain([&file.path])).cloned().collect(),
            failure: OnceLock::new(),
        }
    }

    pub(super) fn snapshot(&self) -> &dyn Snapshot {
        &*self.snapshot
    }

    pub(super) fn has_repository(&self) -> bool {
        self.has_repository
    }

    pub(super) fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// Whether no model may know of the file at `path`.
    pub(super) fn hides(&self, path: &str) -> bool {
        self.moved_paths.contains(path) || self.policy.ignores(path)
    }

    /// Returns a call's result. A failure is a result too, so that the model can go on without it.
    pub(super) async fn call(&self, run: &ReviewRun<'_>, request: &ToolRequest) -> String {
        match request {
            ToolRequest::Diff { path, line } => show_diff(&run.change, path.trim_start_matches("./"), *line),
            ToolRequest::Query(query) => match self.ask(run, query).await {
                Ok(answer) => tool_result(&answer),
                Err(_) => "The repository could not be read for this call.".to_owned(),
            },
        }
    }

    /// Returns `quote` with the lines that the repository or the diff really has there, or `None` if neither has it.
    pub(super) async fn locate(&self, run: &ReviewRun<'_>, quote: &Citation) -> Result<Option<Citation>, Error> {
        let in_diff = lines_in_diff(hunks_of(&run.change, &quote.path), quote.revision);
        let in_diff: Vec<_> = in_diff.iter().map(|(number, text)| (*number, text.as_str())).collect();
        let is_unbroken = |found: &Citation| found.code.lines().count() as u32 == found.end_line - found.line + 1;
        let found_in_diff = locate_quote(quote, &in_diff).filter(is_unbroken);
        if found_in_diff.as_ref().is_some_and(|found| found.line == quote.line) {
            return Ok(found_in_diff);
        }

        let (line, end_line) = lines_to_search(quote).into_inner();
        let query = SnapshotQuery::ReadFile { path: quote.path.clone(), revision: quote.revision, line, end_line };
        let answer = self.ask(run, &query).await?;
        let passage = answer.passages.iter().find(|passage| passage.path == quote.path && passage.line > 0);
        let lines = passage.into_iter().flat_map(|passage| (passage.line..=u32::MAX).zip(passage.text.lines()));
        Ok(locate_quote(quote, &Vec::from_iter(lines)).or(found_in_diff))
    }

    /// Returns those of the `quotes` that are really there. One that cannot be looked up is left out.
    pub(super) async fn keep_located(&self, run: &ReviewRun<'_>, quotes: Vec<Citation>) -> Vec<Citation> {
        let mut located = Vec::new();
        for quote in quotes {
            located.extend(self.locate(run, &quote).await.ok().flatten());
        }
        located
    }

    async fn ask(&self, run: &ReviewRun<'_>, query: &SnapshotQuery) -> Result<SnapshotAnswer, Error> {
        let answering = run.calls.step(Stage::Snapshot, self.snapshot.answer(query));
        let mut answer = answering.await?.inspect_err(|error| drop(self.failure.set(error.message.clone())))?;
        let texts = answer.passages.iter_mut().map(|passage| (passage.path.as_str(), &mut passage.text));
        redact_files(texts.collect(), answer.remarks.iter_mut().collect(), &self.policy);
        let redact = |text| run.change.redactor.seal(text).into();
        let mut answer = screen_answer(query, answer, |path| self.hides(path), redact);
        if !self.has_repository {
            answer.remarks.insert(0, "Only the changed files are known here, and not the whole repository.".to_owned());
        }
        Ok(answer)
    }
}

fn hunks_of<'a>(change: &'a ChangeDetails, path: &str) -> &'a [Hunk] {
    change.sources.iter().find(|source| source.path == path).map_or(&[], |source| &source.hunks)
}

/// Returns the lines that `hunks` have at `revision`, each with its number there.
fn lines_in_diff(hunks: &[Hunk], revision: Revision) -> Vec<(u32, String)> {
    let numbered = hunks.iter().flat_map(Hunk::lines).filter_map(|line| {
        let number = match revision {
            Revision::Head => line.place.new_line()?.0,
            Revision::Base => line.place.old_line()?.0,
        };
        Some((number, short_code(line.code())))
    });
    numbered.collect()
}

fn show_diff(change: &ChangeDetails, path: &str, from_line: u32) -> String {
    let hunks = hunks_of(change, path);
    if hunks.is_empty() {
        return "The change has no diff of this path. If it deletes the file, read that at the base.".to_owned();
    }
    let first = hunks.iter().rposition(|hunk| hunk.new_start().0 <= from_line).unwrap_or(0);
    let mut bytes = 0;
    let shown = hunks[first..].iter().take_while(|hunk| {
        let has_room = bytes < MAX_DIFF_BYTES;
        bytes += hunk.byte_len();
        has_room
    });
    let shown: Vec<_> = shown.collect();
    let cut = hunks
        .get(first + shown.len())
        .map(|next| format!("The diff was cut. Ask again from line {} for the rest.\n", next.new_start().0));
    cut.unwrap_or_default() + &numbered_diff(shown)
}
