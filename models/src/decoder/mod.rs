//! The built-in generator, which decodes greedily with a Llama, Qwen2 or Qwen3.
//!
//! The [`PromptEncoder`] turns a prompt into a sequence of tokens. The [`DecoderScheduler`] then batches that sequence
//! with the others, and runs the [`DecoderNetwork`] until the answer ends.

mod chat;
mod config;
mod draft;
mod grammar;
mod logits;
mod network;
mod prefix_cache;
mod prompt_encoder;
mod scheduler;
mod sequence;
mod template;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use chat::ChatFormat;
use config::DecoderConfig;
use futures::FutureExt;
use network::DecoderNetwork;
use precedent_settings::{Check, CheckStatus};
use prompt_encoder::PromptEncoder;
use scheduler::DecoderScheduler;
use sequence::{FinishReason, Sequence};

use crate::cache_key::cache_key;
use crate::checkpoint::{Checkpoint, TensorIndex, WeightLoader, quantize, quantized_file_name};
use crate::conversation::{Answer, Conversation};
use crate::error::{Error, LoadError};
use crate::hub::{ModelSource, lock_folder};
use crate::metrics::ModelMetrics;
use crate::options::{LoadOptions, RoleOptions};
use crate::prompt::Prompt;
use crate::reasoning::strip_reasoning;
use crate::traits::{Generator, Model};
use crate::usage::Usage;
use crate::worker::{Lazy, Worker, run_blocking};

/// One role's handle on a built-in decoder.
#[derive(Clone)]
pub(crate) struct Decoder {
    source: ModelSource,
    load_options: LoadOptions,
    role_options: RoleOptions,
    prompt_encoder: Lazy<Arc<PromptEncoder>>,
    worker: Arc<Worker<DecoderScheduler>>,
}

impl Decoder {
    pub(crate) fn new(source: ModelSource, load_options: LoadOptions, role_options: RoleOptions) -> Self {
        let load_prompt_encoder = move |checkpoint: &Checkpoint| {
            PromptEncoder::load(checkpoint, load_options, role_options.context_tokens).map(Arc::new)
        };
        let prompt_encoder = source.clone().with_checkpoint(load_prompt_encoder).boxed().shared();
        let metrics = ModelMetrics::new(&source.name);
        let scheduler = load_scheduler(source.clone(), load_options, prompt_encoder.clone(), metrics.clone());
        Self { worker: Arc::new(Worker::new(metrics, scheduler)), source, load_options, role_options, prompt_encoder }
    }

    /// Returns a handle for another role, which shares the weights, the batches and the prefix cache.
    pub(crate) fn share_with_role(&self, role_options: RoleOptions) -> Self {
        Self { role_options, ..self.clone() }
    }

    /// Decodes the sequence that `encode` makes, which runs on a blocking thread. Returns the answer's tokens.
    async fn decode(
        &self,
        encode: impl FnOnce(&PromptEncoder, RoleOptions) -> Result<Sequence, Error> + Send + 'static,
    ) -> Result<(Vec<u32>, Usage), Error> {
        let encoder = self.prompt_encoder.clone().await?;
        let role_options = self.role_options;
        let sequence = run_blocking(move || encode(&encoder, role_options)).await?;
        let input_tokens = sequence.prompt_len as u32;
        let max_tokens = (sequence.max_len - sequence.prompt_len) as u32;

        let (completion, compute) = self.worker.submit(sequence).await?;
        let cached_tokens = completion.reused_tokens as u32;
        let usage = Usage { input_tokens, cached_tokens, output_tokens: completion.tokens.len() as u32, compute };
        self.worker.metrics.record_usage(usage);
        if completion.finish_reason == FinishReason::Length {
            return Err(Error::CutOff(max_tokens));
        }
        Ok((completion.tokens, usage))
    }

    /// Decodes one tool call after `text`, held to the tools' schemas. `so_far` is what writing the text has used.
    async fn call_tool(
        &self,
        conversation: Arc<Conversation>,
        text: String,
        so_far: Option<Usage>,
    ) -> Result<(Answer, Usage), Error> {
        let chat = self.prompt_encoder.clone().await?.chat.clone();
        let id = conversation.new_call_id(0);
        let max_tokens = conversation.max_tokens.saturating_sub(so_far.unwrap_or_default().output_tokens);
        let cache_scope = conversation.cache_scope.clone();
        let before_call = text.clone();
        let (tokens, usage) = self
            .decode(move |encoder, role| encoder.encode_call(&conversation, &before_call, max_tokens, role))
            .await?;
        let call = chat.template.call_format.parse(&chat.decode_answer(&cache_scope, tokens)?, id);
        let call = call.ok_or_else(|| Error::compute("a tool call does not fit its schema"))?;
        // The second step reads the first one's tokens from the cache, so they count once.
        let usage = so_far.map_or(usage, |first| Usage {
            output_tokens: first.output_tokens + usage.output_tokens,
            compute: first.compute + usage.compute,
            ..first
        });
        Ok((Answer { text, tool_calls: vec![call] }, usage))
    }

    /// Says how large the window is, and how the model is shown tools.
    async fn check_abilities(&self) -> Vec<Check> {
        let Ok(encoder) = self.prompt_encoder.clone().await else { return Vec::new() };
        let form = if encoder.chat.template.call_format.is_native { "by its own template" } else { "in plain text" };
        vec![
            Check::passed("window", format!("{} tokens", encoder.context_window(self.role_options))),
            Check::passed("tools", format!("they are shown {form}; calls and answers are held to their schemas")),
        ]
    }

