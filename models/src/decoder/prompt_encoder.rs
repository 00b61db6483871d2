//! Turns prompts into sequences. This needs no weights and runs outside the model's threads, so counting a prompt's
//! tokens never waits for an answer.

use std::sync::{Arc, OnceLock};

use super::chat::ChatFormat;
use super::config::DecoderConfig;
use super::draft::Drafter;
use super::grammar::GrammarCompiler;
use super::sequence::{DecodingParams, OutputConstraint, Sequence};
use crate::backend::PAGE_TOKENS;
use crate::checkpoint::{Checkpoint, TOKEN_BREAK};
use crate::conversation::Conversation;
use crate::error::{Error, LoadError, ensure_fits_window};
use crate::kv_cache::KvCacheConfig;
use crate::options::{LoadOptions, RoleOptions};
use crate::prompt::ResponseFormat;

/// Everything about a decoder that is known without loading its weights.
pub(super) struct PromptEncoder {
    pub(super) chat: Arc<ChatFormat>,
    pub(super) config: DecoderConfig,
    pub(super) kv_cache: KvCacheConfig,
    pub(super) fingerprint: String,
    checkpoint: Checkpoint,
    /// The compiler of schemas, which is built on first use. A refiner never needs it, and nor does a review whose
    /// answers are all cached.
    grammar_compiler: OnceLock<Result<GrammarCompiler, Error>>,
}

impl PromptEncoder {
    pub(super) fn load(checkpoint: &Checkpoint, options: LoadOptions, context_tokens: u32) -> Result<Self, LoadError> {
        let config = DecoderConfig::read(checkpoint)?;
        let is_quantized = options.quantizes(checkpoint) || checkpoint.tensors()?.is_quantized();
        let dtype = options.device.kv_cache_dtype(is_quantized);
        let mut kv_cache =
            KvCacheConfig::with_budget(options.kv_cache_bytes(), config.heads(), config.num_hidden_layers, dtype);
        // Unless a setting limits the cache, it holds at least one whole context.
        if options.kv_cache.is_none() {
            let context_pages = config.max_position_embeddings.min(context_tokens as usize).div_ceil(PAGE_TOKENS);
            kv_cache.page_count = kv_cache.page_count.max(context_pages);
        }
        Ok(Self {
            chat: Arc::new(ChatFormat::load(checkpoint)?),
            fingerprint: checkpoint.fingerprint()?,
            checkpoint: checkpoint.clone(),
            grammar_compiler: OnceLock::new(),
            config,
            kv_cache,
        })
    }

    /// Returns the least of what the role asks for, what the model was trained on, and what its KV cache holds.
    pub(super) fn context_window(&self, role: RoleOptions) -> u32 {
        let cache_tokens = self.kv_cache.page_count * PAGE_TOKENS;
        self.config.max_position_embeddings.min(cache_tokens).min(role.context_tokens as usize) as u32
    }

    pub(super) fn count_tokens(&self, conversation: &Conversation) -> Result<u32, Error> {
        Ok(self.chat.encode(conversation, "")?.len() as u32)
    }

    /// Prepares the decoding of an answer. If the model may call a tool, the answer ends where a call begins.
    pub(super) fn encode_answer(&self, conversation: &Conversation, role: RoleOptions) -> Result<Sequence, Error> {
        let stop_at = |text: &str| OutputConstraint::StopText { text: text.to_owned(), chat: self.chat.clone() };
        let constraint = match &conversation.format {
            ResponseFormat::Text if conversation.tools.is_empty() => OutputConstraint::None,
            ResponseFormat::Text => stop_at(self.chat.template.call_format.trigger()),
            ResponseFormat::Json(schema) => self.json_constraint(schema)?,
            ResponseFormat::Fenced(fence) => stop_at(fence),
        };
        let tokens = self.chat.encode(conversation, conversation.format.answer_prefix())?;
        self.sequence(conversation, tokens, constraint, conversation.max_tokens, role)
    }

    /// Prepares the decoding of a tool call after `text`, with `max_tokens` left for it.
    pub(super) fn encode_call(
        &self,
        conversation: &Conversation,
        text: &str,
        max_tokens: u32,
        role: RoleOptions,
    ) -> Result<Sequence, Error> {
        let format = &self.chat.template.call_format;
        let constraint = self.json_constraint(&format.schema(&conversation.tools))?;
        let text = self.chat.tokenizer.escape_control_tokens(text);
        let tokens = self.chat.encode(conversation, &format!("{TOKEN_BREAK}{text}{TOKEN_BREAK}{}", format.opening))?;
        self.sequence(conversation, tokens, constraint, max_tokens, role)
    }

    /// Checks that `tokens` and the answer fit the context window, and starts their sequence.
    fn sequence(
        &self,
        conversation: &Conversation,
        tokens: Vec<u32>,
        constraint: OutputConstraint,
        max_tokens: u32,
        role: RoleOptions,
    ) -> Result<Sequence, Error> {
        ensure_fits_window(tokens.len(), max_tokens, self.context_window(role))?;
        // A code block is a revision, which mostly copies the code in the prompt.
        let copies_input = matches!(conversation.format, ResponseFormat::Fenced(_));
        let params = DecodingParams {
            constraint,
            stop_tokens: self.chat.stop_tokens.clone(),
            max_new_tokens: max_tokens.max(1) as usize,
            drafter: Drafter::new(role.draft_tokens, copies_input),
        };
        Sequence::new(&conversation.cache_scope, tokens, params)
    }

    fn json_constraint(&self, schema: &serde_json::Value) -> Result<OutputConstraint, Error> {
        Ok(OutputConstraint::Json(Box::new(self.grammar_compiler()?.compile(schema)?)))
    }

    fn grammar_compiler(&self) -> Result<&GrammarCompiler, Error> {
        let compiler = self.grammar_compiler.get_or_init(|| {
            GrammarCompiler::load(&self.checkpoint, self.config.vocab_size, self.chat.clone())
                .map_err(|LoadError(cause)| Error::Compute(cause))
        });
        compiler.as_ref().map_err(Error::clone)
    }
}
