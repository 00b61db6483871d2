//! `/precedent review` and `/precedent refine`, in a pull request's comments.

use std::ops::RangeInclusive;

use precedent_analysis::redact;
use precedent_forge::Note;
use precedent_history::command_in;
use precedent_proto::v1::{self, RefineRequest};
use precedent_review::report::{self, Dialect};
use precedent_review::{Mark, Suggestion};
use precedent_wire::decode;
use serde::{Deserialize, Serialize};
use tonic::{Code, Status};

use super::PullRequest;
use super::posting::Poster;
use crate::refine::refine;
use crate::run::Run;
use crate::setback::Setback;

const HELP: &str = "I know `/precedent review`, `/precedent refine` under a comment on lines, and \
                    `/precedent refine FILE:START-END what to change`.";

/// It is stored with a job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Command {
    pub(super) author: String,
    /// What follows `/precedent`.
    pub(super) text: String,
    /// The id of the first comment of its thread, if it is on lines.
    pub(super) thread: Option<String>,
}

/// Lines of a file, and what is wanted of them.
#[derive(Debug, PartialEq, Eq)]
struct Wanted<'a> {
    path: &'a str,
    lines: RangeInclusive<u32>,
    comment: &'a str,
}

impl<'a> Wanted<'a> {
    /// Reads `FILE:START-END comment`. The name may hold spaces, and the place may be in backticks.
    fn named(text: &'a str) -> Option<Self> {
        text.match_indices(char::is_whitespace).find_map(|(at, _)| {
            let (path, lines) = precedent_text::file_and_lines(text[..at].trim_matches('`'))?;
            Some(Self { path, lines, comment: text[at..].trim() })
        })
    }

    /// Without words of its own, the command asks for what the thread's first comment does.
    fn under(thread: &'a Note, text: &'a str) -> Option<Self> {
        let body = thread.comment.body.as_str();
        let first = if Mark::read(body).is_some() { body.lines().next()? } else { body };
        let comment = if text.is_empty() { Some(first).filter(|it| command_in(it).is_none())? } else { text };
        (thread.marker != '-').then(|| Self { path: &thread.path, lines: thread.lines.clone(), comment })
    }
}

impl PullRequest {
    pub(crate) async fn obey(
        &self,
        run: Run<'_>,
        Command { author, text, thread }: Command,
    ) -> Result<String, Setback> {
        let comments = self.project.comments();
        if !comments.may_write(&author).await? {
            return Ok(format!("ignored: {author} has no write access"));
        }
        let (verb, rest) =
            text.split_once(char::is_whitespace).map_or((&text[..], ""), |(verb, rest)| (verb, rest.trim()));
        let verb = verb.trim_end_matches(['.', ',', '!', ':']).to_lowercase();
        if verb == "review" {
            return self.review_by_job(run, true).await;
        }
        let (poster, answer) = (Poster::new(self), Mark::Answer(run.id.to_owned()));
        let notes = self.project.notes(self.number).await?;
        if poster.own_marks(&notes).await?.contains(&answer)
            || poster.own_remarks().await?.iter().any(|it| it.1 == answer)
        {
            return Ok("answered".to_owned());
        }
        let thread = notes.iter().find(|it| Some(&it.comment.id) == thread.as_ref());
        let body = match thread
            .map_or_else(|| Wanted::named(rest), |it| Wanted::under(it, rest))
            .filter(|_| verb == "refine")
        {
            None => report::refinement(run.id, Err(HELP), Dialect::Plain),
            Some(wanted) => match self.patch(run, &wanted, thread).await {
                Ok((patch, dialect)) => report::refinement(run.id, Ok(&patch), dialect),
                Err(it) if it.is_final() || it.0.code() == Code::Aborted => {
                    report::refinement(run.id, Err(&format!("There is no patch: {}.", it.message())), Dialect::Plain)
                }
                Err(setback) => return Err(setback),
            },
        };
        match thread {
            Some(thread) => comments.reply(self.number, thread, &body).await?,
            None => drop(comments.add_remark(self.number, &body).await?),
        }
        Ok("answered".to_owned())
    }

    /// With the dialect that it can be written in.
    async fn patch(
        &self,
        run: Run<'_>,
        wanted: &Wanted<'_>,
        thread: Option<&Note>,
    ) -> Result<(Suggestion, Dialect), Setback> {
        let (Wanted { path, lines, comment }, pull) = (wanted, self.project.pull(self.number).await?);
        // It becomes part of an address.
        let is_inside = path.split('/').all(|part| !["", ".", ".."].contains(&part));
        let file = if is_inside {
            self.project.changes().file(path, thread.map_or(&pull.head, |it| &it.commit)).await?
        } else {
            None
        };
        let content = file.ok_or_else(|| Status::not_found(format!("`{path}` is not there, or is too large")))?;
        let (line, end_line, text) = (*lines.start(), *lines.end(), String::from_utf8_lossy(&content).into_owned());
        let request = RefineRequest {
            lines: Some(v1::LineRange { path: (*path).to_owned(), line, end_line }),
            content,
            comment: (*comment).to_owned(),
            base_files: self.base_files(&pull, &[path]).await?,
            ..RefineRequest::default()
        };
        let answer = refine(run.gateway, run.tenant, Some(&self.project.repo), request, run.deadline).await?;
        let why_not =
            if answer.withheld.is_empty() { "the model left the lines as they are" } else { &answer.withheld };
        let patch = answer.suggestion.map(decode::suggestion).ok_or_else(|| Status::aborted(why_not))?;

        // A suggestion in a thread replaces all of the thread's lines, so those must hold nothing that was redacted.
        let old: Vec<_> = text.lines().skip(line as usize - 1).take(lines.clone().count()).collect();
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let whole = patch.apply(line, &old).map(|new| Suggestion {
            line,
            end_line,
            text: new.join(ending),
            original: old.join(ending),
        });
        Ok(match whole.filter(|it| thread.is_some() && redact(&it.original) == it.original) {
            Some(whole) if self.dialect() != Dialect::Plain => (whole, self.dialect()),
            _ => (patch, Dialect::Plain),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_read_as_people_write_it() {
        let wanted = |path, lines| Some(Wanted { path, lines, comment: "note: use x:1 here" });
        assert_eq!(Wanted::named("a/b.go:3-5 note: use x:1 here"), wanted("a/b.go", 3..=5));
        assert_eq!(Wanted::named("`my docs/a:b.md:7`\r\nnote: use x:1 here"), wanted("my docs/a:b.md", 7..=7));
        assert_eq!(Wanted::named("a.go:3"), None);
    }
}
