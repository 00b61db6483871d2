//! Searching a history for threads.
//!
//! The index puts candidates forward by three searches: on a topic's words, on its code, and on its terms. The
//! candidates are then scored exactly, on the embedding model's [`SimilarityScale`](precedent_history::SimilarityScale).

use std::collections::BTreeMap;
use std::sync::OnceLock;

use precedent_domain::{Error, ErrorKind, Precedent, Repo, Stage, Terms, Thread, Topic};
use precedent_engine::ThreadScope;
use precedent_history::TopicEmbedding;
use precedent_proto::v1::{Hit, IndexEntry, QueryRequest, Vector};
use precedent_store::IndexedHistory;

use super::service::RepoHistory;

/// The least number of candidates that each of the index's three searches puts forward.
const MIN_CANDIDATES: usize = 24;

/// The threads that one repository may recall: its own, and those of its groups.
pub(crate) struct ThreadSearch<'a> {
    history: RepoHistory<'a>,
    /// The repositories that have threads, by the embedding model of their index.
    repos_by_model: BTreeMap<String, Vec<String>>,
    /// The present embedding model, once some repository's index has turned out to be another's.
    model_awaiting_reindex: OnceLock<String>,
    /// Whether the index may still lack some stored threads.
    is_catching_up: bool,
}

/// How similar a thread must be to be found.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct SimilarityFloors {
    pub(crate) min_similarity: f64,
    /// The least similarity of the words alone, without the code.
    pub(crate) min_text_similarity: f64,
}

pub(crate) struct FoundThread {
    repo: String,
    pub(super) thread: Thread,
    similarity: f32,
}

struct CandidateThread {
    repo: String,
    id: String,
    embedding: TopicEmbedding,
}

