//! Turning a person's comment into a checked patch.

use std::ops::Range;
use std::sync::Arc;

use precedent_analysis::{Redactor, screen_files};
use precedent_diff::NewLine;
use precedent_domain::{Error, MAX_LINE_CHARS, Stage, StageUsage, Window, check_range};
use precedent_patch::{Edit, PatchTarget};
use precedent_syntax::adds_syntax_error;
use precedent_text::{count, decode_text};

use crate::blocking::run_blocking;
use crate::cached_model::CachedModel;
use crate::engine::Engine;
use crate::input::{FileContent, LineRange, read_policy, redacted_input_error};
use crate::request_context::RequestContext;
use crate::tracker::CallTracker;

const MAX_REFINED_FILE_BYTES: usize = 1 << 20;
const MAX_COMMENT_BYTES: usize = 16 << 10;
const MAX_WINDOW_LINES: usize = 200;
const MAX_WINDOW_BYTES: usize = 32 << 10;
const MAX_WINDOW_LINE_CHARS: usize = MAX_LINE_CHARS * 4;

/// A comment on some lines of a file.
#[derive(Debug, Clone, Default)]
pub struct RefineRequest {
    pub lines: LineRange,
    /// The file that the lines are in.
    pub content: Vec<u8>,
    /// Whether `content` is only a part of the file, so that it need not parse as a whole.
    pub is_fragment: bool,
    pub comment: String,
    /// The base revision's settings files, which say what to ignore and what to redact.
    pub base_files: Vec<FileContent>,
}

/// What came of a [`RefineRequest`].
#[derive(Debug)]
pub struct Refinement {
    /// The lines as the refiner wrote them, before any check.
    pub revision: String,
    pub edit: Edit,
    pub usage: Option<StageUsage>,
}

/// A request that has been checked and redacted.
struct ValidRefineRequest {
    path: String,
    text: String,
    lines: Range<u32>,
    comment: String,
    is_whole_file: bool,
    redactor: Arc<Redactor>,
}

impl Engine {
    /// Asks the refiner to act on a comment, and checks its revision as a review would.
    pub async fn refine(&self, context: &RequestContext, request: RefineRequest) -> Result<Refinement, Error> {
        let request = run_blocking(|| ValidRefineRequest::new(request)).await?;
        let code = request.window()?.code();

        let tenant = context.tenant();
        let _permit = self.model_permit(&tenant, &context.deadline).await?;
        let calls = CallTracker::new(&context.deadline, context.repo.as_ref());
        let model = CachedModel::new(self, &calls, context.repo.as_ref(), request.redactor.clone());
        let revision = model.revise(&request.path, &code, &request.comment).await?;
        model.close().await;

        let usage = calls.report().usage.remove(Stage::Refinement.name());
        run_blocking(move || {
            let edit = request.check_revision(&revision)?;
            Ok(Refinement { revision, edit, usage })
        })
        .await
    }
}

impl ValidRefineRequest {
    fn new(request: RefineRequest) -> Result<Self, Error> {
        let RefineRequest { lines, content, is_fragment, mut comment, base_files } = request;
        let (path, lines) = lines.validate("lines")?;
        check_range("the number of lines", lines.len(), 1..=MAX_WINDOW_LINES)?;
        check_range("the size of the file", content.len(), 0..=MAX_REFINED_FILE_BYTES)?;
        check_range("the size of the comment", comment.trim().len(), 1..=MAX_COMMENT_BYTES)?;
        let policy = read_policy(&base_files)?;

        let mut text = decode_text(&content).text;
        let redactor =
            screen_files(vec![(&path, &mut text)], vec![&mut comment], &policy).map_err(redacted_input_error)?;
        Ok(Self { path, text, lines, comment, is_whole_file: !is_fragment, redactor: redactor.into() })
    }

    fn file_lines(&self) -> Vec<&str> {
        self.text.split_terminator('\n').collect()
    }

    /// Returns the lines that the refiner is shown.
    fn window(&self) -> Result<Window<'_>, Error> {
        let file_lines = self.file_lines();
        let indices = self.lines.start as usize - 1..self.lines.end as usize - 1;
        let Some(lines) = file_lines.get(indices) else {
            let length = count(file_lines.len(), "line");
            return Err(Error::invalid_input(format!("{} has only {length}, counted by line feeds", self.path)));
        };
        let longest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        check_range("the length of each line", longest, 0..=MAX_WINDOW_LINE_CHARS)?;
        check_range("the size of the lines", lines.iter().map(|line| line.len() + 1).sum(), 0..=MAX_WINDOW_BYTES)?;
        Window::whole(NewLine(self.lines.start), lines.to_vec())
            .ok_or_else(|| Error::invalid_input("those lines are blank"))
    }

    fn check_revision(&self, revision: &str) -> Result<Edit, Error> {
        let breaks_syntax =
            |before: &[&str], after: &[&str]| adds_syntax_error(&self.path, before, after, self.is_whole_file);
        let target = PatchTarget::new(&self.path, 1, self.file_lines(), &breaks_syntax);
        Ok(target.edit_for_comment(&self.window()?, revision, &self.comment))
    }
}
