//! The engine's answer cache, in the store.

use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use precedent_domain::{AnswerBatch, CachedAnswer, Error, Repo};
use precedent_engine::AnswerCache;
use precedent_store::Store;

pub(crate) struct StoredAnswers(pub(crate) Arc<Store>);

#[async_trait]
impl AnswerCache for StoredAnswers {
    async fn get(&self, repo: &Repo, key: &str) -> Result<Option<CachedAnswer>, Error> {
        Ok(self.0.answer(repo, key).await?)
    }

    async fn save(&self, repo: &Repo, answers: AnswerBatch) -> Result<(), Error> {
        Ok(self.0.save_answers(repo, answers).await?)
    }

    async fn trim(&self, repo: &Repo, limit: u32) -> Result<(), Error> {
        Ok(self.0.trim_answers(repo, limit, SystemTime::now()).await?)
    }
}
