//! A person's comment, turned into a checked patch.

use precedent_analysis::{Policy, adds_syntax_error, redact_files};
use precedent_diff::NewLine;
use precedent_forge::Repo;
use precedent_proto::{check_range, v1};
use precedent_review::{Edit, MAX_LINE_CHARS, Stage, Target, Window};
use precedent_wire::encode;
use tonic::Status;

use crate::cache::Cache;
use crate::calls::Calls;
use crate::deadline::Deadline;
use crate::fairness::Tenant;
use crate::request::refusal;
use crate::{Gateway, off_thread, wire};

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_COMMENT_BYTES: usize = 16 << 10;
const MAX_LINES: usize = 200;

/// A request that has been checked and redacted.
struct Job {
    path: String,
    text: String,
    lines: std::ops::Range<u32>,
    comment: String,
    is_whole: bool,
}

pub(crate) async fn refine(
    gateway: &Gateway,
    tenant: &Tenant,
    repo: Option<&Repo>,
    request: v1::RefineRequest,
    deadline: &Deadline,
) -> Result<v1::RefineResponse, Status> {
    let job = off_thread(|| Job::new(request)).await?;
    let (code, calls) = (job.window()?.code(), Calls::new(&gateway.peers, deadline, repo));
    let (cache, _turn) = (Cache::new(gateway, &calls, repo), deadline.bound(gateway.turns.take(tenant)).await?);
    let revision = cache.revise(&job.path, code, job.comment.clone()).await?;
    cache.close().await;

    let usage = calls.usage(Stage::Refinement).map(encode::usage);
    let (edit, revision) = off_thread(move || job.edit(&revision).map(|edit| (edit, revision))).await?;
    let response = v1::RefineResponse { revision, usage, ..v1::RefineResponse::default() };
    Ok(match edit {
        Edit::Nothing => response,
        Edit::Patch(patch) => v1::RefineResponse { suggestion: Some(encode::suggestion(patch)), ..response },
        Edit::Withheld(damage) => v1::RefineResponse { withheld: damage.to_string(), ..response },
    })
}

impl Job {
    fn new(request: v1::RefineRequest) -> Result<Self, Status> {
        let v1::RefineRequest { lines, content, mut comment, base_files, fragment, .. } = request;
        let (path, lines) = wire::line_range("lines", lines.unwrap_or_default())?;
        check_range("the number of lines", lines.len(), 1..=MAX_LINES)?;
        check_range("the size of the file", content.len(), 0..=MAX_FILE_BYTES)?;
        check_range("the size of the comment", comment.trim().len(), 1..=MAX_COMMENT_BYTES)?;
        let policy = Policy::read(&wire::base_files(base_files)?).map_err(|error| refusal(&error))?;
        let mut text = String::from_utf8_lossy(&content).into_owned();
        redact_files(vec![(&path, &mut text)], vec![&mut comment], &policy);
        Ok(Self { path, text, lines, comment, is_whole: !fragment })
    }

    fn window(&self) -> Result<Window<'_>, Status> {
        let all: Vec<_> = self.text.split_terminator('\n').collect();
        if self.lines.end as usize - 1 > all.len() {
            let (path, lines) = (&self.path, precedent_text::count(all.len(), "line"));
            return Err(Status::invalid_argument(format!("{path} has only {lines}, counted by line feeds")));
        }
        let lines = all[self.lines.start as usize - 1..][..self.lines.len()].to_vec();
        let longest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        check_range("the length of each line", longest, 0..=MAX_LINE_CHARS * 4)?;
        check_range("the size of the lines", lines.iter().map(|line| line.len() + 1).sum(), 0..=32 << 10)?;
        Window::whole(NewLine(self.lines.start), lines).ok_or_else(|| Status::invalid_argument("those lines are blank"))
    }

    fn edit(&self, revision: &str) -> Result<Edit, Status> {
        let check = |before: &[&str], after: &[&str]| adds_syntax_error(&self.path, before, after, self.is_whole);
        let target = Target::new(&self.path, 1, self.text.split_terminator('\n').collect(), &check);
        Ok(target.edit_as_asked(&self.window()?, revision, &self.comment))
    }
}
