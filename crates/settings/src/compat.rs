//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use std::fmt::Display;
use std::path::PathBuf;

use crate::{Check, Sources};

impl Sources {
    #[deprecated(note = "renamed to `from_process`")]
    pub fn of_process(config_flag: Option<PathBuf>) -> Self {
        Self::from_process(config_flag)
    }
}

impl Check {
    #[deprecated(note = "renamed to `from_result`")]
    pub fn of(subject: &str, outcome: Result<impl Display, impl Display>) -> Self {
        Self::from_result(subject, outcome)
    }
}
