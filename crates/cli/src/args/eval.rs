//! The command line of `precedent eval`.

use std::num::{NonZeroU8, NonZeroUsize};
use std::path::PathBuf;

use clap::{Subcommand, value_parser};
use precedent_domain::Repo;
use precedent_settings::TimeSpan;

use super::configuration::Configuration;
use super::escaped::EvalEscaped;
use super::shared::{ClientOptions, CommonOptions};

#[derive(Debug, Subcommand)]
pub(crate) enum Eval {
    /// Find the bugs that your team merged and fixed later, and see how many a review would have caught
    Escaped(EvalEscaped),
    /// Score revisions of code against those that people made for the same comments
    Refine(EvalRefine),
    /// Score reviews of labelled hunks or pull requests
    Review(EvalReview),
    /// Replay a team's review comments, to see how often recalling the earlier ones would have helped
    History(EvalHistory),
    /// Score how often a bug's file is found from its description, beside plain BM25
    Locate(EvalLocate),
    /// Score repairs of known bugs, with each recipe of context
    Repair(EvalRepair),
}

impl Eval {
    pub(super) fn client_options(&self) -> &ClientOptions {
        let report = match self {
            Self::Escaped(escaped) => return &escaped.common.client,
            Self::Refine(refine) => &refine.options.report,
            Self::Review(review) => &review.options.report,
            Self::History(history) => &history.report,
            Self::Locate(locate) => &locate.report,
            Self::Repair(repair) => &repair.options.report,
        };
        &report.common.client
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct EvalRefine {
    /// Score the answers that the file has under NAME, instead of the refiner's. Name several to compare them
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) stored: Vec<String>,
    /// Run the refiner too, and compare it with the stored answers
    #[arg(long, requires = "stored")]
    pub(crate) with_model: bool,
    #[command(flatten)]
    pub(crate) options: EvalOptions,
}

#[derive(Debug, clap::Args)]
pub(crate) struct EvalReview {
    /// The ways of reviewing to measure. Each is compared with the first
    #[arg(
        long = "compare",
        value_name = "NAMES",
        value_delimiter = ',',
        default_value = "default",
        ignore_case = true
    )]
    pub(crate) configurations: Vec<Configuration>,
    /// A folder with a clone at OWNER/NAME for each row's repository, which gives the whole change as context
    #[arg(long, value_name = "FOLDER")]
    pub(crate) checkouts: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) options: EvalOptions,
}

#[derive(Debug, clap::Args)]
pub(crate) struct EvalHistory {
    /// A file of review comments as `history import` takes them, or - for standard input
    pub(crate) file: PathBuf,
    /// Use at most N queries from each split
    #[arg(long, value_name = "N", default_value = "2000")]
    pub(crate) limit: NonZeroUsize,
    /// Review N test hunks with and without history too, and have `judge.model` compare the findings with the real
    /// comments
    #[arg(long, value_name = "N")]
    pub(crate) judge: Option<NonZeroUsize>,
    /// A repository without history, which the judged reviews use and leave empty [default: a new one under local/]
    #[arg(long, value_name = "NAME", requires = "judge")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(crate) report: ReportOptions,
}

#[derive(Debug, clap::Args)]
pub(crate) struct EvalLocate {
    /// A file of issues as JSON Lines, which may be gzipped, or - for standard input
    pub(crate) file: PathBuf,
    /// A folder with a clone at OWNER/NAME for each row's repository
    #[arg(long, value_name = "FOLDER")]
    pub(crate) checkouts: PathBuf,
    /// Score the ranking that the models give too
    #[arg(long)]
    pub(crate) with_model: bool,
    /// Use only the first N rows
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<NonZeroUsize>,
    #[command(flatten)]
    pub(crate) report: ReportOptions,
}

#[derive(Debug, clap::Args)]
pub(crate) struct EvalRepair {
    /// The recipes to measure. A * stands for every choice at its level, so */*/* is all 61
    #[arg(long, value_name = "RECIPES", value_delimiter = ',', default_value = "model/model/given")]
    pub(crate) compare: Vec<String>,
    /// Find each bug from its description, instead of taking its location from the known fix
    #[arg(long)]
    pub(crate) locate: bool,
    /// Try at most this many patches for each bug. Attempts after the first use other recipes
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u8).range(1..=10))]
    pub(crate) attempts: u8,
    /// The time limit for each run of a program's test
    #[arg(long, value_name = "DURATION", default_value = "10s")]
    pub(crate) test_timeout: TimeSpan,
    /// A folder with a clone at OWNER/NAME for each row's repository. Rows that are issues need it
    #[arg(long, value_name = "FOLDER")]
    pub(crate) checkouts: Option<PathBuf>,
    /// Write each recipe's patches to this folder, as SWE-bench's harness reads them
    #[arg(long, value_name = "FOLDER")]
    pub(crate) predictions: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) options: EvalOptions,
}

/// The options of the evaluations that keep their cases in an artefact, and can resume from it.
#[derive(Debug, clap::Args)]
pub(crate) struct EvalOptions {
    /// A file of labelled rows as JSON Lines, which may be gzipped, or - for standard input
    pub(crate) file: PathBuf,
    /// Use only the first N suitable rows
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<NonZeroUsize>,
    /// Use only the rows with this `lang`
    #[arg(long, value_name = "NAME")]
    pub(crate) lang: Option<String>,
    /// The JSON file that keeps every case, and that a run resumes from [default: one in the data folder]
    #[arg(long, alias = "artifact", value_name = "FILE")]
    pub(crate) artefact: Option<PathBuf>,
    /// Forget the artefact's cases
    #[arg(long)]
    pub(crate) restart: bool,
    /// Ask the models again, even what they have answered before
    #[arg(long)]
    pub(crate) no_cache: bool,
    /// The number of rows to work on at once. Each row has all of --timeout
    #[arg(long, value_name = "N", default_value = "4")]
    pub(crate) concurrency: NonZeroU8,
    /// The repository whose history and cache are used [default: local/evaluation]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(crate) report: ReportOptions,
}

impl EvalOptions {
    /// Returns whether `--lang` lets a row in this language take part.
    pub(crate) fn allows_language(&self, language: Option<&str>) -> bool {
        let Some(wanted) = &self.lang else { return true };
        language.is_some_and(|language| language.eq_ignore_ascii_case(wanted))
    }
}

/// The options of every evaluation.
#[derive(Debug, clap::Args)]
pub(crate) struct ReportOptions {
    /// Write a report with plots to this file too
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}
