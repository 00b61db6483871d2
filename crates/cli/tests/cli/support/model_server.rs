//! A scripted OpenAI-compatible server. A test chooses its behaviour by the name of the file under review.
//!
//! `BEHAVIOUR.go` takes effect when the file is reviewed, and `BEHAVIOUR.refined.go` when it is refined:
//!
//! | Behaviour | The answer |
//! |---|---|
//! | `slow` | is held back until [`ModelServer::release`] |
//! | `http500` | is a server error |
//! | `prose` | is a sentence instead of JSON or code |
//! | `second-try` | is a sentence, except when the prompt is a retry |
//! | `nothing` | is empty |
//! | `length`, `cut` | is cut off, with and without saying so |
//! | `broken` | is code with a syntax error |
//! | `clean` | has no issues |

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::process::eventually;
use super::sandbox::Sandbox;

/// The message of the one scripted issue that survives pruning.
pub(crate) const FINDING_MESSAGE: &str = "The error from os.Open is ignored.";

pub(crate) struct ModelServer {
    pub(crate) url: String,
    /// The body of each request for a completion.
    requests: Mutex<Vec<Value>>,
    /// The number of requests that are being held, and whose caller is still there.
    held_requests: AtomicUsize,
    /// A semaphore without permits, on which the held requests wait until it is closed.
    gate: Semaphore,
    /// The answers to the next requests for a repair.
    pub(crate) patches: Mutex<VecDeque<String>>,
}

impl ModelServer {
    /// Starts the server, and returns it with a sandbox that uses it as its generator and refiner.
    pub(crate) async fn start() -> (Arc<Self>, Sandbox) {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Arc::new(Self {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            requests: Mutex::default(),
            held_requests: AtomicUsize::new(0),
            gate: Semaphore::new(0),
            patches: Mutex::default(),
        });
        let router = Router::new()
            .route("/v1/chat/completions", post(complete))
            .route("/v1/embeddings", post(embed))
            .with_state(server.clone());
        tokio::spawn(axum::serve(listener, router).into_future());

        let mut sandbox = Sandbox::new();
        sandbox
            .set("generation.url", &server.url)
            .set("generation.model", "scripted")
            // Most tests count the calls that hunks cost, which each of these settings would change.
            .set("review.summary", "false")
            .set("review.merge", "false")
            .set("context.similar", "false")
            .set("context.neighbouring", "false")
            .set("cache.enabled", "false");
        (server, sandbox)
    }

    /// Returns the body of each request so far.
    pub(crate) fn requests(&self) -> Vec<Value> {
        self.requests.lock().clone()
    }

    /// Returns the user message of each request so far.
    pub(crate) fn prompts(&self) -> Vec<String> {
        self.requests.lock().iter().map(|request| user_message(request).to_owned()).collect()
    }

    /// Waits until exactly this many requests are being held.
    pub(crate) async fn until_holding(&self, requests: usize) {
        eventually(async || self.held_requests.load(Ordering::SeqCst) == requests).await;
    }

    /// Answers the held requests, and holds no more.
    pub(crate) fn release(&self) {
        self.gate.close();
    }

    async fn hold(&self) {
        self.held_requests.fetch_add(1, Ordering::SeqCst);
        let _guard = DecrementOnDrop(&self.held_requests);
        self.gate.acquire().await.unwrap_err();
    }

