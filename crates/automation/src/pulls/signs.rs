//! Reading the signs of what has become of a finding: thumbs, objections, a resolved thread, and edits to its lines.
//!
//! Only people with write access count, so that a passer-by cannot silence a kind of finding.

use std::collections::HashMap;
use std::sync::Arc;

use precedent_domain::{Outcome, objects};
use precedent_forge::{Error, LineComment};
use precedent_history::FileVersions;

use super::comments::{FindingThread, PullComments};
use super::writers::Writers;
use crate::pull_request::PullRequestHandle;

/// What people have done about a finding, besides editing the code.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Reactions {
    pub(super) net_votes: i32,
    pub(super) has_objection: bool,
    pub(super) is_resolved: bool,
}

/// What has happened to a finding's file since its comment.
pub(super) struct Edits {
    /// The comment on the commit and the lines where it was written.
    pub(super) origin: LineComment,
    pub(super) text_then: Arc<str>,
    /// The file's text at the head, or `None` if it is gone or cannot be read.
    pub(super) text_now: Option<Arc<str>>,
    pub(super) is_patch_applied: bool,
    /// Whether the commented lines or their neighbours differ, or `None` if that cannot be told.
    pub(super) have_lines_changed: Option<bool>,
}

/// Reads the signs on one pull request. It asks the forge about each person and each file only once.
pub(super) struct SignReader<'a> {
    pull: &'a PullRequestHandle,
    comments: &'a PullComments,
    /// The person who has resolved each thread, by the id of its first comment, once that has been asked.
    resolvers: Option<HashMap<String, String>>,
    writers: Writers<'a>,
    /// The text of each file that has been fetched, by its path and commit.
    file_texts: HashMap<(String, String), Option<Arc<str>>>,
}

impl<'a> SignReader<'a> {
    pub(super) fn new(pull: &'a PullRequestHandle, comments: &'a PullComments) -> Self {
        Self { pull, comments, resolvers: None, writers: Writers::new(&pull.project), file_texts: HashMap::new() }
    }

    pub(super) async fn reactions(&mut self, thread: &FindingThread<'_>) -> Result<Reactions, Error> {
        let mut net_votes = 0;
        for reaction in self.pull.project.comments().reactions(self.pull.number, thread.comment).await? {
            if self.writers.include(&reaction.login).await? {
                net_votes += if reaction.is_thumbs_up { 1 } else { -1 };
            }
        }
        let mut has_objection = thread.has_recorded_objection();
        for LineComment { comment, .. } in Vec::from_iter(self.comments.replies_to(thread.comment)) {
            if !has_objection && comment.exclusion().is_none() && objects(&comment.body) {
                has_objection = self.writers.include_person(&comment.author).await?;
            }
        }
        Ok(Reactions { net_votes, has_objection, is_resolved: self.is_resolved(thread).await? })
    }

    /// Returns `None` if it is not known where the comment was written, or that version of its file is out of reach.
    pub(super) async fn edits(
        &mut self,
        thread: &FindingThread<'_>,
        path_now: &str,
        head: &str,
    ) -> Result<Option<Edits>, Error> {
        let mut origin = thread.comment.clone();
        self.pull.project.trace_back(vec![&mut origin]).await?;
        if !origin.is_at_origin() {
            return Ok(None);
        }
        // GitLab puts a comment on a removed line on the base.
        let commit = thread.posted.origin().map_or(origin.commit.as_str(), |(commit, _)| commit);
        let Some(text_then) = self.file_text(&origin.path, commit).await? else { return Ok(None) };
        let text_now = self.file_text(path_now, head).await?;
        let is_patch_applied =
            text_now.as_ref().is_some_and(|text_now| thread.posted.was_applied(&text_then, text_now));
        let have_lines_changed =
            text_now.as_ref().and_then(|text_now| have_lines_changed(&origin, &text_then, text_now));
        Ok(Some(Edits { origin, text_then, text_now, is_patch_applied, have_lines_changed }))
    }

    pub(super) async fn file_text(&mut self, path: &str, commit: &str) -> Result<Option<Arc<str>>, Error> {
        let key = (path.to_owned(), commit.to_owned());
        if let Some(known) = self.file_texts.get(&key) {
            return Ok(known.clone());
        }
        let text = self.pull.project.file_text(path, commit).await?.map(Arc::from);
        self.file_texts.insert(key, text.clone());
        Ok(text)
    }

    async fn is_resolved(&mut self, thread: &FindingThread<'_>) -> Result<bool, Error> {
        if self.resolvers.is_none() {
            self.resolvers =
                Some(self.pull.project.comments().resolvers(self.pull.number, &self.comments.on_lines).await?);
        }
        match self.resolvers.as_ref().and_then(|resolvers| resolvers.get(thread.id())) {
            Some(login) if !self.comments.account.is_author(login, false) => self.writers.include(login).await,
            _ => Ok(false),
        }
    }
}

impl Reactions {
    /// Returns whether a person has closed a finding that is not mended. An objection alone leaves it open.
    pub(super) fn close_it(self) -> bool {
        self.net_votes < 0 || self.is_resolved
    }
}

fn have_lines_changed(comment: &LineComment, text_then: &str, text_now: &str) -> Option<bool> {
    if text_then == text_now {
        return Some(false);
    }
    let is_on_removed_line = comment.marker == '-';
    if is_on_removed_line {
        return None;
    }
    let last_line = text_then.lines().nth((*comment.lines.end() as usize).checked_sub(1)?)?;
    let (outcome, _) = FileVersions::new(text_then, text_now).outcome(comment.lines.clone(), last_line);
    (outcome != Outcome::Unknown).then(|| outcome.is_acted_on())
}
