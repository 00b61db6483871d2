//! The models that measure a backtest. They run in this process, so that they are independent of the gateway.

use std::collections::BTreeSet;
use std::sync::Arc;

use precedent_eval::backtest::{Embeddings, JudgeTrial, judge_prompt, read_judgement};
use precedent_models::{Generator, Models, Prompt, ResponseFormat};
use precedent_settings::Settings;

use super::embedding::embed_in_batches;
use crate::exit::Failure;

/// The longest answer that the judge may give. It leaves room for a model that thinks first.
const MAX_ANSWER_TOKENS: u32 = 512;

/// The model that decides whether a review made the same point as a person.
pub(crate) struct Judge {
    pub(super) name: String,
    model: Arc<dyn Generator>,
}

impl Judge {
    /// Sets up the model that the `judge` settings name.
    pub(crate) fn new(settings: &Settings) -> Result<Self, Failure> {
        let precedent_settings::Judge { model, url, api_key } = settings.judge.clone();
        let Some(name) = model else {
            return Err(Failure::usage("--judge needs `judge.model`, and `judge.url` if it is on a server"));
        };
        if let Some(generator) = &settings.generation.model {
            check_independent(&name, generator)?;
        }
        let mut judge_settings = settings.clone();
        judge_settings.generation =
            precedent_settings::Decoder { model: Some(name.clone()), url, api_key, ..Default::default() };
        let model = Models::new(&judge_settings).and_then(|mut models| models.generator()).map_err(Failure::usage)?;
        Ok(Self { name, model })
    }

    /// Refuses to judge what a generator of this name wrote, if that is the judge's own model.
    pub(super) fn check_independent_of(&self, generator: &str) -> Result<(), Failure> {
        check_independent(&self.name, generator)
    }

    /// Returns whether any of `findings` makes the point of the trial's comment.
    pub(super) async fn finds_match(&self, trial: &JudgeTrial, findings: &[String]) -> Result<bool, Failure> {
        let (instructions, input, schema) = judge_prompt(trial, findings);
        let prompt = Prompt {
            instructions: instructions.to_owned(),
            input,
            shape: ResponseFormat::Json(schema),
            max_tokens: MAX_ANSWER_TOKENS,
            ..Prompt::default()
        };
        let (answer, _usage) =
            self.model.generate(prompt).await.map_err(|error| Failure::failed(format!("the judge: {error}")))?;
        read_judgement(&answer)
            .ok_or_else(|| Failure::failed("the judge's answer is not the JSON that it was asked for"))
    }
}

fn check_independent(judge: &str, generator: &str) -> Result<(), Failure> {
    if judge == generator {
        return Err(Failure::usage("the generator cannot be its own judge; choose another `judge.model`"));
    }
    Ok(())
}

/// Embeds `texts` with the built-in model of this name, whatever the `embedding` settings say.
pub(super) async fn embed(settings: &Settings, model: &str, texts: BTreeSet<String>) -> Result<Embeddings, Failure> {
    let mut embedder_settings = settings.clone();
    embedder_settings.embedding = precedent_settings::Embedding { model: Some(model.to_owned()), ..Default::default() };
    let embedder = Models::new(&embedder_settings).and_then(|models| models.embedder()).map_err(Failure::usage)?;
    let embed_batch = async |texts| {
        let (vectors, _usage) = embedder.embed("", texts).await.map_err(Failure::failed)?;
        Ok(vectors)
    };
    embed_in_batches(texts, embed_batch).await
}
