//! Keeping the index in step with the store. Each entry has a version, so any step can be cut short and repeated.

use std::collections::HashMap;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use precedent_domain::{Error, ReviewComment, Topic};
use precedent_history::TopicEmbedding;
use precedent_proto::v1::{DeleteRequest, FindStaleRequest, IndexEntry, Scope, UpsertRequest, Vector};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use super::service::RepoHistory;
use crate::metrics::METRICS;

/// The number of threads that are embedded and indexed together. That is about a second's work on a CPU, which is all
/// that a deadline can cost.
const THREADS_PER_BATCH: usize = 64;
/// The embedder works on the next batch while the index takes the last.
const CONCURRENT_BATCHES: usize = 2;
/// The number of threads that are looked up or deleted in one call.
const THREADS_PER_PAGE: usize = 512;
/// The longest that a search waits for threads to be indexed. It also takes no more than a tenth of its request's time.
const MAX_CATCH_UP_TIME: Duration = Duration::from_secs(10);

/// How far one call has come with rebuilding an index.
pub(crate) struct ReindexProgress {
    pub(crate) model: String,
    /// The number of threads that were looked at.
    pub(crate) threads: u32,
    /// The number of those that the index lacked.
    pub(crate) indexed: u32,
    /// Where the next call goes on. It is empty once the index is whole.
    pub(crate) next_page_token: String,
}

impl RepoHistory<'_> {
    /// Indexes the threads among `comments` that the model's index lacks or has in another version. Returns their number.
    pub(super) async fn index_threads(&self, model: &str, comments: &[ReviewComment]) -> Result<u32, Error> {
        // If a comment comes twice, the later copy wins, as it does in the store.
        let mut topics: HashMap<_, _> =
            comments.iter().filter_map(|comment| Some((comment.id.clone(), comment.topic()?))).collect();
        if topics.is_empty() {
            return Ok(0);
        }
        let _indexing = self.shared.indexing.start(self.repo);
        let versions = topics.iter().map(|(id, topic)| (id.clone(), entry_version(topic))).collect();
        let request = FindStaleRequest { scope: Some(self.index_scope(model)), versions };
        let stale_ids = self.clients.find_stale(self.calls, request).await?;
        let stale: Vec<_> = stale_ids.iter().filter_map(|id| topics.remove_entry(id)).collect();

        let batches: Vec<_> = stale.chunks(THREADS_PER_BATCH).map(|batch| self.index_batch(model, batch)).collect();
        futures::stream::iter(batches).buffer_unordered(CONCURRENT_BATCHES).try_collect::<()>().await?;
        self.calls.query(self.store.init_index_model(self.repo, model)).await?;
        self.calls.query(self.store.mark_indexed(self.repo, comments)).await?;
        Ok(stale.len() as u32)
    }

    /// Indexes what an interrupted import has left, for a few seconds. Returns whether the index is now whole.
    ///
    /// A search does this first, so it needs no background task, and also happens where no gateway keeps running.
    pub(super) async fn catch_up(&self) -> bool {
        if self.shared.indexing.is_running(self.repo) {
            return false;
        }
        let _indexing = self.shared.indexing.start(self.repo);
        let indexing = async {
            let model = self.clients.embedding_model(self.calls).await?;
            loop {
                let page = self.calls.query(self.store.unindexed_threads(self.repo, THREADS_PER_PAGE)).await?;
                self.index_threads(&model, &page).await?;
                if page.len() < THREADS_PER_PAGE {
                    return Ok::<_, Error>(());
                }
            }
        };
        let time_left = self.calls.deadline().answer_due().saturating_duration_since(Instant::now());
        // After a failure the search still has what is indexed, and itself reports a service that is down.
        matches!(tokio::time::timeout(MAX_CATCH_UP_TIME.min(time_left / 10), indexing).await, Ok(Ok(())))
    }

    /// Rebuilds the index for the present embedding model, stopping after about `page_size` threads unless that is 0.
    ///
    /// A run that is cut short keeps its work. Reviews use the old index until the last page is done.
    pub(crate) async fn reindex(&self, page_size: u32, page_token: &str) -> Result<ReindexProgress, Error> {
        let model = self.clients.embedding_model(self.calls).await?;
        // A token names its model, so that the work starts again if the model has changed.
        let token_prefix = format!("{model}\n");
        let mut after_id = page_token.strip_prefix(&token_prefix).unwrap_or_default().to_owned();
        let mut progress =
            ReindexProgress { model: model.clone(), threads: 0, indexed: 0, next_page_token: String::new() };
        loop {
            let page = self.calls.query(self.store.threads(self.repo, &after_id, THREADS_PER_PAGE)).await?;
            progress.threads += page.len() as u32;
            progress.indexed += self.index_threads(&model, &page).await?;
            let Some(last_of_full_page) = page.get(THREADS_PER_PAGE - 1) else { break };
            after_id.clone_from(&last_of_full_page.id);
            if page_size > 0 && progress.threads >= page_size {
                progress.next_page_token = token_prefix + &after_id;
                return Ok(progress);
            }
        }
        self.calls.query(self.store.replace_index_model(self.repo, &model)).await?;
        self.delete_from_index(DeleteRequest { all: true, except_model: model, ..DeleteRequest::default() }).await?;
        Ok(progress)
    }

    /// Deletes comments. They leave the index first, so that a failure leaves nothing there that the store does not know.
    pub(super) async fn delete_comments(&self, ids: &[String]) -> Result<(), Error> {
        for page in ids.chunks(THREADS_PER_PAGE) {
            self.delete_from_index(DeleteRequest { thread_ids: page.to_vec(), ..DeleteRequest::default() }).await?;
            self.calls.query(self.store.delete_comments(self.repo, page)).await?;
            METRICS.history_comments.with_label_values(&["deleted"]).inc_by(page.len() as u64);
        }
        Ok(())
    }

    /// Deletes the entries of this repository that `selection` names.
    pub(super) async fn delete_from_index(&self, selection: DeleteRequest) -> Result<(), Error> {
        self.clients.delete_entries(self.calls, DeleteRequest { repo: self.repo.to_string(), ..selection }).await
    }

    async fn index_batch(&self, model: &str, threads: &[(String, Topic)]) -> Result<(), Error> {
        let topics: Vec<_> = threads.iter().map(|(_, topic)| topic.clone()).collect();
        let embedded = self.embed_topics(&topics, Some(model)).await?;
        let entries =
            threads.iter().zip(embedded.values).map(|((id, topic), embedding)| index_entry(id, topic, embedding));
        let request = UpsertRequest { scope: Some(self.index_scope(model)), entries: entries.collect() };
        self.clients.upsert_entries(self.calls, request).await?;
        METRICS.indexed_threads.inc_by(threads.len() as u64);
        Ok(())
    }

    fn index_scope(&self, model: &str) -> Scope {
        Scope { model: model.to_owned(), repo: self.repo.to_string() }
    }
}

fn index_entry(thread_id: &str, topic: &Topic, TopicEmbedding { words, code, terms }: TopicEmbedding) -> IndexEntry {
    IndexEntry {
        thread_id: thread_id.to_owned(),
        version: entry_version(topic),
        words: Some(Vector { values: words }),
        code: Some(Vector { values: code }),
        terms: terms.hashes().to_vec(),
    }
}

/// Hashes the texts that an entry's vectors are made from. The hash is stored, so the way to make it must not change.
fn entry_version(topic: &Topic) -> String {
    hex::encode(&Sha256::digest(topic.texts().join("\0"))[..8])
}
