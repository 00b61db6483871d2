//! Keeping the index in step with the store. Each entry has a version, so any step can be cut short and repeated.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt};
use precedent_history::{ReviewComment, Signature, Topic};
use precedent_proto::v1::{
    CountRequest, DeleteRequest, FindStaleRequest, IndexEntry, ReindexHistoryResponse, Scope, UpsertRequest, Vector,
};
use sha2::{Digest, Sha256};

use super::History;
use crate::calls::Calls;
use crate::deadline::Fault;
use crate::metrics::METRICS;

/// Threads that are embedded and indexed together: about a second's work on a CPU, which is all that a deadline can cost.
const BATCH: usize = 64;
/// The embedder has the next batch while the index takes the last.
const BATCHES_AT_ONCE: usize = 2;
/// Threads that are looked up or deleted in one call.
const PAGE: usize = 512;

pub(crate) async fn count_indexed(calls: &Calls<'_>, model: String, repo: String) -> Result<u32, Fault> {
    let request = CountRequest { scope: Some(Scope { model, repo }) };
    Ok(calls.search(request, |mut to, it| async move { to.count(it).await }).await?.entries)
}

fn version(topic: &Topic) -> String {
    hex::encode(&Sha256::digest(topic.texts().join("\0"))[..8])
}

impl History<'_> {
    /// Indexes those threads among `comments` that the model's index lacks or has in another version, and counts them.
    pub(super) async fn index(&self, model: &str, comments: &[ReviewComment]) -> Result<u32, Fault> {
        // Of a comment that comes twice, the later copy is the stored one.
        let mut topics: HashMap<_, _> = comments.iter().filter_map(|it| Some((it.id.clone(), it.topic()?))).collect();
        if topics.is_empty() {
            return Ok(0);
        }
        let versions = topics.iter().map(|(id, topic)| (id.clone(), version(topic))).collect();
        let request = FindStaleRequest { scope: self.scope(model), versions };
        let stale = self.calls.search(request, |mut to, it| async move { to.find_stale(it).await }).await?.thread_ids;
        let stale: Vec<_> = stale.iter().filter_map(|id| topics.remove_entry(id)).collect();
        let batches: Vec<_> = stale.chunks(BATCH).map(|batch| self.upsert(model, batch)).collect();
        futures::stream::iter(batches).buffer_unordered(BATCHES_AT_ONCE).try_collect::<()>().await?;
        self.calls.store(self.gateway.store.set_model(self.repo, model, false)).await?;
        Ok(stale.len() as u32)
    }

    async fn upsert(&self, model: &str, threads: &[(String, Topic)]) -> Result<(), Fault> {
        let topics: Vec<_> = threads.iter().map(|(_, topic)| topic.clone()).collect();
        let (_, signatures) = self.sign(&topics, Some(model)).await?;
        let entries = threads.iter().zip(signatures).map(|((id, topic), Signature { words, code, terms })| {
            let [words, code] = [words, code].map(|values| Some(Vector { values }));
            IndexEntry { thread_id: id.clone(), version: version(topic), words, code, terms: terms.hashes().to_vec() }
        });
        let request = UpsertRequest { scope: self.scope(model), entries: entries.collect() };
        self.calls.search(request, |mut to, it| async move { to.upsert(it).await }).await?;
        METRICS.indexed_threads.inc_by(threads.len() as u64);
        Ok(())
    }

    /// A run that is cut short keeps its work. Reviews use the old index until the last page is done.
    pub(super) async fn reindex(&self, page_size: u32, token: &str) -> Result<ReindexHistoryResponse, Fault> {
        let (store, (model, _)) = (&self.gateway.store, self.calls.embed(Vec::new()).await?);
        // Another model's pages count for nothing.
        let mut after = token.strip_prefix(&format!("{model}\n")).unwrap_or_default().to_owned();
        let mut done =
            ReindexHistoryResponse { repo: self.repo.to_string(), model: model.clone(), ..Default::default() };
        loop {
            let page = self.calls.store(store.threads(self.repo, &after, PAGE)).await?;
            done.threads += page.len() as u32;
            done.indexed += self.index(&model, &page).await?;
            let Some(last) = page.get(PAGE - 1) else { break };
            after.clone_from(&last.id);
            if page_size > 0 && done.threads >= page_size {
                return Ok(ReindexHistoryResponse { next_page_token: format!("{model}\n{after}"), ..done });
            }
        }
        self.calls.store(store.set_model(self.repo, &model, true)).await?;
        self.unindex(DeleteRequest { all: true, except_model: model, ..Default::default() }).await.map(|()| done)
    }

    /// From the index first, so that a failure leaves nothing there that the store does not know of.
    pub(super) async fn delete(&self, ids: &[String]) -> Result<(), Fault> {
        for ids in ids.chunks(PAGE) {
            self.unindex(DeleteRequest { thread_ids: ids.to_vec(), ..Default::default() }).await?;
            self.calls.store(self.gateway.store.delete_comments(self.repo, ids)).await?;
            METRICS.comments.with_label_values(&["deleted"]).inc_by(ids.len() as u64);
        }
        Ok(())
    }

    pub(super) async fn unindex(&self, which: DeleteRequest) -> Result<(), Fault> {
        let request = DeleteRequest { repo: self.repo.to_string(), ..which };
        self.calls.search(request, |mut to, it| async move { to.delete(it).await }).await.map(drop)
    }

    fn scope(&self, model: &str) -> Option<Scope> {
        Some(Scope { model: model.to_owned(), repo: self.repo.to_string() })
    }
}
