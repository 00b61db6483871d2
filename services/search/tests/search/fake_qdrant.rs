//! A fake Qdrant server: as much of the gRPC API as the search service uses, on the embedded engine.
//!
//! The fake is strict: a request in a form that it does not know fails the test, and so does a filter on a field without an
//! index, as in Qdrant's strict mode.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use qdrant_client::qdrant as wire;
use qdrant_edge as edge;
use tonic::body::Body;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

/// The number of hits that Qdrant returns if a search names none.
const DEFAULT_LIMIT: u64 = 10;

struct FakeQdrant {
    folder: PathBuf,
    shards: HashMap<String, edge::EdgeShard>,
    /// The collection and field of each payload index.
    field_indexes: HashSet<(String, String)>,
}

/// Serves on loopback until the test's runtime ends, and returns the URL.
pub(crate) fn start(folder: &Path) -> String {
    let server = Arc::new(Mutex::new(FakeQdrant {
        folder: folder.into(),
        shards: HashMap::new(),
        field_indexes: HashSet::new(),
    }));
    let router = tower::service_fn(move |request: http::Request<Body>| {
        let server = server.clone();
        async move {
            Ok::<_, Infallible>(match request.uri().path() {
                "/qdrant.Collections/CollectionExists" => unary(server, request, FakeQdrant::exists).await,
                "/qdrant.Collections/Create" => unary(server, request, FakeQdrant::create).await,
                "/qdrant.Points/CreateFieldIndex" => unary(server, request, FakeQdrant::create_field_index).await,
                "/qdrant.Points/Upsert" => unary(server, request, FakeQdrant::upsert).await,
                "/qdrant.Points/Query" => unary(server, request, FakeQdrant::query).await,
                "/qdrant.Points/Get" => unary(server, request, FakeQdrant::get).await,
                "/qdrant.Collections/List" => unary(server, request, FakeQdrant::list).await,
                "/qdrant.Points/Count" => unary(server, request, FakeQdrant::count).await,
                "/qdrant.Points/Delete" => unary(server, request, FakeQdrant::delete).await,
                path => Status::unimplemented(path).into_http(),
            })
        }
    });
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", incoming.local_addr().unwrap());
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(router, incoming));
    url
}

/// Answers one unary call with `method`.
async fn unary<In: prost::Message + Default + 'static, Out: prost::Message + 'static>(
    server: Arc<Mutex<FakeQdrant>>,
    request: http::Request<Body>,
    method: fn(&mut FakeQdrant, In) -> Result<Out, Status>,
) -> http::Response<Body> {
    let call = tower::service_fn(move |request: Request<In>| {
        std::future::ready(method(&mut server.lock(), request.into_inner()).map(Response::new))
    });
    tonic::server::Grpc::new(tonic_prost::ProstCodec::default()).unary(call, request).await
}

fn invalid_argument(error: edge::OperationError) -> Status {
    Status::invalid_argument(error.to_string())
}

fn id_to_engine(id: wire::PointId) -> edge::PointId {
    let Some(wire::point_id::PointIdOptions::Uuid(id)) = id.point_id_options else { panic!("not a UUID") };
    edge::PointId::Uuid(id.parse().unwrap())
}

fn vector_to_engine(input: wire::VectorInput) -> edge::VectorInternal {
    match input.variant.unwrap() {
        wire::vector_input::Variant::Dense(dense) => edge::Vector::new_dense(dense.data).0,
        wire::vector_input::Variant::Sparse(sparse) => {
            edge::Vector::new_sparse(sparse.indices, sparse.values).unwrap().0
        }
        other => panic!("not a plain vector: {other:?}"),
    }
}

fn point_to_engine(point: wire::PointStruct) -> edge::PointStruct {
    let Some(wire::vectors::VectorsOptions::Vectors(named)) = point.vectors.unwrap().vectors_options else {
        panic!("the vectors have no names")
    };
    let vectors = named.vectors.into_iter().map(|(name, vector)| match vector.vector {
        Some(wire::vector::Vector::Dense(dense)) => (name, edge::Vector::new_dense(dense.data)),
        Some(wire::vector::Vector::Sparse(sparse)) => {
            (name, edge::Vector::new_sparse(sparse.indices, sparse.values).unwrap())
        }
        other => panic!("not a plain vector: {other:?}"),
    });
    let payload = point.payload.into_iter().map(|(key, value)| (key, value.as_str().unwrap().clone()));
    edge::PointStruct::new(id_to_engine(point.id.unwrap()), edge::Vectors::new_named(vectors), payload.collect())
}

