//! Lists commits with their messages.

use std::ops::RangeInclusive;

use crate::error::Error;
use crate::repository::Repository;

/// A commit's message, and who made and signed it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    /// The subject and the body, without trailing white space.
    pub message: String,
    /// The committer as git records it: a name, an address in angle brackets, and a time.
    pub committer: String,
    /// Whether the commit carries a signature. The signature is not verified.
    pub has_signature: bool,
}

/// A commit that has changed some lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineCommit {
    /// The first twelve digits of the id, and the author's date.
    pub id_and_date: String,
    pub message: String,
}

impl Repository {
    /// Returns the latest `limit` commits up to `commit`, an object id, that changed these lines of its file at `path`.
    pub async fn line_history(
        &self,
        commit: &str,
        path: &str,
        lines: RangeInclusive<u32>,
        limit: usize,
    ) -> Result<Vec<LineCommit>, Error> {
        let range = format!("-L{},{}:{path}", lines.start(), lines.end());
        let max_count = format!("--max-count={limit}");
        // No plumbing command follows lines, so each setting of `log` that could run a program is turned off.
        let mut args = vec!["log", "--no-show-signature", "--no-textconv", "--no-ext-diff", "--no-color", "--no-patch"];
        args.extend(["--encoding=UTF-8", "--abbrev=12", "--format=%x00%h %as%n%B%x00", &max_count, &range, commit]);
        let log = self.git(&args).text().await?;
        let entries = log.split('\0').skip(1).step_by(2).filter_map(|entry| entry.split_once('\n'));
        let commits = entries.map(|(id_and_date, message)| LineCommit {
            id_and_date: id_and_date.to_owned(),
            message: message.trim().to_owned(),
        });
        Ok(commits.collect())
    }

    /// Returns the latest `limit` commits that lead up to `head` but not to `base`, oldest first and without merges.
    ///
    /// Both ends must be object ids, such as those of a [`ChangeRange`](crate::ChangeRange).
    pub async fn commits(&self, base: Option<&str>, head: &str, limit: usize) -> Result<Vec<Commit>, Error> {
        let max_count = format!("--max-count={limit}");
        let mut args = vec!["rev-list", "--reverse", "--no-merges", &max_count, "--encoding=UTF-8", "--header", head];
        if let Some(base) = base {
            args.extend(["--not", base]);
        }
        args.push("--");
        let log = self.git(&args).text().await?;
        Ok(log.split('\0').filter_map(parse_commit).collect())
    }
}

/// Parses one entry of `rev-list --header`: an id, the headers, a blank line, and the message indented by four spaces.
fn parse_commit(entry: &str) -> Option<Commit> {
    let (headers, indented_message) = entry.split_once("\n\n").unwrap_or((entry, ""));
    let header = |name: &str| headers.lines().find_map(|line| line.strip_prefix(name));
    let message: Vec<&str> = indented_message.lines().map(|line| line.strip_prefix("    ").unwrap_or(line)).collect();
    Some(Commit {
        id: headers.lines().next()?.to_owned(),
        message: message.join("\n").trim_end().to_owned(),
        committer: header("committer ").unwrap_or_default().to_owned(),
        has_signature: header("gpgsig").is_some(),
    })
}
