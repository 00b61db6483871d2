//! The port to the cache of the models' answers.

use async_trait::async_trait;
use precedent_domain::{AnswerBatch, CachedAnswer, Error, Repo};

/// A cache of answers, kept apart by repository. A review goes on without it if it fails.
#[async_trait]
pub trait AnswerCache: Send + Sync {
    async fn get(&self, repo: &Repo, key: &str) -> Result<Option<CachedAnswer>, Error>;

    /// Stores the batch's new answers, and records when each answer was used.
    async fn save(&self, repo: &Repo, answers: AnswerBatch) -> Result<(), Error>;

    /// Evicts all but the `limit` answers that the repository has used most recently.
    async fn trim(&self, repo: &Repo, limit: u32) -> Result<(), Error>;
}
