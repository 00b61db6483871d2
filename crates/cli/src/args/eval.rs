//! The command lines of `precedent eval`.

use std::num::{NonZeroU8, NonZeroUsize};
use std::path::PathBuf;

use clap::{Subcommand, value_parser};
use precedent_forge::Repo;
use precedent_platform::settings::Span;

use super::{Client, Output};
use crate::commands::eval::Configuration;

#[derive(Debug, Subcommand)]
pub(crate) enum Eval {
    /// Score revisions of code against those that people made for the same comments
    Refine {
        /// Score the answers that the file has under NAME, instead of the refiner's. Name several to compare them
        #[arg(long, value_name = "NAME", value_delimiter = ',')]
        stored: Vec<String>,
        /// Run the refiner too, and compare it with the stored answers
        #[arg(long, requires = "stored")]
        with_model: bool,
        #[command(flatten)]
        options: EvalOptions,
    },
    /// Score reviews of labelled hunks or pull requests
    Review {
        /// The ways of reviewing to measure. Each is compared with the first
        #[arg(
            long = "compare",
            value_name = "NAMES",
            value_delimiter = ',',
            default_value = "default",
            ignore_case = true
        )]
        configurations: Vec<Configuration>,
        /// A folder with a clone at OWNER/NAME for each row's repository, which gives the whole change as context
        #[arg(long, value_name = "FOLDER")]
        checkouts: Option<PathBuf>,
        #[command(flatten)]
        options: EvalOptions,
    },
    /// Replay a team's review comments, to see how often recalling the earlier ones would have helped
    History(Backtest),
    /// Score how often a bug's file is found from its description, beside plain BM25
    Locate(EvalLocate),
    /// Score repairs of known bugs, with each recipe of context
    Repair(EvalRepair),
}

#[derive(Debug, clap::Args)]
pub(crate) struct EvalOptions {
    /// Labelled rows as JSON Lines, which may be gzipped, or - for standard input
    pub(crate) file: PathBuf,
    /// Use only the first N rows that suit
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<NonZeroUsize>,
    /// Use only the rows with this `lang`
    #[arg(long, value_name = "NAME")]
    pub(crate) lang: Option<String>,
    /// Also write a report with plots
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// The JSON file that keeps every case, and that a run resumes from [default: one in the data folder]
    #[arg(long, alias = "artifact", value_name = "FILE")]
    pub(crate) artefact: Option<PathBuf>,
    /// Forget the artefact's cases
    #[arg(long)]
    pub(crate) restart: bool,
    /// Ask the models again, even what they have answered before
    #[arg(long)]
    pub(crate) no_cache: bool,
    /// How many rows to work on at once. Each has all of --timeout
    #[arg(long, value_name = "N", default_value = "4")]
    pub(crate) concurrency: NonZeroU8,
    /// Whose history and cache to use [default: local/evaluation]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(super) client: Client,
    #[command(flatten)]
    pub(crate) output: Output,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Backtest {
    /// Review comments as `history import` takes them, or - for standard input
    pub(crate) file: PathBuf,
    /// The most queries of each split
    #[arg(long, value_name = "N", default_value = "2000")]
    pub(crate) limit: NonZeroUsize,
    /// Also write a report with plots
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// Also review N test hunks with and without history, and have `judge.model` compare the findings with the real comments
    #[arg(long, value_name = "N")]
    pub(crate) judge: Option<NonZeroUsize>,
    /// A repository without history, which those reviews use and leave empty [default: a new one under local/]
    #[arg(long, value_name = "NAME", requires = "judge")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(super) client: Client,
    #[command(flatten)]
    pub(crate) output: Output,
}

#[derive(Debug, clap::Args)]
pub(crate) struct EvalLocate {
    /// Issues as JSON Lines, which may be gzipped, or - for standard input
    pub(crate) file: PathBuf,
    /// A folder with a clone at OWNER/NAME for each row's repository
    #[arg(long, value_name = "FOLDER")]
    pub(crate) checkouts: PathBuf,
    /// Also score the ranking that the models give
    #[arg(long)]
    pub(crate) with_model: bool,
    /// Use only the first N rows
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<NonZeroUsize>,
    /// Also write a report with plots
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    #[command(flatten)]
    pub(super) client: Client,
    #[command(flatten)]
    pub(crate) output: Output,
}

#[derive(Debug, clap::Args)]
pub(crate) struct EvalRepair {
    /// The recipes to measure. A * stands for every choice at its level, so */*/* is all 61
    #[arg(long, value_name = "RECIPES", value_delimiter = ',', default_value = "model/model/given")]
    pub(crate) compare: Vec<String>,
    /// Find each bug from its description, instead of taking its place from the known fix
    #[arg(long)]
    pub(crate) locate: bool,
    /// More than one brings in other recipes
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u8).range(1..=10))]
    pub(crate) attempts: u8,
    /// For each run of a program's test
    #[arg(long, value_name = "DURATION", default_value = "10s")]
    pub(crate) test_timeout: Span,
    /// For issues: a folder with a clone at OWNER/NAME for each row's repository
    #[arg(long, value_name = "FOLDER")]
    pub(crate) checkouts: Option<PathBuf>,
    /// Write each recipe's patches there, as SWE-bench's harness reads them
    #[arg(long, value_name = "FOLDER")]
    pub(crate) predictions: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) options: EvalOptions,
}
