//! An embedder whose texts all start with a prefix, as the E5 and Nomic models need.

use std::sync::Arc;

use async_trait::async_trait;
use precedent_settings::Check;

use crate::error::Error;
use crate::traits::{Embedder, Model};
use crate::usage::Usage;

pub(crate) struct PrefixedEmbedder {
    inner: Arc<dyn Embedder>,
    prefix: String,
    /// The model's name with the prefix. An index is chosen by this name, so vectors with and without never meet.
    name: String,
}

impl PrefixedEmbedder {
    pub(crate) fn new(inner: Arc<dyn Embedder>, prefix: &str) -> Self {
        Self { name: format!("{} ({prefix})", inner.name()), prefix: prefix.to_owned(), inner }
    }
}

#[async_trait]
impl Model for PrefixedEmbedder {
    fn name(&self) -> &str {
        &self.name
    }

    async fn pull(&self) -> Result<(), Error> {
        self.inner.pull().await
    }

    async fn load(&self) -> Result<(), Error> {
        self.inner.load().await
    }
}

#[async_trait]
impl Embedder for PrefixedEmbedder {
    async fn embed(&self, cache_scope: &str, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error> {
        self.inner.embed(cache_scope, texts.iter().map(|text| format!("{} {text}", self.prefix)).collect()).await
    }

    async fn match_tokens(&self, reference: String, texts: Vec<String>) -> Result<(Vec<f32>, Usage), Error> {
        self.inner.match_tokens(reference, texts).await
    }

    async fn check(&self) -> Vec<Check> {
        self.inner.check().await
    }
}
