//! Models on an OpenAI-compatible server, such as vLLM, llama.cpp or Ollama.

mod endpoint;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use async_trait::async_trait;
use endpoint::Endpoint;
use precedent_settings::{CHECK_TIMEOUT, Check, HttpUrl, Secret, Tls};
use precedent_telemetry::metrics::GaugeGuard;
use precedent_text::{abbreviate, estimate_tokens};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cache_key::cache_key;
use crate::error::{Error, ensure_fits_window};
use crate::metrics::ModelMetrics;
use crate::prompt::{Prompt, ResponseFormat};
use crate::reasoning::strip_reasoning;
use crate::traits::{Embedder, Generator, Model};
use crate::usage::Usage;

/// The most characters of a text that are sent for embedding. Servers refuse a text that exceeds their model's
/// window, and this much code fits a window of 512 tokens.
const MAX_EMBEDDED_CHARS: usize = 1000;
/// The most texts in one request for embeddings, which is the default limit of the strictest server in common use.
const MAX_EMBEDDING_BATCH: usize = 32;

/// An embedder or a generator on a server.
pub(crate) struct RemoteModel {
    model: String,
    endpoint: Endpoint,
    /// Whether the server has refused the fields that turn thinking off, and taken the same request without them.
    rejects_thinking_fields: AtomicBool,
    metrics: ModelMetrics,
    /// The context window in tokens, from the settings. The server is not asked, because few tell.
    context_window: u32,
}

impl RemoteModel {
    pub(crate) fn new(model: String, url: HttpUrl, api_key: Option<Secret>, tls: &Tls) -> Result<Self, Error> {
        Ok(Self {
            metrics: ModelMetrics::new(&model),
            context_window: u32::MAX,
            model,
            endpoint: Endpoint::new(url, api_key, tls)?,
            rejects_thinking_fields: AtomicBool::new(false),
        })
    }

    pub(crate) fn with_context_window(self, context_window: u32) -> Self {
        Self { context_window, ..self }
    }

    /// Checks the server by one real request. Nothing less shows that the address, the key and the model's name are
    /// all right.
    async fn check_by_request<T>(&self, request: impl Future<Output = Result<T, Error>>) -> Vec<Check> {
        let timed_out = |_| self.endpoint.server_error(format!("did not answer within {} s", CHECK_TIMEOUT.as_secs()));
        let check = match tokio::time::timeout(CHECK_TIMEOUT, request).await.map_err(timed_out).flatten() {
            Ok(_) | Err(Error::CutOff(_) | Error::Empty) => {
                Check::passed("model", format!("{} answers at {}", self.model, self.endpoint.url))
            }
            Err(error) => Check::failed("model", error),
        };
        vec![check]
    }

    fn chat_request(&self, prompt: &Prompt) -> Value {
        let mut request = json!({
            "model": self.model,
            "messages": [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.input}],
            "max_tokens": prompt.max_tokens,
            "temperature": 0,
        });
        if let ResponseFormat::Json(schema) = &prompt.shape {
            request["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}});
        }
        request
    }

    /// Requests a chat completion with thinking turned off, because thinking spends the answer's tokens.
    ///
    /// No one field turns it off on every server, and some servers refuse the fields of others. A refused request is
    /// sent again without the fields and, if that works, they are not sent again.
    async fn chat_completion(&self, request: &Value) -> Result<Value, Error> {
        const PATH: [&str; 2] = ["chat", "completions"];
        if !self.rejects_thinking_fields.load(Ordering::Relaxed) {
            let mut without_thinking = request.clone();
            without_thinking["chat_template_kwargs"] = json!({"enable_thinking": false});
            without_thinking["reasoning_effort"] = "none".into();
            match self.endpoint.post(&PATH, &without_thinking).await {
                Err(Error::Refused { .. }) => {}
                outcome => return outcome,
            }
        }
        let response = self.endpoint.post(&PATH, request).await?;
        self.rejects_thinking_fields.store(true, Ordering::Relaxed);
        Ok(response)
    }

    /// Returns the `count` vectors of an embeddings response, in the order of their texts.
    fn parse_embeddings(&self, response: &Value, count: usize) -> Result<Vec<Vec<f32>>, Error> {
        #[derive(Deserialize)]
        struct Row {
            #[serde(default)]
            index: usize,
            embedding: Vec<f32>,
        }
        let rows = Vec::<Row>::deserialize(&response["data"]).ok().filter(|rows| rows.len() == count);
        let mut rows = rows.ok_or_else(|| self.endpoint.format_error(response))?;
        rows.sort_by_key(|row| row.index);
        Ok(rows.into_iter().map(|row| row.embedding).collect())
    }

