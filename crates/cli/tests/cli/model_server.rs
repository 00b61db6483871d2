//! An OpenAI-compatible server whose behaviour a test chooses by the name of the file under review.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::sandbox::{Sandbox, eventually};

pub(crate) const MESSAGE: &str = "The error from os.Open is ignored.";

pub(crate) struct ModelServer {
    pub(crate) url: String,
    /// Each request's user message.
    prompts: Mutex<Vec<String>>,
    pub(crate) requests: Mutex<Vec<String>>,
    /// Requests that are being held, and whose caller is still there.
    held: AtomicUsize,
    release: Semaphore,
    /// The answers to the next requests for a repair.
    pub(crate) patches: Mutex<VecDeque<String>>,
}

/// A diff that adds one line to each of these files.
pub(crate) fn diff_of(paths: &[&str]) -> String {
    let file = |path| {
        format!(
            "--- a/{path}\n+++ b/{path}\n@@ -1,2 +1,3 @@\n func read(path string) {{\n+\tfile, _ := os.Open(path)\n }}\n"
        )
    };
    paths.iter().map(file).collect()
}

impl ModelServer {
    /// Starts the server, and makes it the sandbox's generator and refiner.
    pub(crate) async fn start() -> (Arc<Self>, Sandbox) {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Arc::new(Self {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            prompts: Mutex::default(),
            requests: Mutex::default(),
            held: AtomicUsize::new(0),
            release: Semaphore::new(0),
            patches: Mutex::default(),
        });
        let router = Router::new()
            .route("/v1/chat/completions", post(answer))
            .route("/v1/embeddings", post(embed))
            .with_state(server.clone());
        let mut sandbox = Sandbox::new();
        sandbox
            .set("generation.url", &server.url)
            .set("generation.model", "scripted")
            // Most tests count the calls that hunks cost.
            .set("review.summary", "false")
            .set("context.similar", "false")
            .set("context.neighbouring", "false")
            .set("cache.enabled", "false");
        tokio::spawn(axum::serve(listener, router).into_future());
        (server, sandbox)
    }

    pub(crate) fn prompts(&self) -> Vec<String> {
        self.prompts.lock().unwrap().clone()
    }

    pub(crate) async fn until_holding(&self, requests: usize) {
        eventually(async || self.held.load(Ordering::SeqCst) == requests).await;
    }

    /// Answers the held requests, and holds no more.
    pub(crate) fn release(&self) {
        self.release.close();
    }

    async fn hold(&self) {
        struct Held<'a>(&'a AtomicUsize);
        impl Drop for Held<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::SeqCst);
            }
        }
        self.held.fetch_add(1, Ordering::SeqCst);
        let _held = Held(&self.held);
        self.release.acquire().await.unwrap_err();
    }
}

/// Counts each text's bytes in 64 bins.
async fn embed(Json(request): Json<Value>) -> Json<Value> {
    let data = request["input"].as_array().unwrap().iter().enumerate().map(|(index, text)| {
        let mut vector = vec![0; 64];
        text.as_str().unwrap().bytes().for_each(|byte| vector[usize::from(byte) % 64] += 1);
        json!({"index": index, "embedding": vector})
    });
    Json(json!({"data": Value::from_iter(data)}))
}

async fn answer(State(server): State<Arc<ModelServer>>, Json(request): Json<Value>) -> Response {
    let prompt = request["messages"][1]["content"].as_str().unwrap();
    server.prompts.lock().unwrap().push(prompt.to_owned());
    server.requests.lock().unwrap().push(request.to_string());
    let completion = |content: &str, finish_reason: &str| {
        let choice = json!({"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason});
        Json(json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})).into_response()
    };
    if request["response_format"]["json_schema"]["schema"]["properties"].get("teaser").is_some() {
        return completion(r#"{"summary": "It opens a file.", "teaser": "All is well."}"#, "stop");
    }
    if prompt.ends_with("SEARCH/REPLACE blocks.") {
        return completion(&server.patches.lock().unwrap().pop_front().unwrap_or("I cannot.".to_owned()), "stop");
    }
    for choice in ["files", "elements", "lines"] {
        if let Some(schema) = request["response_format"]["json_schema"]["schema"]["properties"].get(choice) {
            return completion(&json!({choice: Vec::from_iter(schema["items"]["enum"].get(0))}).to_string(), "stop");
        }
    }
    if request["model"] == "judge" {
        return completion(&json!({"same_point": prompt.contains("- Do not ignore")}).to_string(), "stop");
    }
    if let Some(count) =
        request["response_format"]["json_schema"]["schema"]["properties"]["ranking"]["maxItems"].as_u64()
    {
        return completion(&json!({"ranking": (1..=count).rev().collect::<Vec<_>>()}).to_string(), "stop");
    }
    let is_review = request.get("response_format").is_some();
    // `slow.go` misbehaves when it is reviewed, and `slow.refined.go` when it is refined.
    let is = |behaviour: &str| prompt.contains(&format!(" {behaviour}.{}go", if is_review { "" } else { "refined." }));
    if is("slow") {
        server.hold().await;
    }
    let issue = |line: &Value, category: &str, message: &str| json!({"line": line, "category": category, "message": message, "check": "Open a missing file.", "severity": "warning", "confidence": "high"});
    let line = &request["response_format"]["json_schema"]["schema"]["properties"]["issues"]["items"]["properties"]["line"]
        ["enum"][0];
    let whole = if is_review {
        let issues =
            [issue(line, "check", MESSAGE), issue(line, "naming", "Vague."), issue(line, "logic", "Reworded.")];
        json!({"issues": issues}).to_string()
    } else {
        let code = prompt.split("```").nth(1).unwrap_or_default().replace('\t', "    ");
        let code = if is("broken") { code.replace("(path)", "(path) :=") } else { code };
        format!("```go{}```", if prompt.ends_with("Vague.") { code } else { code.replace(", _ :=", ", err :=") })
    };
    match () {
        () if is("http500") => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        () if is("prose") || (is("second-try") && !prompt.ends_with("nothing else.")) => {
            completion("Looks good to me!", "stop")
        }
        () if is("nothing") => completion("", "stop"),
        () if is("length") => completion(&whole[..40], "length"),
        () if is("cut") => completion(&whole[..40], "stop"),
        () if is("clean") => completion(r#"{"issues": []}"#, "stop"),
        () => completion(&whole, "stop"),
    }
}
