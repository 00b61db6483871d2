//! Checks requests, so that both backends see only valid ones and refuse the same.

use std::sync::Arc;

use precedent_proto::check_range;
use precedent_proto::v1::search_service_server::SearchService;
use precedent_proto::v1::{
    CountRequest, CountResponse, DeleteRequest, DeleteResponse, FindStaleRequest, FindStaleResponse, Hit, IndexEntry,
    QueryRequest, QueryResponse, Scope, UpsertRequest, UpsertResponse, Vector,
};
use tonic::{Request, Response, Status};

use crate::index::{Index, Point, Query, Sparse, collection_of, own_collections, point_id};

const MAX_ITEMS: usize = 1024;
const MAX_NAME_BYTES: usize = 4096;
/// Qdrant's own limit on dimensions. It bounds terms and repositories too.
const MAX_VALUES: usize = 65_536;

pub(crate) struct Api(pub(crate) Arc<dyn Index>);

#[tonic::async_trait]
impl SearchService for Api {
    async fn upsert(&self, request: Request<UpsertRequest>) -> Result<Response<UpsertResponse>, Status> {
        let UpsertRequest { scope, entries } = request.into_inner();
        let (collection, repo) = tenant(scope)?;
        check_range("the number of entries", entries.len(), 0..=MAX_ITEMS)?;
        let point = |IndexEntry { thread_id, version, words, code, terms }| {
            check_range("the size of version", String::len(&version), 0..=MAX_NAME_BYTES)?;
            let (words, code) = (vector(words.unwrap_or_default())?, vector(code.unwrap_or_default())?);
            let (repo, thread_id) = (repo.clone(), name("thread_id", thread_id)?);
            Ok(Point { repo, thread_id, version, words, code, terms: sparse(terms)? })
        };
        let points = entries.into_iter().map(point).collect::<Result<Vec<_>, Status>>()?;
        same_length(points.iter().flat_map(|point| [&point.words, &point.code]))?;
        if !points.is_empty() {
            own_collections(&*self.0).await?;
            self.0.upsert(collection, points).await?;
        }
        Ok(Response::new(UpsertResponse {}))
    }

    async fn query(&self, request: Request<QueryRequest>) -> Result<Response<QueryResponse>, Status> {
        let QueryRequest { model, repos, words, code, terms, limit } = request.into_inner();
        check_range("limit", limit as usize, 1..=MAX_ITEMS)?;
        check_range("the number of repos", repos.len(), 1..=MAX_VALUES)?;
        check_range("the number of vectors", words.len().max(code.len()), 0..=MAX_ITEMS)?;
        let [words, code] = [words, code].map(|all| all.into_iter().map(vector).collect::<Result<Vec<_>, _>>());
        let query = Query { repos, words: words?, code: code?, terms: sparse(terms)?, limit: limit as usize };
        same_length(query.words.iter().chain(&query.code))?;
        let collection = collection_of(&name("model", model)?);
        let is_empty = query.dense().next().is_none() && query.terms.indices.is_empty();
        let points = if is_empty { Vec::new() } else { self.0.query(collection, query).await? };
        let hits = points.into_iter().map(|Point { repo, thread_id, version, words, code, terms }| {
            let [words, code] = [words, code].map(|values| Some(Vector { values }));
            Hit { repo, entry: Some(IndexEntry { thread_id, version, words, code, terms: terms.indices }) }
        });
        Ok(Response::new(QueryResponse { hits: hits.collect() }))
    }

    async fn find_stale(&self, request: Request<FindStaleRequest>) -> Result<Response<FindStaleResponse>, Status> {
        let FindStaleRequest { scope, mut versions } = request.into_inner();
        let (collection, repo) = tenant(scope)?;
        check_range("the number of versions", versions.len(), 0..=MAX_ITEMS)?;
        let stored = self.0.versions(collection, versions.keys().map(|id| point_id(&repo, id)).collect()).await?;
        versions.retain(|id, version| stored.get(id) != Some(version));
        Ok(Response::new(FindStaleResponse { thread_ids: versions.into_keys().collect() }))
    }

    async fn count(&self, request: Request<CountRequest>) -> Result<Response<CountResponse>, Status> {
        let (collection, repo) = tenant(request.into_inner().scope)?;
        Ok(Response::new(CountResponse { entries: self.0.count(collection, repo).await? as u32 }))
    }

    async fn delete(&self, request: Request<DeleteRequest>) -> Result<Response<DeleteResponse>, Status> {
        let DeleteRequest { repo, thread_ids, all, except_model } = request.into_inner();
        let repo = name("repo", repo)?;
        check_range("the number of thread_ids", thread_ids.len(), 0..=MAX_ITEMS)?;
        let ids = (!all).then(|| thread_ids.iter().map(|id| point_id(&repo, id)).collect::<Vec<_>>());
        for collection in own_collections(&*self.0).await? {
            if collection != collection_of(&except_model) && (all || !thread_ids.is_empty()) {
                self.0.delete(collection, repo.clone(), ids.clone()).await?;
            }
        }
        Ok(Response::new(DeleteResponse {}))
    }
}

/// The collection and the repository.
fn tenant(scope: Option<Scope>) -> Result<(String, String), Status> {
    let Scope { model, repo } = scope.unwrap_or_default();
    Ok((collection_of(&name("scope.model", model)?), name("scope.repo", repo)?))
}

fn name(field: &str, name: String) -> Result<String, Status> {
    check_range(&format!("the size of {field}"), name.len(), 1..=MAX_NAME_BYTES).map(|()| name)
}

fn vector(Vector { values }: Vector) -> Result<Vec<f32>, Status> {
    check_range("the length of a vector", values.len(), 1..=MAX_VALUES)?;
    if !values.iter().all(|value| value.is_finite()) {
        return Err(Status::invalid_argument("a vector holds a value that is not a finite number"));
    }
    Ok(values)
}

fn same_length<'a>(mut vectors: impl Iterator<Item = &'a Vec<f32>>) -> Result<(), Status> {
    let first = vectors.next().map(Vec::len);
    let differ = || Status::invalid_argument("the vectors differ in length");
    vectors.all(|vector| Some(vector.len()) == first).then_some(()).ok_or_else(differ)
}

fn sparse(terms: Vec<u32>) -> Result<Sparse, Status> {
    check_range("the number of terms", terms.len(), 0..=MAX_VALUES).map(|()| Sparse::of(terms))
}
