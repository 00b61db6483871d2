//! The results of one configuration, which an artefact keeps so that an evaluation can be resumed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::scoring::ScoredRow;

/// The rows that one configuration has done so far. `C` is the result for one row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConfigurationRun<C = ScoredRow> {
    /// The name of the model that served each stage.
    pub models: BTreeMap<String, String>,
    /// The result for each row, by the row's number.
    pub rows: BTreeMap<usize, C>,
}

impl<C> Default for ConfigurationRun<C> {
    fn default() -> Self {
        Self { models: BTreeMap::new(), rows: BTreeMap::new() }
    }
}
