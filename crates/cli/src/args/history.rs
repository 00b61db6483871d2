//! The commands about a team's past. These comments are their help text.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use precedent_forge::Repo;

use super::{Client, Output};

#[derive(Debug, Subcommand)]
pub(crate) enum History {
    /// Load review comments from a file: GitHub's or Gitea's JSON, or an export. It may be gzipped
    Import {
        /// The file, or - for standard input
        file: PathBuf,
        /// The repository to store them under [default: the one in each comment's link, else this checkout's]
        #[arg(long, value_name = "NAME")]
        repo: Option<Repo>,
        #[command(flatten)]
        client: Client,
        #[command(flatten)]
        output: Output,
    },
    /// Fetch a repository's review comments from GitHub, GitLab or Gitea, or bring them up to date
    Sync {
        /// The repository's page or clone URL
        url: String,
        /// The repository to store them under [default: the one in the URL]
        #[arg(long, value_name = "NAME")]
        repo: Option<Repo>,
        /// Read every pull request again, even those that seem unchanged
        #[arg(long)]
        full: bool,
        #[command(flatten)]
        client: Client,
        #[command(flatten)]
        output: Output,
    },
    /// Find past threads by their words, their code, or both
    Search {
        /// What a comment might say
        #[arg(required_unless_present = "code")]
        text: Option<String>,
        /// Up to 80 lines that it might be about
        #[arg(long, value_name = "LINES", allow_hyphen_values = true)]
        code: Option<String>,
        /// How many threads to show
        #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u32).range(1..=50))]
        limit: u32,
        /// Whose history to search, as host/path [default: this checkout's origin]
        #[arg(long, value_name = "NAME")]
        repo: Option<Repo>,
        #[command(flatten)]
        client: Client,
        #[command(flatten)]
        output: Output,
    },
    /// Count the comments, threads and feedback that are stored
    Stats {
        /// The repository, as host/path [default: all that you may use]
        #[arg(long, value_name = "NAME")]
        repo: Option<Repo>,
        #[command(flatten)]
        client: Client,
        #[command(flatten)]
        output: Output,
    },
    /// Write the stored comments to standard output, in a form that `import` reads
    Export {
        /// The repository, as host/path [default: all that you may use]
        #[arg(long, value_name = "NAME")]
        repo: Option<Repo>,
        /// Write only the threads whose fix is known, as old code, comment and new code for fine-tuning
        #[arg(long)]
        triples: bool,
        /// One row on each line, or one array
        #[arg(long, default_value = "jsonl", ignore_case = true)]
        format: ExportFormat,
        #[command(flatten)]
        client: Client,
    },
    /// Delete a repository's or an author's comments, and keep imports and syncs from bringing them back
    Forget {
        /// The repository, as host/path. Without --author, its results and feedback go too
        #[arg(long, value_name = "NAME", required_unless_present = "author")]
        repo: Option<Repo>,
        /// Only this author's comments. Without --repo, in all repositories that you may use
        #[arg(long, value_name = "LOGIN", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        author: Option<String>,
        /// Allow them to be imported again
        #[arg(long)]
        undo: bool,
        #[command(flatten)]
        client: Client,
        #[command(flatten)]
        output: Output,
    },
    /// Bring the search index in line with the stored threads, as after a change of embedding model
    Reindex {
        /// The repository, as host/path [default: all that you may use]
        #[arg(long, value_name = "NAME")]
        repo: Option<Repo>,
        #[command(flatten)]
        client: Client,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum ExportFormat {
    Jsonl,
    Json,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Feedback {
    /// The finding's, as a review shows it
    pub(crate) fingerprint: String,
    #[arg(ignore_case = true)]
    pub(crate) decision: Decision,
    /// The repository that was reviewed, as host/path [default: this checkout's origin]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(super) client: Client,
    #[command(flatten)]
    pub(crate) output: Output,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum Decision {
    Accepted,
    Dismissed,
}
