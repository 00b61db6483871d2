//! The command line of `precedent check`.

use std::path::PathBuf;

use super::shared::OutputOptions;

#[derive(Debug, clap::Args)]
pub(crate) struct Check {
    /// Check only this file, as the .precedent.toml of its folder [default: every one in the working tree]
    pub(crate) file: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) output: OutputOptions,
}
