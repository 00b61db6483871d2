//! The summary of a review that is under way.

use std::time::Duration;

use precedent_review::{Finding, report};
use precedent_text::count;
use tokio::sync::watch;

use super::posting::Poster;
use crate::pipeline::Event;

/// Hunks between two edits.
const BATCH: usize = 10;
/// Forges limit how often an account may write.
const PAUSE: Duration = Duration::from_secs(2);

pub(super) struct Progress {
    done: usize,
    total: usize,
    /// The best so far.
    findings: Vec<Finding>,
    most: usize,
}

impl Progress {
    pub(super) fn new(total: usize, mut findings: Vec<Finding>, most: usize) -> Self {
        findings.sort_by(Finding::rank);
        findings.truncate(most);
        Self { done: 0, total, findings, most }
    }

    /// Says whether a batch has just been finished, with more to come.
    pub(super) fn follow(&mut self, event: &Event<'_>) -> bool {
        match *event {
            Event::Progress { done, total } => {
                (self.done, self.total) = (done, total);
                return done % BATCH == 0 && (1..total).contains(&done);
            }
            Event::Finding(finding) if !self.findings.contains(finding) => {
                self.findings.insert(self.findings.partition_point(|it| it.rank(finding).is_le()), finding.clone());
                self.findings.truncate(self.most);
            }
            _ => {}
        }
        false
    }
}

/// Ends when the sender is dropped, but never in the middle of a write, which could then land after the final one.
pub(super) async fn show(poster: &mut Poster<'_>, mut progress: watch::Receiver<Progress>, head: &str, standing: &str) {
    loop {
        let body = {
            let Progress { done, total, findings, .. } = &*progress.borrow_and_update();
            report::progress(head, &format!("{done} of {} done", count(*total, "hunk")), standing, findings)
        };
        if let Err(error) = poster.summarise(&body).await {
            tracing::warn!(%error, "the summary was not brought up to date");
        }
        let mut watcher = progress.clone();
        tokio::select! {
            biased;
            () = async { while watcher.changed().await.is_ok() {} } => return,
            _ = async { tokio::join!(tokio::time::sleep(PAUSE), progress.changed()) } => {}
        }
    }
}
