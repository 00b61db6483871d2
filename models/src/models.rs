//! From settings to backends.

use std::collections::HashMap;
use std::sync::Arc;

use precedent_platform::settings::{self, Quantization, Settings};

use crate::catalogue::{self, Choice, Profile};
use crate::decoder::{Decoder, Manner, Setup};
use crate::device::Processor;
use crate::encoder::Encoder;
use crate::hub::Hub;
use crate::remote::Remote;
use crate::t5::T5;
use crate::{Embedder, Error, Generator, Refiner};

/// The models of one process. Nothing is downloaded or loaded until it is needed.
pub struct Models {
    settings: Settings,
    profile: &'static Profile,
    processor: Processor,
    decoders: HashMap<Choice, Decoder>,
}

impl Models {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let processor = Processor::choose(settings.models.device)?;
        let default = if processor == Processor::Gpu { "gpu" } else { "cpu" };
        let profile = catalogue::profile(settings.profile.as_deref().unwrap_or(default))?;
        Ok(Self { settings: settings.clone(), profile, processor, decoders: HashMap::new() })
    }

    /// The profile in use.
    pub fn profile(&self) -> &'static Profile {
        self.profile
    }

    /// Whether the hub model of this name is in the cache.
    pub fn is_downloaded(&self, model: &str) -> bool {
        Hub::new(&self.settings).and_then(|hub| hub.source(model)).is_ok_and(|source| source.is_downloaded())
    }

    pub fn embedder(&self) -> Result<Arc<dyn Embedder>, Error> {
        Ok(match self.profile.embedder(&self.settings)? {
            Choice::Remote { model, url, api_key } => Arc::new(Remote::new(model, url, api_key, &self.settings.tls)?),
            Choice::BuiltIn { model, .. } => {
                let cached_vectors = self.settings.embedding.cached_vectors as usize;
                Arc::new(Encoder::new(Hub::new(&self.settings)?.source(&model)?, self.processor, cached_vectors))
            }
        })
    }

    pub fn generator(&mut self) -> Result<Arc<dyn Generator>, Error> {
        self.writer(&self.profile.generator(&self.settings)?, &self.settings.generation.clone())
    }

    pub fn refiner(&mut self) -> Result<Refiner, Error> {
        let (choice, own) = (self.profile.refiner(&self.settings)?, self.settings.refinement.clone());
        let t5 = match &choice {
            Choice::Remote { .. } => None,
            Choice::BuiltIn { model, .. } => {
                let setup = Setup {
                    processor: self.processor,
                    quantization: Quantization::None,
                    kv_cache: own.decoder.kv_cache,
                };
                Some(T5::new(Hub::new(&self.settings)?.source(model)?, setup, own.beams.get().into()))
            }
        };
        Ok(Refiner::new(self.writer(&choice, &own.decoder)?, t5))
    }

    /// Roles that choose one built-in model share it, with the `kv_cache` of the first.
    fn writer<const PORT: u16>(
        &mut self,
        choice: &Choice,
        own: &settings::Decoder<PORT>,
    ) -> Result<Arc<dyn Generator>, Error> {
        let manner = Manner { window: own.context_tokens.get(), draft_tokens: own.draft_tokens.into() };
        Ok(match choice.clone() {
            Choice::Remote { model, url, api_key } => {
                Arc::new(Remote::new(model, url, api_key, &self.settings.tls)?.with_window(manner.window))
            }
            Choice::BuiltIn { model, quantization } => {
                let source = Hub::new(&self.settings)?.source(&model)?;
                let setup = Setup { processor: self.processor, quantization, kv_cache: own.kv_cache };
                Arc::new(
                    self.decoders
                        .entry(choice.clone())
                        .or_insert_with(|| Decoder::new(source, setup, manner))
                        .shared(manner),
                )
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_that_name_one_model_share_it_whatever_their_windows() {
        let flags = vec![("profile", "cpu".to_owned()), ("refinement.context_tokens", "2048".to_owned())];
        let mut models = Models::new(&settings::Sources { flags, ..Default::default() }.load().unwrap()).unwrap();
        let _both = (models.generator().unwrap(), models.refiner().unwrap());
        assert_eq!(models.decoders.len(), 1);
    }
}
