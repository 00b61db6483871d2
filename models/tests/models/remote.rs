//! Tests the remote models against a mock of an OpenAI-compatible server.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use precedent_models::{Error, Models, ResponseFormat};
use serde_json::{Value, json};

use crate::{models, prompt};

/// The body of each request that the server has received.
type RequestLog = Arc<Mutex<Vec<Value>>>;

/// Starts a server under a path prefix, and returns models that use it. `answer` is given each request's body, and the
/// number of earlier requests.
async fn server(answer: fn(&Value, usize) -> Response) -> (Models, RequestLog) {
    let requests = RequestLog::default();
    let log = requests.clone();
    let handler = async move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| {
        let path = if body.get("messages").is_some() { "/llm/v1/chat/completions" } else { "/llm/v1/embeddings" };
        assert_eq!(uri.path(), path);
        assert_eq!(headers["authorization"], "Bearer s3cret");
        let mut log = log.lock();
        log.push(body.clone());
        answer(&body, log.len() - 1)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("loopback is free");
    let url = format!("http://{}/llm/v1/", listener.local_addr().expect("it is bound"));
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
    let generation = [("generation.url", url.as_str()), ("generation.model", "big"), ("generation.api_key", "s3cret")];
    let embedding = [("embedding.url", url.as_str()), ("embedding.model", "small"), ("embedding.api_key", "s3cret")];
    (models(&[generation, embedding].concat()), requests)
}

fn completion(content: &str) -> Response {
    let message = json!({"content": content, "reasoning": "{\"issues\": []}"});
    let usage = json!({"prompt_tokens": 7, "completion_tokens": 3});
    Json(json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})).into_response()
}

async fn generate_json(models: &mut Models) -> Result<String, Error> {
    Ok(models.generator()?.generate(prompt("Hello", ResponseFormat::Json(json!({"type": "object"})), 50)).await?.0)
}

#[tokio::test]
async fn a_request_carries_the_schema_and_needs_no_tools() {
    let (mut models, requests) = server(|_, _| completion("<think>[]</think>{}")).await;
    assert_eq!(generate_json(&mut models).await.unwrap(), "{}");
    let expected = json!({
        "model": "big",
        "messages": [{"role": "system", "content": "Answer in one short sentence."}, {"role": "user", "content": "Hello"}],
        "max_tokens": 50,
        "temperature": 0,
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": {"type": "object"}}},
        "chat_template_kwargs": {"enable_thinking": false},
        "reasoning_effort": "none",
    });
    assert_eq!(*requests.lock(), [expected]);
}

#[tokio::test]
async fn a_server_that_refuses_the_thinking_fields_is_not_sent_them_again() {
    let (mut models, requests) = server(|body, _| match body.get("reasoning_effort") {
        Some(_) => StatusCode::BAD_REQUEST.into_response(),
        None => completion("{}"),
    })
    .await;
    let generator = models.generator().unwrap();
    for _ in 0..2 {
        assert_eq!(generator.generate(prompt("Hello", ResponseFormat::Text, 9)).await.unwrap().0, "{}");
    }
    assert_eq!(requests.lock().len(), 3);
}

#[tokio::test]
async fn transient_failures_are_retried_no_sooner_than_the_server_asks() {
    let (mut models, _) = server(|_, earlier| match earlier {
        0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "2")]).into_response(),
        1 => StatusCode::BAD_GATEWAY.into_response(),
        _ => completion("{}"),
    })
    .await;
    let started = Instant::now();
    assert_eq!(generate_json(&mut models).await.unwrap(), "{}");
    assert!(started.elapsed() >= Duration::from_secs(2));
}

#[tokio::test]
async fn a_server_that_keeps_failing_gets_three_attempts_whatever_it_asks() {
    let (mut models, requests) =
        server(|_, _| (StatusCode::SERVICE_UNAVAILABLE, [("retry-after", "0")]).into_response()).await;
    let error = generate_json(&mut models).await.unwrap_err();
    assert!(error.to_string().ends_with("answered HTTP 503"), "{error}");
    assert_eq!(requests.lock().len(), 3);
}

#[tokio::test]
async fn each_failure_says_what_to_check() {
    type Case = (fn(&Value, usize) -> Response, &'static str);
    let cases: [Case; 5] = [
        (
            |_, _| (StatusCode::UNAUTHORIZED, Json(json!({"error": {"message": "bad key s3cret"}}))).into_response(),
            "HTTP 401 (bad key ***); check the role's `api_key`",
        ),
        (
            |_, _| (StatusCode::BAD_REQUEST, Json(json!({"message": "maximum context length"}))).into_response(),
            "refused the request: HTTP 400 (maximum context length)",
        ),
        (
            |_, _| (StatusCode::TEMPORARY_REDIRECT, [("location", "/elsewhere")]).into_response(),
            "redirects are not followed",
        ),
        (|_, _| "<html>Sign in</html>".into_response(), "did not answer in the OpenAI format"),
        (|_, _| Json(json!({"choices": [{"message": {"content": null, "reasoning": "{}"}}]})).into_response(), "empty"),
    ];
    for (answer, expected) in cases {
        let (mut models, _) = server(answer).await;
        let error = generate_json(&mut models).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn remote_vectors_come_back_in_order_and_of_unit_length() {
    let (models, requests) = server(|body, _| {
        let texts = body["input"].as_array().unwrap().iter().enumerate().rev();
        let row = |(index, text): (usize, &Value)| {
            let embedding = if text == "a" { [3, 4] } else { [0, 2] };
            json!({"index": index, "embedding": embedding})
        };
        Json(json!({"data": texts.map(row).collect::<Vec<_>>()})).into_response()
    })
    .await;
    let texts = ["a", "b"].repeat(20).into_iter().map(String::from).collect();
    let (vectors, _) = models.embedder().unwrap().embed("", texts).await.unwrap();
    assert_eq!(vectors, [[0.6, 0.8], [0.0, 1.0]].repeat(20));
    assert_eq!(requests.lock().len(), 2);
}