    /// Answers a request for a summary, a repair, a judgement or a ranking. Returns `None` for any other.
    fn answer_other_task(&self, request: &Value) -> Option<String> {
        let prompt = user_message(request);
        let properties = schema_properties(request);
        if properties.get("teaser").is_some() {
            return Some(r#"{"summary": "It opens a file.", "teaser": "All is well."}"#.to_owned());
        }
        if properties.get("groups").is_some() {
            return Some(r#"{"groups": []}"#.to_owned());
        }
        if prompt.ends_with("SEARCH/REPLACE blocks.") {
            return Some(self.patches.lock().pop_front().unwrap_or("I cannot.".to_owned()));
        }
        for level in ["files", "elements", "lines"] {
            if let Some(schema) = properties.get(level) {
                let first_choice = Vec::from_iter(schema["items"]["enum"].get(0));
                return Some(json!({level: first_choice}).to_string());
            }
        }
        if properties.get("culprit").is_some() {
            let kind = if prompt.contains("only wording") { "typo" } else { "bug" };
            return Some(json!({"kind": kind, "culprit": u8::from(!prompt.contains("unrelated"))}).to_string());
        }
        if let Some(findings) = properties["findings"]["maxItems"].as_u64() {
            return Some(judgements(prompt, findings));
        }
        if request["model"] == "judge" {
            return Some(json!({"same_point": prompt.contains("- Do not ignore")}).to_string());
        }
        let candidates = properties["ranking"]["maxItems"].as_u64()?;
        Some(json!({"ranking": Vec::from_iter((1..=candidates).rev())}).to_string())
    }
}

struct DecrementOnDrop<'a>(&'a AtomicUsize);

impl Drop for DecrementOnDrop<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Embeds each text as the counts of its bytes, in 64 bins.
async fn embed(Json(request): Json<Value>) -> Json<Value> {
    let data = request["input"].as_array().unwrap().iter().enumerate().map(|(index, text)| {
        let mut vector = vec![0; 64];
        for byte in text.as_str().unwrap().bytes() {
            vector[usize::from(byte) % 64] += 1;
        }
        json!({"index": index, "embedding": vector})
    });
    Json(json!({"data": Value::from_iter(data)}))
}

async fn complete(State(server): State<Arc<ModelServer>>, Json(request): Json<Value>) -> Response {
    server.requests.lock().push(request.clone());
    if request.get("tools").is_some() {
        return read_then_approve(&request);
    }
    if let Some(answer) = server.answer_other_task(&request) {
        return completion(&answer, "stop");
    }

    let prompt = user_message(&request);
    let is_review = request.get("response_format").is_some();
    let extension = if is_review { "go" } else { "refined.go" };
    let asks_for = |behaviour: &str| prompt.contains(&format!(" {behaviour}.{extension}"));
    if asks_for("slow") {
        server.hold().await;
    }
    let answer = if is_review { issue_list(&request) } else { revision(prompt, asks_for("broken")) };
    let is_retry = prompt.ends_with("nothing else.");
    if asks_for("http500") {
        StatusCode::INTERNAL_SERVER_ERROR.into_response()
    } else if asks_for("prose") || (asks_for("second-try") && !is_retry) {
        completion("Looks good to me!", "stop")
    } else if asks_for("nothing") {
        completion("", "stop")
    } else if asks_for("length") {
        completion(&answer[..40], "length")
    } else if asks_for("cut") {
        completion(&answer[..40], "stop")
    } else if asks_for("clean") {
        completion(r#"{"issues": []}"#, "stop")
    } else {
        completion(&answer, "stop")
    }
}

/// Takes each finding for the first known point if that speaks of an error, and for wrong if there is no known point.
fn judgements(prompt: &str, findings: u64) -> String {
    let point = prompt.split_once("Known point 1:").and_then(|(_, rest)| rest.split("Finding 1").next());
    let verdict = if point.is_some() { "right" } else { "wrong" };
    let point = u8::from(point.is_some_and(|point| point.contains("error")));
    let entries = (1..=findings).map(|number| json!({"number": number, "point": point, "verdict": verdict}));
    json!({"findings": Value::from_iter(entries)}).to_string()
}

/// Lists the root folder in a conversation's first turn, and finds nothing wrong in its second.
fn read_then_approve(request: &Value) -> Response {
    if request["messages"].as_array().unwrap().len() > 2 {
        return completion(r#"{"issues": []}"#, "stop");
    }
    let call = json!({"id": "call00001", "type": "function", "function": {"name": "list_folder", "arguments": "{}"}});
    Json(json!({"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})).into_response()
}

/// Lists three issues on the first line that the schema allows: a real one, a vague one, and a repeat of the first.
fn issue_list(request: &Value) -> String {
    let line = &schema_properties(request)["issues"]["items"]["properties"]["line"]["enum"][0];
    let issue = |category: &str, message: &str| {
        json!({
            "line": line,
            "category": category,
            "message": message,
            "check": "Open a missing file.",
            "severity": "warning",
            "confidence": "high",
        })
    };
    let issues = [issue("check", FINDING_MESSAGE), issue("naming", "Vague."), issue("logic", "This ignores an error.")];
    json!({"issues": issues}).to_string()
}

/// Returns the prompt's code with spaces for tabs. The ignored error is named `err`, unless the comment is vague.
fn revision(prompt: &str, has_syntax_error: bool) -> String {
    let mut code = prompt.split("```").nth(1).unwrap_or_default().replace('\t', "    ");
    if has_syntax_error {
        code = code.replace("(path)", "(path) :=");
    }
    if !prompt.ends_with("Vague.") {
        code = code.replace(", _ :=", ", err :=");
    }
    format!("```go{code}```")
}

fn completion(content: &str, finish_reason: &str) -> Response {
    let choice = json!({"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason});
    Json(json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})).into_response()
}

fn user_message(request: &Value) -> &str {
    request["messages"][1]["content"].as_str().unwrap()
}

fn schema_properties(request: &Value) -> &Value {
    &request["response_format"]["json_schema"]["schema"]["properties"]
}
