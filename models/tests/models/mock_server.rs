//! A mock of an OpenAI-compatible server.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use precedent_models::Models;
use serde_json::{Value, json};

use crate::models;

/// The body of each request for a completion or for vectors.
pub(crate) type RequestLog = Arc<Mutex<Vec<Value>>>;
/// A function that is given a request's body, and the number of earlier requests.
pub(crate) type Answerer = fn(&Value, usize) -> Response;

/// Starts a server that says nothing of itself, and returns models that use it.
pub(crate) async fn server(answer: Answerer) -> (Models, RequestLog) {
    server_with(json!({}), &[], answer).await
}

/// Starts a server under a path prefix. `pages` has the JSON of its other paths.
pub(crate) async fn server_with(
    pages: Value,
    settings: &[(&'static str, &str)],
    answer: Answerer,
) -> (Models, RequestLog) {
    let requests = RequestLog::default();
    let log = requests.clone();
    let handler = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
        assert_eq!(headers["authorization"], "Bearer s3cret");
        let path = uri.path().strip_prefix("/llm").expect("the prefix is kept");
        if !["/v1/chat/completions", "/v1/embeddings"].contains(&path) {
            return pages.get(path).map_or(StatusCode::NOT_FOUND.into_response(), |page| Json(page).into_response());
        }
        let body: Value = serde_json::from_slice(&body).expect("the body is JSON");
        let mut log = log.lock();
        log.push(body.clone());
        answer(&body, log.len() - 1)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("loopback is free");
    let url = format!("http://{}/llm/v1/", listener.local_addr().expect("it is bound"));
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
    let generation = [("generation.url", url.as_str()), ("generation.model", "big"), ("generation.api_key", "s3cret")];
    let embedding = [("embedding.url", url.as_str()), ("embedding.model", "small"), ("embedding.api_key", "s3cret")];
    (models(&[&generation, &embedding, settings].concat()), requests)
}

pub(crate) fn completion(content: &str) -> Response {
    reply(&json!({"content": content}), "stop", 7)
}

pub(crate) fn reply(message: &Value, finish_reason: &str, prompt_tokens: usize) -> Response {
    let usage =
        json!({"prompt_tokens": prompt_tokens, "completion_tokens": 3, "prompt_tokens_details": {"cached_tokens": 5}});
    Json(json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage})).into_response()
}

pub(crate) fn refusal(message: &str, parameter: Option<&str>) -> Response {
    (StatusCode::BAD_REQUEST, Json(json!({"error": {"message": message, "param": parameter}}))).into_response()
}
