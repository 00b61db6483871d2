//! The history as the engine's source of precedents.

use async_trait::async_trait;
use precedent_domain::{Error, Evidence, Finding, Precedent, Repo, Thread, Topic};
use precedent_engine::{CallTracker, PrecedentSource, TeamHistory, ThreadScope};
use precedent_history::MAX_PRECEDENTS;

use super::feedback::FeedbackSearch;
use super::recall::{FoundThread, SimilarityFloors, ThreadSearch};
use super::service::History;
use crate::metrics::{METRICS, hit_or_miss};

/// The threads and the feedback that one review can draw on.
struct OpenHistory<'a> {
    settings: &'a precedent_settings::History,
    threads: Option<ThreadSearch<'a>>,
    feedback: Option<FeedbackSearch<'a>>,
}

#[async_trait]
impl PrecedentSource for History {
    async fn open<'a>(
        &'a self,
        repo: &'a Repo,
        calls: &'a CallTracker,
        scope: ThreadScope,
    ) -> Result<Box<dyn TeamHistory + 'a>, Error> {
        let history = self.for_repo(repo, calls);
        let (threads, feedback) = tokio::try_join!(ThreadSearch::open(history, scope), FeedbackSearch::open(history))?;
        Ok(Box::new(OpenHistory { settings: &self.settings, threads, feedback }))
    }
}

#[async_trait]
impl TeamHistory for OpenHistory<'_> {
    fn has_threads(&self) -> bool {
        self.threads.is_some()
    }

    async fn recall(&self, hunks: &[Vec<&str>]) -> Result<Vec<Vec<Thread>>, Error> {
        let queries: Vec<_> = hunks.iter().map(|lines| Topic::from_lines(lines.iter().copied())).collect();
        self.find("hunk", &queries, 0.0, |found| found.thread).await
    }

    async fn cite(&self, findings: &[Topic]) -> Result<Vec<Vec<Precedent>>, Error> {
        let queries: Vec<_> = findings.iter().map(|finding| vec![finding.clone()]).collect();
        self.find("finding", &queries, self.settings.support_floor.0, FoundThread::into_precedent).await
    }

    async fn count_feedback(&self, finding: &Finding, evidence: &mut Evidence) -> Result<(), Error> {
        match &self.feedback {
            Some(feedback) => feedback.count(finding, evidence).await,
            None => Ok(()),
        }
    }

    fn note(&self) -> Option<String> {
        self.threads.as_ref()?.note()
    }
}

impl OpenHistory<'_> {
    /// Searches for each query, and counts it in the metrics as one for `subject`.
    async fn find<T>(
        &self,
        subject: &str,
        queries: &[Vec<Topic>],
        min_text_similarity: f64,
        convert: fn(FoundThread) -> T,
    ) -> Result<Vec<Vec<T>>, Error> {
        let Some(threads) = &self.threads else { return Ok(queries.iter().map(|_| Vec::new()).collect()) };
        let floors = SimilarityFloors { min_similarity: self.settings.recall_floor.0, min_text_similarity };
        let mut results = Vec::new();
        for found in threads.find(queries, MAX_PRECEDENTS, floors).await? {
            METRICS.recalls.with_label_values(&[subject, hit_or_miss(!found.is_empty())]).inc();
            results.push(found.into_iter().map(convert).collect());
        }
        Ok(results)
    }
}
