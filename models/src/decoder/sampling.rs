//! The loop that reads a prompt and writes its answer.

use std::sync::Arc;

use super::chat::Chat;
use super::config::Config;
use super::grammar::Grammars;
use super::network::Network;
use super::weights::Weights;
use crate::error::Cause;
use crate::hub::Folder;
use crate::worker::Checkpoint;
use crate::{Error, Prompt, Shape, Usage, reasoning};

pub(super) struct Loaded {
    network: Network,
    reader: Arc<Reader>,
    grammars: Grammars,
}

/// What it takes to measure a prompt. It is used beside the model's thread, so measuring never waits for an answer.
pub(super) struct Reader {
    chat: Chat,
    window: u32,
    pub(super) fingerprint: String,
}

impl Reader {
    /// The window is the model's own, or `most` if that is less.
    pub(super) fn new(folder: &Folder, most: u32) -> Result<Self, Cause> {
        let own = Config::read(folder)?.max_position_embeddings;
        Ok(Self {
            chat: Chat::load(folder)?,
            window: most.min(own.try_into().unwrap_or(u32::MAX)),
            fingerprint: folder.fingerprint()?,
        })
    }

    pub(super) fn count(&self, prompts: &[Prompt]) -> Result<(u32, Vec<u32>), Error> {
        let sizes = prompts.iter().map(|it| Ok(self.chat.encode(&it.instructions, &it.input, "")?.len() as u32));
        Ok((self.window, sizes.collect::<Result<_, Error>>()?))
    }
}

impl Loaded {
    pub(super) fn new(folder: &Folder, weights: Weights, reader: Arc<Reader>) -> Result<Self, Cause> {
        let config = Config::read(folder)?;
        Ok(Self {
            network: Network::load(&config, &weights)?,
            grammars: Grammars::load(folder, config.vocab_size, reader.chat.stops[0])?,
            reader,
        })
    }

    pub(super) fn answer(&self, prompt: &Prompt, wanted: Checkpoint<'_>) -> Result<(String, Usage), Error> {
        let (mut constraint, fence) = match &prompt.shape {
            Shape::Text => (None, None),
            Shape::Json(schema) => (Some(self.grammars.constrain(schema)?), None),
            Shape::Fenced(fence) => (None, Some(fence.as_str())),
        };
        // An answer that starts inside its code block cannot be prose.
        let opening = fence.unwrap_or_default();
        let input = self.reader.chat.encode(&prompt.instructions, &prompt.input, opening)?;
        Error::unless_it_fits(input.len(), prompt.max_tokens, self.reader.window)?;

        let (mut sequence, mut scores) = (self.network.start(), Vec::new());
        for part in input.chunks(self.network.tokens_per_pass(input.len())) {
            wanted()?;
            scores = self.network.read(&mut sequence, part)?;
        }
        let mut output = Vec::new();
        loop {
            if let Some(constraint) = &mut constraint {
                constraint.mask(&mut scores)?;
            }
            let token = best(&scores)?;
            if self.reader.chat.stops.contains(&token) {
                break;
            }
            output.push(token);
            let is_complete = match (&mut constraint, fence) {
                (Some(constraint), _) => constraint.advance(token)?,
                (None, Some(fence)) => {
                    self.reader.chat.decode(&output[output.len().saturating_sub(fence.len())..])?.contains(fence)
                }
                (None, None) => false,
            };
            if is_complete {
                break;
            }
            if output.len() >= prompt.max_tokens as usize {
                return Err(Error::CutOff(prompt.max_tokens));
            }
            wanted()?;
            scores = self.network.read(&mut sequence, &[token])?;
        }
        let text = opening.to_owned() + &self.reader.chat.decode(&output)?;
        let usage = Usage { input_tokens: input.len() as u32, output_tokens: output.len() as u32, ..Usage::default() };
        Ok((reasoning::answer_of(&text, prompt)?, usage))
    }
}

fn best(scores: &[f32]) -> Result<u32, Error> {
    let best = scores.iter().zip(0..).max_by(|(a, _), (b, _)| a.total_cmp(b)).filter(|(score, _)| score.is_finite());
    best.map(|(_, token)| token).ok_or_else(|| Error::compute("the model's scores are not numbers"))
}
