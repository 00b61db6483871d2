//! A generator or a refiner on a server. A model that turns out to reason is asked again, with room for that.

use async_trait::async_trait;
use futures::{StreamExt, stream};
use precedent_settings::{Check, JsonObject, Reasoning};

use super::client::{ASSUMED_WINDOW, GeneratorOptions, RemoteGenerator};
use super::response::{Completion, Ending};
use super::{doctor, tokens};
use crate::cache_key::cache_key;
use crate::conversation::{Answer, Conversation};
use crate::error::Error;
use crate::prompt::{Prompt, ResponseFormat};
use crate::traits::{Generator, Model};
use crate::usage::Usage;

/// The number of prompts that a server is asked to tokenise at once.
const CONCURRENT_COUNTS: usize = 8;

/// Whether an answer that was cut off may have been thoughts. A template can open those, so that no mark shows them.
fn may_be_thoughts(completion: &Completion, format: &ResponseFormat) -> bool {
    let text = &completion.answer.text;
    let has_begun_answer = match format {
        ResponseFormat::Text => true,
        ResponseFormat::Json(_) => text.trim_start().starts_with(['{', '[', '`']),
        ResponseFormat::Fenced(fence) => text.trim_start().starts_with(fence.as_str()),
    };
    completion.has_reasoned || completion.is_empty() || !has_begun_answer
}

/// The server loads its own model, and a request fails if it has not.
#[async_trait]
impl Model for RemoteGenerator {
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
impl Generator for RemoteGenerator {
    async fn generate(&self, prompt: Prompt) -> Result<(String, Usage), Error> {
        let (answer, usage) = self.chat(prompt.into()).await?;
        Ok((answer.text, usage))
    }

    async fn chat(&self, conversation: Conversation) -> Result<(Answer, Usage), Error> {
        let server = self.server().await;
        let room = self.reasoning_room();
        let (mut completion, mut max_tokens) = self.answer_with_room(&server, &conversation, room).await?;
        self.check_count(&server, &conversation, completion.usage.input_tokens).await?;

        let mut usage = completion.usage;
        let full_room = self.options.reasoning_tokens;
        if completion.ending == Ending::CutOff && room < full_room && may_be_thoughts(&completion, &conversation.format)
        {
            (completion, max_tokens) = self.answer_with_room(&server, &conversation, full_room).await?;
            usage += completion.usage;
        }
        match completion.ending {
            Ending::CutOff if completion.has_reasoned || completion.is_empty() => {
                Err(Error::ReasonedTooLong { tokens: max_tokens, role: self.options.role.name() })
            }
            Ending::CutOff => Err(Error::CutOff(max_tokens)),
            Ending::Filtered => Err(Error::Filtered),
            Ending::Failed => Err(self.endpoint.server_error("ended its answer early (error)")),
            Ending::Finished if completion.is_empty() => Err(Error::Empty),
            Ending::Finished => Ok((completion.answer, usage)),
        }
    }

    async fn key(&self) -> Result<String, Error> {
        let GeneratorOptions { reasoning, extra_body, .. } = &self.options;
        let mut parts = vec![self.model.clone(), self.endpoint.url.to_string()];
        // A part that has its default is left out, so that the answers of version 0.1.0 keep their keys.
        parts.extend(Some(self.server().await.weights.clone()).filter(|weights| !weights.is_empty()));
        parts.extend((*reasoning != Reasoning::Off).then(|| reasoning.to_string()));
        parts.extend(extra_body.as_ref().map(JsonObject::to_string));
        Ok(cache_key(&Vec::from_iter(parts.iter().map(String::as_str))))
    }

    async fn count(&self, prompts: Vec<Prompt>) -> Result<(u32, Vec<u32>), Error> {
        let server = self.server().await;
        let window = self.window(&server).unwrap_or(ASSUMED_WINDOW);
        // Prompts are planned to fill what is reported here, so some of the window is held back for reasoning.
        let window = window - self.reasoning_room().min(window / 4);

        let conversations: Vec<Conversation> = prompts.into_iter().map(Into::into).collect();
        let seems_too_long =
            |conversation: &&Conversation| tokens::estimate(conversation) + conversation.max_tokens > window;
        if let Some(long) = conversations.iter().find(seems_too_long) {
            self.calibrate(&server, long).await;
        }
        let counting: Vec<_> =
            conversations.iter().map(|conversation| self.count_tokens(&server, conversation)).collect();
        Ok((window, stream::iter(counting).buffered(CONCURRENT_COUNTS).collect().await))
    }

    async fn known_window(&self) -> Result<Option<u32>, Error> {
        Ok(self.window(&*self.server().await))
    }

    async fn check(&self) -> Vec<Check> {
        doctor::check(self).await
    }
}
