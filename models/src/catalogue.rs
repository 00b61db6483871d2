//! The profiles in `profiles.toml`, and the rules by which a profile and the settings choose each role's model.

use std::collections::HashMap;
use std::sync::LazyLock;

use precedent_settings::{HttpUrl, Quantization, Secret, Settings};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// A named set of built-in models, one for each role. A role's own settings override it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    /// A few words on what the profile is for, which `precedent models list` shows.
    pub purpose: String,
    /// The hub name of the embedder.
    pub embedding: String,
    /// The hub name of the generator.
    pub generation: String,
    /// The hub name of the refiner. If there is none, the generator also refines.
    pub refinement: Option<String>,
    /// The quantisation of the generator's and the refiner's weights.
    pub quantization: Quantization,
}

#[derive(Deserialize)]
struct Catalogue {
    /// The generators that are too small to write useful reviews.
    weak: Vec<String>,
    /// The names of the profiles that a GPU may get by default, with the best first.
    gpu_defaults: Vec<String>,
    sizes: HashMap<String, ModelSize>,
    #[serde(rename = "profile")]
    profiles: Vec<Profile>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ModelSize {
    Parameters(usize),
    /// The size of a GGUF file, which is loaded as it is.
    Bytes(usize),
}

static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| toml::from_str(include_str!("../profiles.toml")).expect("a test reads the catalogue"));

/// Returns every profile.
pub fn profiles() -> &'static [Profile] {
    &CATALOGUE.profiles
}

/// Returns a one-line warning for the readers of this generator's reviews, if it is known to write poor ones.
pub fn quality_caveat(model: &str) -> Option<String> {
    let without_revision = model.split_once('@').map_or(model, |(name, _)| name);
    let is_weak = CATALOGUE.weak.iter().any(|weak| weak == without_revision);
    is_weak.then(|| format!("{model} writes poor reviews. It only shows how Precedent works."))
}

/// Returns the profiles that a GPU may get by default, with the best first.
pub(crate) fn gpu_default_profiles() -> Result<Vec<&'static Profile>, Error> {
    CATALOGUE.gpu_defaults.iter().map(|name| find_profile(name)).collect()
}

pub(crate) fn find_profile(name: &str) -> Result<&'static Profile, Error> {
    profiles().iter().find(|profile| profile.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<_> = profiles().iter().map(|profile| profile.name.as_str()).collect();
        Error::Settings(format!("there is no profile {name:?}; choose one of {}", names.join(", ")))
    })
}

/// The model that one role uses. Roles with equal specifications share one built-in model.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum ModelSpec {
    BuiltIn { model: String, quantization: Quantization },
    Remote { model: String, url: HttpUrl, api_key: Option<Secret> },
}

impl Profile {
    pub(crate) fn embedder_spec(&self, settings: &Settings) -> Result<ModelSpec, Error> {
        let role = &settings.embedding;
        match &role.url {
            Some(url) => ModelSpec::remote("embedding", url, role.model.as_ref(), role.api_key.as_ref()),
            None => Ok(ModelSpec::built_in(role.model.as_ref().unwrap_or(&self.embedding), Quantization::None)),
        }
    }

    pub(crate) fn generator_spec(&self, settings: &Settings) -> Result<ModelSpec, Error> {
        let role = &settings.generation;
        let quantization = role.quantization.unwrap_or(self.quantization);
        match &role.url {
            Some(url) => ModelSpec::remote("generation", url, role.model.as_ref(), role.api_key.as_ref()),
            None => Ok(ModelSpec::built_in(role.model.as_ref().unwrap_or(&self.generation), quantization)),
        }
    }

    /// Chooses the refiner, which follows the generator in whatever its own settings and the profile leave open.
    pub(crate) fn refiner_spec(&self, settings: &Settings) -> Result<ModelSpec, Error> {
        let role = &settings.refinement.decoder;
        // The generator's key goes to the generator's server only.
        if let Some(url) = &role.url {
            return ModelSpec::remote("refinement", url, role.model.as_ref(), role.api_key.as_ref());
        }
        match self.generator_spec(settings)? {
            ModelSpec::Remote { model, url, api_key } => {
                let model = role.model.as_ref().or(Some(&model));
                let api_key = role.api_key.as_ref().or(api_key.as_ref());
                ModelSpec::remote("refinement", &url, model, api_key)
            }
            ModelSpec::BuiltIn { model, quantization } => {
                let model = role.model.as_ref().or(self.refinement.as_ref()).unwrap_or(&model);
                Ok(ModelSpec::built_in(model, role.quantization.unwrap_or(quantization)))
            }
        }
    }
}

