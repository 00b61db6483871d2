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

    async fn recall(&self, changed_lines: &[&str]) -> Result<Vec<Thread>, Error> {
        let Some(threads) = &self.threads else { return Ok(Vec::new()) };
        let floors = SimilarityFloors { min_similarity: self.settings.recall_floor.0, min_text_similarity: 0.0 };
        let topics = Topic::from_lines(changed_lines.iter().copied());
        let found = threads.find(&topics, MAX_PRECEDENTS, floors).await?;
        count_search("hunk", &found);
        Ok(found.into_iter().map(|found| found.thread).collect())
    }

    async fn cite(&self, finding: &Topic) -> Result<Vec<Precedent>, Error> {
        let Some(threads) = &self.threads else { return Ok(Vec::new()) };
        let floors = SimilarityFloors {
            min_similarity: self.settings.recall_floor.0,
            min_text_similarity: self.settings.support_floor.0,
        };
        let found = threads.find(std::slice::from_ref(finding), MAX_PRECEDENTS, floors).await?;
        count_search("finding", &found);
        Ok(found.into_iter().map(FoundThread::into_precedent).collect())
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

fn count_search(subject: &str, found: &[FoundThread]) {
    METRICS.recalls.with_label_values(&[subject, hit_or_miss(!found.is_empty())]).inc();
}
