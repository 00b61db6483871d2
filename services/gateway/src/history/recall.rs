//! Recalling past threads: for changed lines before generation, and for each finding after it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use precedent_history::{MAX_PRECEDENTS, Signature, Terms, Thread, Topic};
use precedent_proto::v1::{Hit, IndexEntry, QueryRequest, Vector};
use precedent_review::{Precedent, Stage};

use super::{History, count_indexed};
use crate::deadline::{Fault, FaultKind};
use crate::metrics::METRICS;

/// What each of the index's three searches puts forward. These candidates are then scored exactly.
const CANDIDATES: usize = 24;

/// The histories that one repository may recall.
pub(crate) struct Memory<'a> {
    history: History<'a>,
    /// The repositories that have threads, by the model of their index.
    repos: BTreeMap<String, Vec<String>>,
    /// The embedding model, once some repository's index has turned out to be another's.
    awaited: OnceLock<String>,
}

pub(super) struct Recalled {
    repo: String,
    thread: Thread,
    similarity: f32,
}

/// The least similarity, and the least of the words alone.
#[derive(Default)]
pub(super) struct Floors(f64, f64);

struct Candidate {
    repo: String,
    id: String,
    signature: Signature,
}

impl<'a> History<'a> {
    /// None without any threads, which costs a review no embedding model.
    pub(crate) async fn memory(self) -> Result<Option<Memory<'a>>, Fault> {
        let groups = &self.gateway.groups;
        let histories = self.gateway.store.histories((!groups.includes(self.repo)).then_some(self.repo));
        let mut repos = BTreeMap::<_, Vec<_>>::new();
        for (repo, model) in self.calls.store(histories).await? {
            if groups.share(self.repo.as_str(), &repo) {
                repos.entry(model).or_default().push(repo);
            }
        }
        Ok((!repos.is_empty()).then(|| Memory { history: self, repos, awaited: OnceLock::new() }))
    }
}

impl Memory<'_> {
    /// The threads that best match any of a hunk's changed lines.
    pub(crate) async fn recall(&self, lines: Vec<&str>) -> Result<Vec<Thread>, Fault> {
        let floors = Floors(self.history.gateway.settings.history.recall_floor.0, 0.0);
        let found = self.find(&Topic::of_lines(lines), MAX_PRECEDENTS, floors).await?;
        METRICS.recalled("hunk", found.len());
        Ok(found.into_iter().map(|it| it.thread).collect())
    }

    /// The threads that make a finding's point. Similar code alone is no evidence.
    pub(crate) async fn cite(&self, finding: &Topic) -> Result<Vec<Precedent>, Fault> {
        let settings = &self.history.gateway.settings.history;
        let floors = Floors(settings.recall_floor.0, settings.support_floor.0);
        let found = self.find(std::slice::from_ref(finding), MAX_PRECEDENTS, floors).await?;
        METRICS.recalled("finding", found.len());
        Ok(found.into_iter().map(Precedent::from).collect())
    }

    pub(crate) fn note(&self) -> Option<String> {
        let advice =
            "Until `precedent history reindex` has finished, only threads that share a term with the code are found.";
        self.awaited.get().map(|model| format!("Some history is not yet indexed for {model}. {advice}"))
    }

    /// Most similar first.
    pub(super) async fn find(&self, topics: &[Topic], limit: usize, floors: Floors) -> Result<Vec<Recalled>, Fault> {
        let History { gateway, calls, .. } = self.history;
        if topics.is_empty() {
            return Ok(Vec::new());
        }
        let (model, queries) = self.history.sign(topics, None).await?;
        let scale = self.history.scale(&model).await?;
        let mut scored = Vec::new();
        for candidate in self.candidates(&model, &queries, limit.max(CANDIDATES)).await? {
            let similarity = scale.best(&queries, &candidate.signature);
            let agrees = |query| f64::from(scale.agreement(query, &candidate.signature)) >= floors.1;
            if f64::from(similarity) >= floors.0 && queries.iter().any(agrees) {
                scored.push((similarity, candidate.repo, candidate.id));
            }
        }
        // Copies of one comment tie, and the same ones must win each time for the cache to hold.
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| (&a.1, &a.2).cmp(&(&b.1, &b.2))));
        let mut found = Vec::new();
        for (similarity, repo, id) in scored.into_iter().take(limit) {
            let thread = calls.store(gateway.store.thread(&repo, &id)).await?;
            found.extend(thread.map(|thread| Recalled { repo, thread, similarity }));
        }
        Ok(found)
    }

    async fn candidates(&self, model: &str, queries: &[Signature], limit: usize) -> Result<Vec<Candidate>, Fault> {
        let terms: Terms = queries.iter().flat_map(|query| query.terms.hashes()).copied().collect();
        let vectors =
            |of: fn(&Signature) -> &Vec<f32>| queries.iter().map(|it| Vector { values: of(it).clone() }).collect();
        let mut candidates = Vec::new();
        for (indexed_by, repos) in &self.repos {
            let by_terms = QueryRequest {
                model: if indexed_by.is_empty() { model } else { indexed_by }.to_owned(),
                repos: repos.clone(),
                terms: terms.hashes().to_vec(),
                limit: limit as u32,
                ..QueryRequest::default()
            };
            let (is_current, indexed_by) = (by_terms.model == model, by_terms.model.clone());
            let hits = match is_current {
                true => {
                    self.query(QueryRequest {
                        words: vectors(|it| &it.words),
                        code: vectors(|it| &it.code),
                        ..by_terms
                    })
                    .await?
                }
                false => self.signed_anew(model, self.query(by_terms).await?).await?,
            };
            if hits.is_empty()
                && (is_current || count_indexed(self.history.calls, indexed_by, repos[0].clone()).await? == 0)
            {
                let advice = format!("the history is not indexed for {model}; run `precedent history reindex`");
                return Err(Fault::new(Stage::Search, FaultKind::Other, advice));
            }
            if !is_current {
                self.awaited.get_or_init(|| model.to_owned());
            }
            candidates.extend(hits);
        }
        Ok(candidates)
    }

    async fn query(&self, request: QueryRequest) -> Result<Vec<Candidate>, Fault> {
        let hits = self.history.calls.search(request, |mut to, it| async move { to.query(it).await }).await?.hits;
        let candidates = hits.into_iter().map(|Hit { repo, entry }| {
            let IndexEntry { thread_id, words, code, terms, .. } = entry.unwrap_or_default();
            let [words, code] = [words, code].map(|vector| vector.unwrap_or_default().values);
            Candidate { repo, id: thread_id, signature: Signature { words, code, terms: terms.into_iter().collect() } }
        });
        Ok(candidates.collect())
    }

    /// Terms are the same for every model, so another's index can still put threads forward. Its vectors are not used.
    async fn signed_anew(&self, model: &str, candidates: Vec<Candidate>) -> Result<Vec<Candidate>, Fault> {
        let (History { gateway, calls, .. }, mut stored) = (self.history, (Vec::new(), Vec::new()));
        for candidate in candidates {
            let thread = calls.store(gateway.store.thread(&candidate.repo, &candidate.id)).await?;
            stored.extend(thread.and_then(|it| it.first.topic()).map(|topic| (candidate, topic)));
        }
        let (_, signatures) = self.history.sign(&stored.1, Some(model)).await?;
        Ok(stored.0.into_iter().zip(signatures).map(|(it, signature)| Candidate { signature, ..it }).collect())
    }
}

impl From<Recalled> for Precedent {
    fn from(Recalled { repo, thread, similarity }: Recalled) -> Self {
        Self::new(repo, thread.first, similarity)
    }
}