impl ModelSpec {
    /// Returns the bytes that a built-in model's weights take on a GPU, if the catalogue knows its size.
    pub(crate) fn gpu_weight_bytes(&self) -> Option<usize> {
        let Self::BuiltIn { model, quantization } = self else { return None };
        // A block of 32 weights has a scale beside them.
        let bytes_per_block = match quantization {
            Quantization::None => 64,
            Quantization::Q8 => 34,
            Quantization::Q4 => 18,
        };
        Some(match *CATALOGUE.sizes.get(model)? {
            ModelSize::Parameters(count) => count / 32 * bytes_per_block,
            ModelSize::Bytes(bytes) => bytes,
        })
    }

    fn built_in(model: &str, quantization: Quantization) -> Self {
        Self::BuiltIn { model: model.to_owned(), quantization }
    }

    fn remote(role: &str, url: &HttpUrl, model: Option<&String>, api_key: Option<&Secret>) -> Result<Self, Error> {
        let Some(model) = model else {
            let message = format!("`{role}.url` is set, so `{role}.model` must name a model on that server");
            return Err(Error::Settings(message));
        };
        Ok(Self::Remote { model: model.clone(), url: url.clone(), api_key: api_key.cloned() })
    }
}

#[cfg(test)]
mod tests {
    use precedent_settings::Sources;

    use super::*;

    /// Describes the refiner that a profile and some settings choose.
    fn refiner(profile_name: &str, settings: &[(&'static str, &str)]) -> Result<String, Error> {
        let flags = settings.iter().map(|&(key, value)| (key, value.to_owned())).collect();
        let settings = Sources { flags, ..Sources::default() }.load().unwrap();
        Ok(match find_profile(profile_name)?.refiner_spec(&settings)? {
            ModelSpec::BuiltIn { model, quantization } => format!("{model} {quantization}"),
            ModelSpec::Remote { model, url, api_key } => {
                format!("{model} {url} {:?}", api_key.as_ref().map(Secret::expose))
            }
        })
    }

    #[test]
    fn the_refiner_follows_the_generator_unless_it_has_its_own_settings() {
        assert_eq!(refiner("Demo", &[]).unwrap(), "HuggingFaceTB/SmolLM2-1.7B-Instruct q4");
        assert_eq!(refiner("demo", &[("generation.model", "/m"), ("generation.quantization", "q8")]).unwrap(), "/m q8");
        assert_eq!(refiner("gpu", &[]).unwrap(), "Qwen/Qwen2.5-Coder-7B-Instruct q8");
        let mut settings =
            vec![("generation.url", "http://a/v1"), ("generation.model", "big"), ("generation.api_key", "k")];
        assert_eq!(refiner("gpu", &settings).unwrap(), r#"big http://a/v1 Some("k")"#);
        settings.push(("refinement.model", "small"));
        assert_eq!(refiner("gpu", &settings).unwrap(), r#"small http://a/v1 Some("k")"#);
        settings.push(("refinement.url", "http://b/v1"));
        assert_eq!(refiner("gpu", &settings).unwrap(), "small http://b/v1 None");
    }

    #[test]
    fn a_wrong_choice_says_what_is_missing() {
        let unknown_profile = refiner("huge", &[]).unwrap_err().to_string();
        assert!(unknown_profile.ends_with("choose one of tiny, demo, cpu, gpu, gpu-small"));
        let no_model = refiner("cpu", &[("generation.url", "http://a/v1")]).unwrap_err().to_string();
        assert!(no_model.contains("`generation.model`"));
    }

    #[test]
    fn only_the_test_and_demo_generators_carry_a_caveat() {
        let weak = profiles().iter().filter(|profile| quality_caveat(&profile.generation).is_some());
        assert_eq!(weak.map(|profile| profile.name.as_str()).collect::<Vec<_>>(), ["tiny", "demo"]);
    }
}
