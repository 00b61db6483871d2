//! Lists the paths of many files one at a time, so that memory does not grow with the repository.

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStdout};

use crate::command::failure;
use crate::error::Error;
use crate::repository::Repository;

/// The exit status with which `git grep` says that nothing matches.
const NO_MATCH: i32 = 1;

/// The paths that a running git command lists. Dropping this ends the command.
pub struct PathStream {
    command: &'static str,
    child: Child,
    output: BufReader<ChildStdout>,
    /// The length of the revision's name, and its colon, before each path.
    prefix_bytes: usize,
}

/// The text that a file must hold. It is never a pattern, so a search takes time in proportion to the files.
#[derive(Debug, Clone, Copy)]
pub struct TextFilter<'a> {
    /// The texts of which a file must hold one. The empty text is in every file that has a line.
    pub texts: &'a [String],
    /// The file or the folder to search, or the empty string for all.
    pub within: &'a str,
}

impl Repository {
    /// Lists every file, link and submodule of `revision`, which is an object id.
    pub fn all_paths(&self, revision: &str) -> Result<PathStream, Error> {
        let (child, output) = self.git(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", revision]).start()?;
        Ok(PathStream { command: "ls-tree", child, output, prefix_bytes: 0 })
    }

    /// Lists the files that pass `filter`: those of `revision`, an object id, or else the working tree's tracked ones.
    pub fn paths_holding(&self, revision: Option<&str>, filter: TextFilter<'_>) -> Result<PathStream, Error> {
        // With `--text`, no attribute can hide a file.
        let mut args = vec!["grep", "--files-with-matches", "-z", "--fixed-strings", "--text", "--no-textconv"];
        args.extend(["--no-color", "--no-recurse-submodules"]);
        args.extend(filter.texts.iter().flat_map(|text| ["-e", text]));
        args.extend(revision);
        let pathspec = format!(":(literal){}", filter.within);
        args.push("--");
        if !filter.within.is_empty() {
            args.push(&pathspec);
        }
        let (child, output) = self.git(&args).start()?;
        Ok(PathStream { command: "grep", child, output, prefix_bytes: revision.map_or(0, |id| id.len() + 1) })
    }
}

impl PathStream {
    /// Returns the next path. Bytes that are not UTF-8 become U+FFFD.
    pub async fn next(&mut self) -> Result<Option<String>, Error> {
        let mut record = Vec::new();
        self.output.read_until(0, &mut record).await.map_err(Error::Process)?;
        if record.pop().is_some() {
            return Ok(Some(String::from_utf8_lossy(record.get(self.prefix_bytes..).unwrap_or_default()).into_owned()));
        }
        let status = self.child.wait().await.map_err(Error::Process)?;
        if status.success() || status.code() == Some(NO_MATCH) {
            Ok(None)
        } else {
            Err(failure(self.command, status.to_string().as_bytes()))
        }
    }
}
