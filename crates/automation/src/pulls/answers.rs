//! Answering one comment, in its thread.

use precedent_domain::{Answer, Error, ErrorKind, Stance, objects, prose};
use precedent_engine::{EarlierMessage, Place, Question, RequestContext, ReviewOptions};
use precedent_forge::LineComment;
use precedent_review::report::{self, Dialect};
use precedent_review::{PostedReply, ReplyKind};
use precedent_text::abbreviate;

use super::ask::{Reach, answer_question};
use super::comments::{PullComments, without_marker};
use super::posting::count_reply;
use super::questions::asked_by_command;
use super::refresh::refresh_summary;
use super::run::PullRun;
use super::writers::Writers;
use crate::pull_request::PullRequestHandle;
use crate::task::{AskedComment, Task};

/// The most characters of a comment that are put to the model. At four bytes each, they fit its limit.
const MAX_QUESTION_CHARS: usize = 4000;

/// Does a [`Task::Answer`], and returns the job's note.
pub(crate) async fn answer_comment(run: &PullRun<'_>, asked: &AskedComment) -> Result<String, Error> {
    let comments = PullComments::read(&run.pull).await?;
    let mut note = "answered".to_owned();
    if !comments.has_answer_of(run.id) {
        note = answer_and_post(run, &comments, asked).await?;
    }
    // The answer may have closed a finding, and has told the history what to make of the comment.
    if asked.is_on_lines {
        refresh_summary(run).await?;
        run.queue_follow_up(&Task::Discussion).await?;
    }
    Ok(note)
}

async fn answer_and_post(run: &PullRun<'_>, comments: &PullComments, asked: &AskedComment) -> Result<String, Error> {
    let on_lines = comments.with_subjects().find(|(line, _)| asked.is_on_lines && line.comment.id == asked.id);
    let general = comments.general.iter().find(|comment| !asked.is_on_lines && comment.id == asked.id);
    let (author, body) = match (on_lines, general) {
        (Some((line, _)), _) => (&line.comment.author, &line.comment.body),
        (None, Some(comment)) => (&comment.author, &comment.body),
        (None, None) => return Ok("skipped: the comment has been deleted".to_owned()),
    };
    let mut writers = Writers::new(&run.pull.project);
    if !writers.include_person(author).await? {
        return Ok(format!("ignored: {author} has no write access"));
    }
    let words = asked_by_command(body).unwrap_or(body);
    let mut question = Question { text: abbreviate(words, MAX_QUESTION_CHARS), ..Question::default() };
    let subject = on_lines.map(|(_, subject)| subject);
    if let Some(subject) = subject {
        add_thread(&mut question, comments, &mut writers, subject, &asked.id).await?;
    }

    let is_about_finding = !question.finding.is_empty();
    let (answer, note) = obtain_answer(run, question).await?;
    let kind = if is_about_finding { outcome(&answer, words) } else { ReplyKind::Answered };
    let thread = subject.map(|subject| subject.comment.id.clone());
    let reply = PostedReply { thread, to: Some(asked.id.clone()), ..PostedReply::new(kind.clone(), run.id) };
    let quote = Some(prose(words)).filter(|_| stands_apart(&run.pull, asked));
    let body = report::answer_comment(reply, quote.as_deref(), &answer, asked.is_last);

    let forge = run.pull.project.comments();
    match subject {
        Some(subject) => forge.reply(run.pull.number, subject, &body).await?,
        None => forge.reply_to_remark(run.pull.number, &asked.id, &body).await?,
    }
    count_reply(&kind);
    Ok(note.unwrap_or_else(|| <&str>::from(kind).to_owned()))
}

/// Adds the thread's place and its messages before `asked_id`. The words of those who are not heeded are left out.
async fn add_thread(
    question: &mut Question,
    comments: &PullComments,
    writers: &mut Writers<'_>,
    subject: &LineComment,
    asked_id: &str,
) -> Result<(), Error> {
    question.place =
        Some(Place { path: subject.path.clone(), line: *subject.lines.end(), is_removed: subject.marker == '-' });
    let thread = [subject].into_iter().chain(comments.replies_to(subject));
    for line in Vec::from_iter(thread.take_while(|line| line.comment.id != asked_id)) {
        let body = &line.comment.body;
        if comments.is_finding(line) {
            without_marker(body).clone_into(&mut question.finding);
        } else if comments.own_marker(line).is_some() {
            question.earlier.push(EarlierMessage { is_ours: true, text: without_marker(body).to_owned() });
        } else if writers.include(&line.comment.author).await? {
            question.earlier.push(EarlierMessage { is_ours: false, text: body.clone() });
        }
    }
    Ok(())
}

/// Returns the model's answer. If there will be none, it returns words that say so, and the cause for the job's note.
async fn obtain_answer(run: &PullRun<'_>, question: Question) -> Result<(Answer, Option<String>), Error> {
    let context = RequestContext { deadline: run.deadline().leaving_time_to_post(), ..run.context.clone() };
    let run = PullRun { context, pull: run.pull.clone(), ..*run };
    match Box::pin(answer_question(&run, question, ReviewOptions::default(), Reach::Repository, &|_| {})).await {
        Ok(answer) => Ok((answer, None)),
        Err(error) if run.may_retry && !error.is_permanent() && error.kind != ErrorKind::BadAnswer => Err(error),
        Err(error) => {
            let text = format!("I cannot answer this: {}.", error.public_message());
            Ok((Answer { text, ..Answer::default() }, Some(format!("could not answer: {error}"))))
        }
    }
}

/// Returns what a reply and its answer mean for the finding. A plain objection counts whatever the model makes of it.
fn outcome(answer: &Answer, words: &str) -> ReplyKind {
    match answer.stance {
        _ if answer.concedes => ReplyKind::Withdrawn,
        _ if objects(words) => ReplyKind::Objected,
        Stance::Objects => ReplyKind::Objected,
        Stance::Supports => ReplyKind::Supported,
        Stance::Neutral => ReplyKind::Answered,
    }
}

/// Returns whether the forge shows an answer away from its question.
fn stands_apart(pull: &PullRequestHandle, asked: &AskedComment) -> bool {
    match pull.dialect() {
        Dialect::GitHub => !asked.is_on_lines,
        Dialect::GitLab => false,
        Dialect::Plain => true,
    }
}
