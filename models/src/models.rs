//! Builds each role's model from the settings.

use std::collections::HashMap;
use std::sync::Arc;

use precedent_settings::{Quantization, Settings};

use crate::catalogue::{ModelSpec, Profile, find_profile};
use crate::decoder::Decoder;
use crate::device::DeviceKind;
use crate::encoder::Encoder;
use crate::error::Error;
use crate::hub::{Hub, ModelSource};
use crate::options::{LoadOptions, RoleOptions};
use crate::prefixed::PrefixedEmbedder;
use crate::refiner::Refiner;
use crate::remote::{Endpoint, GeneratorOptions, GeneratorRole, RemoteEmbedder, RemoteGenerator};
use crate::t5::T5;
use crate::traits::{Embedder, Generator};

/// The models of one process. Nothing is downloaded or loaded until it is needed.
pub struct Models {
    settings: Settings,
    profile: &'static Profile,
    device: DeviceKind,
    /// The built-in decoders that roles have asked for, kept so that another role can share one.
    decoders: HashMap<ModelSpec, Decoder>,
}

impl Models {
    /// Chooses the device and the profile. The default profile is `gpu` on a GPU, and `cpu` otherwise.
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let device = DeviceKind::choose(settings.models.device)?;
        let default_profile = if device == DeviceKind::Gpu { "gpu" } else { "cpu" };
        let profile = find_profile(settings.profile.as_deref().unwrap_or(default_profile))?;
        Ok(Self { settings: settings.clone(), profile, device, decoders: HashMap::new() })
    }

    /// Returns the profile in use.
    pub fn profile(&self) -> &'static Profile {
        self.profile
    }

    /// Returns whether the hub model of this name is in the model cache.
    pub fn is_downloaded(&self, model: &str) -> bool {
        self.source(model).is_ok_and(|source| source.is_downloaded())
    }

    /// Returns the embedding role's model.
    pub fn embedder(&self) -> Result<Arc<dyn Embedder>, Error> {
        let embedder: Arc<dyn Embedder> = match self.profile.embedder_spec(&self.settings)? {
            ModelSpec::Remote { model, url, api_key } => {
                Arc::new(RemoteEmbedder::new(model, Endpoint::new(url, api_key, &self.settings)?))
            }
            ModelSpec::BuiltIn { model, .. } => {
                let cached_vectors = self.settings.embedding.cached_vectors as usize;
                Arc::new(Encoder::new(self.source(&model)?, self.device, cached_vectors))
            }
        };
        Ok(match &self.settings.embedding.prefix {
            Some(prefix) => Arc::new(PrefixedEmbedder::new(embedder, prefix)),
            None => embedder,
        })
    }

    /// Returns the generation role's model.
    pub fn generator(&mut self) -> Result<Arc<dyn Generator>, Error> {
        let spec = self.profile.generator_spec(&self.settings)?;
        let role = self.settings.generation.clone();
        self.generator_for_role(&spec, GeneratorRole::Generation, &role)
    }

    /// Returns the refinement role's model.
    pub fn refiner(&mut self) -> Result<Refiner, Error> {
        let spec = self.profile.refiner_spec(&self.settings)?;
        let role = self.settings.refinement.clone();
        let t5 = match &spec {
            ModelSpec::Remote { .. } => None,
            ModelSpec::BuiltIn { model, .. } => {
                let options = LoadOptions {
                    device: self.device,
                    quantization: Quantization::None,
                    kv_cache: role.decoder.kv_cache,
                };
                Some(T5::new(self.source(model)?, options, role.beams.get().into()))
            }
        };
        Ok(Refiner::new(self.generator_for_role(&spec, GeneratorRole::Refinement, &role.decoder)?, t5))
    }

    fn source(&self, model: &str) -> Result<ModelSource, Error> {
        ModelSource::resolve(Hub::new(&self.settings)?, model)
    }

    /// Builds a generator. Roles that choose the same built-in model share it, with the `kv_cache` of the first.
    fn generator_for_role<const PORT: u16>(
        &mut self,
        spec: &ModelSpec,
        role_name: GeneratorRole,
        role: &precedent_settings::Decoder<PORT>,
    ) -> Result<Arc<dyn Generator>, Error> {
        let role_options =
            RoleOptions { context_tokens: role.context_tokens.get(), draft_tokens: role.draft_tokens.into() };
        match spec.clone() {
            ModelSpec::Remote { model, url, api_key } => {
                // What is asked of the generator's server is asked of it for both roles, unless the refiner has its own.
                let followed = role.url.is_none().then_some(&self.settings.generation);
                let reasoning_tokens =
                    role.reasoning_tokens.or(followed.and_then(|generation| generation.reasoning_tokens));
                let options = GeneratorOptions {
                    role: role_name,
                    window_cap: role.context_cap(),
                    reasoning: role
                        .reasoning
                        .or(followed.and_then(|generation| generation.reasoning))
                        .unwrap_or_default(),
                    reasoning_tokens: reasoning_tokens.unwrap_or_default().0,
                    extra_body: role
                        .extra_body
                        .as_ref()
                        .or(followed.and_then(|generation| generation.extra_body.as_ref()))
                        .cloned(),
                };
                Ok(Arc::new(RemoteGenerator::new(model, Endpoint::new(url, api_key, &self.settings)?, options)))
            }
            ModelSpec::BuiltIn { model, quantization } => {
                let source = self.source(&model)?;
                let load_options = LoadOptions { device: self.device, quantization, kv_cache: role.kv_cache };
                let decoder = self
                    .decoders
                    .entry(spec.clone())
                    .or_insert_with(|| Decoder::new(source, load_options, role_options));
                Ok(Arc::new(decoder.share_with_role(role_options)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_that_name_one_model_share_it_whatever_their_windows() {
        let flags = vec![("profile", "cpu".to_owned()), ("refinement.context_tokens", "2048".to_owned())];
        let settings = precedent_settings::Sources { flags, ..Default::default() }.load().unwrap();
        let mut models = Models::new(&settings).unwrap();
        let _generator = models.generator().unwrap();
        let _refiner = models.refiner().unwrap();
        assert_eq!(models.decoders.len(), 1);
    }
}
