//! The command line of `precedent fix`.

use std::path::PathBuf;

use clap::value_parser;
use precedent_domain::Repo;
use precedent_repair::Recipe;
use precedent_settings::TimeSpan;

use super::shared::{CommonOptions, variable_name};

#[derive(Debug, clap::Args)]
pub(crate) struct Fix {
    /// A bug report, a stack trace or a CI log, or standard input if FILE is -
    #[arg(long, value_name = "FILE", required_unless_present_any = ["finding", "test"])]
    pub(crate) problem: Option<PathBuf>,
    /// The bug's location, relative to the current folder. The flag may be repeated [default: found from the problem]
    #[arg(long, value_name = "FILE[:START[-END]]")]
    pub(crate) at: Vec<String>,
    /// Repair the finding with this fingerprint
    #[arg(long, value_name = "FINGERPRINT", requires = "review")]
    pub(crate) finding: Option<String>,
    /// The id of the review that has the finding
    #[arg(long, value_name = "ID", requires = "finding")]
    pub(crate) review: Option<String>,
    /// A shell command that fails until the bug is fixed. It runs the model's code, in a scratch copy
    #[arg(long, value_name = "COMMAND")]
    pub(crate) test: Option<String>,
    /// The time limit for each run of the test
    #[arg(long, value_name = "DURATION", default_value = "5m")]
    pub(crate) test_timeout: TimeSpan,
    /// Give the test only the environment variables that say where tools are, and any NAMES [default: all but Precedent's]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', num_args = 0..=1, requires = "test", value_parser = variable_name)]
    pub(crate) allow_env: Option<Vec<String>>,
    /// Try at most this many patches
    #[arg(long, value_name = "N", default_value = "3", value_parser = value_parser!(u8).range(1..=10))]
    pub(crate) attempts: u8,
    /// The first attempt's context. FILES is none, given, imports or model. ELEMENTS is none, given, calls or model.
    /// LINES is none, given, window, slice or model
    #[arg(long, value_name = "FILES/ELEMENTS/LINES", default_value_t)]
    pub(crate) recipe: Recipe,
    /// List the likeliest files, and make no patch
    #[arg(long, conflicts_with_all = ["apply", "attempts", "recipe"])]
    pub(crate) locate_only: bool,
    /// Do not download, load or call any model. This needs --locate-only
    #[arg(long, requires = "locate_only")]
    pub(crate) no_model: bool,
    /// Write the patch to the working tree: all of it, or nothing
    #[arg(long)]
    pub(crate) apply: bool,
    /// The repository whose cache is used, as host/path [default: this checkout's origin]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}
