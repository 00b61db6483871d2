//! Turning what has become of our findings on a pull request into feedback.

use std::collections::{BTreeMap, BTreeSet};

use precedent_domain::Error;
use precedent_store::Feedback;

use super::comments::{FindingThread, PullComments};
use super::run::PullRun;
use super::signs::{Reactions, SignReader};

/// What one reading of a pull request has found.
#[derive(Default)]
pub(super) struct Decisions {
    /// The number of decisions that were new, or had changed.
    pub(super) new: usize,
    /// The ids of the comments whose findings are dismissed.
    pub(super) dismissed: BTreeSet<String>,
}

/// Records the decisions that are new or have changed. Each counts once, however many pushes it outlasts.
pub(super) async fn record_feedback(run: &PullRun<'_>, comments: &PullComments) -> Result<Decisions, Error> {
    let threads = comments.findings();
    let mut decisions: BTreeMap<_, _> =
        comments.dismissed_fingerprints().map(|fingerprint| (fingerprint.clone(), false)).collect();
    if threads.is_empty() && decisions.is_empty() {
        return Ok(Decisions::default());
    }
    let head = run.pull.fetch().await?.head;
    let mut reader = SignReader::new(&run.pull, comments);
    let mut dismissed = BTreeSet::new();
    for thread in &threads {
        let reactions = reader.reactions(thread).await?;
        if thread.mended_in().is_none() && (thread.is_retracted() || reactions.close_it()) {
            dismissed.insert(thread.id().clone());
        }
        // If several comments have one fingerprint, one acceptance outweighs any dismissals.
        if let Some(is_accepted) = is_accepted(&mut reader, thread, reactions, &head).await? {
            *decisions.entry(thread.posted.fingerprint.clone()).or_default() |= is_accepted;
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
    Ok(Decisions { new: decisions.len(), dismissed })
}

/// Returns whether a finding was accepted, or `None` if nobody has decided. The signs count in the order given here.
async fn is_accepted(
    reader: &mut SignReader<'_>,
    thread: &FindingThread<'_>,
    reactions: Reactions,
    head: &str,
) -> Result<Option<bool>, Error> {
    if thread.is_retracted() {
        return Ok(Some(false));
    }
    if reactions.net_votes != 0 {
        return Ok(Some(reactions.net_votes > 0));
    }
    if thread.mended_in().is_some() || thread.comment.is_applied() {
        return Ok(Some(true));
    }
    let mut have_lines_changed = Some(false);
    if thread.posted.origin().is_none_or(|(commit, _)| commit != head) {
        let edits = reader.edits(thread, &thread.comment.path, head).await?;
        if edits.as_ref().is_some_and(|edits| edits.is_patch_applied) {
            return Ok(Some(true));
        }
        have_lines_changed = edits.and_then(|edits| edits.have_lines_changed);
    }
    if reactions.has_objection {
        return Ok(Some(false));
    }
    Ok(have_lines_changed.filter(|_| reactions.is_resolved))
}
