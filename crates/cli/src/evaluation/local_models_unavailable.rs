//! Stands in for `local_models` in a client-only build, which can run no model.

use std::collections::BTreeSet;

use precedent_eval::backtest::Embeddings;
use precedent_settings::Settings;

use crate::exit::Failure;

pub(super) struct LocalGenerator;

impl LocalGenerator {
    pub(super) fn new(_: &Settings) -> Result<Self, Failure> {
        Err(unavailable("a judge"))
    }

    pub(super) async fn generate(&self, _: precedent_prompt::Prompt) -> Result<String, String> {
        Err(unavailable("a judge").message)
    }
}

pub(super) async fn embed(_: &Settings, model: &str, _: BTreeSet<String>) -> Result<Embeddings, Failure> {
    Err(unavailable(&format!("{model}, which decides the hits")))
}

fn unavailable(model: &str) -> Failure {
    Failure::usage(format!("this build of precedent is only a client, and cannot run {model}; use the full one"))
}
