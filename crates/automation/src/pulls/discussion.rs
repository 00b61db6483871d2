//! Reading what people have said on a pull request: its commands, its feedback, and its comments for the history.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::{DateTime, Utc};
use precedent_domain::{Error, parse_command};
use precedent_forge::{BaseFiles, GeneralComment, LineComment};
use precedent_store::NewJob;
use precedent_text::{abbreviate, count};

use super::feedback::record_feedback;
use super::run::PullRun;
use crate::task::{Command, Task};

/// An older command is not carried out: it was written before the bot came, or its job has expired.
const MAX_COMMAND_AGE: Duration = Duration::from_hours(24);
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
    let (account, line_comments) =
        tokio::try_join!(project.comments().account(), project.line_comments(run.pull.number))?;
    // Each of the three is done even if an earlier one has failed.
    let commands = queue_commands(run, &line_comments).await;
    let decisions = record_feedback(run, &account, &line_comments).await;
    let discussion = project.discussion(run.pull.number).await?;
    let policy = if discussion.comments.is_empty() { BaseFiles::default() } else { project.history_policy().await? };
    let comments = run
        .deps
        .reviewer
        .import_discussion(run.pull.repo(), run.pull.number, discussion, policy.files, run.deadline())
        .await?;

    let QueuedCommands { new_jobs, ignored_authors } = commands?;
    let news = [count(new_jobs, "command"), count(decisions?, "decision"), count(comments, "comment")];
    let mut note = format!("new: {}", news.join(", "));
    for author in ignored_authors {
        note += &format!("; ignored: {author} has no write access");
    }
    for policy_note in policy.notes {
        note += &format!("; {policy_note}");
    }
    Ok(note)
}

/// Queues a job for each recent command by someone with write access.
///
/// Access is checked here, once for each author, so that a stranger cannot fill the queue that all repositories share.
async fn queue_commands(run: &PullRun<'_>, line_comments: &[LineComment]) -> Result<QueuedCommands, Error> {
    let forge = run.pull.project.comments();
    let general_comments = forge.remarks(run.pull.number).await?;
    let oldest_allowed = Utc::now() - MAX_COMMAND_AGE.min(run.deps.settings.jobs.keep.0);
    let comments =
        general_comments.iter().map(AnyComment::general).chain(line_comments.iter().map(AnyComment::on_lines));
    let commands: Vec<_> =
        comments.filter_map(|comment| Some((comment.author, comment.command_job(run, oldest_allowed)?))).collect();

    let authors: BTreeSet<_> = commands.iter().map(|&(author, _)| author).collect();
    let mut writers = BTreeSet::new();
    let mut ignored_authors = Vec::new();
    let mut failure = None;
    for author in authors {
        match forge.may_write(author).await {
            Ok(true) => writers.extend([author]),
            Ok(false) => ignored_authors.push(author.to_owned()),
            // One author whose access cannot be told must not hold up the commands of the others.
            Err(error) => failure = Some(error),
        }
    }

    let jobs: Vec<_> =
        commands.into_iter().filter(|(author, _)| writers.contains(author)).map(|(_, job)| job).collect();
    let new_jobs = run.deps.queue.insert(&jobs).await?.len();
    match failure {
        Some(error) => Err(error.into()),
        None => Ok(QueuedCommands { new_jobs, ignored_authors }),
    }
}

impl<'a> AnyComment<'a> {
    fn general(comment: &'a GeneralComment) -> Self {
        let GeneralComment { id, author, body, created_at, .. } = comment;
        Self { unique_name: format!("remark {id}"), author, body, created_at, thread_id: None }
    }

    fn on_lines(LineComment { comment, .. }: &'a LineComment) -> Self {
        Self {
            unique_name: format!("note {}", comment.id),
            author: &comment.author,
            body: &comment.body,
            created_at: &comment.created_at,
            thread_id: Some(if comment.is_reply() { &comment.in_reply_to } else { &comment.id }),
        }
    }

    fn command_job(&self, run: &PullRun<'_>, oldest_allowed: DateTime<Utc>) -> Option<NewJob> {
        let text = abbreviate(parse_command(self.body)?, MAX_COMMAND_CHARS);
        if DateTime::parse_from_rfc3339(self.created_at).ok()? <= oldest_allowed {
            return None;
        }
        let command = Command { author: self.author.to_owned(), text, thread: self.thread_id.map(str::to_owned) };
        Some(Task::Command(command).to_job(&self.unique_name, Some(&run.pull)))
    }
}
