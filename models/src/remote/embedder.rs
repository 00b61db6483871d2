//! An embedding model on a server.

use std::time::Instant;

use async_trait::async_trait;
use precedent_settings::{CHECK_TIMEOUT, Check};
use precedent_telemetry::metrics::GaugeGuard;
use precedent_text::abbreviate;
use serde::Deserialize;
use serde_json::{Value, json};

use super::doctor::RETRY_TIMEOUT;
use super::endpoint::Endpoint;
use super::response;
use crate::deadline::with_timeout;
use crate::error::Error;
use crate::metrics::ModelMetrics;
use crate::traits::{Embedder, Model};
use crate::usage::Usage;

/// The most characters of a text that are sent for embedding. Servers refuse a text that exceeds their model's
/// window, and this much code fits a window of 512 tokens.
const MAX_EMBEDDED_CHARS: usize = 1000;
/// The most texts in one request, which is the default limit of the strictest server in common use.
const MAX_BATCH: usize = 32;

pub(crate) struct RemoteEmbedder {
    model: String,
    endpoint: Endpoint,
    metrics: ModelMetrics,
}

impl RemoteEmbedder {
    pub(crate) fn new(model: String, endpoint: Endpoint) -> Self {
        Self { metrics: ModelMetrics::new(&model), model, endpoint }
    }

    /// Returns the `count` vectors of a response, in the order of their texts.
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
}

/// The server loads its own model, and a request fails if it has not.
#[async_trait]
impl Model for RemoteEmbedder {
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
impl Embedder for RemoteEmbedder {
    async fn match_tokens(&self, _reference: String, _texts: Vec<String>) -> Result<(Vec<f32>, Usage), Error> {
        Err(Error::NoTokenVectors)
    }

    async fn embed(&self, _cache_scope: &str, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error> {
        let mut vectors: Vec<Vec<f32>> = Vec::new();
        let mut total_usage = Usage::default();
        for batch in texts.chunks(MAX_BATCH) {
            let started = Instant::now();
            let _running = GaugeGuard::new(&self.metrics.running_requests);
            // Servers refuse an empty text.
            let input = batch.iter().map(|text| if text.is_empty() { " " } else { text });
            let input: Vec<_> = input.map(|text| abbreviate(text, MAX_EMBEDDED_CHARS)).collect();
            let request = json!({"model": self.model, "input": input});
            let response = self.endpoint.post(self.endpoint.api("embeddings"), &request).await;
            let response = response.map_err(|failure| self.endpoint.error(&failure))?;
            for embedding in self.parse_embeddings(&response, batch.len())? {
                let norm = embedding.iter().map(|value| value * value).sum::<f32>().sqrt();
                let differs_in_size = vectors.first().is_some_and(|first| first.len() != embedding.len());
                if !norm.is_normal() || differs_in_size {
                    return Err(self.endpoint.server_error("answered with vectors that are zero or differ in size"));
                }
                vectors.push(embedding.iter().map(|value| value / norm).collect());
            }
            let usage = response::usage(&response, started);
            self.metrics.record_usage(usage);
            total_usage += usage;
        }
        Ok((vectors, total_usage))
    }

    /// Makes one real request. Nothing less shows that the address, the key and the model's name are all right.
    async fn check(&self) -> Vec<Check> {
        let embedding = with_timeout(Some(RETRY_TIMEOUT), self.embed("", vec!["Are you there?".to_owned()]));
        let timed_out = |_| self.endpoint.server_error(format!("did not answer within {} s", CHECK_TIMEOUT.as_secs()));
        let outcome = tokio::time::timeout(CHECK_TIMEOUT, embedding).await.map_err(timed_out).flatten();
        vec![Check::from_result("model", outcome.map(|_| format!("{} answers at {}", self.model, self.endpoint.url)))]
    }
}