    /// Reads the usage that a response reports, and adds it to the metrics.
    fn record_usage(&self, response: &Value, started: Instant) -> Usage {
        let tokens = |key: &str| response["usage"][key].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(0);
        let usage = Usage {
            input_tokens: tokens("prompt_tokens"),
            output_tokens: tokens("completion_tokens"),
            compute: started.elapsed(),
        };
        self.metrics.record_usage(usage);
        usage
    }
}

/// The server loads its own model, and a request fails if it has not.
#[async_trait]
impl Model for RemoteModel {
    fn name(&self) -> &str {
        &self.model
    }

    async fn pull(&self) -> Result<(), Error> {
        Ok(())
    }

    async fn load(&self) -> Result<(), Error> {
        Ok(())
    }
}

#[async_trait]
impl Generator for RemoteModel {
    async fn generate(&self, prompt: Prompt) -> Result<(String, Usage), Error> {
        let input_tokens = estimate_tokens(&prompt.instructions, &prompt.input);
        ensure_fits_window(input_tokens, prompt.max_tokens, self.context_window)?;
        let started = Instant::now();
        let _running = GaugeGuard::new(&self.metrics.running_requests);
        let response = self.chat_completion(&self.chat_request(&prompt)).await?;
        let choice = response["choices"].get(0).ok_or_else(|| self.endpoint.format_error(&response))?;
        let usage = self.record_usage(&response, started);
        match choice["finish_reason"].as_str() {
            Some("length") => Err(Error::CutOff(prompt.max_tokens)),
            Some(reason @ ("content_filter" | "abort" | "error")) => {
                Err(self.endpoint.server_error(format!("ended its answer early ({reason})")))
            }
            _ => {
                let text = choice["message"]["content"].as_str().unwrap_or_default();
                Ok((strip_reasoning(text, &prompt)?, usage))
            }
        }
    }

    async fn key(&self) -> Result<String, Error> {
        Ok(cache_key(&[&self.model, &self.endpoint.url.to_string()]))
    }

    async fn count(&self, prompts: Vec<Prompt>) -> Result<(u32, Vec<u32>), Error> {
        let estimates = prompts.iter().map(|prompt| estimate_tokens(&prompt.instructions, &prompt.input) as u32);
        Ok((self.context_window, estimates.collect()))
    }

    async fn check(&self) -> Vec<Check> {
        let prompt = Prompt {
            instructions: "Answer in one word.".to_owned(),
            input: "Are you there?".to_owned(),
            max_tokens: 1,
            ..Prompt::default()
        };
        self.check_by_request(self.generate(prompt)).await
    }
}

#[async_trait]
impl Embedder for RemoteModel {
    async fn match_tokens(&self, _reference: String, _texts: Vec<String>) -> Result<(Vec<f32>, Usage), Error> {
        Err(Error::NoTokenVectors)
    }

    async fn embed(&self, _cache_scope: &str, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error> {
        let mut vectors: Vec<Vec<f32>> = Vec::new();
        let mut usage = Usage::default();
        for batch in texts.chunks(MAX_EMBEDDING_BATCH) {
            let started = Instant::now();
            let _running = GaugeGuard::new(&self.metrics.running_requests);
            // Servers refuse an empty text.
            let input = batch.iter().map(|text| if text.is_empty() { " " } else { text });
            let input: Vec<_> = input.map(|text| abbreviate(text, MAX_EMBEDDED_CHARS)).collect();
            let response = self.endpoint.post(&["embeddings"], &json!({"model": self.model, "input": input})).await?;
            for embedding in self.parse_embeddings(&response, batch.len())? {
                let norm = embedding.iter().map(|value| value * value).sum::<f32>().sqrt();
                let differs_in_size = vectors.first().is_some_and(|first| first.len() != embedding.len());
                if !norm.is_normal() || differs_in_size {
                    return Err(self.endpoint.server_error("answered with vectors that are zero or differ in size"));
                }
                vectors.push(embedding.iter().map(|value| value / norm).collect());
            }
            usage += self.record_usage(&response, started);
        }
        Ok((vectors, usage))
    }

    async fn check(&self) -> Vec<Check> {
        self.check_by_request(self.embed("", vec!["Are you there?".to_owned()])).await
    }
}
