//! The command line of `precedent eval escaped`.

use std::num::{NonZeroU8, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;

use chrono::NaiveDate;
use clap::ValueEnum;
use precedent_settings::HttpUrl;

use super::review::Effort;
use super::shared::CommonOptions;

#[derive(Debug, clap::Args)]
pub(crate) struct EvalEscaped {
    /// A file of rows such as --mine-only saves, or - for standard input [default: mine this checkout's history]
    pub(crate) file: Option<PathBuf>,
    /// A folder with a clone at OWNER/NAME for each row's repository [default: this checkout]
    #[arg(long, value_name = "FOLDER", requires = "file")]
    pub(crate) checkouts: Option<PathBuf>,
    /// Use only the bugs that were fixed on this day or later, such as 2026-01-31
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    pub(crate) since: Option<NaiveDate>,
    /// Use at most N bugs, and half as many controls [default: 20; all of a FILE, or when no model is used]
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<NonZeroUsize>,
    /// Look for fixes among the latest N commits
    #[arg(long, value_name = "N", default_value = "10000", conflicts_with = "file")]
    pub(crate) commits: NonZeroUsize,
    /// Leave out the bugs of changes with more than N changed lines
    #[arg(long, value_name = "N", default_value = "1000", conflicts_with = "file")]
    pub(crate) max_lines: NonZeroUsize,
    /// Only find the bugs, and save them as rows that you can edit. This needs no model
    #[arg(long, conflicts_with_all = ["html", "contenders", "artefact"])]
    pub(crate) mine_only: bool,
    /// With --mine-only, have the judge confirm each bug as a full run would
    #[arg(long, requires = "mine_only")]
    pub(crate) confirm: bool,
    /// Save the rows to this file [default: one in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// The ways of reviewing to set side by side, each an EFFORT, a MODEL, or EFFORT:MODEL. A model on another server is
    /// MODEL@URL [default: your settings]
    #[arg(long = "compare", value_name = "WAYS", value_delimiter = ',')]
    pub(crate) contenders: Vec<Contender>,
    /// Write the report to this file [default: one in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// The JSON file that keeps every review, and that a run resumes from [default: one in the data folder]
    #[arg(long, alias = "artifact", value_name = "FILE")]
    pub(crate) artefact: Option<PathBuf>,
    /// Forget the earlier reviews and judgements
    #[arg(long)]
    pub(crate) restart: bool,
    /// The number of changes to work on at once. Each has all of --timeout
    #[arg(long, value_name = "N", default_value = "4")]
    pub(crate) concurrency: NonZeroU8,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}

/// One way of reviewing. What it leaves open follows the settings.
#[derive(Debug, Clone, Default)]
pub(crate) struct Contender {
    /// The way as the user wrote it, by which reports name it.
    pub(crate) name: String,
    pub(crate) effort: Option<Effort>,
    pub(crate) model: Option<String>,
    pub(crate) url: Option<HttpUrl>,
}

impl FromStr for Contender {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim();
        // A model's name may hold a colon, and an @ before its revision.
        let (rest, url) = match name.find("@http") {
            Some(at) => (&name[..at], Some(name[at + 1..].parse::<HttpUrl>().map_err(|cause| cause.to_string())?)),
            None => (name, None),
        };
        let (first_word, after_colon) = rest.split_once(':').unwrap_or((rest, ""));
        let effort = Effort::from_str(first_word, true).ok();
        let model = Some(if effort.is_some() { after_colon } else { rest }).filter(|model| !model.is_empty());
        if model.is_none() && (effort.is_none() || url.is_some()) {
            return Err("give an effort, a model, or both, as in standard:Qwen/Qwen3-14B".to_owned());
        }
        Ok(Self { name: name.to_owned(), effort, model: model.map(str::to_owned), url })
    }
}

fn parse_date(text: &str) -> Result<NaiveDate, &'static str> {
    text.trim().parse().map_err(|_| "write the day as YYYY-MM-DD")
}
