//! The profiles in `profiles.toml`, and which model the settings give each role.

use std::sync::LazyLock;

use precedent_platform::settings::{HttpUrl, Quantization, Secret, Settings};
use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    pub purpose: String,
    pub embedding: String,
    pub generation: String,
    pub refinement: Option<String>,
    pub quantization: Quantization,
}

#[derive(Deserialize)]
struct Catalogue {
    weak: Vec<String>,
    profile: Vec<Profile>,
}

static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| toml::from_str(include_str!("../profiles.toml")).expect("a test reads the catalogue"));

pub fn profiles() -> &'static [Profile] {
    &CATALOGUE.profile
}

/// What a reader of this generator's reviews should know, in one line.
pub fn caveat(model: &str) -> Option<String> {
    let is_weak = CATALOGUE.weak.iter().any(|weak| Some(weak.as_str()) == model.split('@').next());
    is_weak.then(|| format!("{model} writes poor reviews. It only shows how Precedent works."))
}

pub(crate) fn profile(name: &str) -> Result<&'static Profile, Error> {
    profiles().iter().find(|profile| profile.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<_> = profiles().iter().map(|profile| profile.name.as_str()).collect();
        Error::Settings(format!("there is no profile {name:?}; choose one of {}", names.join(", ")))
    })
}

/// One role's model. Roles with equal choices share it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Choice {
    BuiltIn { model: String, quantization: Quantization },
    Remote { model: String, url: HttpUrl, api_key: Option<Secret> },
}

impl Profile {
    pub(crate) fn embedder(&self, settings: &Settings) -> Result<Choice, Error> {
        let own = &settings.embedding;
        match &own.url {
            Some(url) => remote("embedding", url, own.model.as_ref(), own.api_key.as_ref()),
            None => Ok(built_in(own.model.as_ref().unwrap_or(&self.embedding), Quantization::None)),
        }
    }

    pub(crate) fn generator(&self, settings: &Settings) -> Result<Choice, Error> {
        let own = &settings.generation;
        let quantization = own.quantization.unwrap_or(self.quantization);
        match &own.url {
            Some(url) => remote("generation", url, own.model.as_ref(), own.api_key.as_ref()),
            None => Ok(built_in(own.model.as_ref().unwrap_or(&self.generation), quantization)),
        }
    }

    pub(crate) fn refiner(&self, settings: &Settings) -> Result<Choice, Error> {
        let own = &settings.refinement.decoder;
        // The generator's key goes to the generator's server only.
        if let Some(url) = &own.url {
            return remote("refinement", url, own.model.as_ref(), own.api_key.as_ref());
        }
        match self.generator(settings)? {
            Choice::Remote { model, url, api_key } => remote(
                "refinement",
                &url,
                own.model.as_ref().or(Some(&model)),
                own.api_key.as_ref().or(api_key.as_ref()),
            ),
            Choice::BuiltIn { model, quantization } => {
                let model = own.model.as_ref().or(self.refinement.as_ref()).unwrap_or(&model);
                Ok(built_in(model, own.quantization.unwrap_or(quantization)))
            }
        }
    }
}

fn built_in(model: &str, quantization: Quantization) -> Choice {
    Choice::BuiltIn { model: model.to_owned(), quantization }
}

fn remote(role: &str, url: &HttpUrl, model: Option<&String>, api_key: Option<&Secret>) -> Result<Choice, Error> {
    let missing =
        || Error::Settings(format!("`{role}.url` is set, so `{role}.model` must name a model on that server"));
    Ok(Choice::Remote { model: model.ok_or_else(missing)?.clone(), url: url.clone(), api_key: api_key.cloned() })
}

#[cfg(test)]
mod tests {
    use precedent_platform::settings::Sources;

    use super::*;

    fn refiner(profile_name: &str, settings: &[(&'static str, &str)]) -> Result<String, Error> {
        let flags = settings.iter().map(|&(key, value)| (key, value.to_owned())).collect();
        let settings = Sources { flags, ..Sources::default() }.load().unwrap();
        Ok(match profile(profile_name)?.refiner(&settings)? {
            Choice::BuiltIn { model, quantization } => format!("{model} {quantization}"),
            Choice::Remote { model, url, api_key } => {
                format!("{model} {url} {:?}", api_key.as_ref().map(Secret::expose))
            }
        })
    }

    #[test]
    fn the_refiner_follows_the_generator_unless_it_has_its_own() {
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
        assert!(refiner("huge", &[]).unwrap_err().to_string().ends_with("choose one of tiny, demo, cpu, gpu"));
        assert!(
            refiner("cpu", &[("generation.url", "http://a/v1")])
                .unwrap_err()
                .to_string()
                .contains("`generation.model`")
        );
    }

    #[test]
    fn only_the_test_and_demo_generators_carry_a_caveat() {
        let weak = profiles().iter().filter(|profile| caveat(&profile.generation).is_some());
        assert_eq!(weak.map(|profile| profile.name.as_str()).collect::<Vec<_>>(), ["tiny", "demo"]);
    }
}
