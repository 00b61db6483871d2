//! Models on an OpenAI-compatible server, such as vLLM, llama.cpp or Ollama.

mod endpoint;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use async_trait::async_trait;
use endpoint::Endpoint;
use precedent_platform::Check;
use precedent_platform::grpc::CHECK_TIMEOUT;
use precedent_platform::settings::{HttpUrl, Secret, Tls};
use precedent_platform::telemetry::metrics::Counted;
use precedent_text::estimate_tokens;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::meter::Meter;
use crate::{Embedder, Error, Generator, Model, Prompt, Shape, Usage, reasoning};

/// Servers refuse a text past their model's window. This much code fits one of 512 tokens.
const MAX_EMBEDDED_CHARS: usize = 1000;
/// Texts per request: the default limit of the strictest server in common use.
const EMBEDDING_BATCH: usize = 32;

pub(crate) struct Remote {
    model: String,
    endpoint: Endpoint,
    /// Set once the server has refused the fields that turn thinking off, and taken the same request without them.
    plain_requests: AtomicBool,
    meter: Meter,
    /// In tokens. The server is not asked, because few tell.
    window: u32,
}

impl Remote {
    pub(crate) fn new(model: String, url: HttpUrl, api_key: Option<Secret>, tls: &Tls) -> Result<Self, Error> {
        Ok(Self {
            meter: Meter::new(&model),
            window: u32::MAX,
            model,
            endpoint: Endpoint::new(url, api_key, tls)?,
            plain_requests: AtomicBool::new(false),
        })
    }

    pub(crate) fn with_window(self, window: u32) -> Self {
        Self { window, ..self }
    }

    /// Only a real call shows that the address, the key and the model's name are all right.
    async fn check_with<T>(&self, call: impl Future<Output = Result<T, Error>>) -> Vec<Check> {
        let late = |_| self.endpoint.fault(format!("did not answer within {} s", CHECK_TIMEOUT.as_secs()));
        vec![match tokio::time::timeout(CHECK_TIMEOUT, call).await.map_err(late).flatten() {
            Ok(_) | Err(Error::CutOff(_) | Error::Empty) => {
                Check::passed("model", format!("{} answers at {}", self.model, self.endpoint.url))
            }
            Err(error) => Check::failed("model", error),
        }]
    }

    /// Thinking spends the answer's tokens. No field turns it off on every server, and some refuse those of others.
    async fn complete(&self, request: &Value) -> Result<Value, Error> {
        const PATH: [&str; 2] = ["chat", "completions"];
        if !self.plain_requests.load(Ordering::Relaxed) {
            let mut hinted = request.clone();
            hinted["chat_template_kwargs"] = json!({"enable_thinking": false});
            hinted["reasoning_effort"] = "none".into();
            match self.endpoint.post(&PATH, &hinted).await {
                Err(Error::Refused { .. }) => {}
                answer => return answer,
            }
        }
        self.endpoint.post(&PATH, request).await.inspect(|_| self.plain_requests.store(true, Ordering::Relaxed))
    }
}

/// The server loads its own model, and a call says so if it has not.
#[async_trait]
impl Model for Remote {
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
impl Generator for Remote {
    async fn generate(&self, prompt: Prompt) -> Result<(String, Usage), Error> {
        Error::unless_it_fits(estimate_tokens(&prompt.instructions, &prompt.input), prompt.max_tokens, self.window)?;
        let (started, _running) = (Instant::now(), Counted::new(&self.meter.running));
        let mut request = json!({
            "model": self.model,
            "messages": [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.input}],
            "max_tokens": prompt.max_tokens,
            "temperature": 0,
        });
        if let Shape::Json(schema) = &prompt.shape {
            request["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}});
        }
        let response = self.complete(&request).await?;
        let choice = response["choices"].get(0).ok_or_else(|| self.endpoint.unexpected(&response))?;
        let usage = self.meter.count(usage(&response, started));
        match choice["finish_reason"].as_str() {
            Some("length") => Err(Error::CutOff(prompt.max_tokens)),
            Some(reason @ ("content_filter" | "abort" | "error")) => {
                Err(self.endpoint.fault(format!("ended its answer early ({reason})")))
            }
            _ => {
                let text = choice["message"]["content"].as_str().unwrap_or_default();
                Ok((reasoning::answer_of(text, &prompt)?, usage))
            }
        }
    }

    async fn key(&self) -> Result<String, Error> {
        Ok(crate::key_of(&[&self.model, &self.endpoint.url.to_string()]))
    }

    async fn count(&self, prompts: Vec<Prompt>) -> Result<(u32, Vec<u32>), Error> {
        Ok((self.window, prompts.iter().map(|it| estimate_tokens(&it.instructions, &it.input) as u32).collect()))
    }

    async fn check(&self) -> Vec<Check> {
        let (instructions, input) = ("Answer in one word.".to_owned(), "Are you there?".to_owned());
        self.check_with(self.generate(Prompt { instructions, input, max_tokens: 1, ..Prompt::default() })).await
    }
}

#[async_trait]
impl Embedder for Remote {
    async fn match_tokens(&self, _: String, _: Vec<String>) -> Result<(Vec<f32>, Usage), Error> {
        Err(Error::NoTokenVectors)
    }

    async fn embed(&self, _: &str, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error> {
        #[derive(Deserialize)]
        struct Row {
            #[serde(default)]
            index: usize,
            embedding: Vec<f32>,
        }
        let (mut vectors, mut total) = (Vec::<Vec<f32>>::new(), Usage::default());
        for batch in texts.chunks(EMBEDDING_BATCH) {
            let (started, _running) = (Instant::now(), Counted::new(&self.meter.running));
            // Servers refuse an empty text.
            let input = batch.iter().map(|text| if text.is_empty() { " " } else { text });
            let input: Vec<_> = input.map(|text| precedent_text::abbreviate(text, MAX_EMBEDDED_CHARS)).collect();
            let response = self.endpoint.post(&["embeddings"], &json!({"model": self.model, "input": input})).await?;
            let rows = Vec::<Row>::deserialize(&response["data"]).ok().filter(|rows| rows.len() == batch.len());
            let mut rows = rows.ok_or_else(|| self.endpoint.unexpected(&response))?;
            rows.sort_by_key(|row| row.index);
            for Row { embedding, .. } in rows {
                let length = embedding.iter().map(|value| value * value).sum::<f32>().sqrt();
                if !length.is_normal() || vectors.first().is_some_and(|first| first.len() != embedding.len()) {
                    return Err(self
                        .endpoint
                        .fault("answered with vectors that are zero or differ in size".to_owned()));
                }
                vectors.push(embedding.iter().map(|value| value / length).collect());
            }
            total += self.meter.count(usage(&response, started));
        }
        Ok((vectors, total))
    }

    async fn check(&self) -> Vec<Check> {
        self.check_with(self.embed("", vec!["Are you there?".to_owned()])).await
    }
}

fn usage(response: &Value, started: Instant) -> Usage {
    let tokens = |key: &str| response["usage"][key].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(0);
    Usage {
        input_tokens: tokens("prompt_tokens"),
        output_tokens: tokens("completion_tokens"),
        compute: started.elapsed(),
    }
}
