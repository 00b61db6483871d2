//! The command line of `precedent jobs`.

use clap::{Subcommand, ValueEnum, value_parser};
use precedent_domain::Repo;

use super::shared::CommonOptions;

#[derive(Debug, Subcommand)]
pub(crate) enum Jobs {
    /// List jobs, newest first
    List {
        /// List only the jobs in this state
        #[arg(long, ignore_case = true)]
        state: Option<JobState>,
        /// List only the jobs of this repository, given as host/path
        #[arg(long, value_name = "NAME")]
        repo: Option<Repo>,
        /// List at most this many jobs
        #[arg(long, value_name = "N", default_value = "50", value_parser = value_parser!(u32).range(1..=1000))]
        limit: u32,
        #[command(flatten)]
        common: CommonOptions,
    },
    /// Queue a failed job again, with its full number of tries
    Retry {
        /// The job's id, as `jobs list` shows it
        id: String,
        #[command(flatten)]
        common: CommonOptions,
    },
}

impl Jobs {
    pub(crate) fn common_options(&self) -> &CommonOptions {
        let (Self::List { common, .. } | Self::Retry { common, .. }) = self;
        common
    }
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum JobState {
    Waiting,
    Running,
    Done,
    Failed,
}
