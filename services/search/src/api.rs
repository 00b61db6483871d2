//! The gRPC handlers. They validate each request, so that both backends see only valid ones, and refuse the same.

use std::sync::Arc;

use precedent_history::{SimilarityScale, TopicEmbedding};
use precedent_proto::check_range;
use precedent_proto::v1::search_service_server::SearchService;
use precedent_proto::v1::{
    self, BatchQuery, CountRequest, CountResponse, DeleteRequest, DeleteResponse, FindStaleRequest, FindStaleResponse,
    Hit, IndexEntry, QueryRequest, QueryResponse, Scope, TopicTerms, UpsertRequest, UpsertResponse, Vector,
};
use tonic::{Request, Response, Status};

use crate::batch::Batch;
use crate::index::{Index, PointSelector};
use crate::point::{Point, Query, TermVector};
use crate::schema::{collection_name, point_id};

/// The most entries, ids or vectors in one request, and the most hits of one search.
const MAX_BATCH_ITEMS: usize = 1024;
const MAX_NAME_BYTES: usize = 4096;
/// The most values in a vector, which is Qdrant's own limit.
const MAX_DIMENSIONS: usize = 65_536;
const MAX_TERMS: usize = 65_536;
const MAX_REPOS: usize = 65_536;

pub(crate) struct SearchApi {
    pub(crate) index: Arc<dyn Index>,
}

#[tonic::async_trait]
impl SearchService for SearchApi {
    async fn upsert(&self, request: Request<UpsertRequest>) -> Result<Response<UpsertResponse>, Status> {
        let UpsertRequest { scope, entries } = request.into_inner();
        let ValidScope { collection, repo } = valid_scope(scope)?;
        check_range("the number of entries", entries.len(), 0..=MAX_BATCH_ITEMS)?;
        let points: Vec<_> = entries.into_iter().map(|entry| valid_point(&repo, entry)).collect::<Result<_, _>>()?;
        check_same_length(points.iter().flat_map(|point| [&point.words, &point.code]))?;

        if !points.is_empty() {
            self.index.writable_collections().await?;
            self.index.upsert(collection, points).await?;
        }
        Ok(Response::new(UpsertResponse {}))
    }

    async fn query(&self, request: Request<QueryRequest>) -> Result<Response<QueryResponse>, Status> {
        let QueryRequest { model, repos, words, code, terms, limit, batch } = request.into_inner();
        let limit = limit as usize;
        check_range("limit", limit, 1..=MAX_BATCH_ITEMS)?;
        check_range("the number of repos", repos.len(), 1..=MAX_REPOS)?;
        check_range("the number of vectors", words.len().max(code.len()), 0..=MAX_BATCH_ITEMS)?;
        let words = valid_vectors(words)?;
        let code = valid_vectors(code)?;
        let terms = valid_terms(terms)?;
        check_same_length(words.iter().chain(&code))?;
        let collection = collection_name(&valid_name("model", model)?);

        let query = Query { repos, words, code, terms, limit };
        let points = match batch {
            Some(batch) => valid_batch(batch, query)?.run(&*self.index, &collection).await?,
            None if query.is_empty() => Vec::new(),
            None => self.index.query(collection, query).await?,
        };
        Ok(Response::new(QueryResponse { hits: points.into_iter().map(into_hit).collect() }))
    }

    async fn find_stale(&self, request: Request<FindStaleRequest>) -> Result<Response<FindStaleResponse>, Status> {
        let FindStaleRequest { scope, mut versions } = request.into_inner();
        let ValidScope { collection, repo } = valid_scope(scope)?;
        check_range("the number of versions", versions.len(), 0..=MAX_BATCH_ITEMS)?;

        let ids = versions.keys().map(|thread_id| point_id(&repo, thread_id)).collect();
        let stored = self.index.versions(collection, ids).await?;
        versions.retain(|thread_id, version| stored.get(thread_id) != Some(version));
        Ok(Response::new(FindStaleResponse { thread_ids: versions.into_keys().collect() }))
    }

    async fn count(&self, request: Request<CountRequest>) -> Result<Response<CountResponse>, Status> {
        let ValidScope { collection, repo } = valid_scope(request.into_inner().scope)?;
        let entries = self.index.count(collection, repo).await?;
        Ok(Response::new(CountResponse { entries: entries as u32 }))
    }

