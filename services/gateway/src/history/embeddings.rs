//! Embedding topics. Vectors of two models never meet, even while the embedding service's replicas are being replaced.

use std::collections::{BTreeSet, HashMap};

use precedent_analysis::Redacted;
use precedent_domain::{Error, ErrorKind, Stage, Topic};
use precedent_history::{SimilarityScale, TopicEmbedding};

use super::service::RepoHistory;

/// The embedding service's limit on the texts of one call.
const MAX_TEXTS_PER_CALL: usize = 256;

/// Embeddings, with the name of the model that has made all of them.
pub(super) struct Embedded<T> {
    pub(super) model: String,
    pub(super) values: Vec<T>,
}

impl RepoHistory<'_> {
    /// Embeds each topic. If there is a `required_model`, an answer by any other is an error.
    pub(super) async fn embed_topics(
        &self,
        topics: &[Topic],
        required_model: Option<&str>,
    ) -> Result<Embedded<TopicEmbedding>, Error> {
        let distinct_texts: BTreeSet<_> = topics.iter().flat_map(Topic::texts).collect();
        let texts: Vec<_> = distinct_texts.into_iter().collect();
        let Embedded { model, values: vectors } = self.embed_texts(&texts, required_model).await?;
        let vectors: HashMap<_, _> = texts.into_iter().zip(vectors).collect();
        let values = topics.iter().map(|topic| TopicEmbedding::new(topic, |text| vectors[text].clone())).collect();
        Ok(Embedded { model, values })
    }

    /// Returns the scale on which a model's similarities are read. It is measured once for each model.
    pub(super) async fn similarity_scale(&self, model: &str) -> Result<SimilarityScale, Error> {
        if let Some(&scale) = self.shared.scales.lock().get(model) {
            return Ok(scale);
        }
        let probes = self.embed_texts(&SimilarityScale::PROBES, Some(model)).await?;
        Ok(*self.shared.scales.lock().entry(model.to_owned()).or_insert(SimilarityScale::new(&probes.values)))
    }

    async fn embed_texts(&self, texts: &[&str], required_model: Option<&str>) -> Result<Embedded<Vec<f32>>, Error> {
        let mut model = required_model.map(str::to_owned);
        let mut values = Vec::new();
        for batch in texts.chunks(MAX_TEXTS_PER_CALL) {
            // A model server refuses an empty text.
            let batch = batch.iter().map(|&text| if text.trim().is_empty() { "-" } else { text }.to_owned());
            // A stored comment is redacted again, because a newer rule may know more secrets.
            let reply = self.clients.embed_texts(self.calls, Redacted::from_texts(batch.collect())).await?;
            if *model.get_or_insert_with(|| reply.usage.model.clone()) != reply.usage.model {
                let cause = "the embedding service's replicas have different models; try again once they are alike";
                return Err(Error::at(Stage::Embedding, ErrorKind::DependencyFailed, cause));
            }
            values.extend(reply.value);
        }
        Ok(Embedded { model: model.unwrap_or_default(), values })
    }
}
