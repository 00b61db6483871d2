//! Qdrant's engine inside this process, with one shard per collection.

mod folder;
mod shard;

use std::collections::HashMap;
use std::path::PathBuf;

use async_trait::async_trait;
use folder::Folder;
use qdrant_edge::{
    Condition, CountRequest, FieldCondition, Filter, Fusion, Match, NamedQuery, Payload, PointId,
    PointInsertOperations, PointOperations, PointStruct, Prefetch, QueryEnum, QueryRequest, RecommendQuery,
    ScoredPoint, ScoringQuery, SparseVector, Vector, VectorInternal, VectorStructInternal, Vectors,
    WithPayloadInterface, WithVector,
};
use shard::{Shard, repo_field};
use uuid::Uuid;

use crate::index::{
    CODE, Error, Index, PREFIX, Point, Query, Sparse, TERMS, THREAD_FIELD, VERSION_FIELD, WORDS, point_id,
};

pub(crate) struct Embedded(Folder);

impl Embedded {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self(Folder::new(folder))
    }
}

fn of_repos(repos: Vec<String>) -> Filter {
    Filter::new_must(Condition::Field(FieldCondition::new_match(repo_field(), Match::from(repos))))
}

fn sparse(Sparse { indices, values }: Sparse) -> VectorInternal {
    VectorInternal::Sparse(SparseVector { indices, values })
}

fn field(payload: &Option<Payload>, name: &str) -> Option<String> {
    Some(payload.as_ref()?.0.get(name)?.as_str()?.to_owned())
}

fn read(ScoredPoint { payload, vector, .. }: ScoredPoint) -> Option<Point> {
    let VectorStructInternal::Named(vectors) = vector? else { return None };
    let dense = |name: &str| if let VectorInternal::Dense(it) = vectors.get(name)? { Some(it.clone()) } else { None };
    let terms = if let Some(VectorInternal::Sparse(it)) = vectors.get(TERMS) { it.indices.clone() } else { Vec::new() };
    Point::read(|name| field(&payload, name), dense, terms)
}

#[async_trait]
impl Index for Embedded {
    async fn start(&self) -> Result<(), Error> {
        self.0.lock_files().map(drop)
    }

    async fn check(&self) -> Result<String, Error> {
        self.0.check_writable().map(|()| format!("embedded Qdrant in {}", self.0.path.display()))
    }

    async fn collections(&self) -> Result<Vec<String>, Error> {
        self.0.lock_files()?;
        let entries = std::fs::read_dir(&self.0.path).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let names =
            entries.map_err(|cause| self.0.unusable(cause))?.into_iter().flat_map(|it| it.file_name().into_string());
        Ok(names.filter(|name| name.starts_with(PREFIX) && !name.contains('.')).collect())
    }

    async fn upsert(&self, collection: String, points: Vec<Point>) -> Result<(), Error> {
        let dimensions = points.first().map(|point| point.code.len());
        let points = points.into_iter().map(|point| {
            let (id, payload) = (point_id(&point.repo, &point.thread_id), point.payload().into_iter().collect());
            let vectors =
                [(WORDS, point.words.into()), (CODE, point.code.into()), (TERMS, Vector(sparse(point.terms)))];
            PointStruct::new(PointId::Uuid(id), Vectors::new_named(vectors), payload).into()
        });
        let upsert = PointOperations::UpsertPoints(PointInsertOperations::PointsList(points.collect()));
        self.0.check_writable()?;
        self.0.with_shard(collection, dimensions, |shard| shard.write(upsert)).await
    }

    async fn query(&self, collection: String, query: Query) -> Result<Vec<Point>, Error> {
        let dense = query.dense().map(|(name, vectors)| {
            let any = RecommendQuery::new(vectors.iter().cloned().map(VectorInternal::Dense).collect(), Vec::new());
            QueryEnum::RecommendBestScore(NamedQuery { query: any, using: Some(name.to_owned()) })
        });
        let mut searches: Vec<_> = dense.collect();
        if !query.terms.indices.is_empty() {
            searches.push(QueryEnum::Nearest(NamedQuery { query: sparse(query.terms), using: Some(TERMS.to_owned()) }));
        }
        let filter = of_repos(query.repos);
        let request = QueryRequest {
            limit: searches.len() * query.limit,
            prefetches: Vec::from_iter(searches.into_iter().map(|search| Prefetch {
                prefetches: Vec::new(),
                query: Some(ScoringQuery::Vector(search)),
                limit: query.limit,
                params: None,
                filter: Some(filter.clone()),
                score_threshold: None,
            })),
            query: Some(ScoringQuery::Fusion(Fusion::Rrf { k: 2, weights: None })),
            filter: None,
            score_threshold: None,
            offset: 0,
            params: None,
            with_vector: WithVector::Bool(true),
            with_payload: WithPayloadInterface::Bool(true),
        };
        let points = self.0.with_shard(collection, None, |shard| shard.read(|it| it.query(request))).await?;
        Ok(points.into_iter().filter_map(read).collect())
    }

    async fn versions(&self, collection: String, ids: Vec<Uuid>) -> Result<HashMap<String, String>, Error> {
        let ids: Vec<_> = ids.into_iter().map(PointId::Uuid).collect();
        let work =
            move |shard: &Shard| shard.read(|it| it.retrieve(&ids, Some(WithPayloadInterface::Bool(true)), None));
        let records = self.0.with_shard(collection, None, work).await?;
        Ok(records
            .iter()
            .filter_map(|it| field(&it.payload, THREAD_FIELD).zip(field(&it.payload, VERSION_FIELD)))
            .collect())
    }

    async fn count(&self, collection: String, repo: String) -> Result<usize, Error> {
        let request = CountRequest { filter: Some(of_repos(vec![repo])), exact: true };
        self.0.with_shard(collection, None, |shard| shard.read(|it| it.count(request))).await
    }

    async fn delete(&self, collection: String, repo: String, ids: Option<Vec<Uuid>>) -> Result<(), Error> {
        let delete = match ids {
            Some(ids) => PointOperations::DeletePoints { ids: ids.into_iter().map(PointId::Uuid).collect() },
            None => PointOperations::DeletePointsByFilter(of_repos(vec![repo])),
        };
        self.0.check_writable()?;
        self.0.with_shard(collection, None, |shard| shard.write(delete)).await
    }
}
