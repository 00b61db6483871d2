//! Sentence embeddings on candle.

mod config;
mod network;
mod scheduler;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use config::Config;
use futures::FutureExt;
use hashlink::LruCache;
use network::Network;
use precedent_platform::Check;
use scheduler::{Batcher, Job, rows};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokenizers::{Encoding, Tokenizer, TruncationParams};

use crate::checkpoint::{Checkpoint, Weights};
use crate::device::Processor;
use crate::error::Cause;
use crate::hub::Source;
use crate::meter::Meter;
use crate::worker::{Lazy, Worker, blocking};
use crate::{Embedder, Error, Model, Usage};

/// Some models read thousands of tokens, but a vector of that much code matches nothing in particular.
const MAX_WINDOW: usize = 512;
/// Text past this is past any window, and would only cost time to tokenise.
const MAX_TEXT_CHARS: usize = 16 * MAX_WINDOW;
/// Texts whose tokens' vectors are held at once. Each can take megabytes.
const MATCHED_AT_ONCE: usize = 16;

/// Vectors by a digest of their scope and their text.
type Cache = LruCache<[u8; 32], Vec<f32>>;

pub(crate) struct Encoder {
    source: Source,
    processor: Processor,
    tokenizer: Lazy<Arc<Tokenizer>>,
    worker: Worker<Batcher>,
    cache: Mutex<Cache>,
}

impl Encoder {
    pub(crate) fn new(source: Source, processor: Processor, cached_vectors: usize) -> Self {
        let meter = Meter::new(&source.name);
        let counting = meter.clone();
        let load = source.clone().read(move |checkpoint| {
            let config = Config::read(checkpoint)?;
            let network =
                Network::load(config, &Weights { tensors: checkpoint.tensors()?, backend: processor.open()? })?;
            Ok(Batcher { network, tokens: processor.pace().encoder_tokens, meter: counting, calls: [].into() })
        });
        let tokenizer = source.clone().read(|it| truncating_tokenizer(it).map(Arc::new)).boxed().shared();
        Self {
            worker: Worker::new(meter, load),
            source,
            processor,
            tokenizer,
            cache: Mutex::new(Cache::new(cached_vectors)),
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each text's tokens, and its vectors.
    async fn read(&self, texts: Vec<String>, by_token: bool) -> Result<(Vec<(Encoding, Vec<f32>)>, Usage), Error> {
        if texts.is_empty() {
            return Ok(Default::default());
        }
        let tokenizer = self.tokenizer.clone().await?;
        let encodings = blocking(move || {
            let cut: Vec<_> = texts.iter().map(|text| precedent_text::abbreviate(text, MAX_TEXT_CHARS)).collect();
            tokenizer.encode_batch_fast(cut, true).map_err(Error::compute)
        });
        let encodings = encodings.await?;
        if encodings.iter().any(Encoding::is_empty) {
            return Err(Error::Invalid("a text has no tokens".to_owned()));
        }
        let job = Job { texts: encodings.iter().map(|it| it.get_ids().to_vec()).collect(), by_token };
        let (vectors, compute) = self.worker.run(job).await?;
        let usage = Usage { input_tokens: encodings.iter().map(|it| it.len() as u32).sum(), output_tokens: 0, compute };
        Ok((encodings.into_iter().zip(vectors).collect(), self.worker.meter.count(usage)))
    }
}

fn truncating_tokenizer(checkpoint: &Checkpoint) -> Result<Tokenizer, Cause> {
    let sentence_config = checkpoint.optional_json::<Value>("sentence_bert_config.json")?.unwrap_or_default();
    let trained_on = sentence_config["max_seq_length"].as_u64().map_or(MAX_WINDOW, |it| it as usize);
    let max_length = trained_on.min(Config::read(checkpoint)?.max_position_embeddings).min(MAX_WINDOW);
    let mut tokenizer = checkpoint.tokenizer()?;
    tokenizer.with_truncation(Some(TruncationParams { max_length, ..TruncationParams::default() }))?;
    Ok(tokenizer)
}

/// Special tokens can be matched, but are not scored themselves.
fn bert_score(reference: &(Encoding, Vec<f32>), text: (Encoding, Vec<f32>)) -> Result<f32, Error> {
    let mean = |best: Vec<f32>, of: &Encoding| {
        let own: Vec<_> = best.iter().zip(of.get_special_tokens_mask()).filter(|(_, special)| **special == 0).collect();
        own.iter().map(|(cosine, _)| *cosine).sum::<f32>() / own.len().max(1) as f32
    };
    let cosines = rows(text.1, text.0.len())?.matmul(&rows(reference.1.clone(), reference.0.len())?.t()?)?;
    let (precision, recall) =
        (mean(cosines.max(1)?.to_vec1()?, &text.0), mean(cosines.max(0)?.to_vec1()?, &reference.0));
    Ok(if precision + recall > 0.0 { 2.0 * precision * recall / (precision + recall) } else { 0.0 })
}

#[async_trait]
impl Model for Encoder {
    fn name(&self) -> &str {
        &self.source.name
    }

    /// An encoder is small, so this loads it too, which proves its files.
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
        let keys: Vec<[u8; 32]> = texts.iter().map(|text| scope.clone().chain_update(text).finalize().into()).collect();
        let (mut known, mut missing) = (HashMap::new(), (Vec::new(), Vec::new()));
        for (key, text) in keys.iter().zip(texts) {
            known.entry(*key).or_insert_with(|| {
                let cached = self.cache().get(key).cloned();
                missing.extend(cached.is_none().then_some((*key, text)));
                cached.unwrap_or_default()
            });
        }
        self.worker.meter.count_lookups(keys.len() - missing.0.len(), keys.len());
        let (read, usage) = self.read(missing.1, false).await?;
        for (key, (_, vector)) in missing.0.into_iter().zip(read) {
            self.cache().insert(key, vector.clone());
            known.insert(key, vector);
        }
        Ok((keys.iter().map(|key| known[key].clone()).collect(), usage))
    }

    async fn match_tokens(&self, reference: String, texts: Vec<String>) -> Result<(Vec<f32>, Usage), Error> {
        let (mut read, mut total) = self.read(vec![reference], true).await?;
        let (reference, mut scores) = (Arc::new(read.remove(0)), Vec::new());
        for texts in texts.chunks(MATCHED_AT_ONCE) {
            let ((read, usage), reference) = (self.read(texts.to_vec(), true).await?, reference.clone());
            let score =
                move || read.into_iter().map(|text| bert_score(&reference, text)).collect::<Result<Vec<_>, _>>();
            scores.extend(blocking(score).await?);
            total += usage;
        }
        Ok((scores, total))
    }

    async fn check(&self) -> Vec<Check> {
        let model = self.source.check(self.worker.loaded(), |checkpoint| Config::read(checkpoint).map(drop)).await;
        vec![model, self.processor.check()]
    }
}
