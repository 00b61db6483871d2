//! Checks requests, so that both backends see only valid ones and refuse the same.

use std::sync::Arc;

use precedent_proto::check_range;
use precedent_proto::v1::search_service_server::SearchService;
use precedent_proto::v1::{
    FindMissingRequest, FindMissingResponse, QueryRequest, QueryResponse, Scope, UpsertRequest, UpsertResponse, Vector,
};
use tonic::{Request, Response, Status};

use crate::index::{Index, Point, Tenant};

const MAX_ITEMS: usize = 1024;
const MAX_NAME_BYTES: usize = 4096;
/// Qdrant's own limit.
const MAX_DIMENSIONS: usize = 65_536;

pub(crate) struct Api(pub(crate) Arc<dyn Index>);

#[tonic::async_trait]
impl SearchService for Api {
    async fn upsert(&self, request: Request<UpsertRequest>) -> Result<Response<UpsertResponse>, Status> {
        let UpsertRequest { scope, entries } = request.into_inner();
        let tenant = tenant(scope)?;
        check_range("the number of entries", entries.len(), 0..=MAX_ITEMS)?;
        let mut points = Vec::<Point>::new();
        for entry in entries {
            check_range("the size of thread_id", entry.thread_id.len(), 1..=MAX_NAME_BYTES)?;
            let vector = vector(entry.code)?;
            if points.first().is_some_and(|first| first.vector.len() != vector.len()) {
                return Err(Status::invalid_argument("the entries' vectors differ in length"));
            }
            points.push(Point { thread_id: entry.thread_id, vector });
        }
        if !points.is_empty() {
            self.0.upsert(tenant, points).await?;
        }
        Ok(Response::new(UpsertResponse {}))
    }

    async fn query(&self, request: Request<QueryRequest>) -> Result<Response<QueryResponse>, Status> {
        let QueryRequest { scope, code, limit } = request.into_inner();
        check_range("limit", limit as usize, 1..=MAX_ITEMS)?;
        Ok(Response::new(QueryResponse { hits: self.0.query(tenant(scope)?, vector(code)?, limit as usize).await? }))
    }

    async fn find_missing(
        &self,
        request: Request<FindMissingRequest>,
    ) -> Result<Response<FindMissingResponse>, Status> {
        let FindMissingRequest { scope, mut thread_ids } = request.into_inner();
        let tenant = tenant(scope)?;
        check_range("the number of thread_ids", thread_ids.len(), 0..=MAX_ITEMS)?;
        let stored = self.0.find(tenant.clone(), thread_ids.iter().map(|id| tenant.point_id(id)).collect()).await?;
        thread_ids.retain(|id| !stored.contains(&tenant.point_id(id)));
        Ok(Response::new(FindMissingResponse { thread_ids }))
    }
}

fn tenant(scope: Option<Scope>) -> Result<Tenant, Status> {
    let Scope { model, repo } = scope.unwrap_or_default();
    check_range("the size of scope.model", model.len(), 1..=MAX_NAME_BYTES)?;
    check_range("the size of scope.repo", repo.len(), 1..=MAX_NAME_BYTES)?;
    Ok(Tenant::new(&model, repo))
}

fn vector(code: Option<Vector>) -> Result<Vec<f32>, Status> {
    let Vector { values } = code.unwrap_or_default();
    check_range("the length of a vector", values.len(), 1..=MAX_DIMENSIONS)?;
    if !values.iter().all(|value| value.is_finite()) {
        return Err(Status::invalid_argument("a vector holds a value that is not a finite number"));
    }
    Ok(values)
}
