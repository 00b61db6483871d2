//! The command line of `precedent review`.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::NonEmptyStringValueParser;
use precedent_domain::Repo;
use precedent_settings::TimeSpan;
use rmcp::schemars::JsonSchema;
use serde::Deserialize;

use super::shared::{ClientOptions, SettingFlag, variable_name};

#[derive(Debug, clap::Args)]
pub(crate) struct Review {
    /// Review only the changes in these files and folders
    #[arg(value_name = "PATH", conflicts_with_all = ["diff", "pr", "id"])]
    pub(crate) paths: Vec<PathBuf>,
    /// Review what is staged for the next commit. With --base, the commits since then are included
    #[arg(long, conflicts_with_all = ["head", "diff", "pr", "id", "prove"])]
    pub(crate) staged: bool,
    /// Review what has changed since the merge base with REV [default: the default branch]
    #[arg(long, value_name = "REV")]
    pub(crate) base: Option<String>,
    /// Review up to REV [default: the working tree]
    #[arg(long, value_name = "REV")]
    pub(crate) head: Option<String>,
    /// Review a unified diff, or standard input if FILE is -
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "head"])]
    pub(crate) diff: Option<PathBuf>,
    /// Review the pull request at URL, which the gateway fetches
    #[arg(long, value_name = "URL", conflicts_with_all = ["base", "head", "diff", "repo", "semantic", "title", "description"])]
    pub(crate) pr: Option<String>,
    /// Post the review as comments on the pull request
    #[arg(long, requires = "pr")]
    pub(crate) post: bool,
    /// Show the stored review with this id, instead of making one
    #[arg(
        long,
        conflicts_with_all = ["base", "head", "diff", "pr", "repo", "no_model", "explain", "semantic", "no_cache", "effort", "title", "description"]
    )]
    pub(crate) id: Option<String>,
    /// The repository whose history is recalled, as host/path [default: this checkout's origin]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    /// How thoroughly to review [default: the repository's setting, else auto]
    #[arg(long, ignore_case = true)]
    pub(crate) effort: Option<Effort>,
    /// The change's title
    #[arg(long, value_name = "TEXT")]
    pub(crate) title: Option<String>,
    /// A file that says what the change is for, or standard input if FILE is -
    #[arg(long, value_name = "FILE")]
    pub(crate) description: Option<PathBuf>,
    /// A linter's results as SARIF or rdjson, which the model takes as evidence and does not repeat. The flag may be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "id")]
    pub(crate) lint_results: Vec<PathBuf>,
    /// Have the model write a test for each verified defect, and run it with this shell command, in a scratch copy. This
    /// runs a model's code with your rights
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["diff", "pr", "id", "no_model"], value_parser = NonEmptyStringValueParser::new())]
    pub(crate) prove: Option<String>,
    /// The time limit for each run of that command
    #[arg(long, value_name = "DURATION", default_value = "5m", requires = "prove")]
    pub(crate) test_timeout: TimeSpan,
    /// The environment variables that the command gets, besides those that say where tools are
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "prove", value_parser = variable_name)]
    pub(crate) allow_env: Vec<String>,
    /// Do not download, load or call any model
    #[arg(long)]
    pub(crate) no_model: bool,
    /// Show each prompt's context, and every candidate finding with what became of it
    #[arg(long)]
    pub(crate) explain: bool,
    /// Ask a language server about the changed names, and show the model its answers
    #[arg(long)]
    semantic: bool,
    /// Ask the models again, even about hunks that they have seen
    #[arg(long)]
    pub(crate) no_cache: bool,
    /// Exit with 1 if a finding is at least this serious
    #[arg(long, value_name = "SEVERITY", ignore_case = true)]
    pub(crate) fail_on: Option<Severity>,
    /// The format of the result on standard output
    #[arg(long, default_value = "text", ignore_case = true)]
    pub(crate) format: ReportFormat,
    #[command(flatten)]
    client: ClientOptions,
}

impl Review {
    pub(super) fn setting_flags(&self) -> Vec<SettingFlag> {
        let mut flags = self.client.setting_flags();
        flags.push(("context.semantic", self.semantic.then(|| "true".to_owned())));
        flags
    }
}

#[derive(Debug, Clone, Copy, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(crate = "rmcp::schemars", inline)]
pub(crate) enum Effort {
    /// Standard if there is a repository and the model can read it, and otherwise quick
    Auto,
    /// Read each hunk alone
    Quick,
    /// Read the repository, and verify each suspicion
    Standard,
    /// Do as standard with several finders, and also read each hunk alone
    Deep,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum ReportFormat {
    Text,
    Json,
    Markdown,
    Sarif,
    Codequality,
    Rdjson,
    Github,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum Severity {
    Critical,
    Warning,
    Info,
}

impl From<Severity> for precedent_domain::Severity {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Critical => Self::Critical,
            Severity::Warning => Self::Warning,
            Severity::Info => Self::Info,
        }
    }
}
