//! Asking a server what it is, and how large its model's window is.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::endpoint::Endpoint;
use super::failure::{Failure, Prospect};

/// How long an answer is used. A server may be restarted with another model or window.
const ANSWER_TTL: Duration = Duration::from_mins(1);
/// How long it takes until a server that gave no answer is asked again.
const FAILURE_TTL: Duration = Duration::from_secs(2);
/// The least window of the chat models that OpenAI and Azure offer, neither of which says.
const HOSTED_WINDOW: u32 = 128_000;
/// The fields of a listed model in which servers give its window.
const WINDOW_FIELDS: [&str; 4] = ["max_model_len", "context_length", "context_window", "max_input_tokens"];
/// A smaller window is taken for a mistake of the server.
const MIN_WINDOW: u32 = 256;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum ServerKind {
    Vllm,
    SgLang,
    LlamaCpp,
    Ollama,
    LiteLlm,
    OpenAi,
    Azure,
    #[default]
    Other,
}

impl ServerKind {
    pub(super) fn has_tokenizer(self) -> bool {
        matches!(self, Self::Vllm | Self::SgLang | Self::LlamaCpp)
    }
}

/// What a server says of itself and of one model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct ServerInfo {
    pub(super) kind: ServerKind,
    pub(super) window: Option<u32>,
    /// The file, the digest or the hub name behind the model's name. It is empty if the server does not say.
    pub(super) weights: String,
}

/// The latest answer, and the time at which it runs out.
#[derive(Default)]
pub(super) struct Discovery(Mutex<(Arc<ServerInfo>, Option<Instant>)>);

impl Discovery {
    /// Returns what the server says. While it is down, its last answer stands.
    pub(super) async fn get(&self, endpoint: &Endpoint, model: &str) -> Arc<ServerInfo> {
        let (info, expiry) = &mut *self.0.lock().await;
        if expiry.is_none_or(|expiry| Instant::now() >= expiry) {
            let answer = discover(endpoint, model).await;
            *expiry = Some(Instant::now() + if answer.is_some() { ANSWER_TTL } else { FAILURE_TTL });
            if let Some(answer) = answer {
                *info = Arc::new(answer);
            }
        }
        info.clone()
    }
}

/// Returns `None` if the server is down.
async fn discover(endpoint: &Endpoint, model: &str) -> Option<ServerInfo> {
    let hosted = |kind| Some(ServerInfo { kind, window: Some(HOSTED_WINDOW), weights: String::new() });
    if endpoint.is_azure() {
        return hosted(ServerKind::Azure);
    }
    if endpoint.api("").host_str().is_some_and(|host| host.ends_with("api.openai.com")) {
        return hosted(ServerKind::OpenAi);
    }

    let listing = unless_down(endpoint.ask(endpoint.api("models"), None).await)?;
    let models = listing["data"].as_array().map_or(&[][..], Vec::as_slice);
    // llama.cpp serves its one model under any name.
    let only_model = if let [only] = models { Some(only) } else { None };
    let listed = models.iter().find(|listed| listed["id"] == model).or(only_model).unwrap_or(&Value::Null);
    let window = WINDOW_FIELDS.iter().find_map(|&field| as_window(&listed[field]));
    let as_listed = |kind| ServerInfo { kind, window, weights: text(&listed["root"]) };
    match listed["owned_by"].as_str() {
        Some("vllm") => return Some(as_listed(ServerKind::Vllm)),
        Some("sglang") => return Some(as_listed(ServerKind::SgLang)),
        _ => {}
    }

    let (llama_cpp, ollama, lite_llm) =
        tokio::join!(ask_llama_cpp(endpoint), ask_ollama(endpoint, model), ask_lite_llm(endpoint, model));
    let info = llama_cpp.or(ollama).or(lite_llm).unwrap_or_else(|| as_listed(ServerKind::Other));
    Some(ServerInfo { window: info.window.or(window), ..info })
}

/// Returns a question's answer, null if the server refuses the question, and `None` if the server is down.
fn unless_down(answer: Result<Value, Failure>) -> Option<Value> {
    match answer {
        Ok(body) => Some(body),
        Err(failure) if failure.prospect(true) == Prospect::AfterOutage => None,
        Err(_) => Some(Value::Null),
    }
}

async fn ask_llama_cpp(endpoint: &Endpoint) -> Option<ServerInfo> {
    let properties = endpoint.ask(endpoint.native_api("props"), None).await.ok()?;
    // This is the window of one slot, which is what one request gets.
    let window = as_window(&properties["default_generation_settings"]["n_ctx"])?;
    Some(ServerInfo { kind: ServerKind::LlamaCpp, window: Some(window), weights: text(&properties["model_path"]) })
}

async fn ask_ollama(endpoint: &Endpoint, model: &str) -> Option<ServerInfo> {
    let find_loaded = async || {
        let loaded = endpoint.ask(endpoint.native_api("api/ps"), None).await.ok()?;
        let has_name = |entry: &&Value| [model, &format!("{model}:latest")].contains(&text(&entry["name"]).as_str());
        Some(loaded["models"].as_array()?.iter().find(has_name).cloned())
    };
    let mut entry = find_loaded().await?;
    if entry.is_none() {
        // Ollama chooses the window as it loads a model, which a request without a prompt makes it do.
        let _ = endpoint.post(endpoint.native_api("api/generate"), &json!({"model": model, "stream": false})).await;
        entry = find_loaded().await?;
    }
    let entry = entry.unwrap_or_default();
    Some(ServerInfo {
        kind: ServerKind::Ollama,
        window: as_window(&entry["context_length"]),
        weights: text(&entry["digest"]),
    })
}

async fn ask_lite_llm(endpoint: &Endpoint, model: &str) -> Option<ServerInfo> {
    let listing = endpoint.ask(endpoint.api("model/info"), None).await.ok()?;
    let deployments: Vec<_> = listing["data"].as_array()?.iter().filter(|entry| entry["model_name"] == model).collect();
    let window = deployments.iter().filter_map(|entry| as_window(&entry["model_info"]["max_input_tokens"])).min();
    let weights = deployments.iter().map(|entry| text(&entry["litellm_params"]["model"])).min()?;
    Some(ServerInfo { kind: ServerKind::LiteLlm, window, weights })
}

fn as_window(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok().filter(|&window| window >= MIN_WINDOW)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