impl<'a> ThreadSearch<'a> {
    /// Returns `None` if there are no threads, so that a review without a history needs no embedding model.
    pub(crate) async fn open(history: RepoHistory<'a>, scope: ThreadScope) -> Result<Option<Self>, Error> {
        if scope == ThreadScope::None {
            return Ok(None);
        }
        let RepoHistory { shared, store, repo: own_repo, calls, .. } = history;
        let may_recall = |other: &str| {
            let is_postable = shared.post_groups.share(own_repo.as_str(), other);
            shared.groups.share(own_repo.as_str(), other) && (scope == ThreadScope::All || is_postable)
        };
        let only_repo = if shared.groups.include(own_repo) { None } else { Some(own_repo) };

        let mut repos_by_model = BTreeMap::<_, Vec<_>>::new();
        let mut is_catching_up = false;
        for IndexedHistory { repo, model, unindexed } in calls.query(store.histories(only_repo)).await? {
            if !may_recall(&repo) {
                continue;
            }
            // One repository's time is all that a request spends on this.
            if unindexed > 0 && !is_catching_up {
                let name: Repo = repo.parse()?;
                is_catching_up = !shared.for_repo(&name, calls).catch_up().await;
            }
            repos_by_model.entry(model).or_default().push(repo);
        }
        if repos_by_model.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { history, repos_by_model, model_awaiting_reindex: OnceLock::new(), is_catching_up }))
    }

    /// Returns up to `limit` threads that match any of `topics`, most similar first.
    pub(crate) async fn find(
        &self,
        topics: &[Topic],
        limit: usize,
        floors: SimilarityFloors,
    ) -> Result<Vec<FoundThread>, Error> {
        if topics.is_empty() {
            return Ok(Vec::new());
        }
        let embedded = self.history.embed_topics(topics, None).await?;
        let queries = &embedded.values;
        let scale = self.history.similarity_scale(&embedded.model).await?;

        let mut matches = Vec::new();
        for candidate in self.candidates(&embedded.model, queries, limit.max(MIN_CANDIDATES)).await? {
            let similarity = scale.max_similarity(queries, &candidate.embedding);
            let says_the_same =
                |query| f64::from(scale.text_similarity(query, &candidate.embedding)) >= floors.min_text_similarity;
            if f64::from(similarity) >= floors.min_similarity && queries.iter().any(says_the_same) {
                matches.push((similarity, (candidate.repo, candidate.id)));
            }
        }
        // Copies of one comment tie. The same ones must win each time, or the prompt would change and miss the cache.
        matches.sort_by(|(left, left_key), (right, right_key)| {
            right.total_cmp(left).then_with(|| left_key.cmp(right_key))
        });

        let mut found = Vec::new();
        for (similarity, (repo, id)) in matches.into_iter().take(limit) {
            if let Some(thread) = self.stored_thread(&repo, &id).await? {
                found.push(FoundThread { repo, thread, similarity });
            }
        }
        Ok(found)
    }

    /// Returns a note if a search has had to make do with the index of another embedding model, or with a part of one.
    pub(crate) fn note(&self) -> Option<String> {
        let Some(model) = self.model_awaiting_reindex.get() else {
            let note =
                "Some history is still being indexed, so precedents may be missing. Each review indexes more of it.";
            return self.is_catching_up.then(|| note.to_owned());
        };
        Some(format!(
            "Some history is not yet indexed for {model}. \
             Until `precedent history reindex` has finished, only threads that share a term with the code are found."
        ))
    }

    async fn candidates(
        &self,
        model: &str,
        queries: &[TopicEmbedding],
        limit: usize,
    ) -> Result<Vec<CandidateThread>, Error> {
        let terms: Terms = queries.iter().flat_map(|query| query.terms.hashes()).copied().collect();
        let mut candidates = Vec::new();
        for (index_model, repos) in &self.repos_by_model {
            let index_model = if index_model.is_empty() { model } else { index_model };
            let by_terms = QueryRequest {
                model: index_model.to_owned(),
                repos: repos.clone(),
                terms: terms.hashes().to_vec(),
                limit: limit as u32,
                ..QueryRequest::default()
            };
            if index_model == model {
                candidates.extend(self.search_current_index(by_terms, queries).await?);
            } else {
                candidates.extend(self.search_outdated_index(by_terms, model).await?);
            }
        }
        Ok(candidates)
    }

    async fn search_current_index(
        &self,
        mut request: QueryRequest,
        queries: &[TopicEmbedding],
    ) -> Result<Vec<CandidateThread>, Error> {
        let model = request.model.clone();
        request.words = queries.iter().map(|query| Vector { values: query.words.clone() }).collect();
        request.code = queries.iter().map(|query| Vector { values: query.code.clone() }).collect();
        let candidates = self.query_index(request).await?;
        // A search by vectors always finds something, unless the index is empty.
        if candidates.is_empty() && !self.is_catching_up {
            return Err(not_indexed(&model));
        }
        Ok(candidates)
    }

    /// Searches another model's index by terms, which are the same for every model, and embeds what it finds anew.
    async fn search_outdated_index(&self, request: QueryRequest, model: &str) -> Result<Vec<CandidateThread>, Error> {
        let mut candidates = Vec::new();
        let mut topics = Vec::new();
        for candidate in self.query_index(request.clone()).await? {
            let thread = self.stored_thread(&candidate.repo, &candidate.id).await?;
            if let Some(topic) = thread.and_then(|thread| thread.first.topic()) {
                candidates.push(candidate);
                topics.push(topic);
            }
        }
        let embedded = self.history.embed_topics(&topics, Some(model)).await?;
        for (candidate, embedding) in candidates.iter_mut().zip(embedded.values) {
            candidate.embedding = embedding;
        }

        let RepoHistory { clients, calls, .. } = self.history;
        if candidates.is_empty() && clients.count_indexed(calls, &request.model, &request.repos[0]).await? == 0 {
            return Err(not_indexed(model));
        }
        self.model_awaiting_reindex.get_or_init(|| model.to_owned());
        Ok(candidates)
    }

    async fn query_index(&self, request: QueryRequest) -> Result<Vec<CandidateThread>, Error> {
        let hits = self.history.clients.query_index(self.history.calls, request).await?;
        Ok(hits.into_iter().map(CandidateThread::from_hit).collect())
    }

    async fn stored_thread(&self, repo: &str, id: &str) -> Result<Option<Thread>, Error> {
        self.history.calls.query(self.history.store.thread(repo, id)).await
    }
}

impl FoundThread {
    pub(crate) fn into_precedent(self) -> Precedent {
        Precedent::new(self.repo, self.thread.first, self.similarity)
    }
}

impl CandidateThread {
    fn from_hit(Hit { repo, entry }: Hit) -> Self {
        let IndexEntry { thread_id, words, code, terms, .. } = entry.unwrap_or_default();
        let embedding = TopicEmbedding {
            words: words.unwrap_or_default().values,
            code: code.unwrap_or_default().values,
            terms: terms.into_iter().collect(),
        };
        Self { repo, id: thread_id, embedding }
    }
}

fn not_indexed(model: &str) -> Error {
    let advice = format!("the history is not indexed for {model}; run `precedent history reindex`");
    Error::at(Stage::Search, ErrorKind::DependencyFailed, advice)
}
