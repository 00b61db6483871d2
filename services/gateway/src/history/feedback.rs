//! Recording the team's feedback, and finding the feedback that bears on a new finding.
//!
//! Feedback is never shared within a group, because another team's dislikes must silence nothing.

use precedent_domain::{Error, Evidence, Finding, Repo, Terms, Topic};
use precedent_engine::run_blocking;
use precedent_store::{Decision, Feedback, SavedFeedback, StoreError};

use super::service::{History, RepoHistory};
use crate::metrics::METRICS;

/// The number of latest decisions that count.
const MAX_DECISIONS: usize = 5000;
/// The least number of decisions that are embedded and compared with a finding. They share the most terms with it.
const MIN_COMPARED_DECISIONS: usize = 12;

/// One repository's feedback, ready to be searched.
pub(super) struct FeedbackSearch<'a> {
    history: RepoHistory<'a>,
    decisions: Vec<(Decision, Terms)>,
}

impl History {
    /// Records feedback on the latest finding with this fingerprint. Returns `None` if no stored review has one.
    pub(crate) async fn record_feedback(
        &self,
        repo: &Repo,
        fingerprint: &str,
        feedback: Feedback,
    ) -> Result<Option<SavedFeedback>, StoreError> {
        let saved = self.store.save_feedback(repo, fingerprint, feedback).await?;
        if saved.is_some() {
            METRICS.feedback.with_label_values(&[feedback.name()]).inc();
            self.repo_metrics.count_feedback(repo, feedback);
        }
        Ok(saved)
    }
}

impl<'a> FeedbackSearch<'a> {
    /// Loads the repository's decisions. Returns `None` if it has none.
    pub(super) async fn open(history: RepoHistory<'a>) -> Result<Option<Self>, Error> {
        let decisions = history.calls.query(history.store.decisions(history.repo, MAX_DECISIONS)).await?;
        if decisions.is_empty() {
            return Ok(None);
        }
        let with_terms = |decision: Decision| {
            let terms = terms(&decision.message, &decision.code);
            (decision, terms)
        };
        let decisions = run_blocking(move || decisions.into_iter().map(with_terms).collect()).await;
        Ok(Some(Self { history, decisions }))
    }

    /// Counts the decisions on this very finding, and on those that say much the same about much the same code.
    pub(super) async fn count(&self, finding: &Finding, evidence: &mut Evidence) -> Result<(), Error> {
        for (decision, _) in self.decisions.iter().filter(|(decision, _)| decision.fingerprint == finding.fingerprint) {
            add_decision(evidence, decision);
        }
        let candidates = self.other_decisions_sharing_terms(finding);
        if candidates.is_empty() {
            return Ok(());
        }

        let mut topics = vec![topic(&finding.message, &finding.code)];
        topics.extend(candidates.iter().map(|decision| topic(&decision.message, &decision.code)));
        let embedded = self.history.embed_topics(&topics, None).await?;
        let scale = self.history.similarity_scale(&embedded.model).await?;
        for (decision, embedding) in candidates.into_iter().zip(&embedded.values[1..]) {
            let similarity = f64::from(scale.similarity(&embedded.values[0], embedding));
            if similarity >= self.history.shared.settings.feedback_floor.0 {
                add_decision(evidence, decision);
            }
        }
        Ok(())
    }

    /// Returns the decisions on other findings that share the most terms with this one.
    fn other_decisions_sharing_terms(&self, finding: &Finding) -> Vec<&Decision> {
        let own_terms = terms(&finding.message, &finding.code);
        let mut overlaps: Vec<_> = self
            .decisions
            .iter()
            .filter(|(decision, _)| decision.fingerprint != finding.fingerprint)
            .map(|(decision, terms)| (own_terms.overlap(terms), decision))
            .filter(|&(overlap, _)| overlap != 0.0)
            .collect();
        overlaps.sort_by(|(left, _), (right, _)| right.total_cmp(left));
        let limit = MIN_COMPARED_DECISIONS.max(2 * usize::from(self.history.shared.settings.dismissals.get()));
        overlaps.into_iter().take(limit).map(|(_, decision)| decision).collect()
    }
}

fn add_decision(evidence: &mut Evidence, decision: &Decision) {
    match decision.feedback {
        Feedback::Accepted => evidence.accepted += 1,
        Feedback::Dismissed => evidence.dismissed += 1,
    }
}

fn topic(message: &str, code: &str) -> Topic {
    Topic::from_comment(message, code.lines())
}

fn terms(message: &str, code: &str) -> Terms {
    Terms::from_code(&format!("{message} {code}"))
}