fn vectors_to_wire(vectors: edge::VectorStructInternal) -> wire::VectorsOutput {
    let edge::VectorStructInternal::Named(named) = vectors else { panic!("the vectors have no names") };
    let vectors = named.into_iter().map(|(name, vector)| {
        let vector = match vector {
            edge::VectorInternal::Dense(data) => wire::vector_output::Vector::Dense(wire::DenseVector { data }),
            edge::VectorInternal::Sparse(edge::SparseVector { indices, values }) => {
                wire::vector_output::Vector::Sparse(wire::SparseVector { indices, values })
            }
            other => panic!("not a plain vector: {other:?}"),
        };
        (name, wire::VectorOutput { vector: Some(vector), ..Default::default() })
    });
    let named = wire::NamedVectorsOutput { vectors: vectors.collect() };
    wire::VectorsOutput { vectors_options: Some(wire::vectors_output::VectorsOptions::Vectors(named)) }
}

fn payload_to_wire(payload: Option<edge::Payload>) -> HashMap<String, wire::Value> {
    payload.unwrap_or_default().0.into_iter().map(|(key, value)| (key, value.as_str().unwrap().into())).collect()
}

impl FakeQdrant {
    fn filter_to_engine(&self, collection: &str, filter: Option<wire::Filter>) -> edge::Filter {
        let must = filter.expect("every search names its repositories").must.into_iter().map(|condition| {
            let Some(wire::condition::ConditionOneOf::Field(field)) = condition.condition_one_of else {
                panic!("not a field")
            };
            let Some(wire::r#match::MatchValue::Keywords(words)) = field.r#match.unwrap().match_value else {
                panic!("not exact")
            };
            assert!(self.field_indexes.contains(&(collection.to_owned(), field.key.clone())));
            edge::Condition::Field(edge::FieldCondition::new_match(field.key.parse().unwrap(), words.strings.into()))
        });
        edge::Filter { must: Some(must.collect()), ..Default::default() }
    }

    fn prefetch_to_engine(&self, collection: &str, prefetch: wire::PrefetchQuery) -> edge::Prefetch {
        let using = prefetch.using;
        let search = match prefetch.query.unwrap().variant.unwrap() {
            wire::query::Variant::Nearest(vector) => {
                edge::QueryEnum::Nearest(edge::NamedQuery { query: vector_to_engine(vector), using })
            }
            wire::query::Variant::Recommend(recommend)
                if recommend.strategy() == wire::RecommendStrategy::BestScore =>
            {
                let query = edge::RecommendQuery::new(
                    recommend.positive.into_iter().map(vector_to_engine).collect(),
                    Vec::new(),
                );
                edge::QueryEnum::RecommendBestScore(edge::NamedQuery { query, using })
            }
            other => panic!("not a known search: {other:?}"),
        };
        edge::Prefetch {
            prefetches: Vec::new(),
            query: Some(edge::ScoringQuery::Vector(search)),
            limit: prefetch.limit.unwrap_or(DEFAULT_LIMIT) as usize,
            params: None,
            filter: Some(self.filter_to_engine(collection, prefetch.filter)),
            score_threshold: None,
        }
    }

    fn list(&mut self, _: wire::ListCollectionsRequest) -> Result<wire::ListCollectionsResponse, Status> {
        let collections = self.shards.keys().map(|name| wire::CollectionDescription { name: name.clone() }).collect();
        Ok(wire::ListCollectionsResponse { collections, ..Default::default() })
    }

    fn shard(&self, name: &str) -> Result<&edge::EdgeShard, Status> {
        self.shards.get(name).ok_or_else(|| Status::not_found(format!("no collection {name}")))
    }

    fn exists(&mut self, request: wire::CollectionExistsRequest) -> Result<wire::CollectionExistsResponse, Status> {
        let exists = self.shards.contains_key(&request.collection_name);
        Ok(wire::CollectionExistsResponse { result: Some(wire::CollectionExists { exists }), ..Default::default() })
    }

    fn create(&mut self, request: wire::CreateCollection) -> Result<wire::CollectionOperationResponse, Status> {
        if self.shards.contains_key(&request.collection_name) {
            return Err(Status::already_exists(request.collection_name));
        }
        let Some(wire::vectors_config::Config::ParamsMap(vectors)) = request.vectors_config.unwrap().config else {
            panic!("the vectors have no names")
        };
        let mut config = edge::EdgeConfigBuilder::new();
        for (name, params) in vectors.map {
            assert_eq!(params.distance(), wire::Distance::Cosine);
            let dense = edge::EdgeVectorParamsBuilder::new(params.size as usize, edge::Distance::Cosine);
            config = config.vector(name, dense.build());
        }
        for (name, params) in request.sparse_vectors_config.unwrap().map {
            assert_eq!(params.modifier(), wire::Modifier::Idf);
            let sparse = edge::EdgeSparseVectorParamsBuilder::new().modifier(edge::Modifier::Idf);
            config = config.sparse_vector(name, sparse.build());
        }
        let path = self.folder.join(&request.collection_name);
        std::fs::create_dir(&path).unwrap();
        self.shards
            .insert(request.collection_name, edge::EdgeShard::new(&path, config.build()).map_err(invalid_argument)?);
        Ok(wire::CollectionOperationResponse { result: true, ..Default::default() })
    }

