//! Prompts to sequences. It works beside the model's threads, so that measuring never waits for an answer.

use std::sync::{Arc, OnceLock};

use super::chat::Chat;
use super::config::Config;
use super::draft::Drafter;
use super::grammar::Grammars;
use super::sequence::{Form, Rules, Sequence};
use super::{Manner, Setup};
use crate::backend::PAGE;
use crate::checkpoint::Checkpoint;
use crate::error::Cause;
use crate::pages::Capacity;
use crate::{Error, Prompt, Shape};

pub(super) struct Reader {
    pub(super) chat: Arc<Chat>,
    pub(super) config: Config,
    pub(super) capacity: Capacity,
    pub(super) fingerprint: String,
    checkpoint: Checkpoint,
    /// A refiner never needs them, and nor does a review that the cache answers.
    grammars: OnceLock<Result<Grammars, Error>>,
}

impl Reader {
    pub(super) fn new(checkpoint: &Checkpoint, setup: Setup, window: u32) -> Result<Self, Cause> {
        let config = Config::read(checkpoint)?;
        let is_quantized = setup.quantizes(checkpoint) || checkpoint.tensors()?.is_quantized();
        let precision = setup.processor.cache_precision(is_quantized);
        let mut capacity = Capacity::of(setup.cache_bytes(), config.heads(), config.num_hidden_layers, precision);
        if setup.kv_cache.is_none() {
            capacity.pages = capacity.pages.max(config.max_position_embeddings.min(window as usize).div_ceil(PAGE));
        }
        Ok(Self {
            chat: Arc::new(Chat::load(checkpoint)?),
            fingerprint: checkpoint.fingerprint()?,
            checkpoint: checkpoint.clone(),
            grammars: OnceLock::new(),
            config,
            capacity,
        })
    }

    /// The least of what the role asks for, what the model was trained on, and what its memory holds.
    pub(super) fn window(&self, manner: Manner) -> u32 {
        self.config.max_position_embeddings.min(self.capacity.pages * PAGE).min(manner.window as usize) as u32
    }

    pub(super) fn count(&self, prompt: &Prompt) -> Result<u32, Error> {
        Ok(self.chat.encode(&prompt.instructions, &prompt.input, "")?.len() as u32)
    }

    pub(super) fn sequence(&self, prompt: &Prompt, manner: Manner) -> Result<Sequence, Error> {
        let tokens = self.chat.encode(&prompt.instructions, &prompt.input, prompt.shape.opening())?;
        Error::unless_it_fits(tokens.len(), prompt.max_tokens, self.window(manner))?;
        let form = match &prompt.shape {
            Shape::Text => Form::Free,
            Shape::Json(schema) => Form::Json(Box::new(self.grammars()?.constrain(schema)?)),
            Shape::Fenced(fence) => Form::Fenced(fence.clone(), self.chat.clone()),
        };
        let drafter = Drafter::new(manner.draft_tokens, matches!(form, Form::Fenced(..)));
        let max_tokens = prompt.max_tokens.max(1) as usize;
        Sequence::new(&prompt.cache_scope, tokens, Rules { form, stops: self.chat.stops.clone(), max_tokens, drafter })
    }

    fn grammars(&self) -> Result<&Grammars, Error> {
        let load = || Grammars::load(&self.checkpoint, self.config.vocab_size, self.chat.clone());
        self.grammars
            .get_or_init(|| load().map_err(|Cause(cause)| Error::Compute(cause)))
            .as_ref()
            .map_err(Error::clone)
    }
}
