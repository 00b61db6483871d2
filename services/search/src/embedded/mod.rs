//! The index in Qdrant's engine inside this process, with one shard for each collection.

mod folder;
mod shard;

use std::collections::HashMap;
use std::path::PathBuf;

use async_trait::async_trait;
use qdrant_edge::{
    Condition, CountRequest, FieldCondition, Filter, Fusion, Match, NamedQuery, Payload, PointId,
    PointInsertOperations, PointOperations, PointStruct, Prefetch, QueryEnum, QueryRequest, RecommendQuery, Record,
    ScoredPoint, ScoringQuery, SparseVector, Vector, VectorInternal, VectorStructInternal, Vectors,
    WithPayloadInterface, WithVector,
};
use uuid::Uuid;

use self::folder::IndexFolder;
use self::shard::{IfMissing, Shard, repo_field};
use crate::error::Error;
use crate::index::{Index, PointSelector};
use crate::point::{Point, Query, TermVector};
use crate::schema::{CODE_VECTOR, COLLECTION_PREFIX, TERMS_VECTOR, THREAD_FIELD, VERSION_FIELD, WORDS_VECTOR};

/// The constant of reciprocal rank fusion. It is a Qdrant server's default, so that both backends rank alike.
const RRF_K: usize = 2;

pub(crate) struct EmbeddedIndex {
    folder: IndexFolder,
}

impl EmbeddedIndex {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { folder: IndexFolder::new(path) }
    }
}

#[async_trait]
impl Index for EmbeddedIndex {
    async fn start(&self) -> Result<(), Error> {
        self.folder.create()
    }

    async fn check(&self) -> Result<String, Error> {
        self.folder.check_writable()?;
        Ok(format!("embedded Qdrant in {}", self.folder.path().display()))
    }

    async fn collections(&self) -> Result<Vec<String>, Error> {
        let mut names = self.folder.file_names()?;
        // A name with an extension belongs to a shard that is still being created.
        names.retain(|name| name.starts_with(COLLECTION_PREFIX) && !name.contains('.'));
        Ok(names)
    }

    async fn upsert(&self, collection: String, points: Vec<Point>) -> Result<(), Error> {
        let if_missing = IfMissing::Create { dimensions: points.first().map_or(0, |point| point.code.len()) };
        let points = points.into_iter().map(|point| point_to_engine(point).into()).collect();
        let upsert = PointOperations::UpsertPoints(PointInsertOperations::PointsList(points));
        self.folder.check_writable()?;
        self.folder.with_shard(collection, if_missing, |shard| shard.write(upsert)).await
    }

    async fn query(&self, collection: String, query: Query) -> Result<Vec<Point>, Error> {
        let request = query_to_engine(query);
        let search = |shard: &Shard| shard.read(|engine| engine.query(request));
        let points = self.folder.with_shard(collection, IfMissing::Skip, search).await?;
        Ok(points.into_iter().filter_map(point_from_engine).collect())
    }

    async fn versions(&self, collection: String, ids: Vec<Uuid>) -> Result<HashMap<String, String>, Error> {
        let ids: Vec<_> = ids.into_iter().map(PointId::Uuid).collect();
        let with_payload = Some(WithPayloadInterface::Bool(true));
        let retrieve = move |shard: &Shard| shard.read(|engine| engine.retrieve(&ids, with_payload, None));
        let records = self.folder.with_shard(collection, IfMissing::Skip, retrieve).await?;
        Ok(records.iter().filter_map(thread_and_version).collect())
    }

    async fn count(&self, collection: String, repo: String) -> Result<usize, Error> {
        let request = CountRequest { filter: Some(repo_filter(vec![repo])), exact: true };
        self.folder.with_shard(collection, IfMissing::Skip, |shard| shard.read(|engine| engine.count(request))).await
    }

    async fn delete(&self, collection: String, points: PointSelector) -> Result<(), Error> {
        let delete = match points {
            PointSelector::Ids(ids) => {
                PointOperations::DeletePoints { ids: ids.into_iter().map(PointId::Uuid).collect() }
            }
            PointSelector::Repo(repo) => PointOperations::DeletePointsByFilter(repo_filter(vec![repo])),
        };
        self.folder.check_writable()?;
        self.folder.with_shard(collection, IfMissing::Skip, |shard| shard.write(delete)).await
    }
}

fn repo_filter(repos: Vec<String>) -> Filter {
    Filter::new_must(Condition::Field(FieldCondition::new_match(repo_field(), Match::from(repos))))
}

fn terms_to_engine(TermVector { indices, values }: TermVector) -> VectorInternal {
    VectorInternal::Sparse(SparseVector { indices, values })
}

fn point_to_engine(point: Point) -> PointStruct {
    let id = PointId::Uuid(point.id());
    let payload = point.payload().into_iter().collect();
    let vectors = Vectors::new_named([
        (WORDS_VECTOR, point.words.into()),
        (CODE_VECTOR, point.code.into()),
        (TERMS_VECTOR, Vector(terms_to_engine(point.terms))),
    ]);
    PointStruct::new(id, vectors, payload)
}

fn query_to_engine(query: Query) -> QueryRequest {
    let mut searches = Vec::new();
    for (name, vectors) in query.dense_searches() {
        let positives = vectors.iter().cloned().map(VectorInternal::Dense).collect();
        let best_match = RecommendQuery::new(positives, Vec::new());
        searches.push(QueryEnum::RecommendBestScore(NamedQuery { query: best_match, using: Some(name.to_owned()) }));
    }
    if !query.terms.is_empty() {
        let terms = terms_to_engine(query.terms);
        searches.push(QueryEnum::Nearest(NamedQuery { query: terms, using: Some(TERMS_VECTOR.to_owned()) }));
    }

    let filter = repo_filter(query.repos);
    let prefetch = |search| Prefetch {
        prefetches: Vec::new(),
        query: Some(ScoringQuery::Vector(search)),
        limit: query.limit,
        params: None,
        filter: Some(filter.clone()),
        score_threshold: None,
    };
    QueryRequest {
        limit: searches.len() * query.limit,
        prefetches: searches.into_iter().map(prefetch).collect(),
        query: Some(ScoringQuery::Fusion(Fusion::Rrf { k: RRF_K, weights: None })),
        filter: None,
        score_threshold: None,
        offset: 0,
        params: None,
        with_vector: WithVector::Bool(true),
        with_payload: WithPayloadInterface::Bool(true),
    }
}

fn point_from_engine(ScoredPoint { payload, vector, .. }: ScoredPoint) -> Option<Point> {
    let payload = payload?;
    let VectorStructInternal::Named(vectors) = vector? else {
        return None;
    };
    let dense_vector = |name: &str| match vectors.get(name)? {
        VectorInternal::Dense(values) => Some(values.clone()),
        _ => None,
    };
    let terms = match vectors.get(TERMS_VECTOR) {
        Some(VectorInternal::Sparse(sparse)) => sparse.indices.clone(),
        _ => Vec::new(),
    };
    Point::from_stored(|name| payload_field(&payload, name), dense_vector, terms)
}

fn thread_and_version(record: &Record) -> Option<(String, String)> {
    let payload = record.payload.as_ref()?;
    payload_field(payload, THREAD_FIELD).zip(payload_field(payload, VERSION_FIELD))
}

fn payload_field(payload: &Payload, name: &str) -> Option<String> {
    Some(payload.0.get(name)?.as_str()?.to_owned())
}
