//! The command line of `precedent ask`.

use super::shared::CommonOptions;

#[derive(Debug, clap::Args)]
pub(crate) struct Ask {
    /// The question, such as "Can `load` return nil now?"
    #[arg(required = true, value_name = "QUESTION")]
    pub(crate) words: Vec<String>,
    /// Ask about the pull request at URL, which the gateway fetches [default: this branch and its uncommitted edits]
    #[arg(long, value_name = "URL", conflicts_with_all = ["base", "head"])]
    pub(crate) pr: Option<String>,
    /// Ask about what has changed since the merge base with REV [default: the default branch]
    #[arg(long, value_name = "REV")]
    pub(crate) base: Option<String>,
    /// Ask about the change up to REV [default: the working tree]
    #[arg(long, value_name = "REV")]
    pub(crate) head: Option<String>,
    /// Ask the model again, even if it has answered the same
    #[arg(long)]
    pub(crate) no_cache: bool,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}
