//! Sentence embeddings on candle.

mod config;
mod network;
mod weights;

use async_trait::async_trait;
use config::Config;
use network::Network;
use precedent_platform::Check;
use precedent_platform::telemetry::metrics::Histogram;
use serde_json::Value;
use tokenizers::{Encoding, Tokenizer, TruncationParams};
use weights::Weights;

use crate::device::Processor;
use crate::error::Cause;
use crate::hub::{Folder, Source};
use crate::worker::{Checkpoint, Worker, blocking};
use crate::{Embedder, Error, Model, Usage};

/// Some models read thousands of tokens, but a vector of that much code matches nothing in particular.
const MAX_WINDOW: usize = 512;
/// Text past this is past any window, and would only cost time to tokenise.
const MAX_TEXT_CHARS: usize = 16 * MAX_WINDOW;
/// The most tokens in one forward pass, padding included.
const CPU_BATCH_TOKENS: usize = 2048;
const GPU_BATCH_TOKENS: usize = 8192;

pub(crate) struct Encoder {
    source: Source,
    processor: Processor,
    worker: Worker<Loaded>,
}

impl Encoder {
    pub(crate) fn new(source: Source, processor: Processor) -> Self {
        let from = source.clone();
        let load = async move {
            let folder = from.fetch().await?;
            blocking(move || Loaded::new(&folder, processor).map_err(|cause| cause.loading(&from.name))).await
        };
        Self { worker: Worker::new(&source.name, load), source, processor }
    }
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
        self.worker.load().await
    }
}

#[async_trait]
impl Embedder for Encoder {
    async fn embed(&self, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error> {
        let sizes = self.worker.meter.batch.clone();
        let ((vectors, tokens), compute) =
            self.worker.run(move |model, wanted| model.embed(&texts, wanted, &sizes)).await?;
        Ok((vectors, self.worker.meter.count(Usage { input_tokens: tokens as u32, output_tokens: 0, compute })))
    }

    async fn match_tokens(&self, reference: String, texts: Vec<String>) -> Result<(Vec<f32>, Usage), Error> {
        let ((scores, tokens), compute) =
            self.worker.run(move |model, wanted| model.match_tokens(reference, texts, wanted)).await?;
        Ok((scores, self.worker.meter.count(Usage { input_tokens: tokens as u32, output_tokens: 0, compute })))
    }

    async fn check(&self) -> Vec<Check> {
        let model = self.source.check(self.worker.loaded(), |folder| Config::read(folder).map(drop)).await;
        vec![model, self.processor.check()]
    }
}

struct Loaded {
    tokenizer: Tokenizer,
    network: Network,
    batch_tokens: usize,
}

impl Loaded {
    fn new(folder: &Folder, processor: Processor) -> Result<Self, Cause> {
        let config = Config::read(folder)?;
        let sentence_config = folder.optional_json::<Value>("sentence_bert_config.json")?.unwrap_or_default();
        let trained_on = sentence_config["max_seq_length"].as_u64().map_or(MAX_WINDOW, |it| it as usize);
        let max_length = trained_on.min(config.max_position_embeddings).min(MAX_WINDOW);
        let mut tokenizer = folder.tokenizer()?;
        tokenizer.with_truncation(Some(TruncationParams { max_length, ..TruncationParams::default() }))?;
        let network = Network::load(config, &Weights::open(folder, processor.open()?)?)?;
        let batch_tokens = if processor == Processor::Gpu { GPU_BATCH_TOKENS } else { CPU_BATCH_TOKENS };
        Ok(Self { tokenizer, network, batch_tokens })
    }

    fn encode(&self, texts: &[String]) -> Result<Vec<Encoding>, Error> {
        let cut: Vec<_> = texts.iter().map(|text| precedent_text::abbreviate(text, MAX_TEXT_CHARS)).collect();
        self.tokenizer.encode_batch_fast(cut, true).map_err(Error::compute)
    }

    /// Special tokens can be matched, but are not scored themselves.
    fn match_tokens(
        &self,
        reference: String,
        texts: Vec<String>,
        wanted: Checkpoint<'_>,
    ) -> Result<(Vec<f32>, usize), Error> {
        let encodings = self.encode(&[vec![reference], texts].concat())?;
        let (reference, mut scores) = (self.network.embed_each(encodings[0].get_ids())?, Vec::new());
        let mean = |best: Vec<f32>, of: &Encoding| {
            let own: Vec<_> =
                best.iter().zip(of.get_special_tokens_mask()).filter(|(_, special)| **special == 0).collect();
            own.iter().map(|(cosine, _)| *cosine).sum::<f32>() / own.len().max(1) as f32
        };
        for text in &encodings[1..] {
            wanted()?;
            let cosines = self.network.embed_each(text.get_ids())?.matmul(&reference.t()?)?;
            let (precision, recall) =
                (mean(cosines.max(1)?.to_vec1()?, text), mean(cosines.max(0)?.to_vec1()?, &encodings[0]));
            scores.push(if precision + recall > 0.0 { 2.0 * precision * recall / (precision + recall) } else { 0.0 });
        }
        Ok((scores, encodings.iter().map(Encoding::len).sum()))
    }

    fn embed(
        &self,
        texts: &[String],
        wanted: Checkpoint<'_>,
        sizes: &Histogram,
    ) -> Result<(Vec<Vec<f32>>, usize), Error> {
        let encodings = self.encode(texts)?;
        let mut rows: Vec<_> = encodings.iter().map(|it| it.get_ids()).enumerate().collect();
        // Neighbours in length waste the least on padding.
        rows.sort_by_key(|(_, tokens)| std::cmp::Reverse(tokens.len()));
        let mut vectors = vec![Vec::new(); texts.len()];
        let mut rest = rows.as_slice();
        while let Some((_, longest)) = rest.first() {
            wanted()?;
            let batch;
            (batch, rest) = rest.split_at((self.batch_tokens / longest.len().max(1)).clamp(1, rest.len()));
            sizes.observe(batch.len() as f64);
            let embedded = self.network.embed(&batch.iter().map(|(_, tokens)| *tokens).collect::<Vec<_>>())?;
            batch.iter().zip(embedded).for_each(|((index, _), vector)| vectors[*index] = vector);
        }
        Ok((vectors, rows.iter().map(|(_, tokens)| tokens.len()).sum()))
    }
}
