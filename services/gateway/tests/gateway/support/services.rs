//! Scripted generation, refinement, embedding and search services.
//!
//! The generator reports each added line that drops an error, and the refiner mends such lines. Texts that share words
//! get similar vectors. The index is a map, and every query returns all of a repository's entries.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use parking_lot::Mutex;
use precedent_gateway::Peers;
use precedent_platform::grpc::{Replicas, Service};
use precedent_proto::v1::embedding_service_server::{self, EmbeddingService, EmbeddingServiceServer};
use precedent_proto::v1::generation_service_server::{self, GenerationService, GenerationServiceServer};
use precedent_proto::v1::refinement_service_server::{self, RefinementService, RefinementServiceServer};
use precedent_proto::v1::search_service_server::{self, SearchService, SearchServiceServer};
use precedent_proto::v1::{self, revision};
use serde_json::{Value, json};
use tokio::sync::watch;
use tonic::service::Routes;
use tonic::{Request, Response, Status};

/// The message of every finding.
pub(crate) const MESSAGE: &str = "The error from os.Open is ignored.";
/// What the generator says that every change does.
pub(crate) const TEASER: &str = "Opens a file.";

const DROPPED_ERROR: &str = ", _ :=";
const KEPT_ERROR: &str = ", err :=";
const DIMENSIONS: usize = 256;
const WINDOW_TOKENS: u32 = 8192;
const BYTES_PER_TOKEN: usize = 4;

type Reply<T> = Result<Response<T>, Status>;

/// How the generator treats a request.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Generator {
    #[default]
    Answering,
    /// Requests wait until the mode changes.
    Paused,
    /// Requests fail as if the model's server were down.
    Down,
}

/// All four services. Clones share their state, which outlives a gateway's restart.
#[derive(Clone, Default)]
pub(crate) struct Services {
    generator: watch::Sender<Generator>,
    hunk_prompts: Arc<Mutex<Vec<v1::GenerateRequest>>>,
    embedded_texts: Arc<Mutex<Vec<String>>>,
    /// Whether the index refuses new entries.
    is_index_read_only: Arc<Mutex<bool>>,
    /// The index's entries, by repository and thread id.
    index: Arc<Mutex<BTreeMap<(String, String), v1::IndexEntry>>>,
}

impl Services {
    pub(crate) fn set_generator(&self, mode: Generator) {
        self.generator.send_replace(mode);
    }

    pub(crate) fn set_index_read_only(&self, is_read_only: bool) {
        *self.is_index_read_only.lock() = is_read_only;
    }

    /// Returns all that the embedder has been sent so far.
    pub(crate) fn embedded_text(&self) -> String {
        self.embedded_texts.lock().join("\n")
    }

    /// Returns every request for the review of a hunk so far, oldest first.
    pub(crate) fn hunk_prompts(&self) -> Vec<v1::GenerateRequest> {
        self.hunk_prompts.lock().clone()
    }

    /// Returns the hunks that the generator was asked about since the last call, without their context.
    pub(crate) fn take_hunks(&self) -> Vec<String> {
        let prompts = std::mem::take(&mut *self.hunk_prompts.lock());
        prompts.iter().map(|prompt| hunk_of(&prompt.input).to_owned()).collect()
    }

    /// Serves the four services in memory, as `precedent serve all` does.
    pub(crate) fn peers(&self) -> Peers {
        let embedding = Routes::new(EmbeddingServiceServer::new(self.clone()));
        let search = Routes::new(SearchServiceServer::new(self.clone()));
        let generation = Routes::new(GenerationServiceServer::new(self.clone()));
        let refinement = Routes::new(RefinementServiceServer::new(self.clone()));
        Peers {
            embedding: serve(embedding_service_server::SERVICE_NAME, embedding),
            search: serve(search_service_server::SERVICE_NAME, search),
            generation: serve(generation_service_server::SERVICE_NAME, generation),
            refinement: serve(refinement_service_server::SERVICE_NAME, refinement),
            token: None,
        }
    }
}

fn serve(name: &'static str, routes: Routes) -> Replicas {
    let service = Service::new(name, routes, (), |()| async { Ok::<_, Infallible>(()) }, |()| async { Vec::new() });
    Replicas::in_process(service.serve_in_memory())
}

fn work() -> Option<v1::Work> {
    Some(v1::Work { model: "scripted".to_owned(), model_key: "scripted".to_owned(), ..v1::Work::default() })
}

fn hunk_of(input: &str) -> &str {
    input.split_once("Context follows").map_or(input, |(hunk, _)| hunk)
}

/// Returns an issue if `row` is an added line of a hunk's listing that drops an error.
fn issue_on(row: &str) -> Option<Value> {
    let (number, code) = row.split_once(" + ")?;
    let line: u32 = number.trim().parse().ok()?;
    code.contains(DROPPED_ERROR).then(|| {
        json!({
            "line": line,
            "category": "check",
            "message": MESSAGE,
            "check": "Open no file.",
            "severity": "warning",
            "confidence": "high",
        })
    })
}

