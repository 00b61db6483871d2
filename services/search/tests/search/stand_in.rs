//! Enough of Qdrant's gRPC API for the search service, on the embedded engine.
//!
//! It is strict: a request in a form that it does not know fails the test, and so does a filter on a field without an
//! index, as in Qdrant's strict mode.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use qdrant_client::qdrant as wire;
use qdrant_edge as edge;
use tonic::body::Body;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

struct Engine {
    folder: PathBuf,
    shards: HashMap<String, edge::EdgeShard>,
    indexed: HashSet<(String, String)>,
}

/// Serves on loopback until the test's runtime ends, and gives the URL.
pub(crate) fn start(folder: &Path) -> String {
    let engine =
        Arc::new(Mutex::new(Engine { folder: folder.into(), shards: HashMap::new(), indexed: HashSet::new() }));
    let router = tower::service_fn(move |request: http::Request<Body>| {
        let engine = engine.clone();
        async move {
            Ok::<_, Infallible>(match request.uri().path() {
                "/qdrant.Collections/CollectionExists" => unary(engine, request, Engine::exists).await,
                "/qdrant.Collections/Create" => unary(engine, request, Engine::create).await,
                "/qdrant.Points/CreateFieldIndex" => unary(engine, request, Engine::index).await,
                "/qdrant.Points/Upsert" => unary(engine, request, Engine::upsert).await,
                "/qdrant.Points/Query" => unary(engine, request, Engine::query).await,
                "/qdrant.Points/Get" => unary(engine, request, Engine::get).await,
                "/qdrant.Collections/List" => unary(engine, request, Engine::list).await,
                "/qdrant.Points/Count" => unary(engine, request, Engine::count).await,
                "/qdrant.Points/Delete" => unary(engine, request, Engine::delete).await,
                path => Status::unimplemented(path).into_http(),
            })
        }
    });
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", incoming.local_addr().unwrap());
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(router, incoming));
    url
}

async fn unary<In: prost::Message + Default + 'static, Out: prost::Message + 'static>(
    engine: Arc<Mutex<Engine>>,
    request: http::Request<Body>,
    method: fn(&mut Engine, In) -> Result<Out, Status>,
) -> http::Response<Body> {
    let call = tower::service_fn(move |request: Request<In>| {
        std::future::ready(method(&mut engine.lock().unwrap(), request.into_inner()).map(Response::new))
    });
    tonic::server::Grpc::new(tonic_prost::ProstCodec::default()).unary(call, request).await
}

fn refused(error: edge::OperationError) -> Status {
    Status::invalid_argument(error.to_string())
}

fn point_id(id: wire::PointId) -> edge::PointId {
    let Some(wire::point_id::PointIdOptions::Uuid(id)) = id.point_id_options else { panic!("not a UUID") };
    edge::PointId::Uuid(id.parse().unwrap())
}

fn input(input: wire::VectorInput) -> edge::VectorInternal {
    match input.variant.unwrap() {
        wire::vector_input::Variant::Dense(it) => edge::Vector::new_dense(it.data).0,
        wire::vector_input::Variant::Sparse(it) => edge::Vector::new_sparse(it.indices, it.values).unwrap().0,
        other => panic!("not a plain vector: {other:?}"),
    }
}

