//! Carrying out `/precedent refine`.

use std::ops::RangeInclusive;

use precedent_analysis::redact;
use precedent_domain::{Error, ErrorKind, Suggestion, parse_command};
use precedent_engine::{LineRange, RefineRequest};
use precedent_forge::LineComment;
use precedent_patch::Edit;
use precedent_review::CommentMarker;
use precedent_review::report::{self, Dialect};
use precedent_text::decode_text;

use super::run::PullRun;

/// Lines of a file, and what is to be changed in them.
#[derive(Debug, PartialEq, Eq)]
struct EditRequest<'a> {
    path: &'a str,
    lines: RangeInclusive<u32>,
    comment: &'a str,
}

/// Returns the comment that answers the command, or `None` if the command names no lines or no wish.
pub(super) async fn refine(
    run: &PullRun<'_>,
    arguments: &str,
    thread: Option<&LineComment>,
) -> Result<Option<String>, Error> {
    let Some(request) = EditRequest::new(arguments, thread) else { return Ok(None) };
    answer_with_patch(run, &request, thread).await.map(Some)
}

/// Returns a comment with the patch, or with why there is none. An error that may pass is left to the job's retry.
async fn answer_with_patch(
    run: &PullRun<'_>,
    request: &EditRequest<'_>,
    thread: Option<&LineComment>,
) -> Result<String, Error> {
    match make_patch(run, request, thread).await {
        Ok((patch, dialect)) => Ok(report::refinement_comment(run.id, Ok(&patch), dialect)),
        Err(error) if error.is_permanent() || error.kind == ErrorKind::BadAnswer => Ok(report::refinement_comment(
            run.id,
            Err(&format!("There is no patch: {}.", public_cause(&error))),
            Dialect::Plain,
        )),
        Err(error) => Err(error),
    }
}

/// What is wrong with a model's answer holds nothing that is meant for the operator.
fn public_cause(error: &Error) -> &str {
    if error.kind == ErrorKind::BadAnswer && error.stage.is_none() { &error.message } else { error.public_message() }
}

/// Returns the patch, and the dialect in which it can be posted.
async fn make_patch(
    run: &PullRun<'_>,
    request: &EditRequest<'_>,
    thread: Option<&LineComment>,
) -> Result<(Suggestion, Dialect), Error> {
    let EditRequest { path, lines, comment } = request;
    let pull_request = run.pull.fetch().await?;
    let commit = thread.map_or(&pull_request.head, |thread| &thread.commit);
    let content = fetch_file(run, path, commit).await?;
    let text = decode_text(&content).text;
    let settings_commit = run.pull.project.settings_commit(&pull_request).await?;
    let refine_request = RefineRequest {
        lines: LineRange { path: (*path).to_owned(), line: *lines.start(), end_line: *lines.end() },
        content,
        is_fragment: false,
        comment: (*comment).to_owned(),
        base_files: run.pull.project.base_files(&[path], &settings_commit).await?.files,
    };
    let patch = match run.deps.reviewer.refine(&run.context, refine_request).await?.edit {
        Edit::Patch(patch) => patch,
        Edit::Nothing => return Err(Error::new(ErrorKind::BadAnswer, "the model left the lines as they are")),
        Edit::Withheld(reason) => return Err(Error::new(ErrorKind::BadAnswer, reason)),
    };

    // A forge's own suggestion replaces all of its thread's lines, so those must hold nothing that was redacted.
    let dialect = run.pull.dialect();
    if thread.is_some_and(LineComment::takes_suggestions)
        && dialect != Dialect::Plain
        && let Some(widened) = widen_patch(&patch, &text, lines)
        && redact(&widened.original) == widened.original
    {
        return Ok((widened, dialect));
    }
    Ok((patch, Dialect::Plain))
}

async fn fetch_file(run: &PullRun<'_>, path: &str, commit: &str) -> Result<Vec<u8>, Error> {
    let not_found = || Error::new(ErrorKind::NotFound, format!("`{path}` is not there, or is too large"));
    // The path becomes part of a URL, and must not lead out of the repository.
    if path.split('/').any(|part| ["", ".", ".."].contains(&part)) {
        return Err(not_found());
    }
    run.pull.project.changes().file(path, commit).await?.ok_or_else(not_found)
}

/// Restates a patch as a replacement for all of `lines`.
fn widen_patch(patch: &Suggestion, file_text: &str, lines: &RangeInclusive<u32>) -> Option<Suggestion> {
    let (line, end_line) = lines.clone().into_inner();
    let old_lines: Vec<_> = file_text.lines().skip(line as usize - 1).take(lines.clone().count()).collect();
    let new_lines = patch.apply(line, &old_lines)?;
    let line_ending = if file_text.contains("\r\n") { "\r\n" } else { "\n" };
    Some(Suggestion { line, end_line, text: new_lines.join(line_ending), original: old_lines.join(line_ending) })
}

impl<'a> EditRequest<'a> {
    fn new(arguments: &'a str, thread: Option<&'a LineComment>) -> Option<Self> {
        match thread {
            Some(thread) => Self::in_thread(thread, arguments),
            None => Self::parse(arguments),
        }
    }

    /// Parses `FILE:START-END comment`. The file's name may hold spaces, and the place may be in backticks.
    fn parse(arguments: &'a str) -> Option<Self> {
        arguments.match_indices(char::is_whitespace).find_map(|(space, _)| {
            let (place, comment) = arguments.split_at(space);
            let (path, lines) = precedent_text::file_and_lines(place.trim_matches('`'))?;
            Some(Self { path, lines, comment: comment.trim() })
        })
    }

    /// Takes the lines from the thread. A command without words of its own asks for what the thread's first comment does.
    fn in_thread(thread: &'a LineComment, arguments: &'a str) -> Option<Self> {
        let is_on_removed_line = thread.marker == '-';
        if is_on_removed_line {
            return None;
        }
        let body = thread.comment.body.as_str();
        // In a comment of our own, only the first line states the finding.
        let first_comment = if CommentMarker::parse(body).is_some() { body.lines().next()? } else { body };
        if arguments.is_empty() && parse_command(first_comment).is_some() {
            return None;
        }
        let comment = if arguments.is_empty() { first_comment } else { arguments };
        Some(Self { path: &thread.path, lines: thread.lines.clone(), comment })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_read_as_people_write_it() {
        let request = |path, lines| Some(EditRequest { path, lines, comment: "note: use x:1 here" });
        assert_eq!(EditRequest::parse("a/b.go:3-5 note: use x:1 here"), request("a/b.go", 3..=5));
        assert_eq!(EditRequest::parse("`my docs/a:b.md:7`\r\nnote: use x:1 here"), request("my docs/a:b.md", 7..=7));
        assert_eq!(EditRequest::parse("a.go:3"), None);
    }
}
