//! Stands in for `local_models` in a client-only build, which can run no model.

use std::collections::BTreeSet;

use precedent_eval::backtest::{Embeddings, JudgeTrial};
use precedent_settings::Settings;

use crate::exit::Failure;

pub(crate) struct Judge {
    pub(super) name: String,
}

impl Judge {
    pub(crate) fn new(_: &Settings) -> Result<Self, Failure> {
        Err(unavailable("a judge"))
    }

    pub(super) fn check_independent_of(&self, _: &str) -> Result<(), Failure> {
        Err(unavailable("a judge"))
    }

    pub(super) async fn finds_match(&self, _: &JudgeTrial, _: &[String]) -> Result<bool, Failure> {
        Err(unavailable("a judge"))
    }
}

pub(super) async fn embed(_: &Settings, model: &str, _: BTreeSet<String>) -> Result<Embeddings, Failure> {
    Err(unavailable(&format!("{model}, which decides the hits")))
}

fn unavailable(model: &str) -> Failure {
    Failure::usage(format!("this build of precedent is only a client, and cannot run {model}; use the full one"))
}