    /// Returns a warning if the role's `kv_cache` setting is what limits its context window.
    async fn check_kv_cache(&self) -> Option<Check> {
        self.load_options.kv_cache?;
        let encoder = self.prompt_encoder.clone().await.ok()?;
        let window = encoder.context_window(self.role_options);
        let wanted = encoder.config.max_position_embeddings.min(self.role_options.context_tokens as usize);
        let is_narrowed = (window as usize) < wanted;
        is_narrowed.then(|| Check::warning("kv_cache", format!("it narrows the window to {window} tokens; raise it")))
    }
}

async fn load_scheduler(
    source: ModelSource,
    options: LoadOptions,
    prompt_encoder: Lazy<Arc<PromptEncoder>>,
    metrics: ModelMetrics,
) -> Result<DecoderScheduler, Error> {
    let encoder = prompt_encoder.await?;
    let quantized_copy = prepare_weights(&source, options).await?;
    let load = move |checkpoint: &Checkpoint| {
        let tensors = match quantized_copy {
            Some(path) => TensorIndex::open(&[path])?,
            None => checkpoint.tensors()?,
        };
        let weights = WeightLoader { tensors, backend: options.device.create_backend()? };
        let network = DecoderNetwork::load(&encoder.config, &weights, encoder.kv_cache)?;
        Ok(DecoderScheduler::new(network, encoder.kv_cache.page_count, options.device.batch_limits(), metrics))
    };
    source.with_checkpoint(load).await
}

/// Downloads and quantises the weights, unless that has been done. Returns the quantised copy, if one is to be used.
async fn prepare_weights(source: &ModelSource, options: LoadOptions) -> Result<Option<PathBuf>, Error> {
    let validate = move |checkpoint: &Checkpoint| {
        DecoderConfig::read(checkpoint)?;
        checkpoint.tensors()?;
        Ok(options.quantizes(checkpoint))
    };
    let needs_copy = source.clone().with_checkpoint(validate).await?;
    if !needs_copy {
        return Ok(None);
    }
    let load_error = |error: LoadError| error.for_model(&source.name);
    let folder = source.derived_files_dir().map_err(load_error)?;
    let path = folder.join(quantized_file_name(options.quantization));
    // A cache that is already filled may be read-only, so it is not even locked.
    if path.exists() {
        return Ok(Some(path));
    }
    let lock = lock_folder(&folder).await.map_err(load_error)?;
    let name = source.name.clone();
    let write_copy = move |checkpoint: &Checkpoint| {
        let _lock = lock;
        // The last holder of the lock may have written the copy.
        if !path.exists() {
            tracing::info!("Quantising {name} to {}, once", options.quantization);
            quantize(checkpoint, options.quantization, &path)?;
        }
        Ok(Some(path))
    };
    source.clone().with_checkpoint(write_copy).await
}

#[async_trait]
impl Model for Decoder {
    fn name(&self) -> &str {
        &self.source.name
    }

    async fn pull(&self) -> Result<(), Error> {
        prepare_weights(&self.source, self.load_options).await.map(drop)
    }

    async fn load(&self) -> Result<(), Error> {
        self.worker.load().await
    }
}

#[async_trait]
impl Generator for Decoder {
    async fn generate(&self, prompt: Prompt) -> Result<(String, Usage), Error> {
        let (answer, usage) = self.chat(prompt.into()).await?;
        Ok((answer.text, usage))
    }

    async fn chat(&self, conversation: Conversation) -> Result<(Answer, Usage), Error> {
        let conversation = Arc::new(conversation);
        let may_call_tool = !conversation.callable_tools().is_empty();
        if may_call_tool && conversation.requires_tool_call {
            return self.call_tool(conversation, String::new(), None).await;
        }
        let chat = self.prompt_encoder.clone().await?.chat.clone();
        let to_encode = conversation.clone();
        let (tokens, usage) = self.decode(move |encoder, role| encoder.encode_answer(&to_encode, role)).await?;

        let without_thoughts = |text: &str| strip_reasoning(text, &conversation.text()).answer;
        if may_call_tool
            && let Some((text, _)) =
                chat.tokenizer.decode_with_special_tokens(&tokens).split_once(chat.template.call_format.trigger())
        {
            return self.call_tool(conversation.clone(), without_thoughts(text), Some(usage)).await;
        }
        let text = without_thoughts(
            &(conversation.format.answer_prefix().to_owned()
                + &chat.decode_answer(&conversation.cache_scope, tokens)?),
        );
        if text.trim().is_empty() {
            return Err(Error::Empty);
        }
        Ok((Answer { text, tool_calls: Vec::new() }, usage))
    }

    async fn key(&self) -> Result<String, Error> {
        let encoder = self.prompt_encoder.clone().await?;
        Ok(cache_key(&[&encoder.fingerprint, &self.load_options.quantization.to_string()]))
    }

    async fn count(&self, prompts: Vec<Prompt>) -> Result<(u32, Vec<u32>), Error> {
        let encoder = self.prompt_encoder.clone().await?;
        let window = encoder.context_window(self.role_options);
        let counts =
            run_blocking(move || prompts.into_iter().map(|prompt| encoder.count_tokens(&prompt.into())).collect())
                .await?;
        Ok((window, counts))
    }

    async fn check(&self) -> Vec<Check> {
        let validate = |checkpoint: &Checkpoint| {
            DecoderConfig::read(checkpoint)?;
            ChatFormat::load(checkpoint).map(drop)
        };
        let model = self.source.check(self.worker.load_outcome(), validate).await;
        let is_usable = model.status == CheckStatus::Passed;
        let mut checks = vec![model, self.load_options.device.check()];
        if is_usable {
            checks.extend(self.check_abilities().await);
            checks.extend(self.check_kv_cache().await);
        }
        checks
    }
}
