//! `precedent models`.

use std::sync::Arc;

use precedent_models::{Embedder, Error, Generator, Model, Models, Profile, Refiner};
use precedent_platform::settings::{Quantization, Settings};
use precedent_review::report;
use serde_json::{Value, json};

use crate::args::{self, Format};
use crate::exit::{Exit, Failure};
use crate::output;

pub(crate) async fn run(command: args::Models, settings: &Settings) -> Result<Exit, Failure> {
    let mut models = Models::new(settings).map_err(Failure::usage)?;
    match command {
        args::Models::List(options) => list(&mut models, options.output.format)?,
        args::Models::Pull(options) => pull(&mut models, options.output.format).await?,
        args::Models::Probe(_) => super::probe::run(&mut models).await?,
    }
    Ok(Exit::Complete)
}

fn roles(profile: &Profile) -> [(&'static str, &str, Quantization); 3] {
    [
        ("embedding", &profile.embedding, Quantization::None),
        ("generation", &profile.generation, profile.quantization),
        ("refinement", profile.refinement.as_ref().unwrap_or(&profile.generation), profile.quantization),
    ]
}

fn list(models: &mut Models, format: Format) -> Result<(), Failure> {
    let in_use = chosen(models).ok().map(|(a, b, c)| [a.name(), b.name(), c.name()].map(str::to_owned));
    let overrides = roles(models.profile()).into_iter().zip(in_use.into_iter().flatten());
    let overrides: Vec<_> =
        overrides.filter(|((_, own, _), used)| own != used).map(|((role, ..), used)| (role, used)).collect();
    let is_selected = |profile: &Profile| profile.name == models.profile().name;
    let text = |profile: &Profile| {
        let rows = roles(profile).map(|(role, model, quantization)| {
            let stored_as = if quantization == Quantization::None || model.ends_with(".gguf") {
                String::new()
            } else {
                format!(", {quantization}")
            };
            format!(
                "  {role:<11} {model}{stored_as}{}\n",
                if models.is_downloaded(model) { " (downloaded)" } else { "" }
            )
        });
        format!(
            "{}{}: {}\n{}",
            profile.name,
            if is_selected(profile) { " (selected)" } else { "" },
            profile.purpose,
            rows.concat()
        )
    };
    let json = |profile: &Profile| {
        let rows = roles(profile).map(|(role, model, quantization)| {
            json!({"role": role, "model": model, "quantization": quantization, "downloaded": models.is_downloaded(model)})
        });
        json!({"name": profile.name, "purpose": profile.purpose, "selected": is_selected(profile), "models": rows})
    };
    let profiles = precedent_models::profiles();
    output::result(
        format,
        || {
            let overrides =
                overrides.iter().map(|(role, model)| format!("The settings replace the {role} model with {model}.\n"));
            profiles.iter().map(text).chain(overrides).collect()
        },
        || {
            report::versioned(
                json!({"profiles": profiles.iter().map(json).collect::<Value>(), "overrides": overrides.iter().cloned().collect::<Value>()}),
            )
        },
    )
}

type Chosen = (Arc<dyn Embedder>, Arc<dyn Generator>, Refiner);

pub(super) fn chosen(models: &mut Models) -> Result<Chosen, Failure> {
    let mut choose = || Ok::<_, Error>((models.embedder()?, models.generator()?, models.refiner()?));
    choose().map_err(Failure::usage)
}

async fn pull(models: &mut Models, format: Format) -> Result<(), Failure> {
    let (embedder, generator, refiner) = chosen(models)?;
    let chosen: [(&str, &dyn Model); 3] =
        [("embedding", &*embedder), ("generation", &*generator), ("refinement", &refiner)];
    for (_, model) in chosen {
        model.pull().await.map_err(Failure::failed)?;
    }
    output::result(
        format,
        || chosen.map(|(role, model)| format!("{role:<11} {}: nothing more to download\n", model.name())).concat(),
        || {
            report::versioned(
                json!({"models": chosen.map(|(role, model)| json!({"role": role, "model": model.name()}))}),
            )
        },
    )
}
