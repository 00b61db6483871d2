//! The built-in embedder, which runs a BERT or a ModernBERT.
//!
//! The vectors of the last `embedding.cached_vectors` texts are kept in memory, separately for each cache scope.

mod bert_score;
mod config;
mod network;
mod scheduler;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use async_trait::async_trait;
use bert_score::{EmbeddedText, bert_score};
use config::EncoderConfig;
use futures::FutureExt;
use hashlink::LruCache;
use network::EncoderNetwork;
use parking_lot::Mutex;
use precedent_settings::Check;
use scheduler::{EncoderInput, EncoderScheduler, Granularity};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokenizers::{Encoding, Tokenizer, TruncationParams};

use crate::checkpoint::{Checkpoint, WeightLoader};
use crate::device::DeviceKind;
use crate::error::{Error, LoadError};
use crate::hub::ModelSource;
use crate::metrics::ModelMetrics;
use crate::traits::{Embedder, Model};
use crate::usage::Usage;
use crate::worker::{Lazy, Worker, run_blocking};

/// The most tokens of a text that are embedded. Some models take thousands, but a vector of that much code matches
/// nothing in particular.
const MAX_TEXT_TOKENS: usize = 512;
/// The most characters of a text that are tokenised. The rest would be truncated anyway, and would only cost time.
const MAX_TEXT_CHARS: usize = 16 * MAX_TEXT_TOKENS;
/// The number of texts whose token vectors BERTScore holds at once. Those of one text can take megabytes.
const BERT_SCORE_BATCH: usize = 16;

/// A digest of a cache scope and a text.
type VectorKey = [u8; 32];

pub(crate) struct Encoder {
    source: ModelSource,
    device: DeviceKind,
    tokenizer: Lazy<Arc<Tokenizer>>,
    worker: Worker<EncoderScheduler>,
    vector_cache: Mutex<LruCache<VectorKey, Vec<f32>>>,
}

impl Encoder {
    pub(crate) fn new(source: ModelSource, device: DeviceKind, cached_vectors: usize) -> Self {
        let metrics = ModelMetrics::new(&source.name);
        let scheduler_metrics = metrics.clone();
        let scheduler = source.clone().with_checkpoint(move |checkpoint| {
            let config = EncoderConfig::read(checkpoint)?;
            let weights = WeightLoader { tensors: checkpoint.tensors()?, backend: device.create_embedder_backend()? };
            let network = EncoderNetwork::load(config, &weights)?;
            Ok(EncoderScheduler::new(network, device.batch_limits().encoder_tokens, scheduler_metrics))
        });
        let tokenizer = source.clone().with_checkpoint(|checkpoint| truncating_tokenizer(checkpoint).map(Arc::new));
        Self {
            source,
            device,
            tokenizer: tokenizer.boxed().shared(),
            worker: Worker::new(metrics, scheduler),
            vector_cache: Mutex::new(LruCache::new(cached_vectors)),
        }
    }

    async fn tokenize(&self, texts: Vec<String>) -> Result<Vec<Encoding>, Error> {
        let tokenizer = self.tokenizer.clone().await?;
        let encodings = run_blocking(move || {
            let texts: Vec<_> = texts.iter().map(|text| precedent_text::abbreviate(text, MAX_TEXT_CHARS)).collect();
            tokenizer.encode_batch_fast(texts, true).map_err(Error::compute)
        })
        .await?;
        if encodings.iter().any(Encoding::is_empty) {
            return Err(Error::Invalid("a text has no tokens".to_owned()));
        }
        Ok(encodings)
    }

    /// Runs the model on `texts`, without using the vector cache.
    async fn encode(&self, texts: Vec<String>, granularity: Granularity) -> Result<(Vec<EmbeddedText>, Usage), Error> {
        if texts.is_empty() {
            return Ok((Vec::new(), Usage::default()));
        }
        let encodings = self.tokenize(texts).await?;
        let texts = encodings.iter().map(|encoding| encoding.get_ids().to_vec()).collect();
        let (embeddings, compute) = self.worker.submit(EncoderInput { texts, granularity }).await?;
        let input_tokens = encodings.iter().map(|encoding| encoding.len() as u32).sum();
        let usage = Usage { input_tokens, compute, ..Usage::default() };
        self.worker.metrics.record_usage(usage);
        let embedded =
            encodings.into_iter().zip(embeddings).map(|(encoding, embedding)| EmbeddedText { encoding, embedding });
        Ok((embedded.collect(), usage))
    }
}

