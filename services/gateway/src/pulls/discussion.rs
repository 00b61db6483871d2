//! What people have said and done on a pull request: commands, feedback on findings, and comments for the history.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use chrono::{DateTime, Utc};
use precedent_forge::{Account, Discussion, Error, Note, Pull};
use precedent_history::{Outcome, Versions, command_in};
use precedent_proto::v1::{self, Feedback};
use precedent_review::{Mark, Said};
use precedent_text::{abbreviate, count};

use super::{Command, PullRequest};
use crate::Gateway;
use crate::access::Caller;
use crate::deadline::Deadline;
use crate::history::rpc::Call;
use crate::jobs::Task;
use crate::metrics::METRICS;
use crate::setback::Setback;
use crate::store::feedback_name;

/// An older command is not obeyed: it was written before the bot came, or its job has expired.
const MAX_COMMAND_AGE: Duration = Duration::from_hours(24);
const MAX_COMMAND_CHARS: usize = 4000;
const COMMENTS_AT_ONCE: usize = 200;

/// Reads what people have made of our comments. It asks the forge about each person and each file once.
struct Judge<'a> {
    pull: &'a PullRequest,
    at: Pull,
    resolvers: HashMap<String, String>,
    writers: HashMap<String, bool>,
    texts: HashMap<(String, String), Option<String>>,
}

impl PullRequest {
    pub(crate) async fn follow_discussion(&self, gateway: &Gateway, deadline: &Deadline) -> Result<String, Setback> {
        let (account, notes) = tokio::try_join!(self.project.comments().account(), self.project.notes(self.number))?;
        let commands = self.take_commands(gateway, &notes).await?;
        let feedback = self.take_feedback(gateway, &account, &notes).await;
        let comments = self.take_history(gateway, deadline).await?;
        Ok(format!(
            "new: {}, {}, {}",
            count(commands, "command"),
            count(feedback?, "decision"),
            count(comments, "comment")
        ))
    }

    async fn take_commands(&self, gateway: &Gateway, notes: &[Note]) -> Result<usize, Setback> {
        let (remarks, since) = (
            self.project.comments().remarks(self.number).await?,
            Utc::now() - MAX_COMMAND_AGE.min(gateway.settings.jobs.keep.0),
        );
        let on_lines = notes.iter().map(|Note { comment: it, .. }| {
            (&it.id, &it.author, &it.body, &it.created_at, Some(if it.is_reply() { &it.in_reply_to } else { &it.id }))
        });
        let all = remarks.iter().map(|it| (&it.id, &it.author, &it.body, &it.created_at, None)).chain(on_lines);
        let jobs = all.filter_map(|(id, author, body, created_at, thread)| {
            let text = abbreviate(command_in(body)?, MAX_COMMAND_CHARS);
            DateTime::parse_from_rfc3339(created_at).ok().filter(|time| *time > since)?;
            // On GitHub, the two kinds of comment are numbered apart.
            let cause = format!("{} {id}", if thread.is_some() { "note" } else { "remark" });
            Some(
                Task::Command(Command { author: author.clone(), text, thread: thread.cloned() })
                    .job(&cause, Some(self)),
            )
        });
        Ok(gateway.add_jobs(&Vec::from_iter(jobs)).await?.len())
    }

    /// A decision counts once, however many pushes it outlasts.
    async fn take_feedback(&self, gateway: &Gateway, account: &Account, notes: &[Note]) -> Result<usize, Setback> {
        let own = notes.iter().filter(|it| account.wrote(&it.comment.author, it.comment.by_bot));
        let own = own.filter_map(|it| {
            if let Mark::Finding(said) = Mark::read(&it.comment.body)? { Some((it, said)) } else { None }
        });
        let (own, store, repo) = (Vec::from_iter(own), &gateway.store, &self.project.repo);
        if own.is_empty() {
            return Ok(0);
        }
        let (at, resolvers) =
            tokio::try_join!(self.project.pull(self.number), self.project.comments().resolvers(self.number, notes))?;
        let (mut judge, mut decisions) =
            (Judge { pull: self, at, resolvers, writers: HashMap::new(), texts: HashMap::new() }, BTreeMap::new());
        for (note, said) in own {
            if let Some(is_accepted) = judge.decision(note, &said).await? {
                *decisions.entry(said.fingerprint).or_default() |= is_accepted;
            }
        }
        let mut counted = store.counted_feedback(repo, self.number).await?;
        decisions.retain(|fingerprint, is_accepted| counted.get(fingerprint) != Some(is_accepted));
        for (fingerprint, &is_accepted) in &decisions {
            let feedback = if is_accepted { Feedback::Accepted } else { Feedback::Dismissed };
            if store.save_feedback(repo, fingerprint, feedback).await?.is_some() {
                METRICS.feedback.with_label_values(&[feedback_name(feedback)]).inc();
                counted.insert(fingerprint.clone(), is_accepted);
                store.save_counted_feedback(repo, self.number, &counted).await?;
            }
        }
        Ok(decisions.len())
    }

