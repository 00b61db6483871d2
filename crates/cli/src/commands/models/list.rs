//! `precedent models list`, which shows each profile's models and which of them are downloaded.

use precedent_models::{Models, Profile};
use precedent_settings::Quantization;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::selected::SelectedModels;
use crate::args::Format;
use crate::exit::Failure;
use crate::output;

/// One profile, as the JSON result shows it.
#[derive(Serialize)]
struct ProfileListing<'a> {
    name: &'a str,
    purpose: &'a str,
    selected: bool,
    models: [ModelListing<'a>; 3],
}

/// One role's model in a profile, as the JSON result shows it.
#[derive(Serialize)]
struct ModelListing<'a> {
    role: &'static str,
    model: &'a str,
    quantization: Quantization,
    downloaded: bool,
}

pub(super) fn run(models: &mut Models, format: Format) -> Result<(), Failure> {
    let overrides = overrides(models);
    let all_profiles = precedent_models::profiles();
    let profiles: Vec<ProfileListing> = all_profiles.iter().map(|profile| profile_listing(profile, models)).collect();

    let mut text: String = profiles.iter().map(describe_profile).collect();
    for (role, model) in &overrides {
        text += &format!("The settings replace the {role} model with {model}.\n");
    }
    let overrides: Map<String, Value> =
        overrides.into_iter().map(|(role, model)| (role.into(), model.into())).collect();
    output::print_result(format, &text, json!({"profiles": profiles, "overrides": overrides}))
}

/// Returns each role for which the settings replace the profile's model, with the name of the replacement.
fn overrides(models: &mut Models) -> Vec<(&'static str, String)> {
    // The profiles are worth listing even if the settings select no usable models.
    let Ok(selected) = SelectedModels::new(models) else { return Vec::new() };
    let in_profile = profile_listing(models.profile(), models).models;
    let pairs = selected.by_role().into_iter().zip(in_profile);
    let replaced = pairs.filter(|((_, model), listing)| model.name() != listing.model);
    replaced.map(|((role, model), _)| (role, model.name().to_owned())).collect()
}

fn profile_listing<'a>(profile: &'a Profile, models: &Models) -> ProfileListing<'a> {
    let list_model = |role, model: &'a str, quantization| ModelListing {
        role,
        model,
        quantization,
        downloaded: models.is_downloaded(model),
    };
    let refinement = profile.refinement.as_ref().unwrap_or(&profile.generation);
    ProfileListing {
        name: &profile.name,
        purpose: &profile.purpose,
        selected: profile.name == models.profile().name,
        models: [
            list_model("embedding", &profile.embedding, Quantization::None),
            list_model("generation", &profile.generation, profile.quantization),
            list_model("refinement", refinement, profile.quantization),
        ],
    }
}

fn describe_profile(profile: &ProfileListing) -> String {
    let selected = if profile.selected { " (selected)" } else { "" };
    let models: String = profile.models.iter().map(describe_model).collect();
    format!("{}{selected}: {}\n{models}", profile.name, profile.purpose)
}

fn describe_model(&ModelListing { role, model, quantization, downloaded }: &ModelListing) -> String {
    // A GGUF file brings its own quantisation.
    let is_quantised_here = quantization != Quantization::None && !model.ends_with(".gguf");
    let quantization = if is_quantised_here { format!(", {quantization}") } else { String::new() };
    let downloaded = if downloaded { " (downloaded)" } else { "" };
    format!("  {role:<11} {model}{quantization}{downloaded}\n")
}
