//! The command line of `precedent refine`.

use std::path::PathBuf;
use std::str::FromStr;

use precedent_domain::Repo;
use precedent_text::file_and_lines;

use super::shared::CommonOptions;

#[derive(Debug, clap::Args)]
pub(crate) struct Refine {
    /// The lines that the comment is about, and that the patch may replace
    #[arg(value_name = "FILE:START-END")]
    pub(crate) lines: Lines,
    /// The change that a reviewer asked for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) comment: String,
    /// Write the patch to the file
    #[arg(long)]
    pub(crate) apply: bool,
    /// Print only the patch, for `git apply` at the repository's root
    #[arg(long, conflicts_with = "format")]
    pub(crate) patch: bool,
    /// The repository whose cache is used, as host/path [default: the origin of the file's checkout]
    #[arg(long, value_name = "NAME")]
    pub(crate) repo: Option<Repo>,
    #[command(flatten)]
    pub(crate) common: CommonOptions,
}

/// A range of a file's lines, written as `FILE:START-END` or `FILE:LINE`. Lines count from 1, and the end is included.
#[derive(Debug, Clone)]
pub(crate) struct Lines {
    pub(crate) file: PathBuf,
    pub(crate) line: u32,
    pub(crate) end_line: u32,
}

impl FromStr for Lines {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const ADVICE: &str = "give a file and its lines, such as store/load.go:12-18";
        let (file, lines) = file_and_lines(text).ok_or(ADVICE)?;
        let (line, end_line) = lines.into_inner();
        if matches!(file, "" | "-") || line == 0 || line > end_line {
            return Err(ADVICE);
        }
        Ok(Self { file: file.into(), line, end_line })
    }
}
