//! The command line of `precedent report`.

use std::path::PathBuf;

use precedent_settings::TimeSpan;

use super::shared::CommonOptions;

#[derive(Debug, clap::Args)]
pub(crate) struct Report {
    /// Count the reviews of this long a time, such as 7d or 12h
    #[arg(long, value_name = "DURATION", default_value = "30d")]
    pub(crate) since: TimeSpan,
    /// Count only this repository, as host/path, or those below host/path/*. The flag may be repeated [default: all that you may use]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Vec<String>,
    /// Also write the report to this file, as one HTML page
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}
