//! Reading what people have made of our comments on a pull request.
//!
//! Three signs count, in this order: thumbs, an applied patch, and a resolved thread. A resolved thread means accepted
//! if its lines have changed since, and dismissed if not. Only people with write access count, so that a passer-by
//! cannot silence a kind of finding.

use std::collections::{BTreeMap, HashMap};

use precedent_domain::{Error, Outcome};
use precedent_forge::{Account, LineComment};
use precedent_history::FileVersions;
use precedent_review::{CommentMarker, PostedFinding};
use precedent_store::Feedback;

use super::run::PullRun;
use crate::pull_request::PullRequestHandle;

/// Records the decisions that are new or have changed, and returns their number.
///
/// Each decision counts once, however many pushes it outlasts.
pub(super) async fn record_feedback(
    run: &PullRun<'_>,
    account: &Account,
    line_comments: &[LineComment],
) -> Result<usize, Error> {
    let own_comments: Vec<_> = line_comments.iter().filter_map(|comment| own_finding(account, comment)).collect();
    if own_comments.is_empty() {
        return Ok(0);
    }
    let mut reader = FeedbackReader::new(&run.pull, line_comments).await?;
    // If several comments have one fingerprint, one acceptance outweighs any dismissals.
    let mut decisions = BTreeMap::new();
    for (comment, finding) in own_comments {
        if let Some(is_accepted) = reader.is_accepted(comment, &finding).await? {
            *decisions.entry(finding.fingerprint).or_default() |= is_accepted;
        }
    }

    let store = &run.deps.store;
    let repo = run.pull.repo();
    let mut counted = store.counted_feedback(repo, run.pull.number).await?;
    decisions.retain(|fingerprint, is_accepted| counted.get(fingerprint) != Some(is_accepted));
    for (fingerprint, &is_accepted) in &decisions {
        let feedback = if is_accepted { Feedback::Accepted } else { Feedback::Dismissed };
        if run.deps.reviewer.record_feedback(repo, fingerprint, feedback).await? {
            counted.insert(fingerprint.clone(), is_accepted);
            store.save_counted_feedback(repo, run.pull.number, &counted).await?;
        }
    }
    Ok(decisions.len())
}

fn own_finding<'a>(account: &Account, line_comment: &'a LineComment) -> Option<(&'a LineComment, PostedFinding)> {
    let comment = &line_comment.comment;
    match CommentMarker::parse(&comment.body)? {
        CommentMarker::Finding(finding) if account.is_author(&comment.author, comment.by_bot) => {
            Some((line_comment, finding))
        }
        _ => None,
    }
}

/// Reads the signs on one pull request. It asks the forge about each person and each file only once.
struct FeedbackReader<'a> {
    pull: &'a PullRequestHandle,
    head: String,
    /// The person who has resolved each thread, by the id of its first comment.
    resolvers: HashMap<String, String>,
    has_write_access: HashMap<String, bool>,
    /// The text of each file that has been fetched, by its path and commit.
    file_texts: HashMap<(String, String), Option<String>>,
}

impl<'a> FeedbackReader<'a> {
    async fn new(pull: &'a PullRequestHandle, line_comments: &[LineComment]) -> Result<Self, Error> {
        let resolving = pull.project.comments().resolvers(pull.number, line_comments);
        let (pull_request, resolvers) = tokio::try_join!(pull.fetch(), resolving)?;
        Ok(Self {
            pull,
            head: pull_request.head,
            resolvers,
            has_write_access: HashMap::new(),
            file_texts: HashMap::new(),
        })
    }

    /// Returns whether a finding was accepted, or `None` if nobody has decided.
    async fn is_accepted(&mut self, comment: &LineComment, finding: &PostedFinding) -> Result<Option<bool>, Error> {
        let net_votes = self.net_votes(comment).await?;
        if net_votes != 0 {
            return Ok(Some(net_votes > 0));
        }
        let is_resolved = self.is_resolved(comment).await?;
        let head = self.head.clone();
        if comment.commit == head {
            return Ok(is_resolved.then_some(false));
        }

        let text_then = self.file_text(&comment.path, &comment.commit).await?;
        let text_now = self.file_text(&comment.path, &head).await?;
        let Some((text_then, text_now)) = text_then.zip(text_now) else { return Ok(None) };
        if finding.was_applied(&text_then, &text_now) {
            return Ok(Some(true));
        }
        Ok(if is_resolved { lines_have_changed(comment, &text_then, &text_now) } else { None })
    }

    async fn net_votes(&mut self, comment: &LineComment) -> Result<i32, Error> {
        let mut net_votes = 0;
        for reaction in self.pull.project.comments().reactions(self.pull.number, comment).await? {
            if self.has_write_access(&reaction.login).await? {
                net_votes += if reaction.is_thumbs_up { 1 } else { -1 };
            }
        }
        Ok(net_votes)
    }

    async fn is_resolved(&mut self, comment: &LineComment) -> Result<bool, Error> {
        match self.resolvers.get(&comment.comment.id).cloned() {
            Some(login) => self.has_write_access(&login).await,
            None => Ok(false),
        }
    }

    async fn has_write_access(&mut self, login: &str) -> Result<bool, Error> {
        if let Some(&known) = self.has_write_access.get(login) {
            return Ok(known);
        }
        let has_access = match self.pull.project.comments().may_write(login).await {
            Err(precedent_forge::Error::Refused(..)) => false,
            answer => answer?,
        };
        self.has_write_access.insert(login.to_owned(), has_access);
        Ok(has_access)
    }

    async fn file_text(&mut self, path: &str, commit: &str) -> Result<Option<String>, Error> {
        let key = (path.to_owned(), commit.to_owned());
        if let Some(known) = self.file_texts.get(&key) {
            return Ok(known.clone());
        }
        let text = self.pull.project.file_text(path, commit).await?;
        self.file_texts.insert(key, text.clone());
        Ok(text)
    }
}

/// Returns whether the commented lines differ between two versions of their file, or `None` if that cannot be told.
fn lines_have_changed(comment: &LineComment, text_then: &str, text_now: &str) -> Option<bool> {
    let is_on_removed_line = comment.marker == '-';
    if is_on_removed_line {
        return None;
    }
    let last_line = text_then.lines().nth((*comment.lines.end() as usize).checked_sub(1)?)?;
    let (outcome, _) = FileVersions::new(text_then, text_now).outcome(comment.lines.clone(), last_line);
    (outcome != Outcome::Unknown).then(|| outcome.is_acted_on())
}
