//! Carrying out the `/precedent` commands. A question is not one of them, and goes to [`super::answers`].

use precedent_domain::Error;
use precedent_forge::LineComment;
use precedent_review::report::{self, Dialect, ListedFinding};
use precedent_review::{PostedReply, ReplyKind};
use precedent_text::{count, file_and_lines};

use super::comments::PullComments;
use super::posting::count_reply;
use super::questions::split_verb;
use super::refine::refine;
use super::refresh::refresh_summary;
use super::run::PullRun;
use super::summary::{Standing, shown_review};
use super::triggers::{Trigger, review_for_job};
use crate::task::{Command, Task};

const HELP: &str = "I know `/precedent review`, `/precedent pause`, `/precedent resume` and `/precedent ask QUESTION`. \
                    Under a comment on lines, I also know `/precedent dismiss` and `/precedent refine`. Elsewhere \
                    those are `/precedent dismiss FILE:LINE` and `/precedent refine FILE:START-END what to change`.";
const PAUSED: &str = "Paused. I review no push here until `/precedent resume`.";
const RESUMED: &str = "Resumed. I review pushes here again.";
const NOTHING_TO_DISMISS: &str = "I see no such finding. Write `/precedent dismiss` as a reply to one, or \
                                  `/precedent dismiss FILE:LINE` with a place that the summary lists.";

/// Carries out a command, if its author still has write access. Returns the job's note.
pub(crate) async fn run_command(run: &PullRun<'_>, command: Command) -> Result<String, Error> {
    let Command { author, text, thread: thread_id } = command;
    let forge = run.pull.project.comments();
    if !forge.may_write(&author).await? {
        return Ok(format!("ignored: {author} has no write access"));
    }
    let (verb, arguments) = split_verb(&text);
    if verb == "review" {
        return review_for_job(run, Trigger::Command).await;
    }

    let comments = PullComments::read(&run.pull).await?;
    if !comments.has_answer_of(run.id) {
        let thread = comments.on_lines.iter().find(|candidate| Some(&candidate.comment.id) == thread_id.as_ref());
        let body = match verb.as_str() {
            "refine" => refine(run, arguments, thread).await?.unwrap_or_else(|| plain_answer(run, HELP)),
            "dismiss" => dismiss(run, &comments, arguments, thread).await?,
            "pause" => set_paused(run, true).await?,
            "resume" => set_paused(run, false).await?,
            _ => plain_answer(run, HELP),
        };
        match thread {
            Some(thread) => forge.reply(run.pull.number, thread, &body).await?,
            None => drop(forge.add_remark(run.pull.number, &body).await?),
        }
    }
    if verb == "dismiss" {
        refresh_summary(run).await?;
        run.queue_follow_up(&Task::Discussion).await?;
    } else if verb == "resume" {
        run.queue_follow_up(&Task::Review).await?;
    }
    Ok("answered".to_owned())
}

fn plain_answer(run: &PullRun<'_>, words: &str) -> String {
    report::refinement_comment(run.id, Err(words), Dialect::Plain)
}

async fn set_paused(run: &PullRun<'_>, is_paused: bool) -> Result<String, Error> {
    let mut record = run.load_state().await?.record;
    record.is_paused = is_paused;
    run.save_state(&record, None).await?;
    Ok(plain_answer(run, if is_paused { PAUSED } else { RESUMED }))
}

/// Returns the answer to `/precedent dismiss`. Its marker is the record of the dismissal.
async fn dismiss(
    run: &PullRun<'_>,
    comments: &PullComments,
    arguments: &str,
    thread: Option<&LineComment>,
) -> Result<String, Error> {
    let mut reply = PostedReply::new(ReplyKind::Dismissed, run.id);
    let words = match thread.filter(|thread| comments.is_finding(thread)) {
        Some(thread) => {
            reply.thread = Some(thread.comment.id.clone());
            "Dismissed.".to_owned()
        }
        None => {
            reply.fingerprints = fingerprints_at(run, comments, arguments).await?;
            if reply.fingerprints.is_empty() {
                return Ok(plain_answer(run, NOTHING_TO_DISMISS));
            }
            format!("Dismissed {}.", count(reply.fingerprints.len(), "finding"))
        }
    };
    count_reply(&reply.kind);
    Ok(report::plain_reply_comment(reply, &words))
}

/// Returns the fingerprints of the findings that `arguments` start by naming, by their place or by their rule.
async fn fingerprints_at(run: &PullRun<'_>, comments: &PullComments, arguments: &str) -> Result<Vec<String>, Error> {
    let record = run.load_state().await?.record;
    let review = shown_review(run, &record).await?.unwrap_or_default();
    let Standing { listed, in_full, .. } = Standing::read(run, comments, &review, &record.posted_findings).await;
    let arguments = arguments.replace('`', "");
    let is_named = |finding: &ListedFinding| {
        // A finding about the commits has no line.
        let name = if file_and_lines(&finding.location).is_some() { finding.location.clone() } else { finding.kind() };
        arguments.strip_prefix(&name).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let all = listed.into_iter().chain(in_full.into_iter().map(ListedFinding::new));
    Ok(all.filter(is_named).map(|finding| finding.fingerprint).collect())
}
