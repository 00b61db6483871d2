//! Searching a history for threads.
//!
//! The index puts candidates forward by three searches: on a topic's words, on its code, and on its terms. The
//! candidates are then scored exactly, on the embedding model's [`SimilarityScale`]. The search service keeps only the
//! best of each query, and they are scored again here, together with those from the index of another model.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use parking_lot::Mutex;
use precedent_domain::{Error, ErrorKind, Precedent, Repo, Stage, Terms, Thread, Topic};
use precedent_engine::ThreadScope;
use precedent_history::{SimilarityScale, TopicEmbedding};
use precedent_proto::v1::{Batch, BatchQuery, Hit, IndexEntry, QueryRequest, TopicTerms, Vector};
use precedent_store::IndexedHistory;

use super::embeddings::Embedded;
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
    /// The threads that have been read from the store. A finding often cites one that its hunk has recalled.
    read_threads: Mutex<HashMap<ThreadKey, Option<Thread>>>,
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

/// A thread's repository, and its id there.
type ThreadKey = (String, String);
/// The threads that the index has put forward for any query of a search.
type Candidates = BTreeMap<ThreadKey, TopicEmbedding>;

/// Several queries, embedded, and what is wanted of each.
struct Search {
    model: String,
    scale: SimilarityScale,
    /// The topics of each query.
    queries: Vec<Vec<TopicEmbedding>>,
    /// The most threads for one query.
    limit: usize,
    floors: SimilarityFloors,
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
        Ok(Some(Self {
            history,
            repos_by_model,
            model_awaiting_reindex: OnceLock::new(),
            is_catching_up,
            read_threads: Mutex::default(),
        }))
    }

    /// Returns, for each query, up to `limit` threads that match any of its topics, most similar first.
    ///
    /// The queries share their calls to the embedder and to the index, which takes at most 1,024 topics.
    pub(crate) async fn find(
        &self,
        queries: &[Vec<Topic>],
        limit: usize,
        floors: SimilarityFloors,
    ) -> Result<Vec<Vec<FoundThread>>, Error> {
        let topics = queries.concat();
        if topics.is_empty() {
            return Ok(queries.iter().map(|_| Vec::new()).collect());
        }
        let Embedded { model, values } = self.history.embed_topics(&topics, None).await?;
        let scale = self.history.similarity_scale(&model).await?;
        let mut embeddings = values.into_iter();
        let queries = queries.iter().map(|topics| embeddings.by_ref().take(topics.len()).collect()).collect();
        let search = Search { model, scale, queries, limit, floors };
        let candidates = self.candidates(&search).await?;

        let mut found = Vec::new();
        for topics in &search.queries {
            let mut threads = Vec::new();
            for (key, similarity) in search.best_matches(topics, &candidates) {
                if let Some(thread) = self.stored_thread(key).await? {
                    threads.push(FoundThread { repo: key.0.clone(), thread, similarity });
                }
            }
            found.push(threads);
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

    async fn candidates(&self, search: &Search) -> Result<Candidates, Error> {
        let mut candidates = Candidates::new();
        for (index_model, repos) in &self.repos_by_model {
            let index_model = if index_model.is_empty() { &search.model } else { index_model };
            let in_scope = QueryRequest {
                model: index_model.clone(),
                repos: repos.clone(),
                limit: search.limit.max(MIN_CANDIDATES) as u32,
                ..QueryRequest::default()
            };
            if *index_model == search.model {
                candidates.extend(self.search_current_index(in_scope, search).await?);
            } else {
                candidates.extend(self.search_outdated_index(in_scope, search).await?);
            }
        }
        Ok(candidates)
    }

    async fn search_current_index(&self, mut request: QueryRequest, search: &Search) -> Result<Candidates, Error> {
        let mut queries = Vec::new();
        for topics in search.queries.iter().filter(|topics| !topics.is_empty()) {
            request.words.extend(topics.iter().map(|topic| Vector { values: topic.words.clone() }));
            request.code.extend(topics.iter().map(|topic| Vector { values: topic.code.clone() }));
            let terms = topics.iter().map(|topic| TopicTerms { terms: topic.terms.hashes().to_vec() });
            queries.push(BatchQuery { topics: terms.collect() });
        }
        request.batch = Some(Batch {
            queries,
            keep: search.limit as u32,
            unrelated_cosine: search.scale.unrelated_cosine(),
            min_text_similarity: search.floors.min_text_similarity,
        });
        let candidates = self.query_index(request).await?;
        // A search by vectors always finds something, unless the index is empty.
        if candidates.is_empty() && !self.is_catching_up {
            return Err(not_indexed(&search.model));
        }
        Ok(candidates)
    }

    /// Searches another model's index by terms, which are the same for every model, and embeds what it finds anew.
    async fn search_outdated_index(&self, request: QueryRequest, search: &Search) -> Result<Candidates, Error> {
        let mut hits = Candidates::new();
        for topics in &search.queries {
            let terms: Terms = topics.iter().flat_map(|topic| topic.terms.hashes()).copied().collect();
            hits.extend(self.query_index(QueryRequest { terms: terms.hashes().to_vec(), ..request.clone() }).await?);
        }
        let mut keys = Vec::new();
        let mut topics = Vec::new();
        for key in hits.into_keys() {
            if let Some(topic) = self.stored_thread(&key).await?.and_then(|thread| thread.first.topic()) {
                keys.push(key);
                topics.push(topic);
            }
        }
        let embedded = self.history.embed_topics(&topics, Some(&search.model)).await?;

        let RepoHistory { clients, calls, .. } = self.history;
        if keys.is_empty() && clients.count_indexed(calls, &request.model, &request.repos[0]).await? == 0 {
            return Err(not_indexed(&search.model));
        }
        self.model_awaiting_reindex.get_or_init(|| search.model.clone());
        Ok(keys.into_iter().zip(embedded.values).collect())
    }

    async fn query_index(&self, request: QueryRequest) -> Result<Candidates, Error> {
        let hits = self.history.clients.query_index(self.history.calls, request).await?;
        Ok(hits.into_iter().map(into_candidate).collect())
    }

    async fn stored_thread(&self, key: &ThreadKey) -> Result<Option<Thread>, Error> {
        if let Some(thread) = self.read_threads.lock().get(key) {
            return Ok(thread.clone());
        }
        let (repo, id) = key;
        let thread = self.history.calls.query(self.history.store.thread(repo, id)).await?;
        self.read_threads.lock().insert(key.clone(), thread.clone());
        Ok(thread)
    }
}

impl Search {
    /// Returns the candidates that one query finds, with their similarities, the most similar first.
    fn best_matches<'a>(&self, topics: &[TopicEmbedding], candidates: &'a Candidates) -> Vec<(&'a ThreadKey, f32)> {
        let SimilarityFloors { min_similarity, min_text_similarity } = self.floors;
        let mut matches = Vec::new();
        for (key, past) in candidates {
            let similarity = self.scale.max_similarity(topics, past);
            if f64::from(similarity) >= min_similarity && self.scale.says_the_same(topics, past, min_text_similarity) {
                matches.push((key, similarity));
            }
        }
        // Copies of one comment tie, and stay in the order of their keys. The same ones must win each time, or the
        // prompt would change and miss the cache.
        matches.sort_by(|(_, left), (_, right)| right.total_cmp(left));
        matches.truncate(self.limit);
        matches
    }
}

impl FoundThread {
    pub(crate) fn into_precedent(self) -> Precedent {
        Precedent::new(self.repo, self.thread.first, self.similarity)
    }
}

fn into_candidate(Hit { repo, entry }: Hit) -> (ThreadKey, TopicEmbedding) {
    let IndexEntry { thread_id, words, code, terms, .. } = entry.unwrap_or_default();
    let embedding = TopicEmbedding {
        words: words.unwrap_or_default().values,
        code: code.unwrap_or_default().values,
        terms: terms.into_iter().collect(),
    };
    ((repo, thread_id), embedding)
}

fn not_indexed(model: &str) -> Error {
    let advice = format!("the history is not indexed for {model}; run `precedent history reindex`");
    Error::at(Stage::Search, ErrorKind::DependencyFailed, advice)
}
