//! What the groups and the conversations of a review at `standard` or `deep` share.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use precedent_domain::{Effort, Excerpt, FileReport, ReviewBuilder};
use precedent_prompt::{Briefing, Guidance};
use precedent_text::{abbreviate, count};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::analyse::ChangeDetails;
use super::run::ReviewRun;
use super::toolbox::Toolbox;
use crate::deadline::Deadline;
use crate::ports::Snapshot;

/// The shares of the review's time after which no finder goes on, `auto` gives up on one, and no verifier goes on.
/// The rest is for finishing at `quick`, and for the patches.
const FINDER_TIME_SHARE: f64 = 0.45;
const GIVE_UP_TIME_SHARE: f64 = 0.6;
const VERIFIER_TIME_SHARE: f64 = 0.75;
/// The most bytes in a group's diff. A model reads a larger one less closely, however large its window.
const MAX_GROUP_BYTES: usize = 24_000;
/// The bytes that a group's diff may have, and the characters that its guidance may, for every four tokens of the window.
const BYTES_PER_FOUR_TOKENS: usize = 3;

pub(super) struct Investigation {
    pub(super) effort: Effort,
    /// Whether the effort was asked for by name. Otherwise a group whose finder fails is finished at `quick`.
    pub(super) is_named: bool,
    /// The most tokens that a conversation and its next answer may have.
    pub(super) window: u32,
    pub(super) toolbox: Toolbox,
    pub(super) finders_end: Deadline,
    pub(super) finders_are_given_up: Deadline,
    pub(super) verifiers_end: Deadline,
    changed_files: Vec<FileReport>,
    /// One permit for each call that this review may have open (`review.concurrency`).
    slots: Semaphore,
    /// The number of times that each limit has been met.
    limits: Mutex<BTreeMap<Limit, usize>>,
}

/// A limit that has cost the review some of its depth. Each gets a note.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Limit {
    /// A group was finished at `quick`, for the reason that follows "because".
    GroupAtQuick(String),
    /// A conversation was asked for its answer, on reaching the bound that this phrase names.
    Conversation(&'static str),
    GuidanceCut,
}

impl Investigation {
    /// Without a `repository`, the tools read the files of the request.
    pub(super) fn new(
        run: &ReviewRun<'_>,
        effort: Effort,
        is_named: bool,
        window: u32,
        repository: Option<Arc<dyn Snapshot>>,
        files: &[FileReport],
    ) -> Self {
        let toolbox = Toolbox::new(&run.change, repository, files);
        let is_known = |file: &&FileReport| !toolbox.hides(&file.path);
        Self {
            effort,
            is_named,
            window,
            finders_end: run.deadline().after_share(FINDER_TIME_SHARE),
            finders_are_given_up: run.deadline().after_share(GIVE_UP_TIME_SHARE),
            verifiers_end: run.deadline().after_share(VERIFIER_TIME_SHARE),
            changed_files: files.iter().filter(is_known).cloned().collect(),
            toolbox,
            slots: Semaphore::new(run.settings().review.concurrency.get().into()),
            limits: Mutex::default(),
        }
    }

    pub(super) fn max_group_bytes(&self) -> usize {
        MAX_GROUP_BYTES.min(self.quarter_window_bytes())
    }

    /// Waits until the review has fewer than `review.concurrency` calls open.
    pub(super) async fn slot(&self) -> SemaphorePermit<'_> {
        self.slots.acquire().await.expect("the semaphore is never closed")
    }

    pub(super) fn briefing<'a>(
        &'a self,
        change: &'a ChangeDetails,
        guidance: &'a [Guidance],
        excerpts: &'a [&'a Excerpt],
    ) -> Briefing<'a> {
        Briefing {
            title: &change.title,
            description: &change.description,
            issues: &change.issues,
            commit_messages: &change.commit_messages,
            changed_files: &self.changed_files,
            guidance,
            excerpts,
        }
    }

    /// Returns the guidance for the files of `excerpts`, the most general first. If it must be cut, that goes first.
    pub(super) fn guidance(&self, change: &ChangeDetails, excerpts: &[&Excerpt]) -> Vec<Guidance> {
        let mut paths: Vec<_> = excerpts.iter().map(|excerpt| &excerpt.path).collect();
        paths.dedup();
        let mut parts = Vec::<Guidance>::new();
        for path in &paths {
            for text in change.policy.guidance(path).into_iter().rev() {
                match parts.iter_mut().find(|part| part.text == text) {
                    Some(part) if part.paths.last() == Some(path) => {}
                    Some(part) => part.paths.push((*path).clone()),
                    None => parts.push(Guidance { text: text.to_owned(), paths: vec![(*path).clone()] }),
                }
            }
        }

        let mut room = self.quarter_window_bytes();
        if parts.iter().map(|part| part.text.chars().count()).sum::<usize>() > room {
            self.note(Limit::GuidanceCut);
        }
        for part in parts.iter_mut().rev() {
            part.text = if room == 0 { String::new() } else { abbreviate(&part.text, room) };
            room = room.saturating_sub(part.text.chars().count());
            if part.paths.len() == paths.len() {
                part.paths.clear();
            }
        }
        parts.retain(|part| !part.text.is_empty());
        parts
    }

    pub(super) fn note(&self, limit: Limit) {
        *self.limits.lock().entry(limit).or_default() += 1;
    }

    /// Adds a note for each limit that has been met, and for a snapshot that has failed.
    pub(super) fn write_notes(&self, builder: &mut ReviewBuilder) {
        for (limit, &times) in &*self.limits.lock() {
            let groups = count(times, "group");
            let conversations = count(times, "conversation");
            match limit {
                Limit::GroupAtQuick(reason) => {
                    let what = format!("Finished {groups} of files at `quick`");
                    builder.add_operator_note(format!("{what}, because {reason}."), &format!("{what}."));
                }
                Limit::Conversation(bound) => builder.add_operator_note(
                    format!("In {conversations}, the model reached {bound} and was asked for its answer."),
                    &format!("In {conversations}, the model reached a limit and was asked for its answer."),
                ),
                Limit::GuidanceCut => {
                    builder.add_note(format!("For {groups} of files, the guidance was cut to fit the model's window."));
                }
            }
        }
        if let Some(cause) = self.toolbox.failure() {
            builder.add_failure_note("Some of the repository could not be read", cause);
        }
    }

    fn quarter_window_bytes(&self) -> usize {
        self.window as usize / 4 * BYTES_PER_FOUR_TOKENS
    }
}