fn output(vectors: edge::VectorStructInternal) -> wire::VectorsOutput {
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

fn payload(payload: Option<edge::Payload>) -> HashMap<String, wire::Value> {
    payload.unwrap_or_default().0.into_iter().map(|(key, value)| (key, value.as_str().unwrap().into())).collect()
}

impl Engine {
    fn filter(&self, collection: &str, filter: Option<wire::Filter>) -> edge::Filter {
        let must = filter.expect("every search names its repositories").must.into_iter().map(|condition| {
            let Some(wire::condition::ConditionOneOf::Field(field)) = condition.condition_one_of else {
                panic!("not a field")
            };
            let Some(wire::r#match::MatchValue::Keywords(words)) = field.r#match.unwrap().match_value else {
                panic!("not exact")
            };
            assert!(self.indexed.contains(&(collection.to_owned(), field.key.clone())));
            edge::Condition::Field(edge::FieldCondition::new_match(field.key.parse().unwrap(), words.strings.into()))
        });
        edge::Filter { must: Some(must.collect()), ..Default::default() }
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
        let config = vectors.map.into_iter().fold(edge::EdgeConfigBuilder::new(), |config, (name, params)| {
            assert_eq!(params.distance(), wire::Distance::Cosine);
            config
                .vector(name, edge::EdgeVectorParamsBuilder::new(params.size as usize, edge::Distance::Cosine).build())
        });
        let config = request.sparse_vectors_config.unwrap().map.into_iter().fold(config, |config, (name, params)| {
            assert_eq!(params.modifier(), wire::Modifier::Idf);
            config.sparse_vector(name, edge::EdgeSparseVectorParamsBuilder::new().modifier(edge::Modifier::Idf).build())
        });
        let path = self.folder.join(&request.collection_name);
        std::fs::create_dir(&path).unwrap();
        self.shards.insert(request.collection_name, edge::EdgeShard::new(&path, config.build()).map_err(refused)?);
        Ok(wire::CollectionOperationResponse { result: true, ..Default::default() })
    }

    fn index(&mut self, request: wire::CreateFieldIndexCollection) -> Result<wire::PointsOperationResponse, Status> {
        self.shard(&request.collection_name)?;
        let params = request.field_index_params.unwrap().index_params.unwrap();
        assert!(matches!(params, wire::payload_index_params::IndexParams::KeywordIndexParams(it) if it.is_tenant()));
        self.indexed.insert((request.collection_name, request.field_name));
        Ok(Default::default())
    }

    fn upsert(&mut self, request: wire::UpsertPoints) -> Result<wire::PointsOperationResponse, Status> {
        assert!(request.wait(), "without waiting, a real server may not find the points yet");
        let points = request.points.into_iter().map(|point| {
            let Some(wire::vectors::VectorsOptions::Vectors(named)) = point.vectors.unwrap().vectors_options else {
                panic!("the vectors have no names")
            };
            let vectors = named.vectors.into_iter().map(|(name, vector)| match vector.vector {
                Some(wire::vector::Vector::Dense(dense)) => (name, edge::Vector::new_dense(dense.data)),
                Some(wire::vector::Vector::Sparse(it)) => {
                    (name, edge::Vector::new_sparse(it.indices, it.values).unwrap())
                }
                other => panic!("not a plain vector: {other:?}"),
            });
            let payload = point.payload.into_iter().map(|(key, value)| (key, value.as_str().unwrap().clone()));
            edge::PointStruct::new(point_id(point.id.unwrap()), edge::Vectors::new_named(vectors), payload.collect())
                .into()
        });
        let upsert = edge::PointOperations::UpsertPoints(edge::PointInsertOperations::PointsList(points.collect()));
        self.shard(&request.collection_name)?.update(edge::UpdateOperation::PointOperation(upsert)).map_err(refused)?;
        Ok(Default::default())
    }

    fn query(&mut self, request: wire::QueryPoints) -> Result<wire::QueryResponse, Status> {
        let shard = self.shard(&request.collection_name)?;
        assert_eq!(request.query, Some(wire::Query::new_fusion(wire::Fusion::Rrf)));
        let prefetches = request.prefetch.into_iter().map(|prefetch| {
            let using = prefetch.using;
            let search = match prefetch.query.unwrap().variant.unwrap() {
                wire::query::Variant::Nearest(it) => {
                    edge::QueryEnum::Nearest(edge::NamedQuery { query: input(it), using })
                }
                wire::query::Variant::Recommend(it) if it.strategy() == wire::RecommendStrategy::BestScore => {
                    let query = edge::RecommendQuery::new(it.positive.into_iter().map(input).collect(), Vec::new());
                    edge::QueryEnum::RecommendBestScore(edge::NamedQuery { query, using })
                }
                other => panic!("not a known search: {other:?}"),
            };
            edge::Prefetch {
                prefetches: Vec::new(),
                query: Some(edge::ScoringQuery::Vector(search)),
                limit: prefetch.limit.unwrap_or(10) as usize,
                params: None,
                filter: Some(self.filter(&request.collection_name, prefetch.filter)),
                score_threshold: None,
            }
        });
        let query = edge::QueryRequest {
            prefetches: prefetches.collect(),
            query: Some(edge::ScoringQuery::Fusion(edge::Fusion::Rrf { k: 2, weights: None })),
            filter: None,
            score_threshold: None,
            limit: request.limit.unwrap_or(10) as usize,
            offset: 0,
            params: None,
            with_vector: edge::WithVector::Bool(request.with_vectors == Some(true.into())),
            with_payload: edge::WithPayloadInterface::Bool(request.with_payload == Some(true.into())),
        };
        let result = shard.query(query).map_err(refused)?.into_iter().map(|point| wire::ScoredPoint {
            payload: payload(point.payload),
            vectors: point.vector.map(output),
            ..Default::default()
        });
        Ok(wire::QueryResponse { result: result.collect(), ..Default::default() })
    }

    fn get(&mut self, request: wire::GetPoints) -> Result<wire::GetResponse, Status> {
        let ids: Vec<_> = request.ids.into_iter().map(point_id).collect();
        let with_payload = Some(edge::WithPayloadInterface::Bool(request.with_payload == Some(true.into())));
        let records = self.shard(&request.collection_name)?.retrieve(&ids, with_payload, None).map_err(refused)?;
        let point =
            |record: edge::Record| wire::RetrievedPoint { payload: payload(record.payload), ..Default::default() };
        Ok(wire::GetResponse { result: records.into_iter().map(point).collect(), ..Default::default() })
    }

    fn count(&mut self, request: wire::CountPoints) -> Result<wire::CountResponse, Status> {
        let (shard, exact) = (self.shard(&request.collection_name)?, request.exact());
        let filter = Some(self.filter(&request.collection_name, request.filter));
        let count = shard.count(edge::CountRequest { filter, exact }).map_err(refused)? as u64;
        Ok(wire::CountResponse { result: Some(wire::CountResult { count }), ..Default::default() })
    }

    fn delete(&mut self, request: wire::DeletePoints) -> Result<wire::PointsOperationResponse, Status> {
        assert!(request.wait(), "without waiting, a real server may still find the points");
        let delete = match request.points.unwrap().points_selector_one_of.unwrap() {
            wire::points_selector::PointsSelectorOneOf::Points(it) => {
                edge::PointOperations::DeletePoints { ids: it.ids.into_iter().map(point_id).collect() }
            }
            wire::points_selector::PointsSelectorOneOf::Filter(it) => {
                edge::PointOperations::DeletePointsByFilter(self.filter(&request.collection_name, Some(it)))
            }
        };
        self.shard(&request.collection_name)?.update(edge::UpdateOperation::PointOperation(delete)).map_err(refused)?;
        Ok(Default::default())
    }
}
