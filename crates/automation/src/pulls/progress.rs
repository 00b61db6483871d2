//! Keeping the summary comment up to date while a review is under way.

use std::time::Duration;

use precedent_domain::Finding;
use precedent_engine::{AnalysedChange, Event};
use precedent_review::report;
use precedent_text::count;
use tokio::sync::watch;

use super::fetch::ReviewedHead;
use super::posting::Poster;

const HUNKS_PER_EDIT: usize = 10;
/// Forges limit how often an account may write.
const MIN_EDIT_INTERVAL: Duration = Duration::from_secs(2);

/// How far a review has come.
pub(super) struct Progress {
    done: usize,
    total: usize,
    /// The findings so far, best first, and no more than the review will report.
    best_findings: Vec<Finding>,
    max_findings: usize,
}

impl Progress {
    pub(super) fn new(change: &AnalysedChange) -> Self {
        let max_findings = change.max_findings();
        let mut best_findings = change.early_findings().to_vec();
        best_findings.sort_by(Finding::cmp_by_rank);
        best_findings.truncate(max_findings);
        Self { done: 0, total: change.hunk_count(), best_findings, max_findings }
    }

    /// Takes in an event, and returns whether the summary is now due for an edit.
    pub(super) fn update(&mut self, event: Event<'_>) -> bool {
        match event {
            Event::Progress { done, total } => {
                self.done = done;
                self.total = total;
                done % HUNKS_PER_EDIT == 0 && (1..total).contains(&done)
            }
            Event::Finding(finding) if !self.best_findings.contains(finding) => {
                let position = self.best_findings.partition_point(|better| better.cmp_by_rank(finding).is_le());
                self.best_findings.insert(position, finding.clone());
                self.best_findings.truncate(self.max_findings);
                false
            }
            _ => false,
        }
    }

    fn to_comment(&self, head: &ReviewedHead) -> String {
        let state = format!("{} of {} done", self.done, count(self.total, "hunk"));
        report::progress_comment(&head.pull_request.head, &state, &self.best_findings)
    }
}

/// Writes the progress into the summary until its sender is dropped.
///
/// This never ends in the middle of a write, which could then land after the final summary.
pub(super) async fn show_progress(
    poster: &mut Poster<'_>,
    mut progress: watch::Receiver<Progress>,
    head: &ReviewedHead,
) {
    loop {
        let body = progress.borrow_and_update().to_comment(head);
        if let Err(error) = poster.write_summary(&body).await {
            tracing::warn!(%error, "the summary was not brought up to date");
        }
        let review_ended = until_sender_is_dropped(progress.clone());
        let edit_is_due = async { tokio::join!(tokio::time::sleep(MIN_EDIT_INTERVAL), progress.changed()) };
        tokio::select! {
            biased;
            () = review_ended => return,
            _ = edit_is_due => {}
        }
    }
}

async fn until_sender_is_dropped(mut progress: watch::Receiver<Progress>) {
    while progress.changed().await.is_ok() {}
}
