//! `precedent models`, which lists and downloads models.

mod list;
mod probe;
mod selected;

use precedent_models::Models;
use precedent_settings::Settings;
use selected::SelectedModels;
use serde_json::json;

use crate::args::{self, Format};
use crate::exit::{Exit, Failure};
use crate::output;

pub(crate) async fn run(command: args::Models, settings: &Settings) -> Result<Exit, Failure> {
    let mut models = Models::new(settings).map_err(Failure::usage)?;
    match command {
        args::Models::List(options) => list::run(&mut models, options.output.format)?,
        args::Models::Pull(options) => pull(&SelectedModels::new(&mut models)?, options.output.format).await?,
        args::Models::Probe(_) => probe::run(&SelectedModels::new(&mut models)?).await?,
    }
    Ok(Exit::Complete)
}

async fn pull(selected: &SelectedModels, format: Format) -> Result<(), Failure> {
    let mut text = String::new();
    let mut rows = Vec::new();
    for (role, model) in selected.by_role() {
        model.pull().await.map_err(Failure::failed)?;
        text += &format!("{role:<11} {}: nothing more to download\n", model.name());
        rows.push(json!({"role": role, "model": model.name()}));
    }
    output::print_result(format, &text, json!({"models": rows}))
}
