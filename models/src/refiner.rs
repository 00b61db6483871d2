//! The refinement role, which applies a review comment to a piece of code.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::{Environment, context};
use precedent_settings::Check;
use precedent_text::{fence, one_line};
use tokio::sync::OnceCell;

use crate::cache_key::cache_key;
use crate::error::Error;
use crate::prompt::{Prompt, ResponseFormat};
use crate::revision::extract_revision;
use crate::t5::{T5, is_t5};
use crate::traits::{Generator, Model};
use crate::usage::Usage;

const INSTRUCTIONS: &str = include_str!("../prompts/refiner_instructions.j2");
const INPUT_TEMPLATE: &str = include_str!("../prompts/refiner_input.j2");
/// The number of tokens that a revision may take beyond those of the code itself.
const EXTRA_REVISION_TOKENS: usize = 300;

/// A model that revises code. It is either an instruction-tuned model, which is given this module's prompt, or a
/// fine-tuned T5.
#[derive(Clone)]
pub struct Refiner {
    chat_model: Arc<dyn Generator>,
    /// The same built-in model, opened as a T5. Only one of the two is ever loaded.
    possible_t5: Option<Arc<PossibleT5>>,
}

/// A built-in model whose architecture is unknown until its `config.json` has been fetched.
struct PossibleT5 {
    model: T5,
    is_t5: OnceCell<bool>,
}

/// The lines of a file that a review comment is about.
#[derive(Debug, Clone, Copy)]
pub struct CodeSnippet<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// The scope within which the model may reuse work. See [`Prompt::cache_scope`].
    pub cache_scope: &'a str,
}

impl Refiner {
    pub(crate) fn new(chat_model: Arc<dyn Generator>, t5: Option<T5>) -> Self {
        let possible_t5 = t5.map(|model| Arc::new(PossibleT5 { model, is_t5: OnceCell::new() }));
        Self { chat_model, possible_t5 }
    }

    /// Returns the model as a T5 if it is one. Finding that out may download it.
    async fn as_t5(&self) -> Result<Option<&T5>, Error> {
        let Some(possible) = self.possible_t5.as_deref() else { return Ok(None) };
        let detect = || possible.model.source().clone().with_checkpoint(is_t5);
        let is_t5 = *possible.is_t5.get_or_try_init(detect).await?;
        Ok(is_t5.then_some(&possible.model))
    }

    async fn model(&self) -> Result<&dyn Model, Error> {
        match self.as_t5().await? {
            Some(t5) => Ok(t5),
            None => Ok(&*self.chat_model),
        }
    }

    /// Returns the key under which revisions can be cached. It is like [`Generator::key`], and also covers the prompt.
    pub async fn key(&self) -> Result<String, Error> {
        match self.as_t5().await? {
            Some(t5) => t5.key().await,
            None => Ok(cache_key(&[&self.chat_model.key().await?, INSTRUCTIONS, INPUT_TEMPLATE])),
        }
    }

    /// Finds out whether a request would work, without downloading or loading anything.
    pub async fn check(&self) -> Vec<Check> {
        let is_on_disk = self.possible_t5.as_ref().is_some_and(|possible| possible.model.source().is_on_disk());
        if is_on_disk && let Ok(Some(t5)) = self.as_t5().await {
            return t5.check().await;
        }
        self.chat_model.check().await
    }

    /// Returns all of `code`, edited to address `comment`. A T5 returns it without indentation.
    pub async fn revise(&self, code: CodeSnippet<'_>, comment: &str) -> Result<(String, Usage), Error> {
        if let Some(t5) = self.as_t5().await? {
            return t5.revise(code.text.to_owned(), comment.to_owned()).await;
        }
        let (answer, usage) = self.chat_model.generate(revision_prompt(code, comment)?).await?;
        let revision = extract_revision(&answer, code.text).ok_or(Error::NoCode)?;
        Ok((revision, usage))
    }

    /// Returns the model's answer to any prompt, for benchmarks. A T5 reads only the prompt's input.
    pub async fn complete(&self, prompt: Prompt) -> Result<(String, Usage), Error> {
        match self.as_t5().await? {
            Some(t5) => t5.complete(&prompt.input, prompt.max_tokens).await,
            None => self.chat_model.generate(prompt).await,
        }
    }
}

#[async_trait]
impl Model for Refiner {
    fn name(&self) -> &str {
        self.chat_model.name()
    }

    async fn pull(&self) -> Result<(), Error> {
        self.model().await?.pull().await
    }

    async fn load(&self) -> Result<(), Error> {
        self.model().await?.load().await
    }
}

pub(crate) fn revision_prompt(code: CodeSnippet<'_>, comment: &str) -> Result<Prompt, Error> {
    let fence = fence(code.text);
    let variables = context! { path => one_line(code.path), fence => fence.as_str(), code => code.text, comment };
    let input = Environment::new().render_str(INPUT_TEMPLATE, variables).map_err(Error::compute)?;
    // A token is seldom less than two ASCII characters, but other scripts can take one for each byte.
    let code_tokens = code.text.bytes().map(|byte| if byte.is_ascii() { 1 } else { 2 }).sum::<usize>() / 2;
    Ok(Prompt {
        instructions: INSTRUCTIONS.trim_end().to_owned(),
        input,
        shape: ResponseFormat::Fenced(fence),
        max_tokens: (code_tokens + EXTRA_REVISION_TOKENS) as u32,
        cache_scope: code.cache_scope.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_receives_the_code_and_the_comment() {
        let code = CodeSnippet { path: "README.md", text: "```sh\n\tmake <all>\n```", cache_scope: "" };
        let prompt = revision_prompt(code, "Name the {{ target }}.").unwrap();
        insta::assert_snapshot!(format!("{}\n\n========\n\n{}", prompt.instructions, prompt.input));
    }
}
