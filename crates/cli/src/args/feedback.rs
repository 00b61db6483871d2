//! The command line of `precedent feedback`.

use clap::ValueEnum;
use precedent_domain::Repo;
use rmcp::schemars::JsonSchema;
use serde::Deserialize;

use super::shared::CommonOptions;

#[derive(Debug, clap::Args)]
pub(crate) struct Feedback {
    /// The finding's fingerprint, as a review shows it
    pub(crate) fingerprint: String,
    /// The team's decision on the finding
    #[arg(ignore_case = true)]
    pub(crate) decision: Decision,
    /// The repository that was reviewed, as host/path [default: this checkout's origin]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}

#[derive(Debug, Clone, Copy, ValueEnum, strum::Display, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(crate = "rmcp::schemars", inline)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Decision {
    Accepted,
    Dismissed,
}
