//! The command line of `precedent mcp`.

use std::path::PathBuf;

use super::shared::ClientOptions;

#[derive(Debug, clap::Args)]
pub(crate) struct Mcp {
    /// The checkout that a call is about, unless it names another
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    pub(crate) folder: PathBuf,
    #[command(flatten)]
    pub(super) client: ClientOptions,
}
