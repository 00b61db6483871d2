//! Embedding topics. Vectors of two models never meet, even while the embedding service's replicas are being replaced.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use precedent_history::{Scale, Signature, Topic};
use precedent_review::Stage;

use super::History;
use crate::deadline::{Fault, FaultKind};

/// The embedding service's limit.
const MAX_TEXTS: usize = 256;

/// By model.
#[derive(Default)]
pub(crate) struct Scales(Mutex<HashMap<String, Scale>>);

impl History<'_> {
    /// The embedding model's name, and its signature of each topic. With `model`, no other will do.
    pub(super) async fn sign(&self, topics: &[Topic], model: Option<&str>) -> Result<(String, Vec<Signature>), Fault> {
        let texts: Vec<_> = topics.iter().flat_map(Topic::texts).collect::<BTreeSet<_>>().into_iter().collect();
        let (model, vectors) = self.embed(&texts, model).await?;
        let vectors: HashMap<_, _> = texts.into_iter().zip(vectors).collect();
        Ok((model, topics.iter().map(|topic| Signature::of(topic, |text| vectors[text].clone())).collect()))
    }

    pub(super) async fn scale(&self, model: &str) -> Result<Scale, Fault> {
        let scales = || self.gateway.scales.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = scales().get(model) {
            return Ok(*known);
        }
        let scale = Scale::new(&self.embed(&Scale::PROBES, Some(model)).await?.1);
        Ok(*scales().entry(model.to_owned()).or_insert(scale))
    }

    async fn embed(&self, texts: &[&str], model: Option<&str>) -> Result<(String, Vec<Vec<f32>>), Fault> {
        let (mut model, mut vectors) = (model.map(str::to_owned), Vec::new());
        for texts in texts.chunks(MAX_TEXTS) {
            // A model server refuses an empty text.
            let texts = texts.iter().map(|&text| if text.trim().is_empty() { "-" } else { text }.to_owned());
            let (answered, more) = self.calls.embed(texts.collect()).await?;
            if *model.get_or_insert_with(|| answered.clone()) != answered {
                let cause = "the embedding service's replicas have different models; try again once they are alike";
                return Err(Fault::new(Stage::Embedding, FaultKind::Other, cause));
            }
            vectors.extend(more.into_iter().map(|vector| vector.values));
        }
        Ok((model.unwrap_or_default(), vectors))
    }
}
