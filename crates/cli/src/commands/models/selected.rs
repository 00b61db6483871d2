//! The three models that the settings select.

use std::sync::Arc;

use precedent_models::{Embedder, Generator, Model, Models, Refiner};

use crate::exit::Failure;

pub(super) struct SelectedModels {
    pub(super) embedder: Arc<dyn Embedder>,
    pub(super) generator: Arc<dyn Generator>,
    pub(super) refiner: Refiner,
}

impl SelectedModels {
    /// Checks each role's settings. No model is downloaded or loaded until it is used.
    pub(super) fn new(models: &mut Models) -> Result<Self, Failure> {
        Ok(Self {
            embedder: models.embedder().map_err(Failure::usage)?,
            generator: models.generator().map_err(Failure::usage)?,
            refiner: models.refiner().map_err(Failure::usage)?,
        })
    }

    /// Returns each model with the name of its role.
    pub(super) fn by_role(&self) -> [(&'static str, &dyn Model); 3] {
        [("embedding", &*self.embedder), ("generation", &*self.generator), ("refinement", &self.refiner)]
    }
}
