//! The command line. These comments are its help text.

mod eval;
mod history;
mod jobs;
mod repair;

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
pub(crate) use eval::{Backtest, Eval, EvalLocate, EvalOptions, EvalRepair};
pub(crate) use history::{Decision, ExportFormat, Feedback, History};
pub(crate) use jobs::{JobState, Jobs};
use precedent_forge::Repo;
use precedent_platform::settings::{ServiceUrl, Span};
use precedent_platform::telemetry::Audience;
pub(crate) use repair::Fix;

use crate::commands::refine::Lines;

const EXIT_STATUS: &str = "Exit status: 0 complete; 1 a finding at or above --fail-on, or no patch; 2 bad usage or input; 3 partial or failed.";

/// A self-hosted code reviewer that recalls your team's past reviews.
#[derive(Debug, Parser)]
#[command(name = "precedent", version, after_help = EXIT_STATUS)]
pub(crate) struct Args {
    /// A TOML file of settings
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    pub(crate) config: Option<PathBuf>,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Review a change: by default, this branch and its uncommitted edits
    #[command(after_help = EXIT_STATUS)]
    Review(Review),
    /// Turn a review comment into a patch
    #[command(after_help = EXIT_STATUS)]
    Refine(Refine),
    /// Repair a bug from its description, and print the patch
    #[command(after_help = EXIT_STATUS)]
    Fix(Fix),
    /// Measure the models and the method against what people did
    #[command(subcommand)]
    Eval(Eval),
    /// Manage the past reviews that are recalled as precedents
    #[command(subcommand)]
    History(History),
    /// Say what the team thinks of a finding, so that later reviews raise or hold back its like
    Feedback(Feedback),
    /// Show or retry the work that webhooks and chat have asked for
    #[command(subcommand)]
    Jobs(Jobs),
    /// Run one service, or all five
    #[cfg(feature = "server")]
    Serve(Serve),
    /// List or download models
    #[cfg(feature = "server")]
    #[command(subcommand)]
    Models(Models),
    /// Check the settings, services, models, Qdrant and GPU, and say how to mend what is wrong
    Doctor(Doctor),
    /// Print the script that completes these commands in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Write a manual page for each command
    Man {
        /// Such as ~/.local/share/man/man1
        folder: PathBuf,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Doctor {
    /// Check what `serve ROLE` would need on this host [default: whatever `review` would use]
    #[cfg(feature = "server")]
    #[arg(conflicts_with = "server")]
    pub(crate) role: Option<Role>,
    /// Check the gateway at this address, and everything behind it
    #[arg(long, value_name = "URL", conflicts_with = "profile")]
    server: Option<ServiceUrl>,
    #[command(flatten)]
    profile: Profile,
    #[command(flatten)]
    pub(crate) output: Output,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Review {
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
    #[arg(long, value_name = "URL", conflicts_with_all = ["base", "head", "diff", "repo", "semantic"])]
    pub(crate) pr: Option<String>,
    /// Also comment on that pull request
    #[arg(long, requires = "pr")]
    pub(crate) post: bool,
    /// Show the stored review with this id, instead of making one
    #[arg(long, conflicts_with_all = ["base", "head", "diff", "pr", "repo", "no_model", "explain", "semantic", "no_cache"])]
    pub(crate) id: Option<String>,
    /// Whose history to recall, as host/path [default: this checkout's origin]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    /// Load, download and call no model
    #[arg(long)]
    pub(crate) no_model: bool,
    /// Show each prompt's context, and every candidate with its fate
    #[arg(long)]
    pub(crate) explain: bool,
    /// Ask a language server about the changed names, and show the model its answers
    #[arg(long)]
    semantic: bool,
    /// Ask the models again, even about hunks that they have seen
    #[arg(long)]
    pub(crate) no_cache: bool,
    /// Exit with 1 if a finding is this serious, or more
    #[arg(long, value_name = "SEVERITY", ignore_case = true)]
    pub(crate) fail_on: Option<Severity>,
    /// The form of the result on standard output
    #[arg(long, default_value = "text", ignore_case = true)]
    pub(crate) format: ReportFormat,
    #[command(flatten)]
    pub(crate) client: Client,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Refine {
    /// The lines that the comment is about, and that the patch may replace
    #[arg(value_name = "FILE:START-END")]
    pub(crate) lines: Lines,
    /// What a reviewer asked for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) comment: String,
    /// Write the patch to the file
    #[arg(long)]
    pub(crate) apply: bool,
    /// Whose cache to use, as host/path [default: the origin of the file's checkout]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    client: Client,
    #[command(flatten)]
    pub(crate) output: Output,
}

/// What every command that calls the gateway takes.
#[derive(Debug, clap::Args)]
pub(crate) struct Client {
    /// Stop after this long, such as 90s or 10m, and keep what is finished [default: 30m]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
    /// Call the gateway at this address, instead of starting the services privately
    #[arg(long, value_name = "URL", conflicts_with = "profile")]
    server: Option<ServiceUrl>,
    #[command(flatten)]
    profile: Profile,
}

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(crate) struct Profile {
    /// The models to use: tiny, demo, cpu or gpu [default: gpu if there is one, else cpu]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct Output {
    /// The form of the result on standard output
    #[arg(long, default_value = "text", ignore_case = true)]
    pub(crate) format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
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

#[cfg(feature = "server")]
#[derive(Debug, clap::Args)]
pub(crate) struct Serve {
    pub(crate) role: Role,
    /// The address to listen on [default: 127.0.0.1, and a port from 7320 to 7324 in the order of the roles]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<std::net::SocketAddr>,
    #[command(flatten)]
    profile: Profile,
}

#[cfg(feature = "server")]
#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum Role {
    Gateway,
    Embedding,
    Search,
    Generation,
    Refinement,
    All,
}

#[cfg(feature = "server")]
#[derive(Debug, Subcommand)]
pub(crate) enum Models {
    /// Show each profile's models, and which are downloaded
    List(ModelOptions),
    /// Download and quantise the models that the settings choose
    Pull(ModelOptions),
    #[command(hide = true)]
    Probe(ModelOptions),
}

#[cfg(feature = "server")]
#[derive(Debug, clap::Args)]
pub(crate) struct ModelOptions {
    #[command(flatten)]
    profile: Profile,
    #[command(flatten)]
    pub(crate) output: Output,
}

impl Command {
    /// The flags that are settings, by key.
    pub(crate) fn settings(&self) -> Vec<(&'static str, String)> {
        let mut flags = match self {
            Self::Review(Review { client, .. })
            | Self::Refine(Refine { client, .. })
            | Self::Fix(Fix { client, .. })
            | Self::Eval(
                Eval::Refine { options: EvalOptions { client, .. }, .. }
                | Eval::Review { options: EvalOptions { client, .. }, .. }
                | Eval::Repair(EvalRepair { options: EvalOptions { client, .. }, .. })
                | Eval::Locate(EvalLocate { client, .. })
                | Eval::History(Backtest { client, .. }),
            )
            | Self::Feedback(Feedback { client, .. })
            | Self::Jobs(Jobs::List { client, .. } | Jobs::Retry { client, .. })
            | Self::History(
                History::Import { client, .. }
                | History::Sync { client, .. }
                | History::Search { client, .. }
                | History::Stats { client, .. }
                | History::Export { client, .. }
                | History::Forget { client, .. }
                | History::Reindex { client, .. },
            ) => vec![
                ("review.timeout", client.timeout.map(String::from)),
                ("server", client.server.clone().map(String::from)),
                ("profile", client.profile.profile.clone()),
            ],
            Self::Completions { .. } | Self::Man { .. } => Vec::new(),
            Self::Doctor(Doctor { server, profile, .. }) => {
                vec![("server", server.clone().map(String::from)), ("profile", profile.profile.clone())]
            }
            #[cfg(feature = "server")]
            Self::Serve(Serve { role, listen, profile }) => {
                let key = match role {
                    Role::Gateway | Role::All => "gateway.listen",
                    Role::Embedding => "embedding.listen",
                    Role::Search => "search.listen",
                    Role::Generation => "generation.listen",
                    Role::Refinement => "refinement.listen",
                };
                vec![(key, listen.map(|address| address.to_string())), ("profile", profile.profile.clone())]
            }
            #[cfg(feature = "server")]
            Self::Models(Models::List(options) | Models::Pull(options) | Models::Probe(options)) => {
                vec![("profile", options.profile.profile.clone())]
            }
        };
        flags.push(("context.semantic", matches!(self, Self::Review(it) if it.semantic).then(|| "true".to_owned())));
        flags.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    pub(crate) fn audience(&self) -> Audience {
        match self {
            #[cfg(feature = "server")]
            Self::Serve(serve) => Audience::Operator(serve.role.name()),
            _ => Audience::User,
        }
    }
}

#[cfg(feature = "server")]
impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Gateway => "gateway",
            Self::Embedding => "embedding",
            Self::Search => "search",
            Self::Generation => "generation",
            Self::Refinement => "refinement",
            Self::All => "all",
        }
    }

    pub(crate) fn is_gateway(self) -> bool {
        matches!(self, Self::Gateway | Self::All)
    }
}

impl From<Severity> for precedent_review::Severity {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Critical => Self::Critical,
            Severity::Warning => Self::Warning,
            Severity::Info => Self::Info,
        }
    }
}
