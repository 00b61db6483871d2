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

impl Engine {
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
                Some(wire::vector::Vector::Dense(dense)) => (name, dense.data),
                other => panic!("not a dense vector: {other:?}"),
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
        let Some(wire::query::Variant::Nearest(wire::VectorInput {
            variant: Some(wire::vector_input::Variant::Dense(dense)),
        })) = request.query.unwrap().variant
        else {
            panic!("not a search by one dense vector")
        };
        let must = request.filter.unwrap_or_default().must.into_iter().map(|condition| {
            let Some(wire::condition::ConditionOneOf::Field(field)) = condition.condition_one_of else {
                panic!("not a field")
            };
            let Some(wire::r#match::MatchValue::Keyword(word)) = field.r#match.unwrap().match_value else {
                panic!("not exact")
            };
            assert!(self.indexed.contains(&(request.collection_name.clone(), field.key.clone())));
            edge::Condition::Field(edge::FieldCondition::new_match(field.key.parse().unwrap(), word.into()))
        });
        let nearest = edge::QueryEnum::Nearest(edge::NamedQuery { query: dense.data.into(), using: request.using });
        let query = edge::QueryRequest {
            prefetches: Vec::new(),
            query: Some(edge::ScoringQuery::Vector(nearest)),
            filter: Some(edge::Filter { must: Some(must.collect()), ..Default::default() }),
            score_threshold: None,
            limit: request.limit.unwrap_or(10) as usize,
            offset: 0,
            params: None,
            with_vector: edge::WithVector::Bool(false),
            with_payload: edge::WithPayloadInterface::Bool(request.with_payload == Some(true.into())),
        };
        let result = shard.query(query).map_err(refused)?.into_iter().map(|point| {
            let payload = point.payload.unwrap_or_default().0.into_iter();
            let payload = payload.map(|(key, value)| (key, value.as_str().unwrap().into())).collect();
            wire::ScoredPoint {
                id: Some(point.id.to_string().into()),
                score: point.score,
                payload,
                ..Default::default()
            }
        });
        Ok(wire::QueryResponse { result: result.collect(), ..Default::default() })
    }

    fn get(&mut self, request: wire::GetPoints) -> Result<wire::GetResponse, Status> {
        let ids: Vec<_> = request.ids.into_iter().map(point_id).collect();
        let records = self.shard(&request.collection_name)?.retrieve(&ids, None, None).map_err(refused)?;
        let point = |record: edge::Record| wire::RetrievedPoint {
            id: Some(record.id.to_string().into()),
            ..Default::default()
        };
        Ok(wire::GetResponse { result: records.into_iter().map(point).collect(), ..Default::default() })
    }
}