    async fn delete(&self, request: Request<DeleteRequest>) -> Result<Response<DeleteResponse>, Status> {
        let DeleteRequest { repo, thread_ids, all, except_model } = request.into_inner();
        let repo = valid_name("repo", repo)?;
        check_range("the number of thread_ids", thread_ids.len(), 0..=MAX_BATCH_ITEMS)?;

        let collections = self.index.writable_collections().await?;
        let points = if all {
            PointSelector::Repo(repo)
        } else if thread_ids.is_empty() {
            return Ok(Response::new(DeleteResponse {}));
        } else {
            PointSelector::Ids(thread_ids.iter().map(|thread_id| point_id(&repo, thread_id)).collect())
        };
        let kept_collection = collection_name(&except_model);
        for collection in collections {
            if collection != kept_collection {
                self.index.delete(collection, points.clone()).await?;
            }
        }
        Ok(Response::new(DeleteResponse {}))
    }
}

fn into_hit(Point { repo, thread_id, version, words, code, terms }: Point) -> Hit {
    let entry = IndexEntry {
        thread_id,
        version,
        words: Some(Vector { values: words }),
        code: Some(Vector { values: code }),
        terms: terms.indices,
    };
    Hit { repo, entry: Some(entry) }
}

/// The part of the index that a call can see.
struct ValidScope {
    collection: String,
    repo: String,
}

fn valid_scope(scope: Option<Scope>) -> Result<ValidScope, Status> {
    let Scope { model, repo } = scope.unwrap_or_default();
    let model = valid_name("scope.model", model)?;
    let repo = valid_name("scope.repo", repo)?;
    Ok(ValidScope { collection: collection_name(&model), repo })
}

fn valid_point(repo: &str, entry: IndexEntry) -> Result<Point, Status> {
    check_range("the size of version", entry.version.len(), 0..=MAX_NAME_BYTES)?;
    Ok(Point {
        repo: repo.to_owned(),
        version: entry.version,
        words: valid_vector(entry.words.unwrap_or_default())?,
        code: valid_vector(entry.code.unwrap_or_default())?,
        thread_id: valid_name("thread_id", entry.thread_id)?,
        terms: valid_terms(entry.terms)?,
    })
}

/// Deals the vectors of `all` out to the topics of the batch's queries.
fn valid_batch(batch: v1::Batch, all: Query) -> Result<Batch, Status> {
    let Query { repos, words, code, limit, .. } = all;
    let topic_count = batch.queries.iter().map(|query| query.topics.len()).sum();
    check_range("the number of words", words.len(), topic_count..=topic_count)?;
    check_range("the number of code vectors", code.len(), topic_count..=topic_count)?;
    check_range("batch.keep", batch.keep as usize, 1..=MAX_BATCH_ITEMS)?;

    let mut vectors = words.into_iter().zip(code);
    let mut queries = Vec::new();
    for BatchQuery { topics } in batch.queries {
        check_range("the number of a query's topics", topics.len(), 1..=MAX_BATCH_ITEMS)?;
        check_range("the number of terms", topics.iter().map(|topic| topic.terms.len()).sum(), 0..=MAX_TERMS)?;
        let embedding = |(topic, (words, code)): (TopicTerms, _)| TopicEmbedding {
            words,
            code,
            terms: topic.terms.into_iter().collect(),
        };
        queries.push(topics.into_iter().zip(&mut vectors).map(embedding).collect());
    }
    Ok(Batch {
        repos,
        queries,
        limit,
        keep: batch.keep as usize,
        scale: SimilarityScale::from_unrelated_cosine(batch.unrelated_cosine),
        min_text_similarity: batch.min_text_similarity,
    })
}

fn valid_name(field: &str, name: String) -> Result<String, Status> {
    check_range(&format!("the size of {field}"), name.len(), 1..=MAX_NAME_BYTES)?;
    Ok(name)
}

fn valid_vectors(vectors: Vec<Vector>) -> Result<Vec<Vec<f32>>, Status> {
    vectors.into_iter().map(valid_vector).collect()
}

fn valid_vector(Vector { values }: Vector) -> Result<Vec<f32>, Status> {
    check_range("the length of a vector", values.len(), 1..=MAX_DIMENSIONS)?;
    if !values.iter().all(|value| value.is_finite()) {
        return Err(Status::invalid_argument("a vector holds a value that is not a finite number"));
    }
    Ok(values)
}

fn valid_terms(terms: Vec<u32>) -> Result<TermVector, Status> {
    check_range("the number of terms", terms.len(), 0..=MAX_TERMS)?;
    Ok(TermVector::new(terms))
}

fn check_same_length<'a>(mut vectors: impl Iterator<Item = &'a Vec<f32>>) -> Result<(), Status> {
    if let Some(first) = vectors.next()
        && vectors.any(|vector| vector.len() != first.len())
    {
        return Err(Status::invalid_argument("the vectors differ in length"));
    }
    Ok(())
}
