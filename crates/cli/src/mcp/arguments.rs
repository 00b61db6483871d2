//! The arguments of the tools. Their doc comments are what an agent reads.

use std::num::NonZeroU32;
use std::path::PathBuf;

use rmcp::schemars::JsonSchema;
use serde::Deserialize;

use crate::args::{Decision, Effort};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct ReviewArguments {
    /// Review what has changed since the merge base with this revision. The default is the default branch. Give HEAD for only the uncommitted edits.
    pub(super) base: Option<String>,
    /// Review up to this revision. The default is the working tree.
    pub(super) head: Option<String>,
    /// Review what is staged for the next commit.
    #[serde(default)]
    pub(super) staged: bool,
    /// Review only the changes in these files and folders.
    #[serde(default)]
    pub(super) paths: Vec<PathBuf>,
    /// What the change is meant to do. The reviewer holds the code against it.
    #[serde(default)]
    pub(super) description: String,
    /// How thoroughly to review. Leave it out for the team's setting.
    pub(super) effort: Option<Effort>,
    /// Run only the rules for secrets and dangerous commands. That takes a moment, and is no review of the logic.
    #[serde(default)]
    pub(super) no_model: bool,
    /// The checkout, if it is not the one in which the server was started.
    pub(super) folder: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct AskArguments {
    /// The question, such as "Can `load` return nil now?"
    pub(super) question: String,
    /// Ask about what has changed since the merge base with this revision. The default is the default branch.
    pub(super) base: Option<String>,
    /// Ask about the change up to this revision. The default is the working tree.
    pub(super) head: Option<String>,
    /// The checkout, if it is not the one in which the server was started.
    pub(super) folder: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct SearchArguments {
    /// The words that a past comment might have. Give these, or code, or both.
    #[serde(default)]
    pub(super) text: String,
    /// The code that a past comment might be about, up to 80 lines.
    #[serde(default)]
    pub(super) code: String,
    /// The number of threads to return, from 1 to 50. The default is 5.
    pub(super) limit: Option<NonZeroU32>,
    /// The checkout, if it is not the one in which the server was started.
    pub(super) folder: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct FeedbackArguments {
    /// The finding's fingerprint, as the review gives it.
    pub(super) fingerprint: String,
    /// Give accepted if the finding was right and has been mended, and dismissed if the developer holds it to be wrong.
    pub(super) decision: Decision,
    /// The checkout, if it is not the one in which the server was started.
    pub(super) folder: Option<PathBuf>,
}
