//! The command line of `precedent jobs`.

use clap::{Subcommand, ValueEnum};
use precedent_forge::Repo;

use super::{Client, Output};

#[derive(Debug, Subcommand)]
pub(crate) enum Jobs {
    /// List jobs, newest first
    List {
        /// Only those in this state
        #[arg(long, ignore_case = true)]
        state: Option<JobState>,
        /// Only this repository's, as host/path
        #[arg(long, value_name = "NAME")]
        repo: Option<Repo>,
        /// At most this many
        #[arg(long, value_name = "N", default_value = "50", value_parser = clap::value_parser!(u32).range(1..=1000))]
        limit: u32,
        #[command(flatten)]
        client: Client,
        #[command(flatten)]
        output: Output,
    },
    /// Give a failed job all its tries again
    Retry {
        /// As `jobs list` shows it
        id: String,
        #[command(flatten)]
        client: Client,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum JobState {
    Waiting,
    Running,
    Done,
    Failed,
}