    /// What `history sync` would do for this one pull request.
    async fn take_history(&self, gateway: &Gateway, deadline: &Deadline) -> Result<usize, Setback> {
        let Discussion { version, url_prefix, comments, .. } = self.project.discussion(self.number).await?;
        let (call, repo) =
            (Call { gateway, caller: Caller::unlimited(), deadline: deadline.clone() }, self.project.repo.to_string());
        let (comment_ids, mut added) = (comments.iter().map(|it| it.id.clone()).collect(), 0);
        for comments in comments.chunks(COMMENTS_AT_ONCE) {
            let comments = comments.iter().cloned().map(Into::into).collect();
            added += call.import(v1::ImportHistoryRequest { repo: repo.clone(), comments }).await?.added as usize;
        }
        let pull_requests = vec![v1::SyncedPullRequest { number: self.number, version, comment_ids, url_prefix }];
        call.mark_synced(v1::MarkSyncedRequest { repo, pull_requests, cursor: None }).await?;
        Ok(added)
    }
}

impl Judge<'_> {
    /// Whether the finding was accepted. Thumbs outweigh an applied patch, and that outweighs a resolved thread.
    async fn decision(&mut self, note: &Note, said: &Said) -> Result<Option<bool>, Error> {
        let mut votes = 0;
        for reaction in self.pull.project.comments().reactions(self.pull.number, note).await? {
            votes += i32::from(self.may_write(&reaction.login).await?) * if reaction.is_thumbs_up { 1 } else { -1 };
        }
        if votes != 0 {
            return Ok(Some(votes > 0));
        }
        let is_resolved = match self.resolvers.get(&note.comment.id).cloned() {
            Some(login) => self.may_write(&login).await?,
            None => false,
        };
        if note.commit == self.at.head {
            return Ok(is_resolved.then_some(false));
        }
        let head = self.at.head.clone();
        let (Some(commented), Some(now)) =
            (self.text(&note.path, &note.commit).await?, self.text(&note.path, &head).await?)
        else {
            return Ok(None);
        };
        if said.was_applied(&commented, &now) {
            return Ok(Some(true));
        }
        let last = commented
            .lines()
            .nth((*note.lines.end() as usize).wrapping_sub(1))
            .filter(|_| is_resolved && note.marker != '-');
        Ok(match last.map(|last| Versions::new(&commented, &now).outcome(note.lines.clone(), last).0) {
            None | Some(Outcome::Unknown) => None,
            Some(outcome) => Some(outcome.is_acted_on()),
        })
    }

    /// A passer-by must not be able to silence a kind of finding.
    async fn may_write(&mut self, login: &str) -> Result<bool, Error> {
        if !self.writers.contains_key(login) {
            let answer = match self.pull.project.comments().may_write(login).await {
                Err(Error::Refused(..)) => false,
                answer => answer?,
            };
            self.writers.insert(login.to_owned(), answer);
        }
        Ok(self.writers[login])
    }

    async fn text(&mut self, path: &str, commit: &str) -> Result<Option<String>, Error> {
        let key = (path.to_owned(), commit.to_owned());
        if !self.texts.contains_key(&key) {
            self.texts.insert(key.clone(), self.pull.project.text(path, commit).await?);
        }
        Ok(self.texts[&key].clone())
    }
}
