//! The built-in refiner for a T5 that was fine-tuned as CodeReviewer is, which `finetune.py` does.

mod beam_search;
mod config;
mod format;
mod network;
mod scheduler;

use std::sync::Arc;

use async_trait::async_trait;
use config::T5Config;
pub(crate) use config::is_t5;
use format::RefinementFormat;
use futures::FutureExt;
use network::T5Network;
use precedent_settings::Check;
use scheduler::{T5Input, T5Scheduler};

use crate::cache_key::cache_key;
use crate::checkpoint::{Checkpoint, WeightLoader};
use crate::error::{Error, LoadError};
use crate::hub::ModelSource;
use crate::kv_cache::KvCacheConfig;
use crate::metrics::ModelMetrics;
use crate::options::LoadOptions;
use crate::traits::Model;
use crate::usage::Usage;
use crate::worker::{Lazy, Worker, run_blocking};

pub(crate) struct T5 {
    source: ModelSource,
    options: LoadOptions,
    num_beams: usize,
    format: Lazy<Arc<RefinementFormat>>,
    fingerprint: Lazy<String>,
    worker: Worker<T5Scheduler>,
}

fn load_scheduler(
    checkpoint: &Checkpoint,
    options: LoadOptions,
    metrics: ModelMetrics,
) -> Result<T5Scheduler, LoadError> {
    let config = T5Config::read(checkpoint)?;
    let dtype = options.device.kv_cache_dtype(false);
    let kv_cache =
        KvCacheConfig::with_budget(options.kv_cache_bytes(), config.heads(), config.decoder_layer_count(), dtype);
    let weights = WeightLoader { tensors: checkpoint.tensors()?, backend: options.device.create_backend()? };
    let network = T5Network::load(&config, &weights, kv_cache)?;
    Ok(T5Scheduler::new(network, config, kv_cache.page_count, options.device.batch_limits(), metrics))
}

impl T5 {
    pub(crate) fn new(source: ModelSource, options: LoadOptions, num_beams: usize) -> Self {
        let metrics = ModelMetrics::new(&source.name);
        let scheduler_metrics = metrics.clone();
        let scheduler =
            source.clone().with_checkpoint(move |checkpoint| load_scheduler(checkpoint, options, scheduler_metrics));
        let format = source.clone().with_checkpoint(|checkpoint| RefinementFormat::load(checkpoint).map(Arc::new));
        let fingerprint = source.clone().with_checkpoint(Checkpoint::fingerprint);
        Self {
            source,
            options,
            num_beams,
            format: format.boxed().shared(),
            fingerprint: fingerprint.boxed().shared(),
            worker: Worker::new(metrics, scheduler),
        }
    }

    /// Returns the format, or an error if the model was not fine-tuned for refinement.
    async fn fine_tuned_format(&self) -> Result<Arc<RefinementFormat>, Error> {
        let format = self.format.clone().await?;
        format.require_markers().map_err(|error| LoadError::from(error).for_model(self.name()))?;
        Ok(format)
    }

    /// Returns all of `code` without its indentation, edited to address `comment`.
    pub(crate) async fn revise(&self, code: String, comment: String) -> Result<(String, Usage), Error> {
        let format = self.fine_tuned_format().await?;
        let encoder = format.clone();
        let (window, code) = run_blocking(move || Ok((encoder.encode(&code, &comment)?, code))).await?;
        let (output, usage) = self.generate(&format, window.tokens.clone(), format.max_target_tokens).await?;
        Ok((format.apply_output(&code, &window, &output)?, usage))
    }

    /// Returns the model's output for a text that is in no special format.
    pub(crate) async fn complete(&self, text: &str, max_tokens: u32) -> Result<(String, Usage), Error> {
        let format = self.format.clone().await?;
        let mut tokens = format.tokenizer.encode_escaped(text)?;
        tokens.push(format.eos_token);
        let (output, usage) = self.generate(&format, tokens, max_tokens as usize).await?;
        Ok((format.tokenizer.decode(&output)?, usage))
    }

    /// Runs a beam search, and returns its output without the EOS token. An output that was cut off is an error.
    async fn generate(
        &self,
        format: &RefinementFormat,
        tokens: Vec<u32>,
        max_tokens: usize,
    ) -> Result<(Vec<u32>, Usage), Error> {
        let input_tokens = tokens.len() as u32;
        let input = T5Input { tokens, num_beams: self.num_beams, max_tokens: max_tokens.max(1) };
        let (mut output, compute) = self.worker.submit(input).await?;
        let usage = Usage { input_tokens, cached_tokens: 0, output_tokens: output.len() as u32, compute };
        self.worker.metrics.record_usage(usage);
        if output.pop() != Some(format.eos_token) {
            return Err(Error::CutOff(max_tokens as u32));
        }
        Ok((output, usage))
    }

    /// Returns the key under which this model's outputs can be cached.
    pub(crate) async fn key(&self) -> Result<String, Error> {
        Ok(cache_key(&[&self.fingerprint.clone().await?, &self.num_beams.to_string()]))
    }

    pub(crate) async fn check(&self) -> Vec<Check> {
        let validate = |checkpoint: &Checkpoint| Ok(RefinementFormat::load(checkpoint)?.require_markers()?);
        let model = self.source.check(self.worker.load_outcome(), validate).await;
        vec![model, self.options.device.check()]
    }

    pub(crate) fn source(&self) -> &ModelSource {
        &self.source
    }
}

#[async_trait]
impl Model for T5 {
    fn name(&self) -> &str {
        &self.source.name
    }

    async fn pull(&self) -> Result<(), Error> {
        self.fine_tuned_format().await.map(drop)
    }

    async fn load(&self) -> Result<(), Error> {
        self.pull().await?;
        self.worker.load().await
    }
}
