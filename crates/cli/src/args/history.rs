//! The command line of `precedent history`.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Subcommand, ValueEnum, value_parser};
use precedent_domain::Repo;

use super::shared::{ClientOptions, CommonOptions};

#[derive(Debug, Subcommand)]
pub(crate) enum History {
    /// Load review comments from a file of GitHub's or Gitea's JSON, or from an export. The file may be gzipped
    Import(HistoryImport),
    /// Fetch a repository's or an organisation's review comments from GitHub, GitLab or Gitea, or bring them up to date
    Sync(HistorySync),
    /// Find past threads by their words, their code, or both
    Search(HistorySearch),
    /// Count the comments, threads and feedback that are stored
    Stats(HistoryScope),
    /// Write the stored comments to standard output, in a format that `import` reads
    Export(HistoryExport),
    /// Delete a repository's or an author's comments, and keep imports and syncs from bringing them back
    Forget(HistoryForget),
    /// Bring the search index in line with the stored threads, for example after a change of embedding model
    Reindex(HistoryScope),
}

impl History {
    pub(super) fn client_options(&self) -> &ClientOptions {
        match self {
            Self::Import(import) => &import.common.client,
            Self::Sync(sync) => &sync.common.client,
            Self::Search(search) => &search.common.client,
            Self::Stats(scope) | Self::Reindex(scope) => &scope.common.client,
            Self::Export(export) => &export.client,
            Self::Forget(forget) => &forget.common.client,
        }
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct HistoryImport {
    /// The file of comments, or - for standard input
    pub(crate) file: PathBuf,
    /// The repository to store the comments under [default: the one in each comment's link, else this checkout's]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}

#[derive(Debug, clap::Args)]
pub(crate) struct HistorySync {
    /// The page or clone URL of a repository, or the page of an organisation or a group. End a subgroup's with /*
    pub(crate) url: String,
    /// The repository to store the comments under [default: the one in the URL]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    /// Read every pull request again, even those that seem unchanged
    #[arg(long)]
    pub(crate) full: bool,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}

#[derive(Debug, clap::Args)]
pub(crate) struct HistorySearch {
    /// The words that a comment might have
    #[arg(required_unless_present = "code")]
    pub(crate) text: Option<String>,
    /// The code that a comment might be about, up to 80 lines
    #[arg(long, value_name = "LINES", allow_hyphen_values = true)]
    pub(crate) code: Option<String>,
    /// The number of threads to show
    #[arg(long, value_name = "N", default_value = "5", value_parser = value_parser!(u32).range(1..=50))]
    pub(crate) limit: u32,
    /// The repository whose history is searched, as host/path [default: this checkout's origin]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}

/// The options of a command that works on one repository's history, or on all that the caller may use.
#[derive(Debug, clap::Args)]
pub(crate) struct HistoryScope {
    /// The repository, as host/path [default: all that you may use]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}

#[derive(Debug, clap::Args)]
pub(crate) struct HistoryExport {
    /// The repository, as host/path [default: all that you may use]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    /// Write only the threads whose fix is known, as old code, comment and new code for fine-tuning
    #[arg(long)]
    pub(crate) triples: bool,
    /// Write one row on each line (jsonl), or one array (json)
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    pub(crate) format: ExportFormat,
    #[command(flatten)]
    client: ClientOptions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum ExportFormat {
    Jsonl,
    Json,
}

#[derive(Debug, clap::Args)]
pub(crate) struct HistoryForget {
    /// The repository, as host/path. Without --author, its results and feedback are deleted too
    #[arg(long, value_name = "NAME", required_unless_present = "author")]
    pub(crate) repo: Option<Repo>,
    /// Delete only this author's comments. Without --repo, they are deleted in all repositories that you may use
    #[arg(long, value_name = "LOGIN", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) author: Option<String>,
    /// Allow the forgotten comments to be imported again
    #[arg(long)]
    pub(crate) undo: bool,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}
