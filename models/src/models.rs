//! Builds each role's model from the settings.

use std::collections::HashMap;
use std::sync::Arc;

use precedent_settings::{MemorySize, Quantization, Settings};

use crate::catalogue::{ModelSpec, Profile, find_profile};
use crate::decoder::Decoder;
use crate::device::DeviceKind;
use crate::encoder::Encoder;
use crate::error::Error;
use crate::gpu_plan::{GpuPlan, ModelRole};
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
    default_kv_cache_bytes: usize,
    /// The reason why no built-in model may be fetched, if the GPU has too little free memory for them.
    shortfall: Option<Error>,
    /// The built-in decoders that roles have asked for, kept so that another role can share one.
    decoders: HashMap<ModelSpec, Decoder>,
}

impl Models {
    /// Chooses the device and the profile. The default is the best profile that the GPU holds, or else `cpu`.
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        Ok(Self { shortfall: None, ..Self::for_roles(settings, &ModelRole::ALL)? })
    }

    /// Does as [`Self::new`], for a process that will load only these roles' models.
    ///
    /// If the GPU has too little free memory for them, each fails before it is downloaded.
    pub fn for_roles(settings: &Settings, roles: &[ModelRole]) -> Result<Self, Error> {
        let device = DeviceKind::choose(settings.models.device)?;
        let (profile, default_kv_cache_bytes, shortfall) = match device.gpu_memory()? {
            Some(memory) => {
                let plan = GpuPlan::new(settings, roles, memory)?;
                (plan.profile, plan.default_kv_cache_bytes, plan.shortfall)
            }
            None => {
                let profile = find_profile(settings.profile.as_deref().unwrap_or("cpu"))?;
                (profile, device.default_kv_cache_bytes(), None)
            }
        };
        let decoders = HashMap::new();
        Ok(Self { settings: settings.clone(), profile, device, default_kv_cache_bytes, shortfall, decoders })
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
                let options = self.load_options(Quantization::None, role.decoder.kv_cache);
                Some(T5::new(self.source(model)?, options, role.beams.get().into()))
            }
        };
        Ok(Refiner::new(self.generator_for_role(&spec, GeneratorRole::Refinement, &role.decoder)?, t5))
    }

    fn source(&self, model: &str) -> Result<ModelSource, Error> {
        Ok(ModelSource::resolve(Hub::new(&self.settings)?, model)?.with_refusal(self.shortfall.clone()))
    }

    fn load_options(&self, quantization: Quantization, kv_cache: Option<MemorySize>) -> LoadOptions {
        LoadOptions { device: self.device, quantization, kv_cache, default_kv_cache_bytes: self.default_kv_cache_bytes }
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
                let load_options = self.load_options(quantization, role.kv_cache);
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
    use precedent_settings::Check;

    use super::*;
    use crate::traits::Model;

    #[tokio::test]
    async fn models_that_cannot_fit_fail_before_the_hub_is_asked() {
        let cache = tempfile::tempdir().unwrap();
        let flags = vec![
            ("profile", "gpu".to_owned()),
            ("models.offline", "true".to_owned()),
            ("models.cache_dir", cache.path().display().to_string()),
        ];
        let settings = precedent_settings::Sources { flags, ..Default::default() }.load().unwrap();
        let shortfall = Error::Settings("the card is too small".to_owned());
        let mut models = Models { shortfall: Some(shortfall.clone()), ..Models::new(&settings).unwrap() };
        let generator = models.generator().unwrap();
        assert_eq!(generator.check().await[0], Check::failed("model", &shortfall));
        assert_eq!(generator.load().await, Err(shortfall.clone()));
        assert_eq!(models.refiner().unwrap().load().await, Err(shortfall));
    }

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
