//! The models that measure a backtest. They run in this process, so that they are independent of the gateway.

use std::collections::BTreeSet;
use std::sync::Arc;

use precedent_eval::backtest::Embeddings;
use precedent_models::{Generator, Models, Prompt, ResponseFormat};
use precedent_settings::Settings;

use super::embedding::embed_in_batches;
use crate::exit::Failure;

/// The generator that some settings name.
pub(super) struct LocalGenerator(Arc<dyn Generator>);

impl LocalGenerator {
    pub(super) fn new(settings: &Settings) -> Result<Self, Failure> {
        Ok(Self(Models::new(settings).and_then(|mut models| models.generator()).map_err(Failure::usage)?))
    }

    pub(super) async fn generate(&self, prompt: precedent_prompt::Prompt) -> Result<String, String> {
        let precedent_prompt::Prompt { instructions, input, json_schema, max_tokens, .. } = prompt;
        let shape = serde_json::from_str(&json_schema).map_or(ResponseFormat::Text, ResponseFormat::Json);
        let prompt = Prompt { instructions, input, shape, max_tokens, ..Prompt::default() };
        let (answer, _usage) = self.0.generate(prompt).await.map_err(|error| error.to_string())?;
        Ok(answer)
    }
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