    fn create_field_index(
        &mut self,
        request: wire::CreateFieldIndexCollection,
    ) -> Result<wire::PointsOperationResponse, Status> {
        self.shard(&request.collection_name)?;
        let params = request.field_index_params.unwrap().index_params.unwrap();
        assert!(
            matches!(params, wire::payload_index_params::IndexParams::KeywordIndexParams(keyword) if keyword.is_tenant())
        );
        self.field_indexes.insert((request.collection_name, request.field_name));
        Ok(Default::default())
    }

    fn upsert(&mut self, request: wire::UpsertPoints) -> Result<wire::PointsOperationResponse, Status> {
        assert!(request.wait(), "without waiting, a real server may not find the points yet");
        let points = request.points.into_iter().map(|point| point_to_engine(point).into());
        let upsert = edge::PointOperations::UpsertPoints(edge::PointInsertOperations::PointsList(points.collect()));
        self.shard(&request.collection_name)?
            .update(edge::UpdateOperation::PointOperation(upsert))
            .map_err(invalid_argument)?;
        Ok(Default::default())
    }

    fn query(&mut self, request: wire::QueryPoints) -> Result<wire::QueryResponse, Status> {
        let shard = self.shard(&request.collection_name)?;
        assert_eq!(request.query, Some(wire::Query::new_fusion(wire::Fusion::Rrf)));
        let prefetches =
            request.prefetch.into_iter().map(|prefetch| self.prefetch_to_engine(&request.collection_name, prefetch));
        let query = edge::QueryRequest {
            prefetches: prefetches.collect(),
            query: Some(edge::ScoringQuery::Fusion(edge::Fusion::Rrf { k: 2, weights: None })),
            filter: None,
            score_threshold: None,
            limit: request.limit.unwrap_or(DEFAULT_LIMIT) as usize,
            offset: 0,
            params: None,
            with_vector: edge::WithVector::Bool(request.with_vectors == Some(true.into())),
            with_payload: edge::WithPayloadInterface::Bool(request.with_payload == Some(true.into())),
        };
        let result = shard.query(query).map_err(invalid_argument)?.into_iter().map(|point| wire::ScoredPoint {
            payload: payload_to_wire(point.payload),
            vectors: point.vector.map(vectors_to_wire),
            ..Default::default()
        });
        Ok(wire::QueryResponse { result: result.collect(), ..Default::default() })
    }

    fn get(&mut self, request: wire::GetPoints) -> Result<wire::GetResponse, Status> {
        let ids: Vec<_> = request.ids.into_iter().map(id_to_engine).collect();
        let with_payload = Some(edge::WithPayloadInterface::Bool(request.with_payload == Some(true.into())));
        let records =
            self.shard(&request.collection_name)?.retrieve(&ids, with_payload, None).map_err(invalid_argument)?;
        let point = |record: edge::Record| wire::RetrievedPoint {
            payload: payload_to_wire(record.payload),
            ..Default::default()
        };
        Ok(wire::GetResponse { result: records.into_iter().map(point).collect(), ..Default::default() })
    }

    fn count(&mut self, request: wire::CountPoints) -> Result<wire::CountResponse, Status> {
        let shard = self.shard(&request.collection_name)?;
        let exact = request.exact();
        let filter = Some(self.filter_to_engine(&request.collection_name, request.filter));
        let count = shard.count(edge::CountRequest { filter, exact }).map_err(invalid_argument)? as u64;
        Ok(wire::CountResponse { result: Some(wire::CountResult { count }), ..Default::default() })
    }

    fn delete(&mut self, request: wire::DeletePoints) -> Result<wire::PointsOperationResponse, Status> {
        assert!(request.wait(), "without waiting, a real server may still find the points");
        let delete = match request.points.unwrap().points_selector_one_of.unwrap() {
            wire::points_selector::PointsSelectorOneOf::Points(list) => {
                edge::PointOperations::DeletePoints { ids: list.ids.into_iter().map(id_to_engine).collect() }
            }
            wire::points_selector::PointsSelectorOneOf::Filter(filter) => edge::PointOperations::DeletePointsByFilter(
                self.filter_to_engine(&request.collection_name, Some(filter)),
            ),
        };
        self.shard(&request.collection_name)?
            .update(edge::UpdateOperation::PointOperation(delete))
            .map_err(invalid_argument)?;
        Ok(Default::default())
    }
}
