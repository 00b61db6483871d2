//! From settings to backends.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use precedent_platform::settings::Settings;

use crate::catalogue::{self, Choice, Profile};
use crate::decoder::Decoder;
use crate::device::Processor;
use crate::encoder::Encoder;
use crate::hub::Hub;
use crate::remote::Remote;
use crate::{Embedder, Error, Generator, Refiner};

/// The models of one process. Nothing is downloaded or loaded until it is needed.
pub struct Models {
    settings: Settings,
    profile: &'static Profile,
    processor: Processor,
    generators: HashMap<(Choice, NonZeroU32), Arc<dyn Generator>>,
}

impl Models {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let processor = Processor::choose(settings.models.device)?;
        let default = if processor == Processor::Gpu { "gpu" } else { "cpu" };
        let profile = catalogue::profile(settings.profile.as_deref().unwrap_or(default))?;
        Ok(Self { settings: settings.clone(), profile, processor, generators: HashMap::new() })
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
                Arc::new(Encoder::new(Hub::new(&self.settings)?.source(&model)?, self.processor))
            }
        })
    }

    pub fn generator(&mut self) -> Result<Arc<dyn Generator>, Error> {
        self.shared(self.profile.generator(&self.settings)?, self.settings.generation.context_tokens)
    }

    pub fn refiner(&mut self) -> Result<Refiner, Error> {
        self.shared(self.profile.refiner(&self.settings)?, self.settings.refinement.context_tokens).map(Refiner::new)
    }

    fn shared(&mut self, choice: Choice, window: NonZeroU32) -> Result<Arc<dyn Generator>, Error> {
        if let Some(generator) = self.generators.get(&(choice.clone(), window)) {
            return Ok(generator.clone());
        }
        let generator: Arc<dyn Generator> = match choice.clone() {
            Choice::Remote { model, url, api_key } => {
                Arc::new(Remote::new(model, url, api_key, &self.settings.tls)?.with_window(window.get()))
            }
            Choice::BuiltIn { model, quantization } => {
                let source = Hub::new(&self.settings)?.source(&model)?;
                Arc::new(Decoder::new(source, quantization, window.get(), self.processor))
            }
        };
        self.generators.insert((choice, window), generator.clone());
        Ok(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_that_name_one_model_share_it() {
        let mut models = Models::new(&Settings::default()).unwrap();
        let generator = models.generator().unwrap();
        assert!(Arc::ptr_eq(&generator, models.refiner().unwrap().model()));
    }
}
