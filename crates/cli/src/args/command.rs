//! The top level of the command line: the list of commands, and what their flags mean for the settings.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use precedent_platform::telemetry::Audience;

use super::ask::Ask;
use super::check::Check;
use super::doctor::Doctor;
use super::eval::Eval;
use super::feedback::Feedback;
use super::fix::Fix;
use super::history::History;
use super::jobs::Jobs;
use super::mcp::Mcp;
use super::refine::Refine;
use super::report::Report;
use super::review::Review;
#[cfg(feature = "server")]
use super::server::{Models, Serve};
use super::shared::SettingFlag;

const EXIT_STATUS_HELP: &str = "Exit status: 0 complete; 1 a finding at or above --fail-on, or no patch; \
                                2 bad usage or input; 3 partial or failed.";

/// A self-hosted code reviewer that recalls your team's past reviews.
#[derive(Debug, Parser)]
#[command(name = "precedent", version, after_help = EXIT_STATUS_HELP)]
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
    #[command(after_help = EXIT_STATUS_HELP)]
    Review(Review),
    /// Ask a question about a change and its repository, and get an answer that cites lines
    Ask(Ask),
    /// Turn a review comment into a patch
    #[command(after_help = EXIT_STATUS_HELP)]
    Refine(Refine),
    /// Repair a bug from its description, and print the patch
    #[command(after_help = EXIT_STATUS_HELP)]
    Fix(Fix),
    /// Measure the models and the method against what people did
    #[command(subcommand)]
    Eval(Eval),
    /// Manage the past reviews that are recalled as precedents
    #[command(subcommand)]
    History(History),
    /// Say what the team thinks of a finding, so that later reviews raise or hold back similar ones
    Feedback(Feedback),
    /// Sum up what the reviews have found and cost, and what the team has made of it
    Report(Report),
    /// Write a commented .precedent.toml
    Init {
        /// The folder whose files the settings are for [default: the repository's root]
        folder: Option<PathBuf>,
    },
    /// Validate the working tree's .precedent.toml files, and try their rules on its files
    Check(Check),
    /// Serve reviews to a coding agent by the Model Context Protocol, on standard input and output
    Mcp(Mcp),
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
    /// Check the settings, services, models, Qdrant and GPU, and say how to fix what is wrong
    Doctor(Doctor),
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell that the script is for
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Write a manual page for each command
    Man {
        /// The folder to write the pages to, such as ~/.local/share/man/man1
        folder: PathBuf,
    },
}

impl Command {
    /// Returns the key and the value of each setting that a flag on the command line overrides.
    pub(crate) fn setting_overrides(&self) -> Vec<(&'static str, String)> {
        self.setting_flags().into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    fn setting_flags(&self) -> Vec<SettingFlag> {
        match self {
            Self::Review(review) => review.setting_flags(),
            Self::Ask(ask) => ask.common.client.setting_flags(),
            Self::Refine(refine) => refine.common.client.setting_flags(),
            Self::Fix(fix) => fix.common.client.setting_flags(),
            Self::Eval(eval) => eval.client_options().setting_flags(),
            Self::History(history) => history.client_options().setting_flags(),
            Self::Feedback(feedback) => feedback.common.client.setting_flags(),
            Self::Report(report) => report.common.client.setting_flags(),
            Self::Mcp(mcp) => mcp.client.setting_flags(),
            Self::Jobs(jobs) => jobs.common_options().client.setting_flags(),
            #[cfg(feature = "server")]
            Self::Serve(serve) => serve.setting_flags(),
            #[cfg(feature = "server")]
            Self::Models(models) => models.setting_flags(),
            Self::Doctor(doctor) => doctor.setting_flags(),
            Self::Init { .. } | Self::Check(_) | Self::Completions { .. } | Self::Man { .. } => Vec::new(),
        }
    }

    /// Returns who reads this command's log: the operator of a service, or a user at a terminal.
    pub(crate) fn audience(&self) -> Audience {
        match self {
            #[cfg(feature = "server")]
            Self::Serve(serve) => Audience::Operator(serve.role.name()),
            _ => Audience::User,
        }
    }
}
