//! Turns points and queries into Qdrant's messages, and back.

use std::collections::HashMap;

use qdrant_client::Payload;
use qdrant_client::qdrant::{
    self as wire, Condition, Filter, Fusion, NamedVectors, PointId, PointStruct, PrefetchQueryBuilder, QueryPoints,
    QueryPointsBuilder, RecommendInput, RecommendStrategy, RetrievedPoint, ScoredPoint, Vector, VectorInput,
    vector_output,
};
use uuid::Uuid;

use crate::point::{Point, Query};
use crate::schema::{CODE_VECTOR, REPO_FIELD, TERMS_VECTOR, THREAD_FIELD, VERSION_FIELD, WORDS_VECTOR};

pub(super) fn repo_filter(repos: Vec<String>) -> Filter {
    Filter::must([Condition::matches(REPO_FIELD, repos)])
}

pub(super) fn ids_to_wire(ids: &[Uuid]) -> Vec<PointId> {
    ids.iter().map(|id| id.to_string().into()).collect()
}

pub(super) fn point_to_wire(point: Point) -> PointStruct {
    let id = point.id().to_string();
    let mut payload = Payload::new();
    for (name, value) in point.payload() {
        payload.insert(name, value);
    }
    let vectors = NamedVectors::default()
        .add_vector(WORDS_VECTOR, Vector::new_dense(point.words))
        .add_vector(CODE_VECTOR, Vector::new_dense(point.code))
        .add_vector(TERMS_VECTOR, Vector::new_sparse(point.terms.indices, point.terms.values));
    PointStruct::new(id, vectors, payload)
}

pub(super) fn query_to_wire(collection: String, query: Query) -> QueryPoints {
    let mut searches = Vec::new();
    for (name, vectors) in query.dense_searches() {
        let best_match = RecommendInput {
            positive: vectors.iter().cloned().map(VectorInput::new_dense).collect(),
            negative: Vec::new(),
            strategy: Some(RecommendStrategy::BestScore.into()),
        };
        searches.push((name, wire::Query::new_recommend(best_match)));
    }
    if !query.terms.is_empty() {
        let terms = VectorInput::new_sparse(query.terms.indices, query.terms.values);
        searches.push((TERMS_VECTOR, wire::Query::new_nearest(terms)));
    }

    let filter = repo_filter(query.repos);
    let limit = query.limit as u64;
    let mut request = QueryPointsBuilder::new(collection).limit(searches.len() as u64 * limit);
    for (name, search) in searches {
        let prefetch = PrefetchQueryBuilder::default().query(search).using(name).filter(filter.clone()).limit(limit);
        request = request.add_prefetch(prefetch);
    }
    request.query(wire::Query::new_fusion(Fusion::Rrf)).with_payload(true).with_vectors(true).build()
}

pub(super) fn point_from_wire(ScoredPoint { payload, vectors, .. }: ScoredPoint) -> Option<Point> {
    let vectors = vectors?;
    let dense_vector = |name: &str| match vectors.get_vector_by_name(name)? {
        vector_output::Vector::Dense(dense) => Some(dense.data),
        _ => None,
    };
    let terms = match vectors.get_vector_by_name(TERMS_VECTOR) {
        Some(vector_output::Vector::Sparse(sparse)) => sparse.indices,
        _ => Vec::new(),
    };
    Point::from_stored(|name| payload_field(&payload, name), dense_vector, terms)
}

pub(super) fn thread_and_version(point: &RetrievedPoint) -> Option<(String, String)> {
    payload_field(&point.payload, THREAD_FIELD).zip(payload_field(&point.payload, VERSION_FIELD))
}

fn payload_field(payload: &HashMap<String, wire::Value>, name: &str) -> Option<String> {
    payload.get(name)?.as_str().cloned()
}