/// Loads the tokenizer, set to truncate at the least of our limit, the model's, and the length that it was trained on.
fn truncating_tokenizer(checkpoint: &Checkpoint) -> Result<Tokenizer, LoadError> {
    let sentence_config: Value = checkpoint.optional_json("sentence_bert_config.json")?.unwrap_or_default();
    let trained_length = sentence_config["max_seq_length"].as_u64().map_or(MAX_TEXT_TOKENS, |length| length as usize);
    let max_length = trained_length.min(EncoderConfig::read(checkpoint)?.max_position_embeddings).min(MAX_TEXT_TOKENS);
    let mut tokenizer = checkpoint.tokenizer()?;
    tokenizer.with_truncation(Some(TruncationParams { max_length, ..TruncationParams::default() }))?;
    Ok(tokenizer)
}

#[async_trait]
impl Model for Encoder {
    fn name(&self) -> &str {
        &self.source.name
    }

    /// Loads the model too. An encoder is small, and loading it proves its files.
    async fn pull(&self) -> Result<(), Error> {
        self.load().await
    }

    async fn load(&self) -> Result<(), Error> {
        self.worker.load().await?;
        self.tokenizer.clone().await.map(drop)
    }
}

#[async_trait]
impl Embedder for Encoder {
    async fn embed(&self, cache_scope: &str, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error> {
        let scope = Sha256::new().chain_update(Sha256::digest(cache_scope));
        let keys: Vec<VectorKey> =
            texts.iter().map(|text| scope.clone().chain_update(text).finalize().into()).collect();

        let mut vectors = HashMap::new();
        let mut missing_keys = Vec::new();
        let mut missing_texts = Vec::new();
        for (&key, text) in keys.iter().zip(texts) {
            // A text that the request repeats is looked up and embedded once.
            let Entry::Vacant(entry) = vectors.entry(key) else { continue };
            let cached = self.vector_cache.lock().get(&key).cloned();
            if cached.is_none() {
                missing_keys.push(key);
                missing_texts.push(text);
            }
            entry.insert(cached.unwrap_or_default());
        }
        self.worker.metrics.record_vector_lookups(keys.len() - missing_keys.len(), keys.len());

        let (embedded, usage) = self.encode(missing_texts, Granularity::PerText).await?;
        for (key, text) in missing_keys.into_iter().zip(embedded) {
            self.vector_cache.lock().insert(key, text.embedding.clone());
            vectors.insert(key, text.embedding);
        }
        Ok((keys.iter().map(|key| vectors[key].clone()).collect(), usage))
    }

    async fn match_tokens(&self, reference: String, texts: Vec<String>) -> Result<(Vec<f32>, Usage), Error> {
        let (mut embedded, mut total_usage) = self.encode(vec![reference], Granularity::PerToken).await?;
        let reference = Arc::new(embedded.remove(0));
        let mut scores = Vec::new();
        for batch in texts.chunks(BERT_SCORE_BATCH) {
            let (candidates, usage) = self.encode(batch.to_vec(), Granularity::PerToken).await?;
            let reference = reference.clone();
            let score_batch = move || -> Result<Vec<f32>, Error> {
                candidates.iter().map(|candidate| Ok(bert_score(&reference, candidate)?)).collect()
            };
            scores.extend(run_blocking(score_batch).await?);
            total_usage += usage;
        }
        Ok((scores, total_usage))
    }

    async fn check(&self) -> Vec<Check> {
        let validate = |checkpoint: &Checkpoint| EncoderConfig::read(checkpoint).map(drop);
        let model = self.source.check(self.worker.load_outcome(), validate).await;
        vec![model, self.device.check()]
    }
}