#[tonic::async_trait]
impl GenerationService for Services {
    async fn generate(&self, request: Request<v1::GenerateRequest>) -> Reply<v1::GenerateResponse> {
        let prompt = request.into_inner();
        let answer = if prompt.json_schema.contains(r#""teaser""#) {
            json!({"summary": "It opens a file.", "teaser": TEASER})
        } else if prompt.json_schema.contains(r#""groups""#) {
            json!({"groups": []})
        } else if prompt.json_schema.contains(r#""answer""#) {
            json!({"stance": "agrees", "finding": "stands", "answer": "So it is.", "evidence": []})
        } else if prompt.json_schema.contains(r#""mended""#) {
            json!({"state": "open", "evidence": []})
        } else {
            self.hunk_prompts.lock().push(prompt.clone());
            json!({"issues": Vec::from_iter(hunk_of(&prompt.input).lines().filter_map(issue_on))})
        };
        let mode = *self.generator.subscribe().wait_for(|mode| *mode != Generator::Paused).await.unwrap();
        if mode == Generator::Down {
            return Err(Status::unavailable("the model's server is down"));
        }
        Ok(Response::new(v1::GenerateResponse { text: answer.to_string(), work: work(), caveat: String::new() }))
    }

    async fn count_tokens(&self, request: Request<v1::CountTokensRequest>) -> Reply<v1::CountTokensResponse> {
        let count = |prompt: &v1::GenerateRequest| (prompt.instructions.len() + prompt.input.len()) / BYTES_PER_TOKEN;
        let tokens = request.get_ref().prompts.iter().map(|prompt| count(prompt) as u32).collect();
        Ok(Response::new(v1::CountTokensResponse {
            tokens,
            window: WINDOW_TOKENS,
            known_window: 0,
            work: work(),
            caveat: String::new(),
        }))
    }
}

#[tonic::async_trait]
impl RefinementService for Services {
    async fn revise(&self, request: Request<v1::ReviseRequest>) -> Reply<v1::ReviseResponse> {
        let v1::ReviseRequest { code, comments, .. } = request.into_inner();
        let mended = revision::Outcome::Code(code.replace(DROPPED_ERROR, KEPT_ERROR));
        let revisions = vec![v1::Revision { outcome: Some(mended) }; comments.len()];
        Ok(Response::new(v1::ReviseResponse { revisions, work: work() }))
    }
}

/// Returns the counts of a text's hashed words, at unit length.
fn bag_of_words(text: &str) -> v1::Vector {
    let mut counts = [0.0_f32; DIMENSIONS];
    for word in text.split(' ') {
        let mut hasher = DefaultHasher::new();
        word.to_lowercase().hash(&mut hasher);
        counts[hasher.finish() as usize % DIMENSIONS] += 1.0;
    }
    let length = counts.iter().map(|count| count * count).sum::<f32>().sqrt();
    v1::Vector { values: counts.iter().map(|count| count / length).collect() }
}

#[tonic::async_trait]
impl EmbeddingService for Services {
    async fn embed(&self, request: Request<v1::EmbedRequest>) -> Reply<v1::EmbedResponse> {
        self.embedded_texts.lock().extend(request.get_ref().texts.clone());
        let vectors = request.get_ref().texts.iter().map(|text| bag_of_words(text)).collect();
        Ok(Response::new(v1::EmbedResponse { vectors, work: work() }))
    }

    async fn match_tokens(&self, _: Request<v1::MatchTokensRequest>) -> Reply<v1::MatchTokensResponse> {
        Err(Status::failed_precondition("the scripted embedder has no tokens"))
    }
}

#[tonic::async_trait]
impl SearchService for Services {
    async fn upsert(&self, request: Request<v1::UpsertRequest>) -> Reply<v1::UpsertResponse> {
        if *self.is_index_read_only.lock() {
            return Err(Status::internal("the disk is full"));
        }
        let v1::UpsertRequest { scope, entries } = request.into_inner();
        let repo = scope.unwrap().repo;
        self.index.lock().extend(entries.into_iter().map(|entry| ((repo.clone(), entry.thread_id.clone()), entry)));
        Ok(Response::new(v1::UpsertResponse {}))
    }

    async fn query(&self, request: Request<v1::QueryRequest>) -> Reply<v1::QueryResponse> {
        let index = self.index.lock();
        let in_scope = index.iter().filter(|((repo, _), _)| request.get_ref().repos.contains(repo));
        let hits = in_scope.map(|((repo, _), entry)| v1::Hit { repo: repo.clone(), entry: Some(entry.clone()) });
        Ok(Response::new(v1::QueryResponse { hits: hits.collect() }))
    }

    async fn find_stale(&self, request: Request<v1::FindStaleRequest>) -> Reply<v1::FindStaleResponse> {
        let v1::FindStaleRequest { scope, versions } = request.into_inner();
        let repo = scope.unwrap().repo;
        let index = self.index.lock();
        let mut thread_ids = Vec::new();
        for (id, version) in versions {
            if index.get(&(repo.clone(), id.clone())).is_none_or(|entry| entry.version != version) {
                thread_ids.push(id);
            }
        }
        thread_ids.sort();
        Ok(Response::new(v1::FindStaleResponse { thread_ids }))
    }

    async fn count(&self, request: Request<v1::CountRequest>) -> Reply<v1::CountResponse> {
        let scope = request.into_inner().scope.unwrap();
        let entries = self.index.lock().keys().filter(|(repo, _)| *repo == scope.repo).count() as u32;
        Ok(Response::new(v1::CountResponse { entries }))
    }

    async fn delete(&self, request: Request<v1::DeleteRequest>) -> Reply<v1::DeleteResponse> {
        let request = request.into_inner();
        // There is only one model, so a request that spares a model spares everything.
        if request.except_model.is_empty() {
            self.index
                .lock()
                .retain(|(repo, id), _| *repo != request.repo || !(request.all || request.thread_ids.contains(id)));
        }
        Ok(Response::new(v1::DeleteResponse {}))
    }
}
