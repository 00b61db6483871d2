//! Reading what people have said on a pull request: commands, questions, feedback, and comments for the history.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use chrono::{DateTime, Utc};
use precedent_domain::{Error, parse_command};
use precedent_forge::{GeneralComment, LineComment};
use precedent_text::{abbreviate, count};

use super::comments::PullComments;
use super::feedback::record_feedback;
use super::questions::{asked_by_command, split_verb, unanswered};
use super::run::PullRun;
use super::writers::Writers;
use crate::task::{Command, Task};

/// An older command or question is left alone: it was written before the bot came, or its job has expired.
const MAX_AGE: Duration = Duration::from_hours(24);
const MAX_COMMAND_CHARS: usize = 4000;

/// A comment of either kind, as far as a command in it is concerned.
struct AnyComment<'a> {
    /// A name that no other comment has. On GitHub, the two kinds of comment are numbered apart.
    unique_name: String,
    author: &'a str,
    body: &'a str,
    created_at: &'a str,
    thread_id: Option<&'a str>,
}

struct QueuedCommands {
    new_jobs: usize,
    /// The authors whose commands were not queued, because they have no write access.
    ignored_authors: Vec<String>,
}

/// Does a [`Task::Discussion`], and returns the job's note.
pub(crate) async fn read_discussion(run: &PullRun<'_>) -> Result<String, Error> {
    let project = &run.pull.project;
    let comments = PullComments::read(&run.pull).await?;
    // Each of the four is done even if an earlier one has failed.
    let commands = queue_commands(run, &comments).await;
    let questions = queue_questions(run, &comments).await;
    let decisions = take_feedback(run, &comments).await;
    let discussion = project.discussion(run.pull.number).await?;
    let policy = project.history_policy(&discussion.comments, &mut HashSet::new()).await?;
    let imported = run
        .deps
        .reviewer
        .import_discussion(run.pull.repo(), run.pull.number, discussion, policy.files, run.deadline())
        .await?;

    let QueuedCommands { new_jobs, ignored_authors } = commands?;
    let mut news = vec![count(new_jobs, "command"), count(decisions?, "decision"), count(imported, "comment")];
    news.extend(Some(questions?).filter(|&questions| questions > 0).map(|questions| count(questions, "question")));
    let mut note = format!("new: {}", news.join(", "));
    for author in ignored_authors {
        note += &format!("; ignored: {author} has no write access");
    }
    for policy_note in policy.notes {
        note += &format!("; {policy_note}");
    }
    Ok(note)
}

/// Records the feedback, and has the summary follow it. Returns the number of new decisions.
async fn take_feedback(run: &PullRun<'_>, comments: &PullComments) -> Result<usize, Error> {
    let decisions = record_feedback(run, comments).await?;
    if run.load_state().await?.record.posted_review.is_some_and(|shown| shown.dismissed != decisions.dismissed) {
        run.queue_follow_up(&Task::Refresh).await?;
    }
    Ok(decisions.new)
}

/// Queues a job for each recent comment that is owed an answer, and returns the number of new ones.
async fn queue_questions(run: &PullRun<'_>, comments: &PullComments) -> Result<usize, Error> {
    let max_answers = run.deps.settings.pull_requests.max_answers.into();
    let mut jobs = Vec::new();
    for (asked, created_at) in unanswered(comments, &mut Writers::new(&run.pull.project), max_answers).await? {
        if is_recent(run, &created_at) {
            let cause = format!("{} {}", asked.is_on_lines, asked.id);
            jobs.push(Task::Answer(asked).to_job(&cause, Some(&run.pull)));
        }
    }
    Ok(run.deps.queue.insert(&jobs).await?.len())
}

/// Queues a job for each recent command by someone with write access.
///
/// Access is checked here, once for each author, so that a stranger cannot fill the queue that all repositories share.
async fn queue_commands(run: &PullRun<'_>, comments: &PullComments) -> Result<QueuedCommands, Error> {
    let all =
        comments.general.iter().map(AnyComment::general).chain(comments.with_subjects().map(AnyComment::on_lines));
    let mut commands: Vec<_> =
        all.filter(|comment| is_recent(run, comment.created_at) && comment.command().is_some()).collect();

    let authors: BTreeSet<_> = commands.iter().map(|comment| comment.author).collect();
    let mut writers = BTreeSet::new();
    let mut ignored_authors = Vec::new();
    let mut failure = None;
    for author in authors {
        match run.pull.project.comments().may_write(author).await {
            Ok(true) => writers.extend([author]),
            Ok(false) => ignored_authors.push(author.to_owned()),
            // One author whose access cannot be told must not hold up the commands of the others.
            Err(error) => failure = Some(error),
        }
    }
    commands.retain(|comment| writers.contains(comment.author));

    // Jobs that are queued together run in any order, so of several that pause or resume, only the last is kept.
    commands.sort_by_key(|comment| DateTime::parse_from_rfc3339(comment.created_at).ok());
    let last_switch = commands.iter().rposition(AnyComment::pauses_or_resumes);
    let kept = commands
        .iter()
        .enumerate()
        .filter(|&(index, comment)| !comment.pauses_or_resumes() || Some(index) == last_switch);
    let jobs: Vec<_> = kept
        .filter_map(|(_, comment)| {
            Some(Task::Command(comment.command()?).to_job(&comment.unique_name, Some(&run.pull)))
        })
        .collect();
    let new_jobs = run.deps.queue.insert(&jobs).await?.len();
    match failure {
        Some(error) => Err(error.into()),
        None => Ok(QueuedCommands { new_jobs, ignored_authors }),
    }
}

fn is_recent(run: &PullRun<'_>, time: &str) -> bool {
    let oldest_allowed = Utc::now() - MAX_AGE.min(run.deps.settings.jobs.keep.0);
    DateTime::parse_from_rfc3339(time).is_ok_and(|time| time > oldest_allowed)
}

impl<'a> AnyComment<'a> {
    fn general(comment: &'a GeneralComment) -> Self {
        let GeneralComment { id, author, body, created_at, .. } = comment;
        Self { unique_name: format!("remark {id}"), author, body, created_at, thread_id: None }
    }

    fn on_lines((LineComment { comment, .. }, subject): (&'a LineComment, &'a LineComment)) -> Self {
        Self {
            unique_name: format!("note {}", comment.id),
            author: &comment.author,
            body: &comment.body,
            created_at: &comment.created_at,
            thread_id: Some(&subject.comment.id),
        }
    }

    fn command(&self) -> Option<Command> {
        let text = parse_command(self.body).filter(|_| asked_by_command(self.body).is_none())?;
        let text = abbreviate(text, MAX_COMMAND_CHARS);
        Some(Command { author: self.author.to_owned(), text, thread: self.thread_id.map(str::to_owned) })
    }

    fn pauses_or_resumes(&self) -> bool {
        parse_command(self.body).is_some_and(|text| matches!(split_verb(text).0.as_str(), "pause" | "resume"))
    }
}
